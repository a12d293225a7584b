#include <bit>

#include "arrays/primitives/front.hpp"
#include "arrays/primitives/host_sort.hpp"
#include "arrays/primitives/kernel_list.hpp"
#include "arrays/primitives/sort_tasks.hpp"
#include "arrays/sorting/radix_sort.hpp"

namespace certa {
namespace arrays::primitives {
namespace {

using runtime::elements;
using runtime::Queue;

constexpr std::string_view sort_operation = "sort";

/// One rising line of bare values. Returns false if the order is not NumPy's, as CUB puts a negative NaN first.
template <class T>
bool sort_values(const Queue& queue, const Array& x, const Array& y, runtime::AttemptReport& verdict) {
  queue.on_gpu() ? arrays::sorting::sort_on_gpu(queue, x, y) : sort_on_host(queue.executor().threads(), x, y);
  if (queue.on_gpu() && is_nan(queue.read(elements<T>(y)))) {
    return false;
  }
  verdict.method = queue.on_gpu() ? "CUB's radix sort" : "Highway's quicksort";
  if (queue.checks()) {
    verdict.check = "order and a hash of the elements";
    const auto found = queue.reduce(CheckSorted<T>{elements<T>(x), elements<T>(y), runtime::fresh_seed()}, x.size());
    add_judgement(sort_operation, verdict, Judgement::exact(found.imbalance == 0 && found.descents == 0));
  }
  return true;
}

/// All elements are sorted by value, and then stably by line.
template <class T>
Array find_order(const Queue& queue, const Array& x, const Lines& lines, bool descending,
                 runtime::AttemptReport& verdict) {
  Array keys = queue.array(sizeof(T) == 4 ? DType::int32 : DType::int64, {x.size()});
  Array order = queue.array(DType::int64, x.shape());
  queue.run(MakeSortKeys<T>{elements<T>(x), descending, elements<Bits<T>>(keys), elements<std::int64_t>(order)},
            x.size(), 2);
  arrays::sorting::radix_sort(queue, keys, order, 8 * sizeof(T));
  if (lines.count() > 1) {
    keys = queue.array(DType::int64, x.shape());
    queue.run(KeyByLine{lines, elements<std::int64_t>(order), elements<std::int64_t>(keys)}, x.size(), 8);
    arrays::sorting::radix_sort(queue, keys, order, static_cast<int>(std::bit_width<std::uint64_t>(lines.count() - 1)));
    queue.run(PlaceOrder{lines, elements<std::int64_t>(order), elements<std::int64_t>(keys)}, x.size(), 8);
    order = keys;
  }
  const CheckOrder<T> check{{lines, elements<std::int64_t>(order)}, elements<T>(x), descending};
  add_judgement(sort_operation, verdict, queue.reduce(check, queue.checks() ? x.size() : 0));
  return order;
}

Array rearranged(const Queue& queue, const Array& x, const Order& order, runtime::AttemptReport& verdict) {
  Array y = queue.array(x.dtype(), x.shape());
  Rearrange task{order, x.data(), y.data(), static_cast<int>(item_size(x.dtype())), false};
  queue.require_that(queue.reduce(task, x.size()).worst == 0, "a position lies outside the array");
  task.compares = true;
  add_judgement(sort_operation, verdict, queue.reduce(task, queue.checks() ? x.size() : 0));
  return y;
}

/// The order alone, or else each of `in` in that order.
template <class T>
std::vector<Array> sort_as(const Queue& queue, const std::vector<Array>& in, const Lines& lines, bool descending,
                           bool wants_order, runtime::AttemptReport& verdict) {
  const Array& x = in[0];
  if (in.size() == 1 && !wants_order && !descending && lines.count() == 1 && x.size() > 0) {
    if (const Array y = queue.array(x.dtype(), x.shape()); sort_values<T>(queue, x, y, verdict)) {
      return {y};
    }
  }
  const Array order =
      x.size() > 0 ? find_order<T>(queue, x, lines, descending, verdict) : queue.array(DType::int64, x.shape());
  if (wants_order) {
    return {order};
  }
  std::vector<Array> results = in;
  for (Array& result : results) {
    result = rearranged(queue, result, {lines, elements<std::int64_t>(order)}, verdict);
  }
  return results;
}

std::pair<std::vector<Array>, Report> run_sort(Context& context, const std::vector<Array>& operands,
                                               const SortOptions& options, bool wants_order) {
  require_ordered(sort_operation, operands[0].dtype());
  const Lines lines = lines_of(sort_operation, operands[0].shape(), options.axis);
  return run_primitive(context, sort_operation, "stable radix sort", "order of the keys and their positions", operands,
                       [&](const Queue& queue, std::vector<Array> in, runtime::AttemptReport& verdict) {
                         for (Array& operand : in) {
                           operand = options.axis ? operand : runtime::view_of(operand, {operand.size()});
                         }
                         return visit_numeric(in[0].dtype(), [&]<class T>(T) {
                           return sort_as<std::conditional_t<is_complex_type<T>, double, T>>(
                               queue, in, lines, options.descending, wants_order, verdict);
                         });
                       });
}

}  // namespace
}  // namespace arrays::primitives

Result sort(Context& context, const Array& x, const SortOptions& options) {
  return arrays::primitives::first_of(arrays::primitives::run_sort(context, {x}, options, false));
}

Result argsort(Context& context, const Array& x, const SortOptions& options) {
  return arrays::primitives::first_of(arrays::primitives::run_sort(context, {x}, options, true));
}

SortedPairs sort_by_key(Context& context, const Array& keys, const Array& values, const SortOptions& options) {
  arrays::primitives::require_same_shape(arrays::primitives::sort_operation, keys, values);
  auto [arrays, report] = arrays::primitives::run_sort(context, {keys, values}, options, false);
  return {arrays[0], arrays[1], std::move(report)};
}

}  // namespace certa

#include <bit>

#include "core/radix_sort.hpp"
#include "primitives/front.hpp"
#include "primitives/host_sort.hpp"
#include "primitives/sort_tasks.hpp"

namespace certa {
namespace primitives {
namespace {

using core::elements;
using core::Worker;

constexpr std::string_view operation = "sort";

/// One rising line of bare values. Returns false if the order is not NumPy's, as CUB puts a negative NaN first.
template <class T>
bool sort_values(const Worker& worker, const Array& x, const Array& y, core::Verdict& verdict) {
  worker.on_gpu() ? core::sort_on_gpu(worker, x, y) : sort_on_host(worker.executor().threads(), x, y);
  if (worker.on_gpu() && is_nan(worker.read(elements<T>(y)))) {
    return false;
  }
  verdict.method = worker.on_gpu() ? "CUB's radix sort" : "Highway's quicksort";
  if (worker.checks()) {
    verdict.check = "order and a hash of the elements";
    const auto found = worker.reduce<T>(CheckSorted<T>{elements<T>(x), elements<T>(y), core::fresh_seed()}, x.size());
    add_judgement(operation, verdict, Judgement::exact(found.imbalance == 0 && found.descents == 0));
  }
  return true;
}

/// All elements are sorted by value, and then stably by line.
template <class T>
Array find_order(const Worker& worker, const Array& x, const Lines& lines, bool descending, core::Verdict& verdict) {
  Array keys = worker.array(sizeof(T) == 4 ? DType::int32 : DType::int64, {x.size()});
  Array order = worker.array(DType::int64, x.shape());
  worker.run<T>(MakeSortKeys<T>{elements<T>(x), descending, elements<Bits<T>>(keys), elements<std::int64_t>(order)},
                x.size(), 2);
  core::radix_sort(worker, keys, order, 8 * sizeof(T));
  if (lines.count() > 1) {
    keys = worker.array(DType::int64, x.shape());
    worker.run(KeyByLine{lines, elements<std::int64_t>(order), elements<std::int64_t>(keys)}, x.size(), 8);
    core::radix_sort(worker, keys, order, static_cast<int>(std::bit_width<std::uint64_t>(lines.count() - 1)));
    worker.run(PlaceOrder{lines, elements<std::int64_t>(order), elements<std::int64_t>(keys)}, x.size(), 8);
    order = keys;
  }
  const CheckOrder<T> check{{lines, elements<std::int64_t>(order)}, elements<T>(x), descending};
  add_judgement(operation, verdict, worker.reduce<T>(check, worker.checks() ? x.size() : 0));
  return order;
}

Array rearranged(const Worker& worker, const Array& x, const Order& order, core::Verdict& verdict) {
  Array y = worker.array(x.dtype(), x.shape());
  Rearrange task{order, x.data(), y.data(), static_cast<int>(item_size(x.dtype())), false};
  worker.require_that(worker.reduce(task, x.size()).worst == 0, "a position lies outside the array");
  task.compares = true;
  add_judgement(operation, verdict, worker.reduce(task, worker.checks() ? x.size() : 0));
  return y;
}

/// The order alone, or else each of `in` in that order.
template <class T>
std::vector<Array> sort_as(const Worker& worker, const std::vector<Array>& in, const Lines& lines, bool descending,
                           bool wants_order, core::Verdict& verdict) {
  const Array& x = in[0];
  if (in.size() == 1 && !wants_order && !descending && lines.count() == 1 && x.size() > 0) {
    if (const Array y = worker.array(x.dtype(), x.shape()); sort_values<T>(worker, x, y, verdict)) {
      return {y};
    }
  }
  const Array order =
      x.size() > 0 ? find_order<T>(worker, x, lines, descending, verdict) : worker.array(DType::int64, x.shape());
  if (wants_order) {
    return {order};
  }
  std::vector<Array> results = in;
  for (Array& result : results) {
    result = rearranged(worker, result, {lines, elements<std::int64_t>(order)}, verdict);
  }
  return results;
}

std::pair<std::vector<Array>, Report> run_sort(Context& context, const std::vector<Array>& operands,
                                               const SortOptions& options, bool wants_order) {
  require_ordered(operation, operands[0].dtype());
  const Lines lines = lines_of(operation, operands[0].shape(), options.axis);
  return run_primitive(context, operation, "stable radix sort", "order of the keys and their positions", operands,
                       [&](const Worker& worker, std::vector<Array> in, core::Verdict& verdict) {
                         for (Array& operand : in) {
                           operand = options.axis ? operand : core::view_of(operand, {operand.size()});
                         }
                         return visit_numeric(in[0].dtype(), [&]<class T>(T) {
                           return sort_as<std::conditional_t<is_complex_type<T>, double, T>>(
                               worker, in, lines, options.descending, wants_order, verdict);
                         });
                       });
}

}  // namespace
}  // namespace primitives

Result sort(Context& context, const Array& x, const SortOptions& options) {
  return primitives::first_of(primitives::run_sort(context, {x}, options, false));
}

Result argsort(Context& context, const Array& x, const SortOptions& options) {
  return primitives::first_of(primitives::run_sort(context, {x}, options, true));
}

SortedPairs sort_by_key(Context& context, const Array& keys, const Array& values, const SortOptions& options) {
  primitives::require_same_shape(primitives::operation, keys, values);
  auto [arrays, report] = primitives::run_sort(context, {keys, values}, options, false);
  return {arrays[0], arrays[1], std::move(report)};
}

}  // namespace certa

// certa::sort, argsort and sort_by_key. Each sorts every line, which is the elements along the chosen axis. A position
// counts within a line, and an index within the whole array (math/axis_layout.hpp).
//
// In general a stable radix sort finds the permutation, and the arrays are then gathered by it. One ascending line of
// plain numbers needs no permutation, and goes to the device's faster sort of numbers.
#include <fmt/core.h>

#include <bit>

#include "arrays/primitives/backend.hpp"
#include "arrays/primitives/common/call.hpp"
#include "arrays/primitives/common/operands.hpp"
#include "arrays/primitives/cuda/kernel_list.hpp"
#include "arrays/sorting/radix_sort.hpp"
#include "arrays/sorting/sort_numbers.hpp"
#include "certa/detail/lazy_routine.hpp"

namespace certa::arrays::primitives {
namespace {

/// About what the CPU's sorts take on a few threads.
constexpr double cpu_seconds_per_key = 1e-8;

enum class SortGives { sorted_operands, positions };

struct SortRequest {
  AxisLayout layout;
  bool descending;
  SortGives gives;
};

constexpr auto as_check = [](const auto& finding) { return finding.as_check(); };

/// Sorts one non-empty line in ascending order. Returns nothing if the device's sort did not put every NaN last.
template <class T>
std::optional<Array> try_sort_numbers(const Queue& queue, const Array& x, AttemptReport& report) {
  Array y = queue.array(x.dtype(), x.shape());
  const sorting::NumberSort sorted = sorting::sort_numbers(queue, x, y);
  if (!sorted.has_nan_last) {
    return std::nullopt;
  }
  report.method = sorted.method;
  if (queue.checks()) {
    report.check = "order and a hash of the elements";
    const CheckSorted<T> check{.x = elements<T>(x),
                               .y = elements<T>(y),
                               .seed = runtime::fresh_seed(),
                               .x_sum = runtime::verify_as_loaded(queue, x),
                               .y_sum = runtime::seal_as_stored(queue, y)};
    report.add(backend_for(queue).check_sorted(queue, check, x.size()));
  }
  return y;
}

/// Returns the indices of all the elements in the order of their values, whichever lines they are in.
template <class T>
Array sort_indices_by_value(const Queue& queue, const Array& x, bool descending) {
  Array keys = queue.array(sizeof(T) == sizeof(std::int32_t) ? DType::int32 : DType::int64, {x.size()});
  Array indices = queue.array(DType::int64, x.shape());
  const MakeSortKeys<T> make_keys{.x = elements<T>(x),
                                  .descending = descending,
                                  .keys = elements<Bits<T>>(keys),
                                  .indices = elements<std::int64_t>(indices)};
  queue.run(make_keys, x.size(), /*cost=*/2);
  sorting::radix_sort(queue, keys, indices, /*key_bits=*/8 * sizeof(T));
  return indices;
}

/// Sorts the result of `sort_indices_by_value` again, by line, and returns the indices as positions. That sort is
/// stable, so within each line they stay in the order of their values.
Array positions_within_lines(const Queue& queue, Array indices, const AxisLayout& layout) {
  constexpr std::int64_t cost_with_divisions = 8;
  Array keys = queue.array(DType::int64, indices.shape());
  const MakeLineKeys make_keys{
      .layout = layout, .indices = elements<std::int64_t>(indices), .keys = elements<std::int64_t>(keys)};
  queue.run(make_keys, layout.size(), cost_with_divisions);
  sorting::radix_sort(queue, keys, indices, static_cast<int>(std::bit_width<std::uint64_t>(layout.lines() - 1)));

  // The keys are no longer needed, so their memory takes the positions.
  Array positions = std::move(keys);
  const IndicesToPositions convert{
      .layout = layout, .indices = elements<std::int64_t>(indices), .positions = elements<std::int64_t>(positions)};
  queue.run(convert, layout.size(), cost_with_divisions);
  return positions;
}

template <class T>
Array find_positions(const Queue& queue, const Array& x, const SortRequest& request, AttemptReport& report) {
  if (x.size() == 0) {
    return queue.array(DType::int64, x.shape());
  }
  // In an array of one line, an index is already a position.
  Array positions = sort_indices_by_value<T>(queue, x, request.descending);
  if (request.layout.lines() > 1) {
    positions = positions_within_lines(queue, std::move(positions), request.layout);
  }
  if (queue.checks()) {
    const CheckPermutation<T> check{
        .permutation = {.layout = request.layout, .positions = elements<std::int64_t>(positions)},
        .x = elements<T>(x),
        .descending = request.descending};
    report.add(queue.verdict(check, x.size(), as_check));
  }
  return positions;
}

Array gathered(const Queue& queue, const Array& x, const Permutation& permutation, AttemptReport& report) {
  Array y = queue.array(x.dtype(), x.shape());
  Gather gather{.permutation = permutation,
                .from = x.address(),
                .to = y.address(),
                .item_bytes = static_cast<int>(item_size(x.dtype())),
                .compares = false};
  queue.require_that(!queue.verdict(gather, x.size(), as_check).failed(), "a position lies outside the array");
  if (queue.checks()) {
    gather.compares = true;
    report.add(queue.verdict(gather, x.size(), as_check));
  }
  return y;
}

/// The first of `inputs` holds the keys, which are of type T.
template <class T>
std::vector<Array> compute_sort(const Queue& queue, const std::vector<Array>& inputs, const SortRequest& request,
                                AttemptReport& report) {
  const Array& keys = inputs[0];
  const bool needs_permutation =
      request.gives == SortGives::positions || inputs.size() > 1 || request.descending || request.layout.lines() != 1;
  if (!needs_permutation && keys.size() > 0) {
    if (const std::optional<Array> sorted = try_sort_numbers<T>(queue, keys, report)) {
      return {*sorted};
    }
  }
  for (const Array& input : inputs) {
    runtime::verify(queue, input);
  }
  const Array positions = find_positions<T>(queue, keys, request, report);
  if (request.gives == SortGives::positions) {
    return {positions};
  }
  const Permutation permutation{.layout = request.layout, .positions = elements<std::int64_t>(positions)};
  std::vector<Array> results;
  results.reserve(inputs.size());
  for (const Array& input : inputs) {
    results.push_back(gathered(queue, input, permutation, report));
  }
  return results;
}

Results call_sort(Context& context, std::string_view name, const std::vector<Array>& operands,
                  const SortOptions& options, SortGives gives) {
  const Array& keys = operands[0];
  require_type(name, keys.dtype(), Takes::real_numbers);
  const SortRequest request{
      .layout = layout_along(name, keys.shape(), options.axis), .descending = options.descending, .gives = gives};
  const Description description{.name = name,
                                .operation = "sort",
                                .method = "stable radix sort",
                                .check = "order of the keys and their positions",
                                .cpu_seconds = cpu_seconds_per_key * static_cast<double>(keys.size())};
  const auto attempt = [&](const Queue& queue, std::vector<Array> inputs, AttemptReport& report) {
    if (!options.axis) {
      for (Array& input : inputs) {
        input = runtime::view_of(input, {input.size()});
      }
    }
    switch (keys.dtype()) {
      case DType::int32: return compute_sort<std::int32_t>(queue, inputs, request, report);
      case DType::int64: return compute_sort<std::int64_t>(queue, inputs, request, report);
      case DType::float32: return compute_sort<float>(queue, inputs, request, report);
      default: return compute_sort<double>(queue, inputs, request, report);
    }
  };
  return run_primitive(context, description, operands, attempt);
}

LazyArray record_sort(const char* name, const LazyArray& x, SortOptions options, SortGives gives) {
  if (!options.axis) {
    return record_sort(name, x.reshape({x.size()}), {.descending = options.descending}, gives);
  }
  require_type(name, x.dtype(), Takes::real_numbers);
  // Counted from the end, the axis stays the same in a batch.
  options.axis = normalised_axis(name, x.shape(), *options.axis) - static_cast<int>(x.shape().size());
  constexpr double operations_per_key = 100;
  return detail::record_routine({.name = name,
                                 .dtype = gives == SortGives::positions ? DType::int64 : x.dtype(),
                                 .shape = x.shape(),
                                 .operations = operations_per_key * static_cast<double>(x.size()),
                                 .batch_options = fmt::format("{} {}", *options.axis, options.descending),
                                 .run =
                                     [=](Context& context, std::span<const Array> operands) {
                                       return call_sort(context, name, {operands[0]}, options, gives).single();
                                     }},
                                {x});
}

}  // namespace
}  // namespace certa::arrays::primitives

namespace certa {

using namespace arrays::primitives;

Result sort(Context& context, const Array& x, const SortOptions& options) {
  return call_sort(context, "sort", {x}, options, SortGives::sorted_operands).single();
}

Result argsort(Context& context, const Array& x, const SortOptions& options) {
  return call_sort(context, "argsort", {x}, options, SortGives::positions).single();
}

LazyArray lazy::sort(const LazyArray& x, const SortOptions& options) {
  return record_sort("sort", x, options, SortGives::sorted_operands);
}

LazyArray lazy::argsort(const LazyArray& x, const SortOptions& options) {
  return record_sort("argsort", x, options, SortGives::positions);
}

SortedPairs sort_by_key(Context& context, const Array& keys, const Array& values, const SortOptions& options) {
  constexpr std::string_view name = "sort_by_key";
  require_same_shape(name, keys, values);
  Results sorted = call_sort(context, name, {keys, values}, options, SortGives::sorted_operands);
  return {.keys = sorted.arrays[0], .values = sorted.arrays[1], .report = std::move(sorted.report)};
}

}  // namespace certa

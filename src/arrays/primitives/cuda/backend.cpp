// The primitives on a GPU: the launches of the kernels in kernel_list.hpp.
#include "arrays/primitives/backend.hpp"

#include "arrays/primitives/cuda/kernel_list.hpp"

namespace certa::arrays::primitives {
namespace {

using runtime::Queue;

// A level of a reduction (reduce/tree.hpp) or a scan (scan/level.hpp) reads the array only once. That is quick enough
// to launch whole, without the queue's cancellable slices.

void launch_reduce_level(const Queue& queue, const AnyReduceLevel& any_level) {
  queue.throw_if_cancelled();
  const auto launch = [&](const auto& level) {
    const std::int64_t threads = level.shape.chunks() * level.shape.accumulators;
    queue.launch(cuda::Grid::covering(threads, reduce_level_threads), level);
  };
  std::visit(launch, any_level);
}

void launch_scan_level(const Queue& queue, const OfAnyType<ScanLevel>& any_level) {
  // The staged kernel (scan_staged.cuh) needs each line, the elements along the scanned axis, to be contiguous. With
  // lines shorter than this, most lanes of its warps would have no element to move.
  constexpr int min_staged_length = run_length / 4;
  queue.throw_if_cancelled();
  const auto launch = [&](const auto& level) {
    if (level.layout.inner == 1 && level.layout.length >= min_staged_length) {
      queue.launch(cuda::Grid::covering(level.runs(), staged_scan_threads), level);
    } else {
      queue.run(level, level.runs(), scan_run_cost);
    }
  };
  std::visit(launch, any_level);
}

Violations launch_extreme_check(const Queue& queue, const OfAnyOrderedType<CheckExtreme>& any_check) {
  return std::visit([&](const auto& check) { return queue.reduce(check, check.layout.size()); }, any_check);
}

CheckResult launch_sort_check(const Queue& queue, const OfAnyOrderedType<CheckSorted>& any_check, std::int64_t count) {
  const auto judge = [](const SortFindings& found) { return found.as_check(); };
  return std::visit([&](const auto& check) { return queue.verdict(check, count, judge); }, any_check);
}

}  // namespace

const Backend cuda_backend{.run_reduce_level = launch_reduce_level,
                           .check_extremes = launch_extreme_check,
                           .run_scan_level = launch_scan_level,
                           .check_sorted = launch_sort_check};

}  // namespace certa::arrays::primitives

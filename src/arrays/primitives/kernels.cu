// Built with --fmad=false, so that sums round as the host's do.
#include "arrays/primitives/extended_tasks.hpp"
#include "arrays/primitives/map_tasks.hpp"
#include "arrays/primitives/reduce_tasks.hpp"
#include "arrays/primitives/scan_tasks.hpp"
#include "arrays/primitives/sort_tasks.hpp"
#include "runtime/reduction.cuh"

namespace certa::arrays::primitives {
namespace {

using cuda::lane_index;
using cuda::shuffled;

template <class Fold>
__device__ void reduce_level(const ReduceLevel<Fold>& level) {
  const bool is_wide = level.lanes == full_lanes;
  const std::int64_t group = is_wide ? cuda::thread_index() / full_lanes : cuda::thread_index();
  if (group >= level.lines.count() * level.chunks) {
    return;
  }
  auto total = level.lane_total(group, is_wide ? lane_index() : 0);
  for (int half = level.lanes / 2; half > 0; half /= 2) {
    total.merge(shuffled(total, lane_index() + half));
  }
  if (!is_wide || lane_index() == 0) {
    level.states[group] = total;
  }
}

/// A thread walks one run in shared memory, and its warp moves each run as one access. `extent_of(row)` is 64 times
/// that run's distance from `base`, plus its length.
template <class T, class Extents>
__device__ __forceinline__ void scan_by_warp(const ScanLevel<T>& level, Scanned<T> (*rows)[run_length + 1],
                                             const typename ScanLevel<T>::Run& run, bool has_run, std::int64_t base,
                                             const Extents& extent_of) {
  using Out = Scanned<T>;
  const int lane = static_cast<int>(lane_index());
  const std::int64_t index = cuda::thread_index();
  const auto for_each_row = [&](const auto& visit) {
    CERTA_UNROLL
    for (int row = 0; row < 32; ++row) {
      const int extent = extent_of(row);
      visit(row, (extent >> 6) + lane, lane < (extent & 63));
    }
  };
  const auto walk = [&] {
    if (has_run) {
      level.walk(
          index, run, [&](int k) { return cast<T>(rows[lane][k]); }, [&](int k, Out value) { rows[lane][k] = value; });
    }
  };

  T items[32];
  const T* const x = level.x + base;
  for_each_row([&](int row, int at, bool is_item) { items[row] = is_item ? x[at] : T{}; });
  CERTA_UNROLL
  for (int row = 0; row < 32; ++row) {
    rows[row][lane] = cast<Out>(items[row]);
  }
  __syncwarp();
  // A walk of its own, which the compiler strips to the additions.
  if (level.y == nullptr) {
    return walk();
  }
  const T first = cast<T>(rows[lane][0]);
  walk();
  __syncwarp();
  Out* const y = level.y + base + level.shift;
  for_each_row([&](int row, int at, bool is_item) {
    if (is_item) {
      y[at] = rows[row][lane];
    }
  });
  if (!level.checks) {
    return;
  }
  if (has_run && run.count > 0) {
    level.check_step(level.carry_at(index), first, rows[lane][0]);
  }
  for_each_row([&](int row, int /*at*/, bool is_item) {
    if (is_item && lane > 0) {
      level.check_step(widen(rows[row][lane - 1]), items[row], rows[row][lane]);
    }
  });
}

/// For contiguous lines. A real sum of whole runs is compiled apart, with its operation and its extents as constants.
template <class T>
__device__ void scan_staged(const ScanLevel<T>& level) {
  __shared__ Scanned<T> staged[staged_scan_threads][run_length + 1];
  auto* const rows = staged + (threadIdx.x - lane_index());
  const bool has_run = cuda::thread_index() < level.lines.count() * level.runs;
  const auto run = level.run_at(has_run ? cuda::thread_index() : 0);
  const std::int64_t base = shuffled(run.start, 0);
  const int extent = has_run ? static_cast<int>(run.start - base) * 64 + run.count : 0;
  const auto whole_extent = [](int row) { return row * run_length * 64 + run_length; };
  if (!is_complex_type<T> && level.operation == Scan::sum &&
      __all_sync(cuda::whole_warp, extent == whole_extent(static_cast<int>(lane_index())))) {
    ScanLevel<T> sum = level;
    sum.operation = Scan::sum;
    scan_by_warp(sum, rows, {run.start, run_length, run.is_first}, true, base, whole_extent);
  } else {
    scan_by_warp(level, rows, run, has_run, base, [&](int row) { return shuffled(extent, row); });
  }
}

}  // namespace
}  // namespace certa::arrays::primitives

#include "arrays/primitives/kernel_list.hpp"

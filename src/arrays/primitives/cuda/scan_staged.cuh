// One pass of a scan's level (scan/level.hpp) on a GPU, for lines whose elements are contiguous.
//
// A run is up to 32 successive elements of a line. Each thread scans one run from first to last. If it read that run
// from global memory itself, the lanes of its warp would be a whole run apart. So the warp stages its 32 runs as the
// rows of a tile in shared memory. It moves each row with one coalesced access, in which lane k has element k, and then
// lane k scans row k.
#pragma once

#include "arrays/primitives/cuda/block_sizes.hpp"
#include "arrays/primitives/scan/level.hpp"
#include "cuda/warp.cuh"

namespace certa::arrays::primitives {

inline constexpr int runs_per_warp = 32;
static_assert(run_length == runs_per_warp, "A warp moves one run with one access.");

/// The extra element puts the lanes' rows in different banks of shared memory.
template <class T>
using StagedRow = TotalType<T>[run_length + 1];

/// A run's offset from the warp's first element and its length, packed into one word so that one shuffle shares both.
namespace run_extent {

/// A length runs from 0 to 32 inclusive, so it takes six bits.
inline constexpr int length_bits = 6;

__device__ __forceinline__ int pack(int offset, int length) { return offset * (1 << length_bits) + length; }
__device__ __forceinline__ int offset(int extent) { return extent >> length_bits; }
__device__ __forceinline__ int length(int extent) { return extent & ((1 << length_bits) - 1); }

}  // namespace run_extent

/// Loads the warp's runs and scans them, and in the second pass stores and checks the results. All 32 lanes must call
/// it, since those without a run still move elements. `run` is this thread's, if it `has_run`. `base` is the index of
/// the warp's first element, and `extent_of(row)` returns the packed extent of the run in that row of the tile.
template <class T, class ExtentOf>
__device__ __forceinline__ void scan_tile(const ScanLevel<T>& level, StagedRow<T>* tile, const Run& run, bool has_run,
                                          std::int64_t base, const ExtentOf& extent_of) {
  using Output = TotalType<T>;
  const int lane = static_cast<int>(cuda::lane_index());
  const std::int64_t run_number = cuda::thread_index();
  // Calls `visit(row, offset, exists)` for this lane's element of each row, which a short run may not have.
  const auto for_each_row = [&](const auto& visit) {
    CERTA_UNROLL
    for (int row = 0; row < runs_per_warp; ++row) {
      const int extent = extent_of(row);
      visit(row, run_extent::offset(extent) + lane, lane < run_extent::length(extent));
    }
  };
  const auto scan_own_row = [&] {
    RunChecksums sums;
    if (has_run) {
      const auto read = [&](int k) { return cast<T>(tile[lane][k]); };
      const auto write = [&](int k, Output result) { tile[lane][k] = result; };
      level.scan_run(run_number, run, read, write, sums);
    }
    level.deposit(sums);
  };

  // The elements also stay in registers for the check, since the results will replace them in the tile.
  T items[runs_per_warp];
  const T* const x = level.x + base;
  for_each_row([&](int row, int offset, bool exists) { items[row] = exists ? x[offset] : T{}; });
  CERTA_UNROLL
  for (int row = 0; row < runs_per_warp; ++row) {
    tile[row][lane] = cast<Output>(items[row]);
  }
  __syncwarp();

  // `y` is null in the first pass, which stores only each run's total. That pass gets a copy of the scan to itself,
  // which the compiler strips to the additions.
  if (level.y == nullptr) {
    scan_own_row();
    return;
  }
  const T first_item = cast<T>(tile[lane][0]);
  scan_own_row();
  __syncwarp();
  // `shift` is 1 for an exclusive scan, whose results are stored a place later.
  Output* const y = level.y + base + level.shift;
  for_each_row([&](int row, int offset, bool exists) {
    if (exists) {
      y[offset] = tile[row][lane];
    }
  });
  if (!level.checks) {
    return;
  }

  // A thread checks the first step of its own run, and then step number `lane` of every run.
  if (has_run && run.count > 0) {
    level.check_step(level.carry_at(run_number), first_item, tile[lane][0]);
  }
  for_each_row([&](int row, int /*offset*/, bool exists) {
    if (exists && lane > 0) {
      level.check_step(widen(tile[row][lane - 1]), items[row], tile[row][lane]);
    }
  });
}

/// The kernel's body. Thread i of the grid has run i, and each warp has its own 32 rows of the block's shared memory.
template <class T>
__device__ void scan_staged(const ScanLevel<T>& level) {
  __shared__ StagedRow<T> rows[staged_scan_threads];
  StagedRow<T>* const tile = rows + (threadIdx.x - cuda::lane_index());
  const bool has_run = cuda::thread_index() < level.runs();
  const Run run = level.run_at(has_run ? cuda::thread_index() : 0);
  const std::int64_t base = cuda::shuffled(run.start, 0);
  const int extent = has_run ? run_extent::pack(static_cast<int>(run.start - base), run.count) : 0;

  // The most common case is a real sum over whole runs with no gaps between them. It gets a copy of the code in which
  // the operation and the extents are constants.
  const auto whole_extent = [](int row) { return run_extent::pack(row * run_length, run_length); };
  if (!is_complex_type<T> && level.operation == Scan::sum &&
      __all_sync(cuda::whole_warp, extent == whole_extent(static_cast<int>(cuda::lane_index())))) {
    ScanLevel<T> sum_level = level;
    sum_level.operation = Scan::sum;
    sum_level.layout.inner = 1;
    const Run whole_run{.start = run.start, .count = run_length, .starts_line = run.starts_line};
    scan_tile(sum_level, tile, whole_run, /*has_run=*/true, base, whole_extent);
  } else {
    scan_tile(level, tile, run, has_run, base, [&](int row) { return cuda::shuffled(extent, row); });
  }
}

}  // namespace certa::arrays::primitives

// The arguments and launch shapes of the kernels in product.cuh and line_sums.cuh.
//
// A chunk is the run of entries that one warp multiplies (schedule_tasks.hpp). A "plain" matrix has no column panels,
// and its segments are its rows (format/panel_csr.hpp).
#pragma once

#include "arrays/sparse/cuda/schedule_tasks.hpp"
#include "arrays/sparse/product/product_tasks.hpp"

namespace certa::arrays::sparse {

template <class T>
struct ChunkedSpmv {
  Spmv spmv;
  Schedule schedule;
  /// For each chunk, the sum of its terms up to the first end of a segment. It is not written if no segment ends there.
  Wide<T>* heads;
  /// For each chunk, the sum of its terms after the last end of a segment, or of all of them if no segment ends there.
  Wide<T>* tails;
};

// Each kernel has a type of its own, which selects it at a launch.
template <class T>
struct MultiplyPlainChunks : ChunkedSpmv<T> {};
template <class T>
struct MultiplyPanelChunks : ChunkedSpmv<T> {};
template <class T>
struct JoinChunks : ChunkedSpmv<T> {};

inline constexpr int plain_threads = warp_size * warps_per_block(false);
inline constexpr int panel_threads = warp_size * warps_per_block(true);
inline constexpr int join_threads = 128;

inline constexpr int line_sum_threads = 256;
/// The entries are cut into this many equal regions, and neighbouring blocks work in different ones. So the number of
/// blocks must be a multiple of it.
inline constexpr int line_sum_regions = 1024;

}  // namespace certa::arrays::sparse

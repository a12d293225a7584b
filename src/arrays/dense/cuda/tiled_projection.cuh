// A Projection (check/projection.hpp) of a plain real matrix, at the speed of memory. One pass serves all the check's
// vectors, and takes the matrix's checksum.
//
// A warp has 32 rows of one chunk of columns, and each lane sums one row. It goes along them in tiles of 32 by 32. If
// rows are contiguous, a tile passes through shared memory, so that the loads are coalesced.
#pragma once

#include "arrays/dense/cuda/projection_kernel.hpp"
#include "cuda/warp.cuh"
#include "math/checksum_from.hpp"

namespace certa::arrays::dense {

template <class T>
struct ProjectionTile {
  static constexpr int side = TiledProjection<T>::tile_side;

  alignas(16) VectorEntry<T> multipliers[side][check_vectors<T>];
  /// The extra element puts the lanes' rows in different banks.
  T entries[side][side + 1];
};

/// Loads `count` entries that lie `stride` apart, and makes the rest zeros.
template <class T, int Side>
__device__ __forceinline__ void load_strided(T (&entries)[Side], const T* from, std::int64_t stride, int count) {
  CERTA_UNROLL
  for (int k = 0; k < Side; ++k, from += stride) {
    entries[k] = k < count ? __ldg(from) : 0;
  }
}

template <bool IsRowMajor, class T>
__device__ __forceinline__ void project_tiles(const TiledProjection<T>& task, ProjectionTile<T>& tile) {
  constexpr int side = ProjectionTile<T>::side;
  const Projection<T>& projection = task.projection;
  const Matrix& matrix = projection.matrix;
  const int lane = static_cast<int>(cuda::lane_index());
  const auto warp = static_cast<unsigned>(cuda::thread_index() / side);
  if (warp >= task.strips * task.chunks) {
    return;
  }
  // Neighbouring warps lie along the direction that is contiguous in memory.
  const std::int64_t top = std::int64_t{side} * (IsRowMajor ? warp / task.chunks : warp % task.strips);
  const std::int64_t begin = task.chunk_columns * (IsRowMajor ? warp % task.chunks : warp / task.strips);
  const std::int64_t end = min(begin + task.chunk_columns, matrix.columns);
  const auto rows = static_cast<int>(min(matrix.rows - top, std::int64_t{side}));
  const T* const data = static_cast<const T*>(matrix.data);

  VectorEntry<T> sums[check_vectors<T>] = {};
  std::uint64_t terms = 0;
  for (std::int64_t left = begin; left < end; left += side) {
    const auto columns = static_cast<int>(min(end - left, std::int64_t{side}));
    const std::int64_t corner = top * matrix.row_stride + left * matrix.column_stride;
    T entries[side];
    load_strided(entries, data + corner + lane, IsRowMajor ? matrix.row_stride : matrix.column_stride,
                 lane >= (IsRowMajor ? columns : rows) ? 0 : (IsRowMajor ? rows : columns));
    __syncwarp();
    CERTA_UNROLL
    for (int v = 0; v < check_vectors<T>; ++v) {
      tile.multipliers[lane][v] =
          lane < columns ? projection.with_vector(v).multiplier(0, left + lane) : VectorEntry<T>{};
    }
    CERTA_UNROLL
    for (int k = 0; IsRowMajor && k < side; ++k) {
      tile.entries[k][lane] = entries[k];
    }
    __syncwarp();

    math::ChecksumFrom<T> along_row(corner + lane * matrix.row_stride, terms);
    CERTA_UNROLL
    for (int k = 0; k < side; ++k) {
      const T entry = IsRowMajor ? tile.entries[lane][k] : entries[k];
      if constexpr (IsRowMajor) {
        along_row.add(entry, k);
        terms = along_row.sum();
      } else {
        terms += math::checksum_term(entry, corner + lane + k * matrix.column_stride);
      }
      CERTA_UNROLL
      for (int v = 0; v < check_vectors<T>; ++v) {
        projection.add_entry(sums[v], widen(entry), magnitude(widen(entry)), tile.multipliers[k][v]);
      }
    }
  }
  math::add_from_warp(projection.checksum, terms);
  CERTA_UNROLL
  for (int v = 0; v < check_vectors<T> && lane < rows; ++v) {
    VectorEntry<T>& total = projection.with_vector(v).output[top + lane];
    certa::detail::add_double_atomically(&total.value, sums[v].value);
    certa::detail::add_double_atomically(&total.size, sums[v].size);
    certa::detail::add_double_atomically(&total.spread, sums[v].spread);
  }
}

template <class T>
__device__ void project_in_tiles(const TiledProjection<T>& task) {
  __shared__ ProjectionTile<T> tiles[projection_threads / ProjectionTile<T>::side];
  ProjectionTile<T>& tile = tiles[threadIdx.x / ProjectionTile<T>::side];
  task.projection.matrix.column_stride == 1 ? project_tiles<true>(task, tile) : project_tiles<false>(task, tile);
}

}  // namespace certa::arrays::dense

// The GPU's kernel for the weighted sums of rows or columns in check/checksum_tasks.hpp.
#pragma once

#include "arrays/sparse/check/checksum_tasks.hpp"
#include "arrays/sparse/cuda/launches.hpp"
#include "cuda/warp.cuh"

namespace certa::arrays::sparse {

/// Each thread computes one entry's term. Then four neighbouring lanes add a term's four fields atomically, which the
/// cache does as one operation.
template <class T>
__device__ void add_line_sums_atomically(const LineSumTerms<T>& task) {
  // Neighbouring blocks take distant entries, so that sorted input does not make them all contend for one row.
  const std::int64_t block =
      std::int64_t{blockIdx.x % line_sum_regions} * (gridDim.x / line_sum_regions) + blockIdx.x / line_sum_regions;
  const std::int64_t k = block * line_sum_threads + threadIdx.x;
  const bool is_entry = k < task.entries.count;
  __shared__ LineSums terms[line_sum_threads];
  __shared__ int lines[line_sum_threads];
  lines[threadIdx.x] = is_entry ? static_cast<int>(task.line(k)) : -1;
  terms[threadIdx.x] = is_entry ? task.term(k) : LineSums{};
  __syncwarp();

  constexpr int entries_per_round = warp_size / LineSums::fields;
  const unsigned field = threadIdx.x % LineSums::fields;
  CERTA_UNROLL
  for (int round = 0; round < LineSums::fields; ++round) {
    const unsigned first_of_warp = threadIdx.x / warp_size * warp_size;
    const unsigned entry = first_of_warp + round * entries_per_round + cuda::lane_index() / LineSums::fields;
    if (lines[entry] >= 0 && !(std::is_floating_point_v<T> && field == LineSums::imaginary)) {
      certa::detail::add_double_atomically(&task.sums[lines[entry]].field[field], terms[entry].field[field]);
    }
  }
}

}  // namespace certa::arrays::sparse

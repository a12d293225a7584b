#include "arrays/dense/tasks.hpp"
#include "cuda/warp.cuh"

namespace certa::arrays::dense {
namespace {

/// A warp goes along rows that are contiguous; otherwise neighbouring threads take neighbouring rows.
template <class T>
__device__ void project(const ProjectionLaunch<T>& launch) {
  const Projection<T>& projection = launch.projection;
  const std::int64_t item = cuda::thread_index() / launch.lanes;
  if (item >= launch.groups * launch.chunks) {
    return;
  }
  const std::int64_t group = launch.lanes == 1 ? item % launch.groups : item / launch.chunks;
  const std::int64_t begin = (launch.lanes == 1 ? item / launch.groups : item % launch.chunks) * launch.chunk;
  const std::int64_t member = group / projection.row_groups();
  const std::int64_t top = group % projection.row_groups() * Projection<T>::rows_together;
  Sum<T> sums[Projection<T>::rows_together]{};
  projection.add_up(sums, member, top, begin + threadIdx.x % launch.lanes,
                    min(begin + launch.chunk, projection.matrix.columns), launch.lanes);
  CERTA_UNROLL
  for (int r = 0; r < Projection<T>::rows_together; ++r) {
    if (top + r >= projection.matrix.rows) {
      break;
    }
    Sum<T>& total = projection.output[member * projection.matrix.rows + top + r];
    if constexpr (std::is_floating_point_v<T>) {
      cuda::deposit(total.value, sums[r].value, launch.lanes);
    } else {
      cuda::deposit(total.value.re, sums[r].value.re, launch.lanes);
      cuda::deposit(total.value.im, sums[r].value.im, launch.lanes);
    }
    cuda::deposit(total.size, sums[r].size, launch.lanes);
    cuda::deposit(total.spread, sums[r].spread, launch.lanes);
  }
}

}  // namespace
}  // namespace certa::arrays::dense

#include "arrays/dense/kernel_list.hpp"

// The GPU's side of Worker::reduce.
#pragma once

#include "core/task.hpp"
#include "cuda/warp.cuh"

namespace certa::cuda {

/// Thread 0 gets the block's total.
template <class Value>
__device__ core::Stamped<Value> block_total(core::Stamped<Value> mine) {
  constexpr int warps = core::reduction_threads / 32;
  __shared__ core::Stamped<Value> totals[warps];
  for (int distance = 16; distance > 0; distance /= 2) {
    mine.merge(shuffled(mine, lane_index() ^ distance));
  }
  if (lane_index() == 0) {
    totals[threadIdx.x / 32] = mine;
  }
  __syncthreads();
  for (int warp = 1; warp < warps && threadIdx.x == 0; ++warp) {
    mine.merge(totals[warp]);
  }
  return mine;
}

template <class Task>
__device__ void reduce(const core::ReductionLaunch<Task>& launch) {
  core::Stamped<typename Task::Value> total{};
  if (launch.partials_to_merge > 0) {
    for (int i = threadIdx.x; i < launch.partials_to_merge; i += blockDim.x) {
      total.merge(launch.partials[i]);
    }
  } else {
    const std::int64_t step = std::int64_t{gridDim.x} * blockDim.x;
    std::int64_t i = thread_index();
    for (; i + 3 * step < launch.count; i += 4 * step) {
      CERTA_UNROLL
      for (int k = 0; k < 4; ++k) {
        total.value.merge(launch.task(i + k * step));
      }
    }
    for (; i < launch.count; i += step) {
      total.value.merge(launch.task(i));
    }
    total.stamp = threadIdx.x == 0 ? launch.stamp : 0;
  }
  total = block_total(total);
  if (threadIdx.x == 0) {
    launch.partials[launch.partials_to_merge + blockIdx.x] = total;
  }
}

}  // namespace certa::cuda

#define CERTA_REDUCTION_KERNEL(name, Task) \
  CERTA_KERNEL(name, certa::core::ReductionLaunch<Task>, certa::cuda::reduce, certa::core::reduction_threads, 4)

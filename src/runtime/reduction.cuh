// The GPU's side of Queue::reduce. Each thread merges the values a whole grid apart, each warp merges its threads'
// totals by butterfly shuffles, and the first thread merges the warps' totals in order.
#pragma once

#include "cuda/warp.cuh"
#include "runtime/task.hpp"

namespace certa::runtime {

/// Thread 0 gets the total of its block.
template <class Value>
__device__ Value block_total(Value mine) {
  constexpr int warps = reduction_threads / 32;
  __shared__ Value totals[warps];
  for (int distance = 16; distance > 0; distance /= 2) {
    mine.merge(cuda::shuffled(mine, cuda::lane_index() ^ distance));
  }
  if (cuda::lane_index() == 0) {
    totals[threadIdx.x / 32] = mine;
  }
  __syncthreads();
  for (int warp = 1; warp < warps && threadIdx.x == 0; ++warp) {
    mine.merge(totals[warp]);
  }
  return mine;
}

template <class Task>
__device__ void reduce(const ReductionStep<Task>& step) {
  typename Task::Value total{};
  if (step.partials_to_merge > 0) {
    for (int i = threadIdx.x; i < step.partials_to_merge; i += blockDim.x) {
      total.merge(step.partials[i]);
    }
  } else {
    // Several items an iteration keep more loads in flight.
    constexpr int unrolled = 4;
    const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
    std::int64_t i = cuda::thread_index();
    for (; i + (unrolled - 1) * stride < step.count; i += unrolled * stride) {
      CERTA_UNROLL
      for (int k = 0; k < unrolled; ++k) {
        total.merge(step.task(i + k * stride));
      }
    }
    for (; i < step.count; i += stride) {
      total.merge(step.task(i));
    }
  }
  total = block_total(total);
  if (threadIdx.x == 0) {
    step.partials[step.partials_to_merge + blockIdx.x] = total;
    if constexpr (requires { step.task.deposit(total); }) {
      if (step.partials_to_merge == 0) {
        step.task.deposit(total);
      }
    }
  }
}

}  // namespace certa::runtime

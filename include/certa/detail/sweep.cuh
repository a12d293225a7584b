// The GPU's side of certa/detail/sweep.hpp. A launch watches the clock and stops itself, so no trial launches are
// needed, and calls of very unequal cost are safe.
#pragma once

#include <cuda_runtime.h>

#include "certa/detail/sweep.hpp"

namespace certa::detail {

/// The same for a whole warp.
__device__ inline unsigned long long warp_time() {
  unsigned long long now = 0;
  __syncwarp();
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return __shfl_sync(~0U, now, 0);
}

/// A slice starts when its first warp finds work.
__device__ inline unsigned long long deadline_of(const Pass& pass, unsigned long long now) {
  unsigned long long start = 0;
  if (threadIdx.x % 32 == 0) {
    start = __ldcg(&pass.counters->start_ns);
    start = start != 0 ? start : atomicCAS(&pass.counters->start_ns, 0, now);
  }
  start = __shfl_sync(~0U, start, 0);
  return (start != 0 ? start : now) + pass.budget_ns;
}

/// Merges the next `count` steps of one column, fetching `Ahead` inputs at a time.
template <int Ahead, class Value, class Work>
__device__ Value merge_steps(const Work& work, Value total, std::int64_t item, std::int64_t path, int lanes,
                             int count) {
  const auto merge_some = [&](int some) {
    decltype(work.source.fetch(0, 0)) inputs[Ahead]{};
#pragma unroll
    for (int k = 0; k < Ahead; ++k, path += lanes) {
      if (k < some) {
        inputs[k] = work.source.fetch(item, path);
      }
    }
#pragma unroll
    for (int k = 0; k < Ahead; ++k) {
      if (k < some) {
        total = work.merge(total, static_cast<Value>(work.source.apply(work.functor, inputs[k])));
      }
    }
  };
#pragma unroll 1
  for (; count >= Ahead; count -= Ahead) {
    merge_some(Ahead);
  }
  if (Ahead > 1 && count > 0) {
    merge_some(count);
  }
  return total;
}

template <class Value, class Work>
__global__ void __launch_bounds__(sweep_threads)
    sweep_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Work work) {
  // Once calls prove quick, the clock is read less often and several inputs are fetched at once.
  constexpr int batch = Work::fetches ? 128 : 32;
  constexpr int ahead = Work::fetches && sizeof(Value) <= 32 ? 16 : 1;

  const int lanes = static_cast<int>(pass.lanes);
  const std::int64_t columns = pass.space.items * pass.lanes;
  const std::int64_t whole_steps = pass.space.paths / pass.lanes;
  const std::int64_t steps = whole_steps + (whole_steps * pass.lanes < pass.space.paths ? 1 : 0);

  unsigned long long deadline = 0;
  unsigned long long longest = 0;
  unsigned long long calls = 0;
  for (std::int64_t column = std::int64_t{blockIdx.x} * sweep_threads + threadIdx.x; column / 32 * 32 < columns;
       column += std::int64_t{gridDim.x} * sweep_threads) {
    std::int64_t step = pass.progress[column / 32];
    if (step == steps) {
      continue;
    }
    unsigned long long now = warp_time();
    deadline = deadline != 0 ? deadline : deadline_of(pass, now);
    if (now > deadline) {
      break;
    }
    const bool is_column = column < columns;
    const std::int64_t item = pass.lanes == 1 ? column : column / pass.lanes;
    const std::int64_t lane = column - item * pass.lanes;
    Value* const total = static_cast<Value*>(pass.columns) + column;
    for (bool is_quick = false; step < steps && now <= deadline;) {
      const int count =
          is_quick && whole_steps > step ? static_cast<int>(::min(whole_steps - step, std::int64_t{batch})) : 1;
      std::int64_t path = step * pass.lanes + lane;
      if (is_column && count == 1 && path < pass.space.paths) {
        const Value value = static_cast<Value>(work.source.apply(work.functor, work.source.fetch(item, path)));
        *total = step == 0 ? value : static_cast<Value>(work.merge(*total, value));
        ++calls;
      } else if (is_column && count > 1) {
        *total = merge_steps<ahead>(work, *total, item, path, lanes, count);
        calls += count;
      }
      step += count;
      const unsigned long long took = warp_time() - now;
      now += took;
      is_quick = took * (8 * batch) < pass.budget_ns * count;
      longest = count == 1 && took > longest ? took : longest;
    }
    if (threadIdx.x % 32 == 0) {
      pass.progress[column / 32] = step;
    }
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    calls += __shfl_down_sync(~0U, calls, distance);
  }
  if (threadIdx.x % 32 == 0 && calls > 0) {
    atomicAdd(&pass.counters->calls, calls);
    if (longest > pass.budget_ns) {
      atomicMax(&pass.counters->longest_call_ns, longest);
    }
  }
}

template <class Value, class Work>
__global__ void __launch_bounds__(sweep_threads)
    merge_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Work work) {
  const std::int64_t column = std::int64_t{blockIdx.x} * sweep_threads + threadIdx.x;
  // It is queued after every slice, which saves waiting to learn which one was the last.
  if (static_cast<std::int64_t>(pass.counters->calls) != pass.space.items * pass.space.paths) {
    return;
  }
  if (column < pass.space.items * pass.kept) {
    merge_lanes<Value>(pass, column, work.merge);
  }
  if (column + 1 == pass.space.items * pass.kept) {
    ++pass.counters->merges;
  }
}

template <class Value, class Work>
int sweep_on_gpu(const Work& work, const Pass& pass, unsigned blocks, void* stream) {
  // The program may have left an error of its own.
  cudaGetLastError();
  const auto kernel = pass.kept == 0 ? sweep_kernel<Value, Work> : merge_kernel<Value, Work>;
  kernel<<<blocks, sweep_threads, 0, static_cast<cudaStream_t>(stream)>>>(pass, work);
  return cudaGetLastError();
}

}  // namespace certa::detail

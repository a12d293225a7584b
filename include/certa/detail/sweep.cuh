// The GPU's side of certa/detail/sweep.hpp, with a thread for each accumulator. A launch watches the clock and stops
// itself at the end of its slice, so no trial launches are needed, and calls of very unequal cost are safe.
//
// That header defines items, paths, slots, steps and levels. A "call" is one call of the user's functor, and a slice is
// one launch of `accumulate_kernel`.
#pragma once

#include <cuda_runtime.h>

#include "certa/detail/architecture.hpp"
#include "certa/detail/sweep.hpp"

namespace certa::detail {

inline constexpr unsigned all_lanes = 0xffffffff;

/// The GPU's clock in nanoseconds. All the lanes of a warp get the same time, so they all stop after the same step.
__device__ inline unsigned long long warp_time() {
  unsigned long long now = 0;
  __syncwarp();
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return __shfl_sync(all_lanes, now, 0);
}

/// The time at which this slice ends. The first warp to find work sets its start to `now`.
__device__ inline unsigned long long slice_deadline(const SweepLevel& level, unsigned long long now) {
  unsigned long long start = 0;
  if (threadIdx.x % sweep_warp_size == 0) {
    start = __ldcg(&level.counters->start_ns);
    start = start != 0 ? start : atomicCAS(&level.counters->start_ns, 0, now);
  }
  start = __shfl_sync(all_lanes, start, 0);
  return (start != 0 ? start : now) + level.slice_ns;
}

/// What the accumulator in memory adds to the checksum of its level, as its element `index`. The padding of a struct
/// has no value in registers, so a struct is read from memory again.
template <class Value>
__device__ std::uint64_t checksum_of_accumulator(const Value* accumulator, std::int64_t index) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return checksum_term(Value(*accumulator), index);
  } else {
    using Unit = ChecksumUnit<Value>;
    constexpr int units = sizeof(Value) / sizeof(Unit);
    std::uint64_t sum = 0;
    asm volatile("" ::: "memory");
    for (int i = 0; i < units; ++i) {
      sum += checksum_term(Unit(reinterpret_cast<const volatile Unit*>(accumulator)[i]), index * units + i);
    }
    return sum;
  }
}

/// Calls the functor. If its input is an array's element, its term is added to `loaded`.
template <class Work, class Input>
__device__ auto call_functor(const Work& work, const Input& input, std::int64_t index, std::uint64_t& loaded) {
  if constexpr (Work::reads_array) {
    loaded += checksum_term(input, index);
  }
  return work.source.apply(work.functor, input);
}

/// Makes `count` steps of one accumulator, starting at `path`. It fetches `Ahead` inputs before it uses any, which
/// keeps that many loads in flight.
template <int Ahead, class Value, class Work>
__device__ Value accumulate_steps(const Work& work, Value total, std::int64_t item, std::int64_t path, int width,
                                  int count, std::uint64_t& loaded) {
  const auto make_steps = [&](int steps) {
    decltype(work.source.fetch(0, 0)) inputs[Ahead]{};
#pragma unroll
    for (int k = 0; k < Ahead; ++k) {
      if (k < steps) {
        inputs[k] = work.source.fetch(item, path + k * std::int64_t{width});
      }
    }
#pragma unroll
    for (int k = 0; k < Ahead; ++k) {
      if (k < steps) {
        total = work.merge(total, static_cast<Value>(call_functor(work, inputs[k], item + path, loaded)));
      }
      path += width;
    }
  };
#pragma unroll 1
  for (; count >= Ahead; count -= Ahead) {
    make_steps(Ahead);
  }
  if (Ahead > 1 && count > 0) {
    make_steps(count);
  }
  return total;
}

template <class Value, class Work>
__global__ void __launch_bounds__(sweep_threads)
    accumulate_kernel(const CERTA_GRID_CONSTANT SweepLevel level, const CERTA_GRID_CONSTANT Work work) {
  // Steps are made in batches, with one reading of the clock for each, while a slice has room for 8 such batches.
  constexpr int steps_per_batch = Work::reads_array ? 128 : 32;
  constexpr int min_batches_per_slice = 8;
  constexpr int inputs_ahead = Work::reads_array && sizeof(Value) <= 32 ? 16 : 1;

  const int width = static_cast<int>(level.width);
  const std::int64_t accumulators = level.repeat_count + level.space.items * level.width;
  // In a full step every slot has a path. One partial step may follow those.
  const std::int64_t full_steps = level.space.paths / level.width;
  const std::int64_t steps = full_steps + (full_steps * level.width < level.space.paths ? 1 : 0);

  unsigned long long deadline = 0;
  unsigned long long longest_call = 0;
  unsigned long long calls = 0;
  std::uint64_t stored = 0;
  std::uint64_t loaded = 0;
  // A warp stays together for as long as its first lane has an accumulator, because `warp_time` needs all its lanes.
  for (std::int64_t index = std::int64_t{blockIdx.x} * sweep_threads + threadIdx.x;
       index / sweep_warp_size * sweep_warp_size < accumulators; index += std::int64_t{gridDim.x} * sweep_threads) {
    std::int64_t step = level.steps_done[index / sweep_warp_size];
    // Only a fault can give a count that is out of range. The count of the calls then falls short.
    if (step >= steps || step < 0) {
      continue;
    }
    unsigned long long now = warp_time();
    deadline = deadline != 0 ? deadline : slice_deadline(level, now);
    if (now > deadline) {
      break;
    }
    const bool has_accumulator = index < accumulators;
    const bool is_repeat = index < level.repeat_count;
    const std::int64_t own = is_repeat ? level.first_repeated + index : index - level.repeat_count;
    const std::int64_t item = level.width == 1 ? own : own / level.width;
    const std::int64_t slot = own - item * level.width;
    Value* const total =
        is_repeat ? static_cast<Value*>(level.repeats) + index : static_cast<Value*>(level.accumulators) + own;
    std::uint64_t own_stored = 0;
    std::uint64_t own_loaded = 0;
    bool calls_are_quick = false;
    while (step < steps && now <= deadline) {
      const int count = calls_are_quick && full_steps > step
                            ? static_cast<int>(::min(full_steps - step, std::int64_t{steps_per_batch}))
                            : 1;
      const std::int64_t path = step * level.width + slot;
      if (has_accumulator && path < level.space.paths) {
        own_stored -= step > 0 ? checksum_of_accumulator(total, own) : 0;
        // The compiler may fuse the functor's last product with the merge. Every step after the first therefore takes
        // the same form, alone or in a batch, or the result's bits would depend on the clock.
        if (step == 0) {
          *total = static_cast<Value>(call_functor(work, work.source.fetch(item, path), item + path, own_loaded));
        } else {
          *total = accumulate_steps<inputs_ahead>(work, *total, item, path, width, count, own_loaded);
        }
        own_stored += checksum_of_accumulator(total, own);
        calls += count;
      }
      step += count;
      const unsigned long long elapsed = warp_time() - now;
      now += elapsed;
      calls_are_quick = elapsed * (min_batches_per_slice * steps_per_batch) < level.slice_ns * count;
      longest_call = count == 1 && elapsed > longest_call ? elapsed : longest_call;
    }
    if (threadIdx.x % sweep_warp_size == 0) {
      level.steps_done[index / sweep_warp_size] = step;
    }
    stored += is_repeat ? 0 : own_stored;
    loaded += is_repeat ? 0 : own_loaded;
  }
  __syncwarp();
  SharedSum{.words = &level.counters->checksum}.add(stored);
  level.read_balance.add(loaded);

  for (int distance = sweep_warp_size / 2; distance > 0; distance /= 2) {
    calls += __shfl_down_sync(all_lanes, calls, distance);
  }
  if (threadIdx.x % sweep_warp_size == 0 && calls > 0) {
    atomicAdd(&level.counters->calls, calls);
    if (longest_call > level.slice_ns) {
      atomicMax(&level.counters->longest_call_ns, longest_call);
    }
  }
}

/// This is queued after every slice, and does nothing until all the calls are made. That saves the host a wait to learn
/// which slice was the last.
template <class Value, class Work>
__global__ void __launch_bounds__(sweep_threads)
    merge_kernel(const CERTA_GRID_CONSTANT SweepLevel level, const CERTA_GRID_CONSTANT Work work) {
  const std::int64_t target = std::int64_t{blockIdx.x} * sweep_threads + threadIdx.x;
  if (static_cast<std::int64_t>(level.counters->calls) != level.total_calls) {
    return;
  }
  std::uint64_t checksum = 0;
  if (target < level.space.items * level.next_width) {
    Value* const total = static_cast<Value*>(level.next_accumulators) + target;
    *total = merged_slots<Value>(level, target, work.merge, [&](std::int64_t index) {
      const Value* const slot = static_cast<const Value*>(level.accumulators) + index;
      checksum -= checksum_of_accumulator(slot, index);
      return *slot;
    });
    checksum += checksum_of_accumulator(total, target);
  }
  __syncwarp();
  SharedSum{.words = &level.counters->checksum}.add(checksum);
  if (target + 1 == level.space.items * level.next_width) {
    ++level.counters->merged_levels;
  }
}

template <class Value, class Work>
int launch_sweep_kernel(const Work& work, SweepKernel which, const SweepLevel& level, unsigned blocks, void* stream) {
  // This clears any error that the user's program left, which would otherwise be taken for this launch's.
  cudaGetLastError();
  const auto kernel = which == SweepKernel::accumulate ? accumulate_kernel<Value, Work> : merge_kernel<Value, Work>;
  kernel<<<blocks, sweep_threads, 0, static_cast<cudaStream_t>(stream)>>>(level, work);
  return cudaGetLastError();
}

}  // namespace certa::detail

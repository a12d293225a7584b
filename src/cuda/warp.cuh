// Small helpers for device code.
#pragma once

#include <cstdint>
#include <cstring>

#include "certa/detail/architecture.hpp"

namespace certa::cuda {

inline constexpr unsigned whole_warp = 0xffffffff;

__device__ inline std::int64_t thread_index() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline unsigned lane_index() { return threadIdx.x % 32; }

/// The memory that a launch asked for with Grid::shared_bytes.
template <class T>
__device__ __forceinline__ T& dynamic_shared() {
  extern __shared__ __align__(16) unsigned char dynamic_shared_bytes[];
  return *reinterpret_cast<T*>(dynamic_shared_bytes);
}

/// The `value` that lane `from` holds, for any type of whole 32-bit words.
template <class T>
__device__ __forceinline__ T shuffled(T value, unsigned from) {
  unsigned words[sizeof(T) / 4];
  std::memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) {
    word = __shfl_sync(whole_warp, word, from);
  }
  std::memcpy(&value, words, sizeof(T));
  return value;
}

/// Every lane gets the sum over the warp.
template <class T>
__device__ inline T warp_sum(T value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = value + shuffled(value, lane_index() ^ distance);
  }
  return value;
}

/// The sum of `value` over the threads before this one, in a block of `Threads`, which must all call this. It has one
/// barrier, and the block must pass another before it calls this again.
template <int Threads, class T>
__device__ __forceinline__ T sum_of_earlier_threads(T value) {
  __shared__ T warp_totals[Threads / 32];
  T running = value;
#pragma unroll
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const T below = __shfl_up_sync(whole_warp, running, distance);
    running += lane_index() >= distance ? below : 0;
  }
  if (lane_index() == 31) {
    warp_totals[threadIdx.x / 32] = running;
  }
  __syncthreads();
  const T earlier_warp = lane_index() < threadIdx.x / 32 ? warp_totals[lane_index()] : 0;
  if constexpr (sizeof(T) == sizeof(unsigned)) {
    return running - value + detail::sum_over_warp(earlier_warp);
  } else {
    return running - value + warp_sum(earlier_warp);
  }
}

/// Adds `value` to `total`: from every thread if `lanes` is 1, or summed over the warp if it is 32.
__device__ inline void deposit(double& total, double value, int lanes) {
  value = lanes == 32 ? warp_sum(value) : value;
  if (lanes == 1 || lane_index() == 0) {
    detail::add_double_atomically(&total, value);
  }
}

// CUDA's atomics take unsigned long long, which is not the type of std::uint64_t.
__device__ inline std::uint64_t atomic_add(std::uint64_t* to, std::uint64_t value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(to), value);
}

__device__ inline void atomic_max(std::uint64_t* to, std::uint64_t value) {
  atomicMax(reinterpret_cast<unsigned long long*>(to), value);
}

}  // namespace certa::cuda

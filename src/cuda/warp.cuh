// Small helpers for device code.
#pragma once

#include <cstdint>
#include <cstring>

namespace certa::cuda {

inline constexpr unsigned whole_warp = 0xffffffff;

__device__ inline std::int64_t thread_index() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline unsigned lane_index() { return threadIdx.x % 32; }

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

/// Adds `value` to `total`: from every thread if `lanes` is 1, or summed over the warp if it is 32.
__device__ inline void deposit(double& total, double value, int lanes) {
  value = lanes == 32 ? warp_sum(value) : value;
  if (lanes == 1 || lane_index() == 0) {
    atomicAdd(&total, value);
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

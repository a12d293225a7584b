// Atomic updates that compile for the host's threads and for a GPU's.
#pragma once

#include <atomic>

#include "math/portable.hpp"

namespace certa::math {

/// Adds one to the counter, and returns its earlier value.
CERTA_INLINE std::uint64_t atomic_increment(std::uint64_t& counter) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<unsigned long long*>(&counter), 1);
#else
  return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed);
#endif
}

CERTA_INLINE void atomic_or(std::uint64_t& flags, std::uint64_t added) {
#ifdef __CUDA_ARCH__
  atomicOr(reinterpret_cast<unsigned long long*>(&flags), added);
#else
  std::atomic_ref(flags).fetch_or(added, std::memory_order_relaxed);
#endif
}

/// Raises `largest` to `value`. `value` must not be NaN, and `largest` must not be negative.
CERTA_INLINE void atomic_max(double& largest, double value) {
#ifdef __CUDA_ARCH__
  // An old maximum from a multiprocessor's own cache would send most threads on to the atomic operation.
  if (value > const_cast<volatile double&>(largest)) {  // Positive doubles are ordered as their bits are.
    atomicMax(reinterpret_cast<long long*>(&largest), __double_as_longlong(value));
  }
#else
  const std::atomic_ref shared(largest);
  double seen = shared.load(std::memory_order_relaxed);
  while (value > seen && !shared.compare_exchange_weak(seen, value)) {
  }
#endif
}

}  // namespace certa::math

// All that differs between NVIDIA's architectures, from Maxwell (compute capability 5.0) on. Nothing here is for users
// to call. A capability is written as one number, such as 75 for 7.5.
//
// The host asks `features_of` about its card. Device code calls the functions below, each of which uses the best
// instruction that the architecture being compiled has.
#pragma once

#include <cstdint>

#include "certa/host_device.hpp"

namespace certa::detail {

struct Features {
  /// The most shared memory that a block can ask for.
  int shared_bytes_per_block;
  /// Programmatic dependent launch, with which a kernel starts while the one before it drains.
  bool has_dependent_launch;
  /// Whether the tensor cores have the float64 instruction that the CVA's products are written for.
  bool has_wide_float64_mma;
};

/// The figures are those of the table of compute capabilities in NVIDIA's programming guide.
CERTA_HOST_DEVICE constexpr Features features_of(int capability) {
  const bool is_for_servers = capability == 80 || capability == 90 || capability / 10 == 10;
  const int shared_kib = capability < 70    ? 48
                         : capability < 75  ? 96
                         : capability == 75 ? 64
                         : capability == 80 ? 163
                         : is_for_servers   ? 227
                                            : 99;
  return {shared_kib << 10, capability >= 90, capability == 90};
}

/// The capability that is being compiled for. It is 0 in code for the host.
#ifdef __CUDA_ARCH__
#define CERTA_COMPILED_CAPABILITY (__CUDA_ARCH__ / 10)
#else
#define CERTA_COMPILED_CAPABILITY 0
#endif

/// Marks a kernel's parameter whose address may be taken without a copy for each thread.
#if CERTA_COMPILED_CAPABILITY > 0 && CERTA_COMPILED_CAPABILITY < 70
#define CERTA_GRID_CONSTANT
#else
#define CERTA_GRID_CONSTANT __grid_constant__
#endif

/// `sum` plus the products of the four bytes of `a` with those of `b`.
CERTA_HOST_DEVICE inline std::uint32_t dot_of_bytes(std::uint32_t a, std::uint32_t b, std::uint32_t sum) {
#if CERTA_COMPILED_CAPABILITY >= 61
  return __dp4a(a, b, sum);
#else
  for (int shift = 0; shift < 32; shift += 8) {
    sum += (a >> shift & 0xff) * (b >> shift & 0xff);
  }
  return sum;
#endif
}

#ifdef __CUDACC__

__device__ __forceinline__ void add_double_atomically(double* sum, double value) {
#if CERTA_COMPILED_CAPABILITY >= 60
  atomicAdd(sum, value);
#else
  auto* const bits = reinterpret_cast<unsigned long long*>(sum);
  unsigned long long seen = *bits;
  for (unsigned long long assumed = ~seen; assumed != seen;) {
    assumed = seen;
    seen = atomicCAS(bits, assumed, __double_as_longlong(__longlong_as_double(assumed) + value));
  }
#endif
}

// A whole warp calls these two together, and every lane gets the result.

__device__ __forceinline__ unsigned sum_over_warp(unsigned value) {
#if CERTA_COMPILED_CAPABILITY >= 80
  return __reduce_add_sync(0xffffffff, value);
#else
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
#endif
}

__device__ __forceinline__ unsigned max_over_warp(unsigned value) {
#if CERTA_COMPILED_CAPABILITY >= 80
  return __reduce_max_sync(0xffffffff, value);
#else
  for (int distance = 16; distance > 0; distance /= 2) {
    value = ::max(value, __shfl_xor_sync(0xffffffff, value, distance));
  }
  return value;
#endif
}

/// Whether each of those is one instruction.
inline constexpr bool has_warp_reductions = CERTA_COMPILED_CAPABILITY >= 80;

/// Qualifiers of PTX's `ld` and `st`. The first makes a word visible to all blocks without ordering other accesses. The
/// others keep data that are used once out of the L1 cache, and keep tables in it.
#if CERTA_COMPILED_CAPABILITY >= 70
#define CERTA_BETWEEN_BLOCKS ".relaxed.gpu"
#define CERTA_PAST_L1 ".L1::no_allocate"
#define CERTA_KEPT_IN_L1 ".L1::evict_last"
#else
#define CERTA_BETWEEN_BLOCKS ".volatile"
#define CERTA_PAST_L1 ""
#define CERTA_KEPT_IN_L1 ""
#endif

/// A kernel with a dependent launch must call this before it reads the results of the kernel before it. The call also
/// lets the next kernel start.
__device__ __forceinline__ void await_previous_kernel() {
#if CERTA_COMPILED_CAPABILITY >= 90
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Asks for a range of memory in the L2 cache, where one instruction can do that.
template <unsigned Bytes>
__device__ __forceinline__ void prefetch_range([[maybe_unused]] const void* start) {
#if CERTA_COMPILED_CAPABILITY >= 90
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start), "n"(Bytes));
#endif
}

#endif

}  // namespace certa::detail

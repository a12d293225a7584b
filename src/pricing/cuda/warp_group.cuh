// A cooperative group of neighbouring threads of a warp, which work on one option together.
// methods/american/exercise_boundary.hpp describes the interface.
#pragma once

#include "cuda/branch_free_double.cuh"
#include "cuda/warp.cuh"

namespace certa::pricing {

/// `Size` is a power of two, up to a whole warp.
template <int Size>
struct WarpGroup {
  using Real = cuda::BranchFreeDouble;
  static constexpr int size = Size;

  __device__ static int rank() { return static_cast<int>(threadIdx.x % Size); }
  /// The lanes of the warp that belong to this thread's group.
  __device__ static unsigned lane_mask() { return cuda::whole_warp >> (32 - Size) << (cuda::lane_index() - rank()); }
  __device__ static Real ranks() { return rank(); }
  __device__ static Real load(const double* from) { return from[rank()]; }
  __device__ static void store(double* to, Real value) { to[rank()] = value.raw; }
  __device__ static void wait() { __syncwarp(lane_mask()); }

  __device__ static void store_once(double* to, double value) {
    if (rank() == 0) {
      *to = value;
    }
  }

  __device__ static double sum(Real value) {
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      value.raw += __shfl_xor_sync(lane_mask(), value.raw, distance);
    }
    return value.raw;
  }

  __device__ static double max(Real value) {
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      value.raw = math::fmax(value.raw, __shfl_xor_sync(lane_mask(), value.raw, distance));
    }
    return value.raw;
  }
};

}  // namespace certa::pricing

// How paths are numbered, and how a formula is written once for one path or for several at a time.
//
// The paths are a randomised quasi-Monte Carlo sample: 32 independent scrambles of one Sobol sequence. Each scramble
// gives an unbiased estimate, and the spread of the 32 gives the standard error.
#pragma once

#include "certa/detail/architecture.hpp"
#include "certa/random.hpp"
#include "math/portable.hpp"

namespace certa::xva {

/// Path `point * scrambles + scramble` is that Sobol point in that scramble. So a GPU's warp holds one point, each lane
/// sums its own scramble, and no sum crosses lanes.
inline constexpr int scrambles = 32;

/// Adds a term that was rounded to a step so coarse that its additions are exact, and their order cannot change the
/// sum. It is atomic on a GPU. On the host, the caller keeps other threads away from `sum`.
CERTA_INLINE void accumulate(double* sum, double rounded) {
#ifdef __CUDA_ARCH__
  certa::detail::add_double_atomically(sum, rounded);
#else
  *sum += rounded;
#endif
}

/// Formulas take a `Pack`, whose `Real` holds a number for each of `count` neighbouring scrambles of one Sobol point.
/// This pack holds one path. cpu/simd_paths-inl.hpp holds a SIMD vector of them, and cuda/path_pair.cuh holds two.
struct OnePath {
  using Real = double;
  static constexpr int count = 1;

  template <class T>
  CERTA_INLINE static double load(const T* from) {
    return *from;
  }
  /// Gives every path the same number. The promise of alignment lets a GPU load two neighbours at once.
  CERTA_INLINE static double broadcast(const double* from, int index) {
    return static_cast<const double*>(__builtin_assume_aligned(from, 16))[index];
  }
  template <class T>
  CERTA_INLINE static void store(T* to, double value) {
    *to = static_cast<T>(value);
  }
  CERTA_INLINE static void store_where(bool is_wanted, double* to, double value) {
    if (is_wanted) {
      *to = value;
    }
  }
  CERTA_INLINE static void accumulate(double* sum, double value) { xva::accumulate(sum, value); }
  /// Loads each path's number, and applies a scalar function to it.
  template <class Function>
  CERTA_INLINE static double map(const double* from, const Function& function) {
    return function(*from);
  }
  CERTA_INLINE static double min_over_paths(double value) { return value; }
  CERTA_INLINE static double normal_quantile(double probability) { return certa::normal_quantile(probability); }
};

}  // namespace certa::xva

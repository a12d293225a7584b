// A thread's double with the vocabulary of math/portable.hpp, as cpu/lanes-inl.hpp gives it for SIMD. CUDA's own
// division, root and exponential branch on rare arguments, and the compiler never interleaves work across a branch.
// These have none, so the chains of several calls overlap.
#pragma once

#include <numbers>

#include "math/normal_tail.hpp"

namespace certa::cuda {

struct BranchFreeDouble {
  double raw;

  BranchFreeDouble() = default;
  __device__ BranchFreeDouble(double value) : raw(value) {}
};

__device__ inline BranchFreeDouble operator+(BranchFreeDouble a, BranchFreeDouble b) { return a.raw + b.raw; }
__device__ inline BranchFreeDouble operator-(BranchFreeDouble a, BranchFreeDouble b) { return a.raw - b.raw; }
__device__ inline BranchFreeDouble operator*(BranchFreeDouble a, BranchFreeDouble b) { return a.raw * b.raw; }
__device__ inline BranchFreeDouble operator-(BranchFreeDouble a) { return -a.raw; }
__device__ inline bool operator<(BranchFreeDouble a, BranchFreeDouble b) { return a.raw < b.raw; }
__device__ inline bool operator>(BranchFreeDouble a, BranchFreeDouble b) { return b < a; }
__device__ inline BranchFreeDouble select(bool condition, BranchFreeDouble yes, BranchFreeDouble no) {
  return condition ? yes.raw : no.raw;
}
__device__ inline BranchFreeDouble fma(BranchFreeDouble a, BranchFreeDouble b, BranchFreeDouble c) {
  return ::fma(a.raw, b.raw, c.raw);
}
__device__ inline BranchFreeDouble fabs(BranchFreeDouble a) { return ::fabs(a.raw); }
__device__ inline BranchFreeDouble fmin(BranchFreeDouble a, BranchFreeDouble b) { return select(a < b, a, b); }
__device__ inline BranchFreeDouble fmax(BranchFreeDouble a, BranchFreeDouble b) { return select(a > b, a, b); }
__device__ inline BranchFreeDouble expm1(BranchFreeDouble a) { return ::expm1(a.raw); }
__device__ inline BranchFreeDouble log(BranchFreeDouble a) { return ::log(a.raw); }

/// For a divisor that is finite and normal. One cubic step takes the guess's 20 bits to all 53.
__device__ inline BranchFreeDouble operator/(BranchFreeDouble a, BranchFreeDouble b) {
  double guess = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(b.raw));
  const BranchFreeDouble miss = fma(-b, guess, 1.0);
  return a * fma(fma(miss, miss, miss), guess, guess);
}

/// By the same step, for a finite argument. It is 0 below 1e-300.
__device__ inline BranchFreeDouble sqrt(BranchFreeDouble a) {
  double guess = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a.raw));
  const BranchFreeDouble root = a * guess;
  const BranchFreeDouble miss = fma(-root, guess, 1.0);
  return select(a < 1e-300, 0.0, fma(fma(0.375, miss, 0.5), miss * root, root));
}

// An instruction reads these as they lie, where a literal would take two more to load.
static __constant__ math::TailSeries lane_tail_series = math::tail_series;
static __constant__ std::array<double, 12> inverse_factorials = [] {
  std::array<double, 12> from_two{};
  double factorial = 1;
  for (int k = 0; k < 12; ++k) {
    from_two[k] = 1 / (factorial *= k + 2);
  }
  return from_two;
}();

/// For arguments up to 709, and 0 below -708.
__device__ inline BranchFreeDouble exp(BranchFreeDouble a) {
  constexpr double rounder = 0x1.8p52;
  constexpr double log_two_tail = 2.3190468138462996e-17;
  const BranchFreeDouble shifted = fma(a, std::numbers::log2e, rounder);
  const BranchFreeDouble twos = shifted - rounder;
  const BranchFreeDouble rest = fma(twos, -log_two_tail, fma(twos, -std::numbers::ln2, a));
  BranchFreeDouble sum = inverse_factorials.back();
  CERTA_UNROLL
  for (int k = 10; k >= 0; --k) {
    sum = fma(sum, rest, inverse_factorials[k]);
  }
  const double power = __hiloint2double((__double2loint(shifted.raw) + 1023) << 20, 0);
  return select(a < -708.0, 0.0, fma(fma(sum, rest, 1.0), rest, 1.0) * power);
}

__device__ inline BranchFreeDouble normal_cdf(BranchFreeDouble x) {
  return math::normal_cdf_by_series(x, lane_tail_series);
}

}  // namespace certa::cuda

// A GPU thread's double, with the functions of math/portable.hpp. CUDA's own division, square root and exponential
// branch on rare arguments, and the compiler never interleaves work across a branch. These versions have no branch, so
// the dependency chains of several calls overlap. In return, each has a limited domain.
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

/// The divisor must be finite and normal. The hardware's estimate r of 1 / b has 20 good bits. With e = 1 - b r, the
/// third-order correction r (1 + e + e^2) has all 53.
__device__ inline BranchFreeDouble operator/(BranchFreeDouble a, BranchFreeDouble b) {
  double guess = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(b.raw));
  const BranchFreeDouble error = fma(-b, guess, 1.0);
  return a * fma(fma(error, error, error), guess, guess);
}

/// The argument must be finite, and the result is 0 below 1e-300. From the hardware's estimate r of 1 / sqrt(a), with
/// e = 1 - a r^2, the root is a r (1 + e / 2 + 3 e^2 / 8).
__device__ inline BranchFreeDouble sqrt(BranchFreeDouble a) {
  double guess = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a.raw));
  const BranchFreeDouble root = a * guess;
  const BranchFreeDouble error = fma(-root, guess, 1.0);
  return select(a < 1e-300, 0.0, fma(fma(0.375, error, 0.5), error * root, root));
}

// An instruction can take an operand straight from constant memory, whereas a 64-bit literal takes two more to load.
static __constant__ math::TailSeries constant_tail_series = math::tail_series;
/// Element k is 1 / (k + 2)!.
static __constant__ std::array<double, 12> inverse_factorials = [] {
  std::array<double, 12> from_two{};
  double factorial = 1;
  for (int k = 0; k < 12; ++k) {
    from_two[k] = 1 / (factorial *= k + 2);
  }
  return from_two;
}();

/// The argument must be at most 709, and the result is 0 below -708. With a = n log 2 + r (the reduction of Cody and
/// Waite), exp(a) is 2^n times the Taylor series of exp(r).
__device__ inline BranchFreeDouble exp(BranchFreeDouble a) {
  // Adding this rounds to an integer, which is then in the low bits.
  constexpr double rounder = 0x1.8p52;
  // What log 2 loses when it is rounded to double.
  constexpr double log_two_tail = 2.3190468138462996e-17;
  const BranchFreeDouble shifted = fma(a, std::numbers::log2e, rounder);
  const BranchFreeDouble twos = shifted - rounder;
  const BranchFreeDouble rest = fma(twos, -log_two_tail, fma(twos, -std::numbers::ln2, a));
  BranchFreeDouble sum = inverse_factorials.back();
  CERTA_UNROLL
  for (int k = 10; k >= 0; --k) {
    sum = fma(sum, rest, inverse_factorials[k]);
  }
  // This builds 2^n from its bits: the exponent's bias is 1023, and its field starts at bit 20 of the high word.
  const double power = __hiloint2double((__double2loint(shifted.raw) + 1023) << 20, 0);
  return select(a < -708.0, 0.0, fma(fma(sum, rest, 1.0), rest, 1.0) * power);
}

__device__ inline BranchFreeDouble normal_cdf(BranchFreeDouble x) {
  return math::normal_cdf_by_series(x, constant_tail_series);
}

}  // namespace certa::cuda

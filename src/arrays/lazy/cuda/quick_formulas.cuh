// Formulas without branches, for the compiled kernels on rows (loops.cuh). The compiler never interleaves work across
// a branch, so the usual exponential or division leaves a thread waiting on one chain of dependent instructions.
//
// A quick formula gives the bits of the usual one, or else sets `is_rare`. In that case the caller discards what it has
// computed, and computes it again with `Quick` false.
#pragma once

#include "arrays/lazy/formulas/formula.hpp"
#include "arrays/lazy/program/guard.hpp"

namespace certa::arrays::lazy {

/// Whether q is a / b rounded to nearest, which holds if |a - q b| < |b| ulp(q) / 2. Rounding both sides cannot make
/// that true if it is false. The answer is always no if q is zero, tiny or not finite.
__device__ __forceinline__ bool is_rounded_quotient(double q, double a, double b) {
  constexpr int exponent_field = 0x7ff00000;
  constexpr int exponent_unit = 1 << 20;
  // The 1 gives a power of two the narrower spacing that lies below it.
  const int high_word = (__double2hiint(q) & 0x7fffffff) - 1 - 53 * exponent_unit;
  const double half_ulp = __hiloint2double(max(high_word, 0) & exponent_field, 0);
  return std::fabs(std::fma(-q, b, a)) < half_ulp * std::fabs(b);
}

/// The hardware's estimate r of 1 / b has 20 good bits, and r (1 + e + e^2) with e = 1 - b r has all 53. One more step
/// of Newton's method, on the quotient itself, nearly always rounds it correctly.
__device__ __forceinline__ double likely_quotient(double a, double b) {
  double estimate = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(b));
  const double error = std::fma(-b, estimate, 1.0);
  const double reciprocal = std::fma(std::fma(error, error, error), estimate, estimate);
  const double quotient = a * reciprocal;
  return std::fma(std::fma(-quotient, b, a), reciprocal, quotient);
}

template <bool Quick, Operation Op, class T>
__device__ __forceinline__ auto quick_formula(T a, T b, bool& fault, bool& is_rare) {
  if constexpr (Quick && has_moderate_form<Op, T>) {
    is_rare |= !is_moderate<Op>(a);
    return moderate_form<Op>(a);
  } else if constexpr (Quick && Op == Operation::divide && std::is_same_v<T, double>) {
    const double quotient = likely_quotient(a, b);
    is_rare |= !is_rounded_quotient(quotient, a, b);
    return quotient;
  } else {
    return formula<Op>(a, b, fault);
  }
}

/// Whether two evaluations have different results.
template <bool Quick, class T>
__device__ __forceinline__ bool differ(T a, T b) {
  if constexpr (Quick && std::is_floating_point_v<T>) {
    return (a != b) & ((a == a) | (b == b));
  } else {
    return !math::is_same_value(a, b);
  }
}

/// The second evaluation of a / b. It takes the first, `quotient`, if that leaves a remainder within rounding.
template <bool Quick, class Real>
__device__ __forceinline__ Real quotient_again(Real quotient, Real a, Real b, std::uint32_t zero, bool& is_rare) {
  constexpr Real spacing = sizeof(Real) == 8 ? 0x1p-52 : 0x1p-23;
  const bool fits = std::fabs(std::fma(quotient, b, -a)) < spacing * std::fabs(a);
  if constexpr (Quick && std::is_same_v<Real, double>) {
    is_rare |= !fits;
    return disguised(quotient, zero);
  } else {
    return fits ? quotient : a / b;
  }
}

}  // namespace certa::arrays::lazy

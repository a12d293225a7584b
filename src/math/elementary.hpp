// exp, log, sin and cos of doubles without branches or tables. A compiler can vectorise a loop over them, and they give
// the same bits on every device. Each is within 2 units in the last place over the range that its `is_..._moderate`
// function accepts. Callers use the C library outside that range.
//
// Each reduces its argument as Cody and Waite (1980) do, with a constant in several parts and fused multiply-adds, and
// then sums a Taylor series by Horner's rule.
#pragma once

#include "math/element.hpp"

namespace certa::math {

/// Adding this to a number below 2^51 rounds it to a whole number, and leaves that number in the low bits of the sum.
inline constexpr double rounding_shift = 0x1.8p52;
/// log 2 as the sum of two doubles.
inline constexpr double log_two_high = 0x1.62e42fefa39efp-1;
inline constexpr double log_two_low = 0x1.abc9e3b39803fp-56;
inline constexpr int fraction_bits = 52;

template <int N>
inline constexpr double inverse_factorial = inverse_factorial<N - 1> / N;
template <>
inline constexpr double inverse_factorial<0> = 1;

#ifdef __CUDACC__
template <int N>
__constant__ double stored_inverse_factorial = inverse_factorial<N>;
#endif

/// A GPU reads an operand from constant memory for nothing, but spends two instructions on a 64-bit literal.
template <int N>
CERTA_INLINE double coefficient() {
#ifdef __CUDA_ARCH__
  return stored_inverse_factorial<N>;
#else
  return inverse_factorial<N>;
#endif
}

/// 1 / First! + x / (First + Step)! + x^2 / (First + 2 Step)! + ..., up to the term with Last!.
template <int First, int Step, int Last>
CERTA_INLINE double factorial_series(double x) {
  if constexpr (First == Last) {
    return coefficient<Last>();
  } else {
    return fma(factorial_series<First + Step, Step, Last>(x), x, coefficient<First>());
  }
}

/// 2 / First + 2 x / (First + 2) + ..., up to the term over Last.
template <int First, int Last>
CERTA_INLINE double odd_reciprocal_series(double x) {
  if constexpr (First == Last) {
    return 2.0 / Last;
  } else {
    return fma(odd_reciprocal_series<First + 2, Last>(x), x, 2.0 / First);
  }
}

/// Within this range the result is a normal number.
CERTA_INLINE bool is_exp_moderate(double x) { return fabs(x) <= 708; }

/// exp x = 2^k exp r, where x = k log 2 + r and |r| <= log(2) / 2.
CERTA_INLINE double moderate_exp(double x) {
  const double shifted = fma(x, 1 / log_two_high, double{rounding_shift});
  const double k = shifted - rounding_shift;
  const double r = fma(-k, double{log_two_low}, fma(-k, double{log_two_high}, x));
  const auto exp_r = same_bits<std::uint64_t>(factorial_series<0, 1, 13>(r));
  return same_bits<double>(exp_r + (same_bits<std::uint64_t>(shifted) << fraction_bits));
}

/// The positive normal numbers.
CERTA_INLINE bool is_log_moderate(double x) { return (x >= 0x1p-1022) & (x <= 0x1p1023); }

/// log x = k log 2 + log(1 + f), where x = 2^k (1 + f) and 1 + f is between 1 / sqrt(2) and sqrt(2). With s = f / (2 +
/// f), log(1 + f) = 2 atanh s = f - f^2 / 2 + s (f^2 / 2 + 2 s^2 / 3 + 2 s^4 / 5 + ...).
CERTA_INLINE double moderate_log(double x) {
  constexpr std::uint64_t bits_of_one = 0x3ff0000000000000;
  constexpr std::uint64_t bits_of_root_half = 0x3fe6a09e667f3bcd;
  constexpr double exponent_bias = 1023;
  const std::uint64_t biased = (same_bits<std::uint64_t>(x) + bits_of_one - bits_of_root_half) >> fraction_bits;
  const double k = same_bits<double>(biased | same_bits<std::uint64_t>(0x1p52)) - (0x1p52 + exponent_bias);
  const double f = same_bits<double>(same_bits<std::uint64_t>(x) + bits_of_one - (biased << fraction_bits)) - 1;
  const double s = f / (2 + f);
  const double half_square = 0.5 * f * f;
  const double small_terms = fma(s, fma(s * s, odd_reciprocal_series<3, 23>(s * s), half_square), k * log_two_low);
  return fma(k, double{log_two_high}, f - (half_square - small_terms));
}

/// Within this range, three parts of pi / 2 leave the reduced angle accurate even beside a zero of the function.
CERTA_INLINE bool is_angle_moderate(double x) { return fabs(x) <= 0x1p20; }

/// sin(x + `quarter_turns` pi / 2), so the cosine has one quarter turn. With x = k pi / 2 + r and |r| <= pi / 4, it is
/// the sine or the cosine of r, with a sign, according to k modulo 4.
CERTA_INLINE double moderate_sin(double x, std::uint64_t quarter_turns) {
  constexpr double half_pi_high = 0x1.921fb54442d18p0;
  constexpr double half_pi_middle = 0x1.1a62633145c07p-54;
  constexpr double half_pi_low = -0x1.f1976b7ed8fbcp-110;
  const double shifted = fma(x, 1 / half_pi_high, double{rounding_shift});
  const double k = shifted - rounding_shift;
  const double r = fma(-k, half_pi_low, fma(-k, half_pi_middle, fma(-k, half_pi_high, x)));
  const double minus_square = -(r * r);
  // The reduction and the sum would both lose the sign of a zero.
  const double sine = x == 0 ? x : fma(r * minus_square, factorial_series<3, 2, 17>(minus_square), r);
  const double cosine = factorial_series<0, 2, 16>(minus_square);
  const std::uint64_t quadrant = same_bits<std::uint64_t>(shifted) + quarter_turns;
  const std::uint64_t sign_bit = quadrant >> 1 << 63;
  return same_bits<double>(same_bits<std::uint64_t>((quadrant & 1) != 0 ? cosine : sine) ^ sign_bit);
}

}  // namespace certa::math

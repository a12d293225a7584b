// The element-wise operations on float and double. The special values are IEEE 754's and the C library's, and division
// with a remainder follows Python.
#pragma once

#include "arrays/lazy/formulas/number.hpp"
#include "certa/detail/random_formulas.hpp"
#include "math/elementary.hpp"

namespace certa::arrays::lazy {

/// The functions that have a form without branches for moderate arguments. A GPU computes floats in its own way, since
/// many GPUs are slow with doubles.
template <Operation Op, class T>
inline constexpr bool has_moderate_form = (Op == Operation::exp || Op == Operation::log || Op == Operation::sin ||
                                           Op == Operation::cos || Op == Operation::normal_quantile) &&
#ifdef __CUDA_ARCH__
                                          std::is_same_v<T, double>;
#else
                                          std::is_floating_point_v<T>;
#endif

template <Operation Op>
CERTA_INLINE bool is_moderate(double x) {
  if constexpr (Op == Operation::exp) {
    return math::is_exp_moderate(x);
  } else if constexpr (Op == Operation::log) {
    return math::is_log_moderate(x);
  } else if constexpr (Op == Operation::normal_quantile) {
    // The far tails begin at exp(-25), which is 1.39e-11.
    return std::fabs(x - 0.5) < 0.5 - 1.4e-11;
  } else {
    return math::is_angle_moderate(x);
  }
}

template <Operation Op>
CERTA_INLINE double moderate_form(double x) {
  if constexpr (Op == Operation::exp) {
    return math::moderate_exp(x);
  } else if constexpr (Op == Operation::log) {
    return math::moderate_log(x);
  } else if constexpr (Op == Operation::normal_quantile) {
    const double offset = x - 0.5;
    const double central = detail::central_quantile(offset);
    const double tail = detail::tail_quantile(std::sqrt(-math::moderate_log(offset < 0 ? x : 1 - x)));
    return std::fabs(offset) <= detail::central_reach ? central : std::copysign(tail, offset);
  } else {
    return math::moderate_sin(x, Op == Operation::cos ? 1 : 0);
  }
}

template <class T>
CERTA_MAY_INLINE T floored_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) {
    return std::copysign(T{0}, b);
  }
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// floor(a / b) would be one too high where the quotient rounds up to a whole number, so the exact remainder is taken
/// off first.
template <class T>
CERTA_MAY_INLINE T floored_quotient(T a, T b) {
  if (b == 0 || !is_finite_number(a)) {
    return a / b;
  }
  const T rest = std::fmod(a, b);
  const T quotient = std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  return quotient == 0 ? std::copysign(T{0}, a / b) : quotient;
}

template <class T>
CERTA_MAY_INLINE T log_of_sum_of_exponentials(T a, T b) {
  // Two equal infinities have no difference.
  const T gap = a == b ? T{0} : std::fabs(a - b);
  return (a > b ? a : b) + std::log1p(std::exp(-gap));
}

/// The operations that call the C library, or a function above that is as slow. This is not inlined, so that a kernel
/// holds one copy of each.
template <Operation Op, class T>
CERTA_NO_INLINE auto library_formula(T a, [[maybe_unused]] T b) {
  using enum Operation;
  // clang-format off
  if constexpr (Op == exp) { return std::exp(a); }
  else if constexpr (Op == expm1) { return std::expm1(a); }
  else if constexpr (Op == log) { return std::log(a); }
  else if constexpr (Op == log1p) { return std::log1p(a); }
  else if constexpr (Op == log2) { return std::log2(a); }
  else if constexpr (Op == log10) { return std::log10(a); }
  else if constexpr (Op == sin) { return std::sin(a); }
  else if constexpr (Op == cos) { return std::cos(a); }
  else if constexpr (Op == tan) { return std::tan(a); }
  else if constexpr (Op == asin) { return std::asin(a); }
  else if constexpr (Op == acos) { return std::acos(a); }
  else if constexpr (Op == atan) { return std::atan(a); }
  else if constexpr (Op == sinh) { return std::sinh(a); }
  else if constexpr (Op == cosh) { return std::cosh(a); }
  else if constexpr (Op == tanh) { return std::tanh(a); }
  else if constexpr (Op == asinh) { return std::asinh(a); }
  else if constexpr (Op == acosh) { return std::acosh(a); }
  else if constexpr (Op == atanh) { return std::atanh(a); }
  else if constexpr (Op == erf) { return std::erf(a); }
  else if constexpr (Op == erfc) { return std::erfc(a); }
  else if constexpr (Op == normal_quantile) { return static_cast<T>(a == 0 || a == 1 ? (a - 0.5) * HUGE_VAL : detail::quantile(a)); }
  else if constexpr (Op == pow) { return std::pow(a, b); }
  else if constexpr (Op == atan2) { return std::atan2(a, b); }
  else if constexpr (Op == hypot) { return std::hypot(a, b); }
  else if constexpr (Op == nextafter) { return std::nextafter(a, b); }
  else if constexpr (Op == floor_divide) { return floored_quotient(a, b); }
  else if constexpr (Op == remainder) { return floored_remainder(a, b); }
  else if constexpr (Op == logaddexp) { return log_of_sum_of_exponentials(a, b); }
  else { return Undefined{}; }
  // clang-format on
}

template <Operation Op, class T>
CERTA_INLINE auto real_formula(T a, T b) {
  using enum Operation;
  // clang-format off
  if constexpr (Op == negative) { return -a; }
  else if constexpr (Op == abs) { return std::fabs(a); }
  else if constexpr (Op == sign) { return a > 0 ? T{1} : a < 0 ? T{-1} : a == 0 ? T{0} : a; }
  else if constexpr (Op == floor) { return std::floor(a); }
  else if constexpr (Op == ceil) { return std::ceil(a); }
  else if constexpr (Op == trunc) { return std::trunc(a); }
  else if constexpr (Op == round) { return std::rint(a); }
  else if constexpr (Op == sqrt) { return std::sqrt(a); }
  else if constexpr (Op == isnan) { return Signed{math::is_nan(a)}; }
  else if constexpr (Op == isinf) { return Signed{std::fabs(a) == static_cast<T>(HUGE_VAL)}; }
  else if constexpr (Op == isfinite) { return Signed{is_finite_number(a)}; }
  else if constexpr (Op == signbit) { return Signed{std::copysign(T{1}, a) < 0}; }
  else if constexpr (Op == add) { return a + b; }
  else if constexpr (Op == subtract) { return a - b; }
  else if constexpr (Op == multiply) { return a * b; }
  else if constexpr (Op == divide) { return a / b; }
  else if constexpr (Op == minimum) { return ((b < a) | math::is_nan(b)) ? b : a; }
  else if constexpr (Op == maximum) { return ((b > a) | math::is_nan(b)) ? b : a; }
  else if constexpr (Op == copysign) { return std::copysign(a, b); }
  else if constexpr (Op == make_complex) { return Complex{a, b}; }
  // clang-format on
  else if constexpr (has_moderate_form<Op, T>) {
    return is_moderate<Op>(a) ? static_cast<T>(moderate_form<Op>(a)) : library_formula<Op>(a, b);
  } else {
    return library_formula<Op>(a, b);
  }
}

}  // namespace certa::arrays::lazy

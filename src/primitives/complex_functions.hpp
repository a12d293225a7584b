// Elementary functions of a complex number, with C99's branch cuts, after Kahan (1987).
#pragma once

#include "core/complex.hpp"

namespace certa::primitives::complex {

using Z = math::Complex<double>;

CERTA_INLINE Z times_i(Z z) { return {-z.im, z.re}; }
CERTA_INLINE Z over_i(Z z) { return {z.im, -z.re}; }
/// So that the part of a real argument's result that is zero stays so beside an infinity.
CERTA_INLINE double scaled(double size, double factor) { return factor == 0 ? factor : size * factor; }

/// Smith's, which squares nothing.
CERTA_SHARED Z divide(Z a, Z b) {
  if (std::fabs(b.re) < std::fabs(b.im)) {
    a = over_i(a);
    b = over_i(b);
  }
  const double ratio = b.im == 0 ? 0 : b.im / b.re;
  const double scale = b.re + b.im * ratio;
  return {(a.re + scaled(a.im, ratio)) / scale, (a.im - scaled(a.re, ratio)) / scale};
}

CERTA_SHARED Z sqrt(Z z) {
  const double size = std::fmax(std::fabs(z.re), std::fabs(z.im));
  if (size == 0 || std::isinf(z.im)) {
    return {std::fabs(z.im), z.im};
  }
  const double scale = size > 1 ? 0.5 : 0x1p54;
  const Z scaled_z = z * (scale * scale);
  const double root = std::sqrt((std::fabs(scaled_z.re) + std::hypot(scaled_z.re, scaled_z.im)) / 2) / scale;
  const double other = z.im / (2 * root);
  return z.re >= 0 ? Z{root, other} : Z{std::fabs(other), std::copysign(root, z.im)};
}

CERTA_SHARED Z exp(Z z) { return {std::exp(z.re) * std::cos(z.im), scaled(std::exp(z.re), std::sin(z.im))}; }

CERTA_SHARED Z log(Z z) {
  const double large = std::fmax(std::fabs(z.re), std::fabs(z.im));
  const double small = std::fmin(std::fabs(z.re), std::fabs(z.im));
  const double ratio = small < large ? small / large : 1;
  return {std::isnan(z.re * 0.5 + z.im * 0.5) && !std::isinf(large) ? z.re + z.im
                                                                    : std::log(large) + std::log1p(ratio * ratio) / 2,
          std::atan2(z.im, z.re)};
}

CERTA_SHARED Z sinh(Z z) { return {std::sinh(z.re) * std::cos(z.im), scaled(std::cosh(z.re), std::sin(z.im))}; }
CERTA_SHARED Z cosh(Z z) { return {std::cosh(z.re) * std::cos(z.im), scaled(std::sinh(z.re), std::sin(z.im))}; }

CERTA_SHARED Z tanh(Z z) {
  const double tangent = std::tan(z.im);
  const double secant_square = 1 + tangent * tangent;
  if (std::fabs(z.re) > 22) {
    return {std::copysign(1.0, z.re), 4 * tangent / secant_square * std::exp(-2 * std::fabs(z.re))};
  }
  const double sine = std::sinh(z.re);
  const double scale = 1 / (1 + secant_square * sine * sine);
  return {secant_square * std::sqrt(1 + sine * sine) * sine * scale, tangent * scale};
}

CERTA_SHARED Z arcsin(Z z, bool complement) {
  const Z below = sqrt({1 - z.re, -z.im});
  const Z above = sqrt({1 + z.re, z.im});
  const double height = std::asinh(below.re * above.im - below.im * above.re);
  return complement ? Z{2 * std::atan2(below.re, above.re), -height}
                    : Z{std::atan2(z.re, below.re * above.re - below.im * above.im), height};
}

CERTA_SHARED Z arctanh(Z z) {
  const double x = std::fabs(z.re);
  const double distance = std::hypot(1 - x, z.im);
  const double growth =
      distance < 0x1p-100 ? (std::log(2.0) - std::log(distance)) / 2 : std::log1p(x / distance * 4 / distance) / 4;
  return {std::copysign(growth, z.re), std::atan2(z.im, ((1 - x) * (1 + x) - z.im * z.im) / 2) / 2};
}

}  // namespace certa::primitives::complex

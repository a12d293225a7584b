// The complex functions that the Laplace and Fourier inversions need. None guards against overflow, which the limits of
// the inputs rule out.
#pragma once

#include "math/angles.hpp"
#include "pricing/methods/black.hpp"

namespace certa::pricing {

using Complex128 = math::Complex<double>;

/// |re| + |im|, which is a cheap upper bound on the modulus. `norm` is the modulus squared, as in std::complex.
CERTA_INLINE double l1_norm(Complex128 z) { return fabs(z.re) + fabs(z.im); }

CERTA_INLINE Complex128 quotient(Complex128 a, Complex128 b) { return a * conj(b) * (1 / norm(b)); }
CERTA_INLINE Complex128 complex_log(Complex128 z) { return {0.5 * log(norm(z)), math::argument(z)}; }
CERTA_INLINE Complex128 complex_exp(Complex128 z) { return math::unit_phasor(z.im) * exp(z.re); }

/// The root with a positive real part.
CERTA_INLINE Complex128 complex_sqrt(Complex128 z) {
  const double large = sqrt(0.5 * (sqrt(norm(z)) + fabs(z.re)));
  const double small = 0.5 * fabs(z.im) / large;
  return {z.re >= 0 ? large : small, std::copysign(z.re >= 0 ? small : large, z.im)};
}

/// (exp(z) - 1) / z, without cancellation near 0.
CERTA_INLINE Complex128 relative_expm1(Complex128 z) {
  const double half_sine = math::unit_phasor(0.5 * z.im).im;
  const Complex128 turn = math::unit_phasor(z.im);
  return norm(z) < 1e-40 ? Complex128{1, 0}
                         : quotient({expm1(z.re) * turn.re - 2 * half_sine * half_sine, exp(z.re) * turn.im}, z);
}

/// log(1 + z) / z, without cancellation near 0.
CERTA_INLINE Complex128 relative_log1p(Complex128 z) {
  return norm(z) < 1e-40 ? Complex128{1, 0}
                         : quotient({0.5 * std::log1p(2 * z.re + norm(z)), math::argument({1 + z.re, z.im})}, z);
}

/// log Gamma(z) by Stirling's series, up to a constant and a multiple of 2 pi i. `z` has a positive real part.
CERTA_MAY_INLINE Complex128 log_gamma_plus_constant(Complex128 z) {
  // The series reaches double precision from |z| = 10 on, and Gamma(z + 1) = z Gamma(z) moves a smaller z there.
  Complex128 shift_factor{1, 0};
  while (norm(z) < 100) {
    shift_factor = shift_factor * z;
    z.re += 1;
  }
  const Complex128 inverse = quotient({1, 0}, z);
  const Complex128 square = inverse * inverse;
  // B(2k) / (2k (2k - 1)) for k from 7 down to 1, where B are the Bernoulli numbers.
  const double coefficients[] = {1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12};
  Complex128 series{0, 0};
  for (const double coefficient : coefficients) {
    series = series * square + coefficient;
  }
  return (z + -0.5) * complex_log(z) - z + series * inverse - complex_log(shift_factor);
}

}  // namespace certa::pricing

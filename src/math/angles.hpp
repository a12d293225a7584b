// Sines, cosines and arctangents for scalar code. A GPU uses CUDA's. The host's C library looks these up in tables, by
// an index that one wrong instruction can send out of range, and the process would then crash before a check could
// speak. So the host sums Taylor series, which are within 3 units in the last place.
#pragma once

#include "math/complex.hpp"
#include "math/elementary.hpp"

namespace certa::math {

/// 1 / First! + x / (First + 2)! + x^2 / (First + 4)! + ..., for hosts that lack a fused multiply-add.
template <int First, int Last>
inline double alternate_factorial_series(double x) {
  if constexpr (First == Last) {
    return inverse_factorial<Last>;
  } else {
    return alternate_factorial_series<First + 2, Last>(x) * x + inverse_factorial<First>;
  }
}

/// cos(angle) + i sin(angle).
CERTA_INLINE Complex<double> unit_phasor(double angle) {
#ifndef __CUDA_ARCH__
  if (is_angle_moderate(angle)) {
    // The first two parts of pi / 2 have 33 bits each, so their products with k are exact (Cody and Waite, 1980).
    constexpr double half_pi[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
    const double shifted = angle * (1 / half_pi[0]) + rounding_shift;
    const double k = shifted - rounding_shift;
    const double r = angle - k * half_pi[0] - k * half_pi[1] - k * half_pi[2];
    const double sine = r - r * (r * r) * alternate_factorial_series<3, 17>(-r * r);
    const double cosine = alternate_factorial_series<0, 16>(-r * r);
    const Complex<double> by_quadrant[] = {{cosine, sine}, {-sine, cosine}, {-cosine, -sine}, {sine, -cosine}};
    return by_quadrant[same_bits<std::uint64_t>(shifted) % 4];
  }
#endif
  return {std::cos(angle), std::sin(angle)};
}

/// The argument of z, from -pi to pi.
CERTA_INLINE double argument(Complex<double> z) {
#ifndef __CUDA_ARCH__
  constexpr double quarter_pi = 0x1.921fb54442d18p-1;
  constexpr double arctangent_of_half = 0x1.dac670561bb4fp-2;
  if (const double size = fabs(z.re) + fabs(z.im); size > 1e-300 && size < 1e300) {
    const bool is_steep = fabs(z.im) > fabs(z.re);
    const double rise = fabs(is_steep ? z.re : z.im);
    const double run = fabs(is_steep ? z.im : z.re);
    // atan(t) = atan(c) + atan((t - c) / (1 + c t)), and the nearest c of 0, 1/2 and 1 leaves a tangent below 1/4.
    const double centre = rise < 0.24 * run ? 0 : rise < 0.72 * run ? 0.5 : 1;
    const double tangent = (rise - centre * run) / (run + centre * rise);
    double series = 0;
    CERTA_UNROLL
    for (int power = 27; power > 1; power -= 2) {
      series = (series + 1.0 / power) * -(tangent * tangent);
    }
    const double shallow = (centre == 0.5 ? arctangent_of_half : centre * quarter_pi) + (tangent + tangent * series);
    const double acute = is_steep ? 2 * quarter_pi - shallow : shallow;
    return std::copysign(z.re < 0 ? 4 * quarter_pi - acute : acute, z.im);
  }
#endif
  return std::atan2(z.im, z.re);
}

}  // namespace certa::math

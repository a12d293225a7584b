// The steps of a squaring between its small transforms, for scalars and SIMD lanes alike.
#pragma once

#include "math/small_dft.hpp"

namespace certa::mersenne {

using math::Complex;
using math::dft;
using math::fma;
using math::inverse_dft;
using math::rotate;

enum class Direction { forward, inverse };

template <Direction Way, class Real>
CERTA_INLINE Complex<Real> twiddle(const Complex<Real>& z, const Complex<Real>& root) {
  return z * (Way == Direction::forward ? root : conj(root));
}

// Words are packed in pairs as complex numbers, so the spectrum of the words at k comes from that of
// the pairs at k and at -k. Below, `z` is the one and `mirror` the conjugate of the other, and `root`
// is exp(-2 pi i k / pairs) / 4. Unpacking, multiplying and repacking then comes to multiplying each
// as it is, less a correction that they share.

template <class Real>
CERTA_INLINE void square_spectrum(Complex<Real>& z, Complex<Real>& mirror, const Complex<Real>& root) {
  const Complex<Real> gap = z - mirror;
  const Complex<Real> excess =
      Complex<Real>{fma(gap.im, gap.im, -(gap.re * gap.re)), -(gap.re + gap.re) * gap.im} * (root + 0.25);
  z = {fma(z.re, z.re, fma(-z.im, z.im, excess.re)), fma(z.re + z.re, z.im, excess.im)};
  mirror = {fma(mirror.re, mirror.re, fma(-mirror.im, mirror.im, excess.re)),
            fma(mirror.re + mirror.re, mirror.im, excess.im)};
}

template <class Real>
CERTA_INLINE void multiply_spectrum(Complex<Real>& z, Complex<Real>& mirror, const Complex<Real>& other,
                                    const Complex<Real>& other_mirror, const Complex<Real>& root) {
  const Complex<Real> correction = (z - mirror) * (other - other_mirror) * (root + 0.25);
  z = z * other - correction;
  mirror = mirror * other_mirror - correction;
}

}  // namespace certa::mersenne

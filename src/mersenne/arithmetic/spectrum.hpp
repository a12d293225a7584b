// The pointwise product of two spectra, for the GPU's scalars and the CPU's SIMD vectors alike.
//
// The N real words are packed in pairs, and transformed as n = N / 2 complex numbers with the spectrum Z. The words'
// own spectrum at k then depends on Z(k) and on its mirror, Z'(k) = conj(Z(n - k)). Unpacking two such spectra Z and Y,
// multiplying them and packing the product comes to
//
//   P(k) = Z(k) Y(k) - c,   P'(k) = Z'(k) Y'(k) - c,   c = (Z(k) - Z'(k)) (Y(k) - Y'(k)) (1 + exp(-2 pi i k / n)) / 4.
//
// That is why every pass keeps each element together with its mirror.
#pragma once

#include "math/small_dft.hpp"

namespace certa::mersenne {

using math::Complex;
using math::dft;
using math::fma;
using math::inverse_dft;
using math::rotate;

enum class Direction { forward, inverse };

/// Multiplies by a twiddle factor, which the inverse FFT conjugates.
template <Direction Way, class Real>
CERTA_INLINE Complex<Real> twiddle(const Complex<Real>& z, const Complex<Real>& root) {
  return z * (Way == Direction::forward ? root : conj(root));
}

// In both functions, `root` is exp(-2 pi i k / n) / 4.

template <class Real>
CERTA_INLINE void square_spectrum(Complex<Real>& z, Complex<Real>& mirror, const Complex<Real>& root) {
  const Complex<Real> gap = z - mirror;
  // This is -c, with Y = Z.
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

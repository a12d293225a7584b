// The standard normal distribution function without branches, for SIMD lanes and GPU threads.
//
// For x >= 0, let c = tail_centre and t = (x - c) / (x + c). The upper tail is then
//
//     P(Z > x) = exp(-x^2 / 2) g(t) / (x + c)
//
// The function g is nearly flat on [-1, 1] (Shepherd and Laframboise 1981), so a short polynomial gives it.
#pragma once

#include <array>

#include "math/portable.hpp"

namespace certa::math {

inline constexpr double tail_centre = 5;
using TailSeries = std::array<double, 24>;
/// The polynomial that interpolates g at the 24 Chebyshev nodes, found in long double. The highest power comes first.
inline constexpr TailSeries tail_series{
    -1.4174621960298333e-10, -7.844005398741845e-10,  1.3210989568792364e-09, 9.269367942228781e-09,
    -7.065520003385948e-09,  -6.74034110956114e-08,   3.874969817174751e-08,  4.334586920904491e-07,
    -3.3370280086272023e-07, -2.7688639604859614e-06, 3.97945529402706e-06,   1.6680844872117206e-05,
    -4.976236395204147e-05,  -5.937558567277798e-05,  0.0005448989772658227,  -0.0007978694283079917,
    -0.0029933767603196235,  0.020795066803302658,    -0.06911863870695932,   0.16502036617019084,
    -0.31353315667128573,    0.49530561596998063,     -0.6653825028900568,    0.769193049750063};

/// The relative error is within 4 + x^2 units in the last place, down to x = -37.
template <class Real>
CERTA_INLINE Real normal_cdf_by_series(Real x, const TailSeries& series = tail_series) {
  // Beyond 40 the tail underflows to zero.
  const Real distance = fmin(fabs(x), Real(40.0));
  const Real scale = 1.0 / (distance + tail_centre);
  const Real t = (distance - tail_centre) * scale;
  const Real square = t * t;
  // Horner's rule runs on the odd and the even powers apart, as two chains that the processor can overlap.
  Real odd(series[0]);
  Real even(series[1]);
  CERTA_UNROLL
  for (std::size_t i = 2; i < std::tuple_size_v<TailSeries>; i += 2) {
    odd = fma(odd, square, Real(series[i]));
    even = fma(even, square, Real(series[i + 1]));
  }
  const Real tail = fma(odd, t, even) * scale * exp(-0.5 * distance * distance);
  return select(x > 0.0, 1.0 - tail, tail);
}

}  // namespace certa::math

// The normal distribution without branches, for SIMD lanes.
#pragma once

#include <array>

#include "core/portable.hpp"

namespace certa::math {

/// With t = (x - tail_centre) / (x + tail_centre), (x + tail_centre) exp(x^2 / 2) P(Z > x) is nearly
/// flat in t (Shepherd and Laframboise 1981). These are its coefficients, highest power first.
inline constexpr double tail_centre = 5;
using TailSeries = std::array<double, 24>;
const TailSeries& tail_series();

/// The relative error is within 4 + x^2 units in the last place, down to x = -37.
template <class Real>
CERTA_INLINE Real normal_cdf_by_series(Real x) {
  const TailSeries& series = tail_series();
  const Real distance = fmin(fabs(x), Real(40.0));
  const Real scale = 1.0 / (distance + tail_centre);
  const Real t = (distance - tail_centre) * scale;
  const Real square = t * t;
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

// Black's formula for the time value of an option, on which the other methods build.
//
// The methods share this notation. With volatility sigma, rate r, dividend yield q and expiry T:
//   total_vol   sigma sqrt(T)
//   growth      (r - q) T, the logarithm of the forward over the spot
//   deviation   the standard deviation of the logarithm of whatever is paid on, such as an average
// N is the normal distribution function, and n its density. A `Real` is a double, or SIMD lanes with a value in each.
#pragma once

#include "math/portable.hpp"

namespace certa::pricing {

// Formulas call exp, select and the like unqualified, so that one source serves doubles, SIMD lanes and dual numbers.
using namespace math;

/// A strike of zero, whose logarithm is not finite, is raised to this fraction of the spot or of the forward.
inline constexpr double min_relative_strike = 1e-300;

/// The price of the option that is out of the money, on a forward of 1: the call N(d1) - K N(d2) if the strike K is
/// above 1, and otherwise the put. Put-call parity gives the other one without cancellation. `deviation` is positive.
template <class Real>
CERTA_INLINE Real black_time_value(Real strike, Real log_strike, Real deviation) {
  const Real sign = select(log_strike > 0.0, Real(1.0), Real(-1.0));
  const Real d1 = 0.5 * deviation - log_strike / deviation;
  return sign * (normal_cdf(sign * d1) - strike * normal_cdf(sign * (d1 - deviation)));
}

/// The mean of exp(growth t) for t from 0 to 1, which is (exp(growth) - 1) / growth.
template <class Real>
CERTA_INLINE Real average_growth(Real growth) {
  const auto is_flat = fabs(growth) < 1e-100;
  const Real nonzero = select(is_flat, Real(1.0), growth);
  return select(is_flat, Real(1.0), expm1(nonzero) / nonzero);
}

}  // namespace certa::pricing

// Black's formula, and the terms that every contract shares.
#pragma once

#include "math/portable.hpp"

namespace certa::pricing {

using namespace math;

/// The option that is out of the money on a forward of 1: the call if the strike is above 1,
/// otherwise the put. Parity gives the other one without cancellation. `deviation` is positive.
template <class Real>
CERTA_INLINE Real black_time_value(Real strike, Real log_strike, Real deviation) {
  const Real side = select(log_strike > 0.0, Real(1.0), Real(-1.0));
  const Real d1 = 0.5 * deviation - log_strike / deviation;
  return side * (normal_cdf(side * d1) - strike * normal_cdf(side * (d1 - deviation)));
}

/// The mean of exp(growth * t) for t in [0, 1].
template <class Real>
CERTA_INLINE Real average_growth(Real growth) {
  const auto flat = fabs(growth) < 1e-100;
  const Real safe = select(flat, Real(1.0), growth);
  return select(flat, Real(1.0), expm1(safe) / safe);
}

/// A value and how far it may be from the exact one.
struct Estimate {
  double value;
  double error;
};

}  // namespace certa::pricing

// The result of inverting a quoted price for its implied volatility, and the rules for when there is none. The floor
// and the ceiling are the lowest and the highest price over all volatilities.
#pragma once

#include "certa/pricing.hpp"
#include "pricing/methods/valuation.hpp"

namespace certa::pricing {

struct Inversion {
  double volatility, error_bound;
  /// The floor or the ceiling that a quote with no implied volatility breaks.
  double limit;
  PriceStatus status;
};

CERTA_INLINE Inversion without_volatility(PriceStatus status, double limit = 0) {
  return {.volatility = 0, .error_bound = 0, .limit = limit, .status = status};
}

/// A quote determines a volatility if the error bound is below this: one volatility point, or 1% of a volatility above
/// 100%. The bound must also tell the volatility from 0, unless the bound is below a basis point.
CERTA_INLINE double max_error_bound(double volatility) {
  return volatility > 1 ? 0.01 * volatility : clamp(volatility, 1e-4, 0.01);
}

/// For a price that rises with the volatility from `floor` towards `ceiling`, which it never reaches. The status is
/// `ok` if the quote lies between them, and so is still to be inverted.
CERTA_INLINE Inversion compare_with_limits(double quote, Estimate floor, double ceiling) {
  if (quote < floor.value - floor.error) {
    return without_volatility(PriceStatus::below_floor, floor.value);
  }
  if (ceiling <= floor.value + floor.error && quote <= floor.value + floor.error) {
    return without_volatility(PriceStatus::undetermined);
  }
  return quote >= ceiling ? without_volatility(PriceStatus::above_ceiling, ceiling)
                          : without_volatility(PriceStatus::ok);
}

/// The relative rounding error of an amount that is discounted over `time` at either of two rates.
CERTA_INLINE double discounting_error(double rate, double dividend, double time) {
  return epsilon * (3 + (fabs(rate) + fabs(dividend)) * time);
}

}  // namespace certa::pricing

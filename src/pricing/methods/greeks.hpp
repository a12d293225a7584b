// Helpers that all methods share for their Greeks: the limit of no volatility, and the inputs and outputs of a formula
// that runs on dual numbers. The total volatility is sigma sqrt(T).
#pragma once

#include "pricing/contracts.hpp"
#include "pricing/methods/black.hpp"
#include "pricing/methods/dual_number.hpp"

namespace certa::pricing {

/// With no volatility or no time left, the Greeks are defined as their limits from above. Raising the total volatility
/// to `min_total_vol` reaches those limits, unless the spot is within a few such deviations of a kink in the payoff.
CERTA_INLINE Option with_min_total_vol(Option option, double min_total_vol) {
  // If both are too small, the variance and the expiry each rise to `min_total_vol`, and so move a Greek by as little.
  const double root_of_min_expiry = min_total_vol / fmax(option.volatility, sqrt(min_total_vol));
  option.expiry = fmax(option.expiry, root_of_min_expiry * root_of_min_expiry);
  option.volatility = fmax(option.volatility, min_total_vol / sqrt(option.expiry));
  return option;
}

/// The four inputs by which Greeks are taken, each with a derivative of 1 by itself. The spot is the unit of money.
struct DualInputs {
  Dual spot, volatility, expiry, rate;

  CERTA_INLINE explicit DualInputs(const Option& option)
      : spot(1), volatility(option.volatility), expiry(option.expiry), rate(option.rate) {
    spot.by_spot[0] = 1;
    volatility.by_volatility.first = 1;
    expiry.by_expiry.first = 1;
    rate.by_rate = 1;
  }
};

/// Reads the Greeks off a value that was computed from DualInputs, and so is in units of `spot`.
CERTA_INLINE Greeks<double> greeks_of(const Dual& value, double spot) {
  return {.delta = value.by_spot[0],
          .gamma = value.by_spot[1] / spot,
          .vega = value.by_volatility.first * spot,
          .theta = -value.by_expiry.first * spot,
          .rho = value.by_rate * spot,
          .charm = -value.by_expiry.by_spot,
          .color = -value.by_expiry.by_spot_twice / spot,
          .speed = value.by_spot[2] / spot / spot,
          .vanna = value.by_volatility.by_spot,
          .zomma = value.by_volatility.by_spot_twice / spot};
}

/// The starting point for a contract with no closed form, whose method fills in only the first five Greeks.
CERTA_INLINE Greeks<double> without_higher_greeks() {
  return {.charm = blank, .color = blank, .speed = blank, .vanna = blank, .zomma = blank};
}

}  // namespace certa::pricing

// Implied volatility.
#pragma once

#include "core/find_root.hpp"
#include "pricing/formula.hpp"

namespace certa::pricing {

struct Inversion {
  double volatility, error_bound, limit;
  PriceStatus status;
};

/// Black's time value over the geometric mean of forward and strike, whose logarithms are `gap` apart.
CERTA_INLINE double symmetric_time_value(double gap, double spread) {
  const double distance = -gap / spread;
  double size = 0;
  return spread < 0.5 && gap < 2 ? spread * mirrored_series(1, distance, 0.25 * spread * spread, size)
                                 : exp(-0.5 * gap) * normal_cdf(distance + 0.5 * spread) -
                                       exp(0.5 * gap) * normal_cdf(distance - 0.5 * spread);
}

/// Halley's method on the logarithm of that value or, near its ceiling, of what it lacks. Both are nearly quadratic.
CERTA_OUT_OF_LINE double implied_spread(double gap, double value) {
  const double ceiling = exp(-0.5 * gap);
  const bool is_high = value > 0.5 * ceiling;
  const double target = is_high ? fmax(ceiling - value, epsilon * ceiling) : value;
  double spread = is_high ? sqrt(2 * gap - 6 * log(target / ceiling))
                          : fmax(gap / sqrt(-2 * log(value / ceiling)), value / normal_density(0));
  double low = 0;
  double high = HUGE_VAL;
  for (int round = 0; round < 100; ++round) {
    const double distance = gap / spread;
    const double found =
        is_high ? ceiling * normal_cdf(distance - 0.5 * spread) + normal_cdf(-distance - 0.5 * spread) / ceiling
                : symmetric_time_value(gap, spread);
    ((found < target) == is_high ? high : low) = spread;
    const double slope =
        (is_high ? -1 : 1) * normal_density(0) * exp(-0.5 * distance * distance - 0.125 * spread * spread) / found;
    const double newton = -log(found / target) / slope;
    const double step = newton / fmax(1 + 0.5 * newton * (distance * distance / spread - 0.25 * spread - slope), 0.5);
    if (fabs(step) < 1e-7 * spread) {
      return spread + step;
    }
    spread = spread + step > low && spread + step < high ? spread + step : fmin(2 * spread, 0.5 * (low + high));
  }
  return spread;
}

CERTA_OUT_OF_LINE Inversion invert_european(const Option& option, double price) {
  const double forward = option.spot * exp(-option.dividend * option.expiry);
  const double strike = option.strike * exp(-option.rate * option.expiry);
  const double floor = fmax(sign_of(option) * (forward - strike), 0.0);
  const double ceiling = option.expiry == 0 ? floor : option.type == OptionType::call ? forward : strike;
  const double slip = epsilon * (3 + (fabs(option.rate) + fabs(option.dividend)) * option.expiry);
  const double floor_error = floor > 0 ? slip * (forward + strike) : 0;
  if (price < floor - floor_error || price > ceiling * (1 + slip) + floor_error) {
    return {0, 0, price < floor ? floor : ceiling,
            price < floor ? PriceStatus::below_floor : PriceStatus::above_ceiling};
  }
  if (option.expiry == 0 || strike == 0) {
    return {0, limit::volatility, 0, PriceStatus::ok};
  }
  const double unit = sqrt(forward) * sqrt(strike);
  const double excess = (option.spot - option.strike) / option.strike;
  const double gap = fabs((fabs(excess) < 0.5 ? std::log1p(excess) : log(option.spot / option.strike)) +
                          (option.rate - option.dividend) * option.expiry);
  const double value = (price - floor) / unit;
  const double spread = value > 1e-300 ? implied_spread(gap, value) : 0;
  const double distance = spread > 0 ? gap / spread : 40;
  // Rounding moves the floor, the gap, and Black's formula.
  const double error = floor_error / unit +
                       (slip + epsilon * (gap + distance * distance)) *
                           (2 * fabs(value) + exp(0.5 * gap) * normal_cdf(-distance - 0.5 * spread)) +
                       1e-300;
  const double slope = normal_density(0) * exp(-0.5 * distance * distance - 0.125 * spread * spread);
  double bound = 2 * error / slope + 4 * epsilon * spread;
  if (!(error < 0.01 * fmin(value, exp(-0.5 * gap) - value))) {
    bound = value + error >= exp(-0.5 * gap)
                ? HUGE_VAL
                : fmax(implied_spread(gap, fmax(value, 0.0) + 2 * error) - spread,
                       spread - (value > 2 * error ? implied_spread(gap, value - 2 * error) : 0));
  }
  const double root = sqrt(option.expiry);
  return {spread / root, fmin(bound / root, fmax(spread / root, limit::volatility)), 0, PriceStatus::ok};
}

/// For a `price_at(volatility)` that rises up to `highest`, doubling from `first`. `tolerance` is in money.
template <class PriceAt>
CERTA_INLINE Inversion invert_by_search(const PriceAt& price_at, double price, double first, double highest,
                                        double tolerance) {
  const Quote<double> floor = price_at(0.0);
  if (price < floor.value - floor.error_bound) {
    return {0, 0, floor.value, PriceStatus::below_floor};
  }
  double low = 0;
  double volatility = 0;
  Quote<double> found = floor;
  while (found.value + found.error_bound < price) {
    if (volatility == highest) {
      return {0, 0, found.value, PriceStatus::above_ceiling};
    }
    low = volatility;
    volatility = fmin(volatility == 0 ? first : 2 * volatility, highest);
    found = price_at(volatility);
  }
  if (found.value - found.error_bound > price) {
    volatility = find_root([&](double trial) { return (found = price_at(trial)).value - price; }, low, volatility,
                           0.01 * tolerance);
  }
  // The bound grows until the prices at both its ends are clear of the quote.
  const auto is_clear = [&](double trial, double sign) {
    const Quote<double> there = price_at(trial);
    return sign * (there.value - price) > there.error_bound;
  };
  double bound =
      (found.error_bound + fabs(found.value - price)) * volatility / fmax(price - floor.value, 1e-300) + 1e-13;
  while (bound < highest && !((volatility <= bound || is_clear(volatility - bound, -1)) &&
                              is_clear(fmin(volatility + bound, highest), 1))) {
    bound *= bound < 1e-3 ? 4 : 2;
  }
  return {volatility, bound < highest ? bound : limit::volatility, 0,
          found.error_bound <= tolerance ? PriceStatus::ok : PriceStatus::tolerance_not_met};
}

}  // namespace certa::pricing

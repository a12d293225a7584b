// Implied volatility: what counts as an answer, and the inversion of Black's formula.
#pragma once

#include "pricing/formula.hpp"

namespace certa::pricing {

struct Inversion {
  double volatility, error_bound, limit;
  PriceStatus status;
};

CERTA_INLINE Inversion without_volatility(PriceStatus status, double limit = 0) {
  return {.volatility = 0, .error_bound = 0, .limit = limit, .status = status};
}

/// A quote fixes a volatility if the error bound is below this: one volatility point, or 1% of a volatility above 100%.
/// The bound must also tell the volatility from 0, unless it is below a basis point.
CERTA_INLINE double widest_bound(double volatility) {
  return volatility > 1 ? 0.01 * volatility : clamp(volatility, 1e-4, 0.01);
}

/// Of a price that rises with the volatility from `floor` towards `ceiling`, which it never reaches. The status is `ok`
/// for a quote that is still to be inverted.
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

/// Black's time value over the geometric mean of forward and strike, whose logarithms are `gap` apart.
CERTA_INLINE double symmetric_time_value(double gap, double spread) {
  const double distance = -gap / spread;
  double size = 0;
  return spread < 0.5 && gap < 2 ? spread * mirrored_series(1, distance, 0.25 * spread * spread, size)
                                 : exp(-0.5 * gap) * normal_cdf(distance + 0.5 * spread) -
                                       exp(0.5 * gap) * normal_cdf(distance - 0.5 * spread);
}

/// Halley's method on the logarithm of that value or, near its ceiling, of what it lacks. Both are nearly quadratic.
CERTA_NO_INLINE double implied_spread(double gap, double value) {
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

CERTA_NO_INLINE Inversion invert_european(const Option& option, double price) {
  const double forward = option.spot * exp(-option.dividend * option.expiry);
  const double strike = option.strike * exp(-option.rate * option.expiry);
  const double floor = fmax(sign_of(option) * (forward - strike), 0.0);
  const double ceiling = option.expiry == 0 ? floor : option.type == OptionType::call ? forward : strike;
  const double slip = epsilon * (3 + (fabs(option.rate) + fabs(option.dividend)) * option.expiry);
  const double floor_error = floor > 0 ? slip * (forward + strike) : 0;
  if (const Inversion limits = compare_with_limits(price, {floor, floor_error}, ceiling);
      limits.status != PriceStatus::ok) {
    return limits;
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
  if (!(bound / root < widest_bound(spread / root))) {
    return without_volatility(PriceStatus::undetermined);
  }
  return {.volatility = spread / root, .error_bound = bound / root, .limit = 0, .status = PriceStatus::ok};
}

}  // namespace certa::pricing

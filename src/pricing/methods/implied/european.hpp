// The implied volatility of a European, by Halley's method. With F and K today's values of the share and the strike,
// x = |log(F / K)| and s the total volatility, the time value over sqrt(F K) is the normalised Black formula
//
//   b(x, s) = exp(-x / 2) N(s / 2 - x / s) - exp(x / 2) N(-s / 2 - x / s).
//
// It rises with s from 0 to a ceiling of exp(-x / 2), at the rate n(0) exp(-(x / s)^2 / 2 - s^2 / 8).
#pragma once

#include "pricing/methods/closed_form/formula.hpp"
#include "pricing/methods/implied/inversion.hpp"

namespace certa::pricing {

/// b(x, s). Its two terms cancel when s is small, so a series serves there.
CERTA_INLINE double normalised_black(double x, double s) {
  const double distance = -x / s;
  double unused_size = 0;
  return s < 0.5 && x < 2
             ? s * reflection_series(Parity::odd, distance, 0.25 * s * s, unused_size)
             : exp(-0.5 * x) * normal_cdf(distance + 0.5 * s) - exp(0.5 * x) * normal_cdf(distance - 0.5 * s);
}

/// Solves b(x, s) = `value` for s. It iterates on log(b), or near the ceiling on log(ceiling - b), because both are
/// nearly quadratic. The first guesses come from their asymptotes, and a step that leaves the bracket is replaced.
CERTA_NO_INLINE double implied_total_vol(double x, double value) {
  constexpr int max_iterations = 100;
  // Halley's method triples the digits, so the result is exact after a step this small.
  constexpr double last_relative_step = 1e-7;
  const double ceiling = exp(-0.5 * x);
  const bool is_near_ceiling = value > 0.5 * ceiling;
  const double target = is_near_ceiling ? fmax(ceiling - value, epsilon * ceiling) : value;
  double s = is_near_ceiling ? sqrt(2 * x - 6 * log(target / ceiling))
                             : fmax(x / sqrt(-2 * log(value / ceiling)), value / normal_density(0));
  double low = 0;
  double high = HUGE_VAL;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    const double distance = x / s;
    const double found = is_near_ceiling
                             ? ceiling * normal_cdf(distance - 0.5 * s) + normal_cdf(-distance - 0.5 * s) / ceiling
                             : normalised_black(x, s);
    if ((found < target) == is_near_ceiling) {
      high = s;
    } else {
      low = s;
    }
    const double log_slope =
        (is_near_ceiling ? -1 : 1) * normal_density(0) * exp(-0.5 * distance * distance - 0.125 * s * s) / found;
    const double newton_step = -log(found / target) / log_slope;
    // This is Halley's correction, limited to doubling Newton's step. It uses b'' / b' = x^2 / s^3 - s / 4.
    const double step =
        newton_step / fmax(1 + 0.5 * newton_step * (distance * distance / s - 0.25 * s - log_slope), 0.5);
    if (fabs(step) < last_relative_step * s) {
      return s + step;
    }
    s = s + step > low && s + step < high ? s + step : fmin(2 * s, 0.5 * (low + high));
  }
  return s;
}

/// How far `s` moves if the `value` that gave it is wrong by twice its `error`, found by solving again.
CERTA_INLINE double total_vol_bound_by_solving(double x, double value, double error, double s) {
  if (value + error >= exp(-0.5 * x)) {
    return HUGE_VAL;
  }
  return fmax(implied_total_vol(x, fmax(value, 0.0) + 2 * error) - s,
              s - (value > 2 * error ? implied_total_vol(x, value - 2 * error) : 0));
}

CERTA_NO_INLINE Inversion invert_european(const Option& option, double quote) {
  // A smaller normalised value is too near underflow to invert.
  constexpr double min_value = 1e-300;
  // The normal density underflows at this distance, which stands in for infinity.
  constexpr double remote_distance = 40;
  const double forward = option.spot * exp(-option.dividend * option.expiry);
  const double strike = option.strike * exp(-option.rate * option.expiry);
  const double floor = fmax(sign_of(option) * (forward - strike), 0.0);
  const double received = option.type == OptionType::call ? forward : strike;
  const double ceiling = option.expiry == 0 ? floor : received;
  const double relative_error = discounting_error(option.rate, option.dividend, option.expiry);
  const double floor_error = floor > 0 ? relative_error * (forward + strike) : 0;
  const Inversion limits = compare_with_limits(quote, {.value = floor, .error = floor_error}, ceiling);
  if (limits.status != PriceStatus::ok) {
    return limits;
  }

  const double unit = sqrt(forward) * sqrt(strike);
  // log1p keeps the digits of a spot near the strike.
  const double excess = (option.spot - option.strike) / option.strike;
  const double x = fabs((fabs(excess) < 0.5 ? std::log1p(excess) : log(option.spot / option.strike)) +
                        (option.rate - option.dividend) * option.expiry);
  const double value = (quote - floor) / unit;
  const double s = value > min_value ? implied_total_vol(x, value) : 0;

  // Rounding moves the floor, x, and Black's formula itself.
  const double distance = s > 0 ? x / s : remote_distance;
  const double error = floor_error / unit +
                       (relative_error + epsilon * (x + distance * distance)) *
                           (2 * fabs(value) + exp(0.5 * x) * normal_cdf(-distance - 0.5 * s)) +
                       min_value;
  const double slope = normal_density(0) * exp(-0.5 * distance * distance - 0.125 * s * s);
  double bound = 2 * error / slope + 4 * epsilon * s;
  // The slope describes only an error that is small against the distance to the floor and to the ceiling.
  if (!(error < 0.01 * fmin(value, exp(-0.5 * x) - value))) {
    bound = total_vol_bound_by_solving(x, value, error, s);
  }
  const double root = sqrt(option.expiry);
  if (!(bound / root < max_error_bound(s / root))) {
    return without_volatility(PriceStatus::undetermined);
  }
  return {.volatility = s / root, .error_bound = bound / root, .limit = 0, .status = PriceStatus::ok};
}

}  // namespace certa::pricing

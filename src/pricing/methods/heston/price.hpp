// The price of a European under Heston's model, by quadrature of the integral in integrand.hpp. That file has
// the notation, and describes the double-exponential rule and its levels.
#pragma once

#include "math/checksum.hpp"
#include "pricing/methods/heston/integrand.hpp"

namespace certa::pricing::heston {

/// The sum of the rule's last level. Times `step` / pi, it is what Heston's model adds to Black's price, as a fraction
/// of sqrt(F K).
struct Quadrature {
  double sum, step;
  /// That of `sum` times `step`.
  double error;
  /// A wrong term would keep the levels from agreeing. So if they agreed early, they have checked every term.
  bool has_checked_itself;
};

/// A quadrature with what it was given.
struct Memo {
  Integrand integrand;
  double tolerance;
  Quadrature quadrature;
};

CERTA_MAY_INLINE Quadrature integrate(const Integrand& integrand, double tolerance) {
  // The range ends at a term below `negligible` times the tolerance, and `tail_allowance` times it covers the rest.
  constexpr double negligible = 1e-4;
  constexpr double tail_allowance = 0.01;
  // Two sums can agree by chance, so this fraction of the change before counts in the error too.
  constexpr double weight_of_last_change = 0.01;
  const double scale = rule::scale_of(integrand);
  double sum = 0;
  double total_size = 0;
  double integral = 0;
  double last_change = HUGE_VAL;
  double range_of_t = 40;
  for (int level = 0;; ++level) {
    const double step = std::ldexp(rule::first_step, -level);
    const int first = level == 0 ? 0 : 1;
    const int stride = level == 0 ? 1 : 2;
    for (int j = first; j * step < range_of_t; j += stride) {
      const double t = j * step + rule::first_t;
      const double x = scale * exp(t - exp(-t));
      double size = 0;
      // The weight is dx / dt.
      sum += x * (1 + exp(-t)) * integrand(x, size);
      total_size += x * (1 + exp(-t)) * size;
      if (level == 0 && x > 1 && x * size < negligible * tolerance) {
        range_of_t = j * step;
      }
    }
    const double change = fabs(sum * step - integral);
    integral = sum * step;
    const double error = change + weight_of_last_change * last_change;
    if (level >= rule::min_level && (error < tolerance || level == rule::max_level)) {
      return {.sum = sum,
              .step = step,
              .error = error + tail_allowance * tolerance + 64 * epsilon * total_size * step,
              .has_checked_itself = level <= rule::min_level + 2};
    }
    last_change = change;
  }
}

/// Takes the memo's quadrature if that is of the same integral and has checked itself.
CERTA_INLINE Estimate excess_of(const Integrand& integrand, double tolerance, Memo& memo) {
  if (!memo.quadrature.has_checked_itself || memo.tolerance != tolerance ||
      math::checksum_term(memo.integrand, 0) != math::checksum_term(integrand, 0)) {
    memo = {.integrand = integrand, .tolerance = tolerance, .quadrature = integrate(integrand, tolerance)};
  }
  return {.value = memo.quadrature.sum * memo.quadrature.step / pi, .error = memo.quadrature.error / pi};
}

/// `tolerance` is a fraction of the spot.
CERTA_NO_INLINE Valuation<double> price(const Option& option, double tolerance, Memo& memo) {
  // No error can be much smaller than this fraction of the forward, and no smaller total volatility matters.
  constexpr double resolution = 1e-15;
  const PlainOption<double> european = control_variate(option);
  const Normalised<double> terms = normalise(european);
  const double by_black = black_time_value(terms.relative_strike, terms.log_strike, terms.total_vol);
  if (terms.total_vol < resolution || terms.relative_strike < negligible_strike) {
    return price_from_time_value(european, terms, by_black, resolution);
  }
  // This is sqrt(F K) / F, which turns the integral into a fraction of the forward.
  const double unit = sqrt(terms.relative_strike);
  const Estimate excess =
      excess_of(integrand_of(option, terms), fmax(tolerance * option.spot / terms.forward / unit, resolution), memo);
  return price_from_estimate(european, terms, {.value = by_black + unit * excess.value, .error = unit * excess.error},
                             fmin(terms.relative_strike, 1.0));
}

}  // namespace certa::pricing::heston

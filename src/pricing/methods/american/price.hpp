// The price of an American: that of the European, plus the early exercise premium of exercise_premium.hpp.
// It is computed as `notional` puts of strike 1 (unit_put.hpp).
#pragma once

#include "pricing/contracts.hpp"
#include "pricing/methods/american/exercise_premium.hpp"
#include "pricing/methods/valuation.hpp"

namespace certa::pricing {

/// `tolerance` is a fraction of the spot. `Group` is the cooperative group of exercise_boundary.hpp.
/// `solved_levels` is as in PremiumSolver::solve, and is set for a second evaluation with the same scratch memory.
template <class Group>
CERTA_INLINE Valuation<double> american_price(const BoundaryRules& rules, AmericanScratch& scratch,
                                              const Option& option, double tolerance, int& solved_levels) {
  // Even the finest boundary cannot price a put of strike 1 more accurately than this.
  constexpr double min_premium_tolerance = 1e-13;
  const UnitPut put = unit_put_of(option);
  const double notional = put.notional;
  const EuropeanPut european(put);
  const bool volatility_was_raised = put.terms.volatility > option.volatility;
  const double rounding =
      epsilon * roundings_per_term(option.rate, option.dividend, put.expiry) * (european.discount + 1) +
      (volatility_was_raised ? min_american_total_vol * fmin(european.forward + put.spot, european.discount + 1) : 0);

  Premium premium{};
  if (is_exercised_early(put.terms)) {
    SolverChoices choices;
    choices.levels = 0;
    const double premium_tolerance = fmax(tolerance * option.spot / notional - rounding, min_premium_tolerance);
    premium = PremiumSolver<Group>(rules, scratch, put.terms, exercise_region(put.terms), put.expiry)
                  .solve(put.spot, premium_tolerance,
                         /*scale=*/1, /*wants_derivatives=*/false, choices, solved_levels);
    // A fault may be why the boundary did not converge, so the second evaluation then solves for it from the start.
    solved_levels = premium.error < 2 * premium_tolerance ? choices.levels : 0;
  }
  const double payoff = sign_of(option) * (option.spot - option.strike);
  if (premium.is_exercised && premium.error < 1) {
    return {.value = fmax(payoff, 0.0), .error_bound = notional * (premium.error + epsilon), .limit_violation = 0};
  }
  // By no arbitrage, the price is at least the European's and the payoff, and at most the strike at its best time.
  const double value = european.value() + premium.at_spot.value;
  const double low = fmax(fmax(notional * european.value(), payoff), 0.0);
  const double high = notional * fmax(european.discount, 1.0);
  // If the solver failed, the answer is the lower limit, and the error bound spans both limits.
  const bool is_informative = notional * premium.error < high && std::isfinite(value);
  if (!is_informative) {
    return {.value = low, .error_bound = high - low + notional * rounding, .limit_violation = 0};
  }
  return clamped_to_limits({.value = notional * value, .error = notional * (premium.error + rounding)}, low, high);
}

}  // namespace certa::pricing

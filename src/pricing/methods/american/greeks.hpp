// The Greeks of an American, which is the European plus the early exercise premium.
//
// The European's Greeks are Black's. The premium's delta and gamma are integrals over the exercise boundary, and theta
// follows from the Black-Scholes equation. The premium's vega and rho are central differences. An ordinary step would
// not do for them: the premium bends on the scale of the rate itself, however small that is, and its second derivative
// jumps where the boundary crosses the spot. So the step is tiny, and both sides repeat the choices of one adaptive
// solve, which makes their discretisation errors cancel ("internal numerical differentiation").
//
// The work is done on the equivalent put of strike 1 (unit_put.hpp). Its terms are its rate, dividend and volatility.
#pragma once

#include "pricing/methods/american/exercise_premium.hpp"
#include "pricing/methods/greeks.hpp"

namespace certa::pricing {

namespace american {

/// A step, as a fraction of the scale on which the premium bends. The cube root of epsilon balances truncation and
/// rounding.
inline constexpr double relative_step = 1e-5;

/// A smaller rate counts as 0, because its boundary would lie where the normal tail underflows.
inline constexpr double negligible_rate = 1e-100;

/// About what exercise earns a year, which is rate - dividend x spot, near the spot `level`. Where that is 0 on the
/// boundary, it is taken one `deviation` inside the exercise region.
CERTA_INLINE double gain_of_exercise(const PutTerms& terms, double level, double deviation) {
  return clamp(terms.rate - terms.dividend, 0.0, fabs(terms.rate) + fabs(terms.dividend) * level) +
         fmax(terms.rate, 0.0) * fmin(deviation, 1.0);
}

/// A rate that is far below what a negative dividend earns at the median spot hardly moves a Greek. But the remote end
/// of the boundary depends on it, and would swamp the difference by the rate. So such a rate is raised.
CERTA_INLINE double rate_with_room_for_a_step(const UnitPut& put) {
  const auto [rate, dividend, volatility] = put.terms;
  const double median = exp(-0.5 * volatility * volatility * put.expiry);
  const double min_rate = -dividend * fmin(put.spot, 1.0) * clamp(1e-3 * median, 1e-9, 1e-5);
  if (min_rate > negligible_rate) {
    return fabs(rate) < min_rate ? min_rate : rate;
  }
  return fabs(rate) < negligible_rate ? 0 : rate;
}

/// The size of the premium against that of a usual one, and at most 1. The solver's tolerance shrinks by this factor.
CERTA_INLINE double relative_size_of_premium(const UnitPut& put, const ExerciseRegion& region) {
  // Exercise builds up a usual premium at 5% for a year.
  constexpr double usual_premium = 0.05;
  const double volatility = put.terms.volatility;
  const double time = put.expiry / fmax(region.convergence_rate * put.expiry, 1.0);
  // What a negative dividend earns falls with the spot, so the gain is taken three deviations below the median spot.
  const double total_vol = volatility * sqrt(put.expiry);
  const double low_spot = fmin(put.spot, 1.0) * fmax(exp(-total_vol * (3 + 0.5 * total_vol)), 1e-3);
  const double gain = gain_of_exercise(put.terms, put.terms.dividend < 0 ? low_spot : 1, volatility * sqrt(time));
  return fmin(gain * time / usual_premium, 1.0);
}

/// The largest step in each of the put's terms. `boundary` is the lowest level of the upper boundary.
CERTA_INLINE PutTerms max_steps(const UnitPut& put, double boundary) {
  const PutTerms& terms = put.terms;
  const double root = sqrt(put.expiry);
  const auto step_at = [&](double level) {
    const double gain = gain_of_exercise(terms, level, terms.volatility * root);
    const double scale = fmin(gain, fmin(terms.volatility / root, 1 / put.expiry));
    // The floor keeps six digits of the difference where the total volatility is tiny.
    return fmax(relative_step * scale, 1e-10 * fmax(terms.rate, gain));
  };
  return {// The rate must keep its sign, and its change must be small even where the dividend earns least.
          .rate = fmin(step_at(boundary), terms.rate < 0 ? -0.1 * terms.rate : HUGE_VAL),
          // A boundary that starts at rate / dividend moves with their relative changes.
          .dividend = step_at(1) * (terms.dividend > terms.rate ? terms.dividend / terms.rate : 1),
          .volatility = relative_step * terms.volatility};
}

/// The region for terms that have moved by a step. It keeps the number of boundaries, and the choice of where they
/// start, so that it is smooth where the rate is 0 or equals the dividend.
CERTA_INLINE ExerciseRegion moved_region(ExerciseRegion region, const PutTerms& moved) {
  if (region.has_two_boundaries) {
    region.log_lower_limit = log(moved.rate / moved.dividend);
  } else if (region.log_start < 0) {
    region.log_start = log(moved.rate / moved.dividend);
  }
  // The moved boundary must not run into the old limit.
  region.max_distance *= 1 + 100 * relative_step;
  return region;
}

/// The premium's derivative as the put's terms move along `direction`.
template <class Group>
CERTA_INLINE double premium_derivative(const BoundaryRules& rules, AmericanScratch& scratch, const UnitPut& put,
                                       const SolverChoices& choices, const PutTerms& direction) {
  const PutTerms largest = max_steps(put, exp(choices.log_boundary));
  const double step = 1 / fmax(fmax(fabs(direction.rate) / largest.rate, fabs(direction.dividend) / largest.dividend),
                               direction.volatility / largest.volatility);
  const ExerciseRegion region = exercise_region(put.terms);
  double difference = 0;
  CERTA_UNROLL_ON_GPU(1)
  for (int sign = -1; sign <= 1; sign += 2) {
    const PutTerms moved{.rate = put.terms.rate + sign * step * direction.rate,
                         .dividend = put.terms.dividend + sign * step * direction.dividend,
                         .volatility = put.terms.volatility + sign * step * direction.volatility};
    difference +=
        sign * PremiumSolver<Group>(rules, scratch, moved, moved_region(region, moved), put.expiry).replay(choices);
  }
  return difference / (2 * step);
}

}  // namespace american

template <class Group>
CERTA_INLINE Greeks<double> american_greeks(const BoundaryRules& rules, AmericanScratch& scratch, const Option& given,
                                            double tolerance) {
  constexpr double min_total_vol = 1e-7;
  // Greeks need a finer boundary than the default tolerance gives a price.
  constexpr double min_tolerance = 1e-11;
  constexpr double max_tolerance = 3e-7;
  const Option option = with_min_total_vol(without_quanto(given), min_total_vol);
  const bool is_put = option.type == OptionType::put;
  const double exchange_rate = exchange_rate_of(given);
  UnitPut put = unit_put_of(option);
  put.terms.rate = american::rate_with_room_for_a_step(put);
  const auto [rate, dividend, volatility] = put.terms;

  Greeks<double> greeks = without_higher_greeks();
  Premium premium{};
  SolverChoices choices{};
  const bool has_premium = rate > 0 || dividend < rate - american::negligible_rate;
  if (has_premium) {
    const ExerciseRegion region = exercise_region(put.terms);
    const double scale = american::relative_size_of_premium(put, region);
    premium = PremiumSolver<Group>(rules, scratch, put.terms, region, put.expiry)
                  .solve(put.spot, clamp(tolerance, min_tolerance, max_tolerance), scale, /*wants_derivatives=*/true,
                         choices);
  }
  if (premium.is_exercised) {
    greeks.delta = exchange_rate * sign_of(option);
    return greeks;
  }

  // These are the unit put's V, S dV/dS and S^2 d^2V/dS^2. A call's spot is the put's strike, hence its other delta.
  const EuropeanPut european(put);
  const double density = european.forward * normal_density(european.d2 + european.total_vol);
  const double value = european.value() + premium.at_spot.value;
  const double first = premium.at_spot.first - european.share_leg;
  const double second = premium.at_spot.second + density / european.total_vol;
  const double notional = exchange_rate * put.notional;
  greeks.delta = notional / option.spot * (is_put ? first : value - first);
  greeks.gamma = notional / option.spot * second / option.spot;
  greeks.theta = notional * (rate * value - (rate - dividend) * first - 0.5 * volatility * volatility * second);

  // One loop finds vega and then rho, so that a kernel holds only one more copy of the solver.
  CERTA_UNROLL_ON_GPU(1)
  for (int by_rate = 0; by_rate <= 1; ++by_rate) {
    // These are the moves of the option's rate and of its effective dividend. A quanto's dividend moves in both passes.
    const double rate_move = by_rate;
    double dividend_move = 0;
    if (is_quanto(given)) {
      dividend_move = by_rate == 1 ? 1 : given.correlation * given.exchange_volatility;
    }
    const PutTerms direction{.rate = is_put ? rate_move : dividend_move,
                             .dividend = is_put ? dividend_move : rate_move,
                             .volatility = 1.0 - by_rate};
    const double of_european =
        put.expiry * (direction.dividend * european.share_leg - direction.rate * european.strike_leg) +
        direction.volatility * density * sqrt(put.expiry);
    const double of_premium =
        has_premium ? american::premium_derivative<Group>(rules, scratch, put, choices, direction) : 0;
    (by_rate == 1 ? greeks.rho : greeks.vega) = notional * (of_european + of_premium);
  }
  return greeks;
}

}  // namespace certa::pricing

// Every American is reduced to a put of strike 1, by scaling and by put-call symmetry: a call is a put with spot and
// strike, and rate and dividend, exchanged. This file has what is known about that put in closed form.
#pragma once

#include "certa/pricing.hpp"
#include "pricing/methods/black.hpp"

namespace certa::pricing {

struct PutTerms {
  double rate, dividend, volatility;

  /// The drift of the spot's logarithm.
  CERTA_INLINE double drift() const { return rate - dividend - 0.5 * volatility * volatility; }
};

/// The American is worth `notional` puts of strike 1.
struct UnitPut {
  double notional, spot, expiry;
  PutTerms terms;
};

/// A smaller total volatility, sigma sqrt(T), is raised to this. The time value that this adds goes into the error
/// bound.
inline constexpr double min_american_total_vol = 1e-11;

CERTA_INLINE UnitPut unit_put_of(const Option& option) {
  // These stand in for zero, far below any rounding error.
  constexpr double min_strike = 1e-60;
  constexpr double min_expiry = 1e-30;
  const bool is_put = option.type == OptionType::put;
  const double strike = fmax(option.strike, min_strike);
  const double expiry = fmax(option.expiry, min_expiry);
  return {.notional = is_put ? strike : option.spot,
          .spot = is_put ? option.spot / strike : strike / option.spot,
          .expiry = expiry,
          .terms = {.rate = is_put ? option.rate : option.dividend,
                    .dividend = is_put ? option.dividend : option.rate,
                    .volatility = fmax(option.volatility, min_american_total_vol / sqrt(expiry))}};
}

/// The terms of Black's formula for a UnitPut that cannot be exercised early.
struct EuropeanPut {
  /// `forward` is discounted: it is today's value of the share that is delivered at expiry.
  double total_vol, d2, forward, discount;
  /// Today's values of the strike that it receives and of the share that it delivers.
  double strike_leg, share_leg;

  CERTA_INLINE explicit EuropeanPut(const UnitPut& put)
      : total_vol(put.terms.volatility * sqrt(put.expiry)),
        d2((log(put.spot) + put.terms.drift() * put.expiry) / total_vol),
        forward(put.spot * exp(-put.terms.dividend * put.expiry)),
        discount(exp(-put.terms.rate * put.expiry)),
        strike_leg(discount * normal_cdf(-d2)),
        share_leg(forward * normal_cdf(-d2 - total_vol)) {}

  CERTA_INLINE double value() const { return strike_leg - share_leg; }
};

/// An exercised put earns rate - dividend x spot a year. Early exercise pays only if that is positive at some spot
/// below the strike.
CERTA_INLINE bool is_exercised_early(const PutTerms& terms) { return terms.rate > 0 || terms.dividend < terms.rate; }

/// What is known of a put's exercise region before it is solved for. Boundaries are given as logarithms of the spot.
struct ExerciseRegion {
  /// With dividend < rate < 0, the put is exercised only between two boundaries.
  bool has_two_boundaries;
  /// The rate at which the boundary converges to that of the perpetual put, as the time left grows.
  double convergence_rate;
  /// The upper boundary at expiry: the strike, or rate / dividend if that is lower.
  double log_start;
  /// The lower boundary at expiry if there is one, and otherwise the perpetual put's boundary.
  double log_lower_limit;
  /// How far either boundary can move from where it is at expiry.
  double max_distance;
};

CERTA_INLINE ExerciseRegion exercise_region(const PutTerms& terms) {
  // It stands in for a rate of zero, at which the perpetual put may have no boundary.
  constexpr double min_twice_rate = 1e-280;
  // A boundary that has fallen by exp(-40) is below the rounding error of the strike.
  constexpr double max_log_distance = 40;
  const auto [rate, dividend, volatility] = terms;
  const double drift = terms.drift();
  const double convergence_rate = rate + 0.5 * drift * drift / (volatility * volatility);
  const double log_start = rate > 0 && dividend > rate ? log(rate / dividend) : 0;
  double log_lower_limit = 0;
  if (rate < 0) {
    log_lower_limit = log(rate / dividend);
  } else {
    // The perpetual put is in proportion to spot^-p, and its boundary is 1 / (1 + 1 / p). Of the two equal forms of
    // 1 / p, this takes the one that does not cancel.
    const double root = volatility * sqrt(2 * convergence_rate);
    log_lower_limit = -std::log1p(drift > 0 ? volatility * volatility / (drift + root)
                                            : (root - drift) / fmax(2 * rate, min_twice_rate));
  }
  return {.has_two_boundaries = rate < 0,
          .convergence_rate = convergence_rate,
          .log_start = log_start,
          .log_lower_limit = log_lower_limit,
          .max_distance = clamp(log_start - log_lower_limit, 0.0, max_log_distance)};
}

}  // namespace certa::pricing

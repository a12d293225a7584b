// A plain option is a European or an unseasoned arithmetic Asian. Either is worth its intrinsic value on the forward,
// plus a time value that depends only on a few dimensionless numbers:
//
//   price = max(+-(F - K), 0) + F time_value(K / F, total_vol, growth, fixing_step),
//
// where F and K are today's values of the underlying (or of its average) and of the strike. This file converts to those
// numbers and back, and the methods supply the time value. black.hpp defines `total_vol` and `growth`. An Asian is
// unseasoned if its averaging has not begun.
#pragma once

#include "pricing/contracts.hpp"
#include "pricing/methods/valuation.hpp"

namespace certa::pricing {

/// Every member is a `Real`, so that SIMD lanes can hold several options.
template <class Real>
struct PlainOption {
  /// These are 0 or 1. They are loaded straight from a book's codes, and `is_valid` refuses any other code.
  Real is_asian, is_put;
  Real spot, strike, expiry, rate, dividend, volatility;
  /// 0 for a European, and for a continuous average.
  Real fixings;
};

static_assert(static_cast<int>(Contract::european) == 0 && static_cast<int>(Contract::asian_arithmetic) == 1);
static_assert(static_cast<int>(OptionType::call) == 0 && static_cast<int>(OptionType::put) == 1);

CERTA_INLINE PlainOption<double> plain_option_of(const Option& option) {
  return {.is_asian = option.contract == Contract::asian_arithmetic ? 1.0 : 0.0,
          .is_put = option.type == OptionType::put ? 1.0 : 0.0,
          .spot = option.spot,
          .strike = option.strike,
          .expiry = option.expiry,
          .rate = option.rate,
          .dividend = option.dividend,
          .volatility = option.volatility,
          .fixings = option.fixings > 0 ? option.fixings : 0};
}

/// The rules of validation.hpp for a plain option, in a form without branches.
template <class Real>
CERTA_INLINE auto is_valid(const PlainOption<Real>& option) {
  return option.is_asian <= 1.0 && option.is_put <= 1.0 && within(option.spot, limit::min_spot, limit::money) &&
         within(option.strike, 0, limit::money) && within(option.expiry, 0, limit::expiry) &&
         within(option.rate, -limit::rate, limit::rate) && within(option.dividend, -limit::rate, limit::rate) &&
         within(option.volatility, 0, limit::volatility) && option.fixings >= 0.0 &&
         option.fixings <= limit::fixings * option.is_asian && option.fixings <= floor(option.fixings);
}

template <class Real>
struct Normalised {
  Real total_vol, growth;
  /// One over the number of fixings, or 0 if there are none.
  Real fixing_step;
  /// F and K.
  Real forward, strike;
  /// K / F and its logarithm.
  Real relative_strike, log_strike;
};

template <class Real>
CERTA_INLINE Normalised<Real> normalise(const PlainOption<Real>& option) {
  // A total volatility of zero is raised to this, far below any rounding error, so that the quotients stay finite.
  constexpr double min_total_vol = 1e-100;

  const auto is_asian = option.is_asian > 0.0;
  const Real growth = (option.rate - option.dividend) * option.expiry;
  // The mean of what the option pays on, for a spot of 1.
  Real mean(1.0);
  if (any(is_asian)) {
    mean = average_growth(growth);
  }
  Real fixing_step(0.0);
  if (const auto has_fixings = option.fixings > 0.0; any(has_fixings)) {
    fixing_step = select(has_fixings, 1.0 / fmax(option.fixings, Real(1.0)), fixing_step);
    // The mean of exp(growth k / n) for k from 1 to n is a geometric series, which sums to this quotient.
    mean = mean / average_growth(-growth * fixing_step);
  }
  if (any(!is_asian)) {
    mean = select(is_asian, mean, exp(growth));
  }
  const Real discount = exp(-option.rate * option.expiry);
  const Real total_vol = fmax(option.volatility * sqrt(option.expiry), Real(min_total_vol));
  const Real relative_strike = fmax(option.strike / (option.spot * mean), Real(min_relative_strike));
  return {.total_vol = total_vol,
          .growth = growth,
          .fixing_step = fixing_step,
          .forward = option.spot * mean * discount,
          .strike = option.strike * discount,
          .relative_strike = relative_strike,
          .log_strike = log(relative_strike)};
}

/// `time_value` and its `error` are fractions of F. By no arbitrage, the time value lies between 0 and min(K / F, 1).
template <class Real>
CERTA_INLINE Valuation<Real> price_from_time_value(const PlainOption<Real>& option, const Normalised<Real>& terms,
                                                   Real time_value, Real error) {
  const auto is_put = option.is_put > 0.0;
  const Real clamped = clamp(time_value, Real(0.0), fmin(terms.relative_strike, Real(1.0)));
  const Real call_less_put = terms.forward - terms.strike;
  const Real intrinsic = fmax(select(is_put, -call_less_put, call_less_put), Real(0.0));
  const Real rounding = epsilon * roundings_per_term(option.rate, option.dividend, option.expiry) *
                        (terms.forward + select(is_put, terms.strike, Real(0.0)));
  return {.value = terms.forward * clamped + intrinsic,
          .error_bound = terms.forward * error + rounding,
          .limit_violation = terms.forward * fabs(time_value - clamped)};
}

/// The same for a method that can fail. The time value is known to lie between 0 and `max_time_value`, so the middle of
/// that range is the answer if the method's own estimate is no better.
CERTA_INLINE Valuation<double> price_from_estimate(const PlainOption<double>& option, const Normalised<double>& terms,
                                                   Estimate time_value, double max_time_value) {
  const bool is_informative = time_value.error < 0.5 * max_time_value && std::isfinite(time_value.value);
  return price_from_time_value(option, terms, is_informative ? time_value.value : 0.5 * max_time_value,
                               is_informative ? time_value.error : 0.5 * max_time_value);
}

}  // namespace certa::pricing

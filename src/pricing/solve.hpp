// Everything that is asked of one row, by one method.
#pragma once

#include "pricing/batch.hpp"
#include "pricing/implied.hpp"
#include "pricing/methods.hpp"

namespace certa::pricing {

/// A geometric average falls as the volatility grows, so a call on it has a highest price.
template <class PriceAt>
CERTA_INLINE double volatility_of_peak(const PriceAt& price_at) {
  double low = 0;
  double high = limit::volatility;
  for (int round = 0; round < 50; ++round) {
    const double third = (high - low) / 3;
    const bool rises = price_at(low + third).value < price_at(high - third).value;
    low += rises ? third : 0;
    high -= rises ? 0 : third;
  }
  return high;
}

template <class Method>
CERTA_INLINE Inversion invert(const Method& method, const Option& option, double tolerance) {
  if (option.contract == Contract::european) {
    return invert_european(option, option.volatility);
  }
  const auto price_at = [&](double volatility) {
    Option trial = option;
    trial.volatility = volatility;
    return method.quote(trial, tolerance);
  };
  const bool has_peak = option.contract == Contract::asian_geometric && option.type == OptionType::call;
  // Below its price at no volatility, such a call's solution lies where its price falls.
  const double sign = has_peak && option.volatility < price_at(0.0).value ? -1 : 1;
  const auto signed_price_at = [&](double volatility) {
    const Quote<double> quote = price_at(volatility);
    return Quote<double>{sign * quote.value, quote.error_bound, 0};
  };
  Inversion found = invert_by_search(signed_price_at, sign * option.volatility, sign > 0 ? 0.2 : 0.001,
                                     has_peak && sign > 0 ? volatility_of_peak(price_at) : limit::volatility,
                                     tolerance * option.spot);
  if (sign < 0 && found.status == PriceStatus::above_ceiling) {
    found = {0, 0, -found.limit, PriceStatus::below_floor};
  }
  return found;
}

template <class Method>
CERTA_INLINE Solution solve(const Method& method, const Option& option, const Request& request) {
  Solution solution{};
  if (first_fault(option, request.implied).kind != Fault::none) {
    solution.status = PriceStatus::invalid;
    return solution;
  }
  const double tolerance = request.tolerance_for(option.contract);
  if (request.implied) {
    const Inversion inversion = invert(method, option, tolerance);
    return {inversion.volatility, inversion.error_bound,
            inversion.limit,      {},
            inversion.status,     excess_ratio(0, inversion.volatility + inversion.error_bound)};
  }
  const Quote<double> quote = quote_by(method, option, tolerance);
  const bool is_accurate = quote.error_bound <= tolerance * option.spot * exchange_of(option);
  solution = {quote.value,
              quote.error_bound,
              0,
              {},
              is_accurate ? PriceStatus::ok : PriceStatus::tolerance_not_met,
              excess_ratio(quote.excursion, quote.error_bound)};
  if (request.greeks != GreekSet::none) {
    const Greeks<double>& greeks = solution.greeks = method.greeks(option, tolerance);
    solution.excess = fmax(
        solution.excess, excess_ratio(0, fabs(greeks.delta + greeks.gamma + greeks.vega + greeks.theta + greeks.rho)));
  }
  return solution;
}

}  // namespace certa::pricing

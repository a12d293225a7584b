// Prices a European or a fresh Asian. `Real` is double, or SIMD lanes with a row in each.
#pragma once

#include "certa/pricing.hpp"
#include "pricing/asian_laplace.hpp"
#include "pricing/asian_table.hpp"

namespace certa::pricing {

/// `asian` and `put` are the codes of Contract and OptionType. `fixings` is 0 where there are none.
template <class Real>
struct Row {
  Real asian, put, spot, strike, expiry, rate, dividend, volatility, fixings;
};

CERTA_INLINE Row<double> row_of(const Option& option) {
  return {option.contract == Contract::asian_arithmetic ? 1.0 : 0.0,
          option.type == OptionType::put ? 1.0 : 0.0,
          option.spot,
          option.strike,
          option.expiry,
          option.rate,
          option.dividend,
          option.volatility,
          option.fixings > 0 ? option.fixings : 0};
}

/// Wide enough for any market, and narrow enough that nothing overflows.
namespace limit {
inline constexpr double least_spot = 1e-30;
inline constexpr double money = 1e30;
inline constexpr double expiry = 100;
inline constexpr double rate = 2;
inline constexpr double volatility = 10;
inline constexpr double fixings = 1e6;
}  // namespace limit

template <class Real>
CERTA_INLINE auto within(Real x, double low, double high) {
  return x >= low && x <= high;
}

template <class Real>
CERTA_INLINE auto is_valid(const Row<Real>& row) {
  return row.asian <= 1.0 && row.put <= 1.0 && within(row.spot, limit::least_spot, limit::money) &&
         within(row.strike, 0, limit::money) && within(row.expiry, 0, limit::expiry) &&
         within(row.rate, -limit::rate, limit::rate) && within(row.dividend, -limit::rate, limit::rate) &&
         within(row.volatility, 0, limit::volatility) && row.fixings >= 0.0 &&
         row.fixings <= limit::fixings * row.asian && row.fixings <= floor(row.fixings);
}

/// A row in the terms that the methods use.
template <class Real>
struct Reduced {
  Real spread, growth, step;
  /// Today's values of the underlying (or its average) and of the strike.
  Real forward, strike;
  Real relative_strike, log_strike;
};

template <class Real>
CERTA_INLINE Reduced<Real> reduce(const Row<Real>& row) {
  const auto asian = row.asian > 0.0;
  const Real growth = (row.rate - row.dividend) * row.expiry;
  Real mean(1.0);
  if (any(asian)) {
    mean = average_growth(growth);
  }
  Real step(0.0);
  if (const auto has_fixings = row.fixings > 0.0; any(has_fixings)) {
    step = select(has_fixings, 1.0 / fmax(row.fixings, Real(1.0)), step);
    mean = mean / average_growth(-growth * step);
  }
  if (any(!asian)) {
    mean = select(asian, mean, exp(growth));
  }
  const Real discount = exp(-row.rate * row.expiry);
  // The floors stand in for a spread or a strike of zero, far below any rounding error.
  const Real spread = fmax(row.volatility * sqrt(row.expiry), Real(1e-100));
  const Real relative_strike = fmax(row.strike / (row.spot * mean), Real(1e-300));
  return {
      spread, growth, step, row.spot * mean * discount, row.strike * discount, relative_strike, log(relative_strike)};
}

template <class Real>
struct Quote {
  Real value, error_bound;
  /// How far the method strayed outside the no-arbitrage limits. The value is brought back inside.
  Real excursion;
};

CERTA_INLINE Quote<double> limited(Estimate estimate, double low, double high) {
  const double value = fmax(clamp(estimate.value, low, high), 0.0);
  return {value, estimate.error, fabs(value - estimate.value)};
}

/// The roundings that a formula's terms may each have gathered.
template <class Real>
CERTA_INLINE Real conditioning_of(Real rate, Real dividend, Real expiry) {
  return 64.0 + 2.0 * (fabs(rate) + fabs(dividend)) * expiry;
}

/// `time_value` and `error` are fractions of the forward.
template <class Real>
CERTA_INLINE Quote<Real> quote(const Row<Real>& row, const Reduced<Real>& reduced, Real time_value, Real error) {
  const auto put = row.put > 0.0;
  const Real inside = clamp(time_value, Real(0.0), fmin(reduced.relative_strike, Real(1.0)));
  const Real gain = reduced.forward - reduced.strike;
  const Real intrinsic = fmax(select(put, -gain, gain), Real(0.0));
  const Real rounding = epsilon * conditioning_of(row.rate, row.dividend, row.expiry) *
                        (reduced.forward + select(put, reduced.strike, Real(0.0)));
  return {reduced.forward * inside + intrinsic, reduced.forward * error + rounding,
          reduced.forward * fabs(time_value - inside)};
}

/// Where a method has failed, or knows less than that the time value is from 0 to `most`, those limits are the answer.
CERTA_INLINE Quote<double> quote_or_limits(const Row<double>& row, const Reduced<double>& reduced, Estimate time_value,
                                           double most) {
  const bool is_informed = time_value.error < 0.5 * most && std::isfinite(time_value.value);
  return quote(row, reduced, is_informed ? time_value.value : 0.5 * most, is_informed ? time_value.error : 0.5 * most);
}

/// By formula and table. An Asian outside the table gets a bound as large as its forward.
template <class Real>
CERTA_INLINE Quote<Real> fast_quote(const AsianTable& table, const Row<Real>& row) {
  const Reduced<Real> reduced = reduce(row);
  const auto asian = row.asian > 0.0;
  const Real table_growth = clamp(reduced.growth, Real(growth_axis().low), Real(growth_axis().high));
  const Real deviation = select(asian, table_deviation(reduced.spread, table_growth, reduced.step), reduced.spread);
  Real time_value = black_time_value(reduced.relative_strike, reduced.log_strike, deviation);
  Real error(0.0);
  if (any(asian)) {
    Real correction(0.0);
    table_correction(table, reduced.log_strike / deviation, reduced.spread, reduced.growth, reduced.step, correction,
                     error);
    time_value = time_value + select(asian, correction, Real(0.0));
    error = select(asian, error, Real(0.0));
  }
  return quote(row, reduced, time_value, error);
}

/// For a continuous Asian whose `fast_quote` is not accurate enough.
CERTA_NO_INLINE Quote<double> general_quote(const Row<double>& row) {
  const Reduced<double> reduced = reduce(row);
  const Estimate estimate = asian_time_value(reduced.log_strike, reduced.spread, reduced.growth);
  return quote(row, reduced, estimate.value, estimate.error);
}

}  // namespace certa::pricing

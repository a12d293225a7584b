// Each family of contracts as a method: `quote(option, tolerance)` for an option that is no quanto, and its Greeks.
#pragma once

#include "pricing/american.hpp"
#include "pricing/asian_recursion.hpp"
#include "pricing/closed_forms.hpp"
#include "pricing/heston.hpp"

namespace certa::pricing {

CERTA_INLINE Option without_quanto(Option option) {
  option.dividend += quanto_yield(option, option.rate, option.volatility);
  option.exchange_rate = blank;
  return option;
}

template <class Method>
CERTA_INLINE Quote<double> quote_by(const Method& method, const Option& option, double tolerance) {
  const Quote<double> own = method.quote(without_quanto(option), tolerance);
  const double exchange = exchange_of(option);
  return {exchange * own.value, exchange * own.error_bound, exchange * own.excursion};
}

/// Fourth-order central differences of a method, with steps that are a share of the scales on which the price bends.
template <class Method>
class Differences {
 public:
  CERTA_INLINE Differences(const Method& method, const Option& option, double tolerance, double share)
      : method_(method), option_(option), tolerance_(tolerance), share_(share) {
    option_.expiry = fmax(option.expiry, 1e-7);
    width_ = clamp(0.6 * option.volatility * sqrt(option_.expiry), 1e-5, 0.5);
  }

  CERTA_INLINE double vega() const {
    return slopes(&Option::volatility, share_ * fmax(option_.volatility, 1e-4)).first;
  }
  CERTA_INLINE double rho() const { return slopes(&Option::rate, share_ * fmin(width_ / option_.expiry, 0.1)).first; }

  CERTA_INLINE Greeks<double> all() const {
    const double carry = fabs(option_.rate - without_quanto(option_).dividend);
    const Slopes by_spot =
        slopes(&Option::spot, share_ * width_ * option_.spot, quote_by(method_, option_, tolerance_).value);
    const double theta =
        -slopes(&Option::expiry, share_ * fmin(0.5 * option_.expiry, width_ / fmax(carry, fabs(option_.rate)))).first;
    return {by_spot.first, by_spot.second, vega(), theta, rho(), blank, blank, blank, blank, blank};
  }

 private:
  CERTA_OUT_OF_LINE Slopes slopes(double Option::* input, double step, double centre = 0) const {
    Slopes sums{centre, 0, 0};
    for (int i = 0; i < 4; ++i) {
      const double steps = i < 2 ? i - 2 : i - 1;
      Option shifted = option_;
      shifted.*input += steps * step;
      shifted.volatility = fabs(shifted.volatility);
      const double weighted =
          (fabs(steps) == 1 ? 4.0 / 3 : -1.0 / 3) * (quote_by(method_, shifted, tolerance_).value - centre);
      sums.first += weighted / (2 * steps * step);
      sums.second += weighted / (steps * step) / (steps * step);
    }
    return sums;
  }

  const Method& method_;
  Option option_;
  double tolerance_, share_;
  /// About the deviation of the logarithm of what is paid on.
  double width_;
};

struct ByFormula {
  CERTA_OUT_OF_LINE Quote<double> quote(const Option& option, double /*tolerance*/) const {
    return option.contract == Contract::european ? fast_quote({}, row_of(option)) : closed_form_quote(option);
  }
  CERTA_INLINE Greeks<double> greeks(const Option& option, double /*tolerance*/) const {
    return closed_form_greeks(option);
  }
};

/// A seasoned arithmetic Asian is a share of a fresh one, whose strike is what the rest of the average must reach.
template <class Fresh>
CERTA_INLINE Quote<double> seasoned_asian(const Option& option, double tolerance, const Fresh& fresh) {
  Row<double> row = row_of(option);
  if (!is_given(option.average)) {
    return fresh(row, tolerance);
  }
  const double share = fmax(share_to_come(option, option.expiry), 1e-100);
  const double discount = exp(-option.rate * option.expiry);
  const double needed = option.strike - (1 - share) * option.average;
  row.strike = fmax(needed, 0.0) / share;
  const Quote<double> own = fresh(row, fmin(tolerance / share, 1e-3));
  const double secured = option.type == OptionType::call ? discount * fmax(-needed, 0.0) : 0;
  const double rounding = epsilon * conditioning_of(option.rate, 0.0, option.expiry) * discount * option.average;
  return {share * own.value + secured, share * own.error_bound + rounding, share * own.excursion};
}

/// `slow()` is called only if the table misses the tolerance.
template <class Slow>
CERTA_INLINE Quote<double> by_table_or(const AsianTable& table, const Row<double>& row, double tolerance,
                                       const Slow& slow) {
  const Quote<double> fast = fast_quote(table, row);
  const Quote<double> other = fast.error_bound <= tolerance * row.spot ? fast : slow();
  return fast.error_bound <= other.error_bound ? fast : other;
}

struct ByTableOrInversion {
  AsianTable table;

  CERTA_OUT_OF_LINE Quote<double> quote(const Option& option, double tolerance) const {
    return seasoned_asian(option, tolerance, [this](const Row<double>& row, double wanted) {
      return by_table_or(table, row, wanted, [&] { return general_quote(row); });
    });
  }
  CERTA_INLINE Greeks<double> greeks(const Option& option, double tolerance) const {
    return Differences(*this, option, fmin(3 * tolerance, 3e-8), 0.12).all();
  }
};

template <class Team>
struct ByTableOrRecursion {
  AsianTable table;
  RecursionScratch* scratch;

  CERTA_OUT_OF_LINE Quote<double> quote(const Option& option, double tolerance) const {
    return seasoned_asian(option, 0.9 * tolerance, [this](const Row<double>& row, double wanted) {
      const auto slow = [&] { return by_recursion(row, wanted); };
      return table.by_step == nullptr ? slow() : by_table_or(table, row, wanted, slow);
    });
  }

  /// Without the table, whose errors are less smooth.
  CERTA_INLINE Greeks<double> greeks(const Option& option, double tolerance) const {
    const ByTableOrRecursion smooth{{}, scratch};
    return Differences(smooth, option, fmin(tolerance, 1e-9), 0.08).all();
  }

  CERTA_OUT_OF_LINE Quote<double> by_recursion(const Row<double>& row, double tolerance) const {
    const Reduced<double> reduced = reduce(row);
    // An average of a martingale is less spread than its end.
    const double most = fmax(black_time_value(reduced.relative_strike, reduced.log_strike, reduced.spread), 0.0);
    const double relative = fmin(tolerance * row.spot / reduced.forward, 1e-4);
    if (row.fixings == 1) {
      return pricing::quote(row, reduced, most, 0.0);
    }
    const Estimate found = most < 1e-4 * relative ? Estimate{0, HUGE_VAL}
                                                  : AsianRecursion<Team>(*scratch, reduced.log_strike, reduced.spread,
                                                                         reduced.growth, row.fixings)
                                                        .time_value(relative);
    return quote_or_limits(row, reduced, found, most);
  }
};

struct ByFourier {
  CERTA_INLINE Quote<double> quote(const Option& option, double tolerance) const {
    return heston_quote(option, 0.5 * tolerance);
  }
  CERTA_INLINE Greeks<double> greeks(const Option& option, double tolerance) const {
    return Differences(*this, option, fmin(tolerance, 1e-12), 0.02).all();
  }
};

/// `Solver` is called as american_quote is, less its first two arguments.
template <class Solver>
struct ByBoundary {
  Solver solver;

  CERTA_INLINE Quote<double> quote(const Option& option, double tolerance) const {
    return solver(option, tolerance, false).quote;
  }

  /// Delta and gamma are integrals over the boundary, and give theta by the Black-Scholes equation.
  CERTA_INLINE Greeks<double> greeks(const Option& option, double tolerance) const {
    Option plain = without_quanto(option);
    plain.expiry = fmax(plain.expiry, 1e-9);
    plain.volatility = fmax(plain.volatility, 1e-6);
    const double finer = fmin(tolerance, 1e-7);
    const AmericanQuote own = solver(plain, finer, true);
    const double exchange = exchange_of(option);
    if (own.is_exercised) {
      return {exchange * own.delta, 0, 0, 0, 0, blank, blank, blank, blank, blank};
    }
    const double move = plain.volatility * plain.spot;
    const double theta = plain.rate * own.quote.value - (plain.rate - plain.dividend) * plain.spot * own.delta -
                         0.5 * move * move * own.gamma;
    const Differences differences(*this, option, finer, 0.005);
    return {exchange * own.delta,
            exchange * own.gamma,
            differences.vega(),
            exchange * theta,
            differences.rho(),
            blank,
            blank,
            blank,
            blank,
            blank};
  }
};

}  // namespace certa::pricing

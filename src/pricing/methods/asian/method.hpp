// The methods for arithmetic Asians. Each reduces a seasoned option to an unseasoned one, tries the table, and falls
// back on a general method: Laplace inversion for a continuous average, and the recursion for one with fixings.
//
// An option is seasoned if its averaging has begun, and `average` is then the average so far. The table is the
// precomputed fit of table.hpp. A tolerance is an error in the price as a fraction of the spot, except that the
// recursion's is a fraction of the `forward` of Normalised. An `error_bound` is in units of the price.
#pragma once

#include "pricing/methods/asian/greeks.hpp"
#include "pricing/methods/asian/laplace.hpp"
#include "pricing/methods/asian/recursion.hpp"
#include "pricing/methods/fast_pass.hpp"

namespace certa::pricing {

/// The final average is (1 - w) average + w A, where A is the average still to come and w is its weight. So the option
/// is w unseasoned ones on A with the strike K = (strike - (1 - w) average) / w, which `unseasoned(option, tolerance)`
/// prices. A negative K is replaced by 0, and a call then also gets the certain payment -w K.
template <class Unseasoned>
CERTA_INLINE Valuation<double> price_seasoned_asian(const Option& option, double tolerance,
                                                    const Unseasoned& unseasoned) {
  constexpr double min_weight = 1e-100;
  constexpr double max_tolerance = 1e-3;
  PlainOption<double> plain = plain_option_of(option);
  if (!is_given(option.average)) {
    return unseasoned(plain, tolerance);
  }
  const double weight = fmax(remaining_weight(option, option.expiry), min_weight);
  const double discount = exp(-option.rate * option.expiry);
  const double uncovered_strike = option.strike - (1 - weight) * option.average;
  plain.strike = fmax(uncovered_strike, 0.0) / weight;
  const Valuation<double> rest = unseasoned(plain, fmin(tolerance / weight, max_tolerance));
  const double certain = option.type == OptionType::call ? discount * fmax(-uncovered_strike, 0.0) : 0;
  const double rounding = epsilon * roundings_per_term(option.rate, 0.0, option.expiry) * discount * option.average;
  return {.value = weight * rest.value + certain,
          .error_bound = weight * rest.error_bound + rounding,
          .limit_violation = weight * rest.limit_violation};
}

/// Calls `general()` only if the table misses the tolerance, and returns the price with the smaller error bound.
template <class General>
CERTA_INLINE Valuation<double> price_by_table_or(const AsianTable& table, const PlainOption<double>& option,
                                                 double tolerance, const General& general) {
  const Valuation<double> fast = fast_price(table, option);
  const Valuation<double> other = fast.error_bound <= tolerance * option.spot ? fast : general();
  return fast.error_bound <= other.error_bound ? fast : other;
}

CERTA_NO_INLINE Valuation<double> price_by_laplace_inversion(const PlainOption<double>& option) {
  const Normalised<double> terms = normalise(option);
  const Estimate time_value = continuous_asian_time_value(terms.log_strike, terms.total_vol, terms.growth);
  return price_from_time_value(option, terms, time_value.value, time_value.error);
}

struct ContinuousAsianMethod {
  AsianTable table;

  CERTA_NO_INLINE Valuation<double> price(const Option& option, double tolerance) const {
    return price_seasoned_asian(option, tolerance, [this](const PlainOption<double>& plain, double plain_tolerance) {
      return price_by_table_or(table, plain, plain_tolerance, [&] { return price_by_laplace_inversion(plain); });
    });
  }

  /// The Greeks are finite differences, whose `relative_step` greeks.hpp defines. The tolerance is tripled, so that the
  /// table can serve most of the shifted prices, but capped, because differencing magnifies their errors.
  CERTA_INLINE Greeks<double> greeks(const Option& option, double tolerance) const {
    constexpr double relative_step = 0.08;
    return AsianDifferences(*this, option, fmin(3 * tolerance, 3e-8), relative_step).greeks();
  }
};

/// Prices an average over fixings. `Group` is the cooperative group of threads that share one AsianRecursion.
template <class Group>
struct DiscreteAsianMethod {
  AsianTable table;
  RecursionScratch* scratch;

  CERTA_NO_INLINE Valuation<double> price(const Option& option, double tolerance) const {
    // A tenth of the tolerance is left for rounding.
    return price_seasoned_asian(
        option, 0.9 * tolerance, [this](const PlainOption<double>& plain, double plain_tolerance) {
          const auto general = [&] { return price_by_recursion(plain, plain_tolerance); };
          return table.step_terms == nullptr ? general() : price_by_table_or(table, plain, plain_tolerance, general);
        });
  }

  /// The differences do not use the table, whose errors are less smooth than the recursion's.
  CERTA_INLINE Greeks<double> greeks(const Option& option, double tolerance) const {
    constexpr double relative_step = 0.06;
    const DiscreteAsianMethod without_table{.table = {}, .scratch = scratch};
    return AsianDifferences(without_table, option, fmin(tolerance, 1e-9), relative_step).greeks();
  }

 private:
  CERTA_NO_INLINE Valuation<double> price_by_recursion(const PlainOption<double>& option, double tolerance) const {
    constexpr double max_relative_tolerance = 1e-4;
    // A time value below this fraction of the tolerance is not worth computing.
    constexpr double negligible = 1e-4;
    const Normalised<double> terms = normalise(option);
    // The average varies less than the last spot does, so Black's formula at the full volatility is an upper bound.
    const double european = fmax(black_time_value(terms.relative_strike, terms.log_strike, terms.total_vol), 0.0);
    const double relative_tolerance = fmin(tolerance * option.spot / terms.forward, max_relative_tolerance);
    if (option.fixings == 1) {
      return price_from_time_value(option, terms, european, 0.0);
    }
    // Given an infinite error, price_from_estimate takes the middle of the range from 0 to `european`.
    const Estimate estimate = european < negligible * relative_tolerance
                                  ? Estimate{.value = 0, .error = HUGE_VAL}
                                  : time_value(terms, option.fixings, relative_tolerance);
    return price_from_estimate(option, terms, estimate, european);
  }

  /// The recursion gives NaN if its grids do not fit. A looser tolerance makes them smaller, and shows in the error.
  CERTA_INLINE Estimate time_value(const Normalised<double>& terms, double fixings, double tolerance) const {
    constexpr double max_tolerance = 1e-3;
    for (;;) {
      AsianRecursion<Group> recursion(*scratch, terms.log_strike, terms.total_vol, terms.growth, fixings);
      const Estimate estimate = recursion.time_value(tolerance);
      if (std::isfinite(estimate.value) || tolerance >= max_tolerance) {
        return estimate;
      }
      tolerance = 10 * fmax(tolerance, epsilon);
    }
  }
};

}  // namespace certa::pricing

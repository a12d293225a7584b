// Each family of contracts as a method: `quote(option, tolerance)` for an option that is no quanto, and its Greeks.
#pragma once

#include "pricing/american_greeks.hpp"
#include "pricing/asian_greeks.hpp"
#include "pricing/asian_recursion.hpp"
#include "pricing/closed_forms.hpp"
#include "pricing/heston_greeks.hpp"

namespace certa::pricing {

template <class Method>
CERTA_INLINE Quote<double> quote_by(const Method& method, const Option& option, double tolerance) {
  const Quote<double> own = method.quote(without_quanto(option), tolerance);
  const double exchange = exchange_of(option);
  return {exchange * own.value, exchange * own.error_bound, exchange * own.excursion};
}

struct ByFormula {
  CERTA_NO_INLINE Quote<double> quote(const Option& option, double /*tolerance*/) const {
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

  CERTA_NO_INLINE Quote<double> quote(const Option& option, double tolerance) const {
    return seasoned_asian(option, tolerance, [this](const Row<double>& row, double wanted) {
      return by_table_or(table, row, wanted, [&] { return general_quote(row); });
    });
  }
  CERTA_INLINE Greeks<double> greeks(const Option& option, double tolerance) const {
    return AsianDifferences(*this, option, fmin(3 * tolerance, 3e-8), 0.08).greeks();
  }
};

template <class Team>
struct ByTableOrRecursion {
  AsianTable table;
  RecursionScratch* scratch;

  CERTA_NO_INLINE Quote<double> quote(const Option& option, double tolerance) const {
    return seasoned_asian(option, 0.9 * tolerance, [this](const Row<double>& row, double wanted) {
      const auto slow = [&] { return by_recursion(row, wanted); };
      return table.by_step == nullptr ? slow() : by_table_or(table, row, wanted, slow);
    });
  }

  /// Without the table, whose errors are less smooth.
  CERTA_INLINE Greeks<double> greeks(const Option& option, double tolerance) const {
    const ByTableOrRecursion smooth{{}, scratch};
    return AsianDifferences(smooth, option, fmin(tolerance, 1e-9), 0.06).greeks();
  }

  CERTA_NO_INLINE Quote<double> by_recursion(const Row<double>& row, double tolerance) const {
    const Reduced<double> reduced = reduce(row);
    // An average of a martingale is less spread than its end.
    const double most = fmax(black_time_value(reduced.relative_strike, reduced.log_strike, reduced.spread), 0.0);
    const double relative = fmin(tolerance * row.spot / reduced.forward, 1e-4);
    if (row.fixings == 1) {
      return pricing::quote(row, reduced, most, 0.0);
    }
    const Estimate found = most < 1e-4 * relative ? Estimate{0, HUGE_VAL} : time_value(reduced, row.fixings, relative);
    return quote_or_limits(row, reduced, found, most);
  }

  /// The recursion gives NaN if its grids do not fit. A looser tolerance makes them smaller, and shows in the error.
  CERTA_INLINE Estimate time_value(const Reduced<double>& reduced, double fixings, double tolerance) const {
    constexpr double loosest = 1e-3;
    for (;;) {
      AsianRecursion<Team> recursion(*scratch, reduced.log_strike, reduced.spread, reduced.growth, fixings);
      const Estimate found = recursion.time_value(tolerance);
      if (std::isfinite(found.value) || tolerance >= loosest) {
        return found;
      }
      tolerance = 10 * fmax(tolerance, epsilon);
    }
  }
};

struct ByFourier {
  CERTA_INLINE Quote<double> quote(const Option& option, double tolerance) const {
    return heston_quote(option, 0.5 * tolerance);
  }
  CERTA_INLINE Greeks<double> greeks(const Option& option, double /*tolerance*/) const { return heston_greeks(option); }
};

}  // namespace certa::pricing

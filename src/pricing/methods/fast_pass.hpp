// The fast pass prices a plain option in a fixed number of operations: a European by Black's formula, and an arithmetic
// Asian by that plus a tabulated correction (asian/table.hpp). plain_option.hpp says which options are plain.
#pragma once

#include "pricing/methods/asian/table.hpp"
#include "pricing/methods/plain_option.hpp"
#include "pricing/solution.hpp"

namespace certa::pricing {

/// An Asian that is outside the table gets an error bound as large as its forward. A European does not read the table.
template <class Real>
CERTA_INLINE Valuation<Real> fast_price(const AsianTable& table, const PlainOption<Real>& option) {
  const Normalised<Real> terms = normalise(option);
  const auto is_asian = option.is_asian > 0.0;
  const Real table_growth = clamp(terms.growth, Real(growth_axis().low), Real(growth_axis().high));
  const Real deviation =
      select(is_asian, table_deviation(terms.total_vol, table_growth, terms.fixing_step), terms.total_vol);
  Real time_value = black_time_value(terms.relative_strike, terms.log_strike, deviation);
  Real error(0.0);
  if (any(is_asian)) {
    Real correction(0.0);
    look_up_correction(table, terms.log_strike / deviation, terms.total_vol, terms.growth, terms.fixing_step,
                       correction, error);
    time_value = time_value + select(is_asian, correction, Real(0.0));
    error = select(is_asian, error, Real(0.0));
  }
  return price_from_time_value(option, terms, time_value, error);
}

/// Whether the fast pass may keep a price: it meets the tolerance, and passes the check of the no-arbitrage limits.
template <class Real>
CERTA_INLINE auto is_acceptable(const Valuation<Real>& price, Real spot, const Request& request) {
  // Asians have the same default tolerance as Europeans.
  return price.error_bound <= request.tolerance_for(Contract::european) * spot &&
         price.limit_violation <= price.error_bound;
}

}  // namespace certa::pricing

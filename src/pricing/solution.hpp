// What the caller asks of each row, and the answer for one row.
#pragma once

#include "pricing/schema.hpp"
#include "runtime/check_result.hpp"

namespace certa::pricing {

/// A tolerance is the error that a price may have, as a fraction of the spot.
inline constexpr double default_tolerance = 1e-8;
inline constexpr double default_american_tolerance = 1e-6;

struct Request {
  /// A fraction of the spot, or 0 for each contract's default.
  double tolerance;
  GreekSet greeks;
  /// Whether each row's `volatility` holds a quote, from which the volatility is to be found.
  bool implied;

  CERTA_INLINE double tolerance_for(Contract contract) const {
    if (tolerance > 0) {
      return tolerance;
    }
    return contract == Contract::american ? default_american_tolerance : default_tolerance;
  }

  CERTA_INLINE bool wants_only_prices() const { return greeks == GreekSet::none && !implied; }
};

struct Solution {
  /// The price, or the implied volatility.
  double value = 0;
  double error_bound = 0;
  /// The floor or the ceiling that a quote with no implied volatility breaks.
  double limit = 0;
  Greeks<double> greeks{};
  PriceStatus status = PriceStatus::ok;
  /// It fails if the method broke the no-arbitrage limits by more than its error bound, or gave NaN or infinity.
  runtime::CheckResult check{};
};

/// The numbers of a Solution are the columns of the results: these three, and then the Greeks.
inline constexpr int value_output = 0;
inline constexpr int error_bound_output = 1;
inline constexpr int limit_output = 2;
inline constexpr int first_greek_output = 3;
inline constexpr int output_count = first_greek_output + static_cast<int>(greek_names.size());

/// Calls `visit(output, member)` for each number of a Solution, or of a struct that has arrays of the same names.
template <class Owner, class Visit>
CERTA_INLINE void for_each_output(Owner& owner, const Visit& visit) {
  visit(value_output, owner.value);
  visit(error_bound_output, owner.error_bound);
  visit(limit_output, owner.limit);
  for_each_greek(owner.greeks, [&](int index, auto& greek) { visit(first_greek_output + index, greek); });
}

/// Compares a residual with its bound. Unlike CheckResult::of, it gives an infinite ratio if either is NaN or infinite,
/// and such a ratio fails the call even when checks are off.
CERTA_INLINE runtime::CheckResult check_within(double residual, double bound) {
  if (residual == 0 && bound < HUGE_VAL) {
    return {};
  }
  return {.worst_ratio = residual < HUGE_VAL && bound < HUGE_VAL ? residual / bound : HUGE_VAL, .doubts = 0};
}

CERTA_INLINE runtime::CheckResult check_finite(double magnitude) { return check_within(0, magnitude); }

}  // namespace certa::pricing

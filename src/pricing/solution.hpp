// What the caller asks of each row, and the answer for one row.
#pragma once

#include "math/checksum.hpp"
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
  /// Whether each row is solved twice. The second time its inputs are disguised by `zero` (math::disguised).
  bool checks = false;
  std::uint32_t zero = 0;

  CERTA_INLINE double tolerance_for(Contract contract) const {
    if (tolerance > 0) {
      return tolerance;
    }
    return contract == Contract::american ? default_american_tolerance : default_tolerance;
  }

  CERTA_INLINE int evaluations() const { return checks ? 2 : 1; }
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

/// What the solution adds to the checksums of the columns of results, as their element `row`. Only the columns for
/// which `has_column(output)` is true count.
template <class HasColumn>
CERTA_INLINE std::uint64_t checksum_of(const Solution& solution, std::int64_t row, const HasColumn& has_column) {
  std::uint64_t sum = math::checksum_term(solution.status, row);
  for_each_output(solution,
                  [&](int output, double value) { sum += has_column(output) ? math::checksum_term(value, row) : 0; });
  return sum;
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

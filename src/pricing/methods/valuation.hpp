// A price with its error bound, which is what every method returns.
//
// A method is a struct with these two members, where `tolerance` is a fraction of the spot:
//   Valuation<double> price(const Option& option, double tolerance) const;   The option is never a quanto.
//   Greeks<double> greeks(const Option& option, double tolerance) const;     The option may be a quanto.
//
// Each row is solved twice, as a check. A method whose costly part checks itself, as an iteration does by its residual,
// need not repeat that part. It has a type `Memo`, in which the first evaluation leaves that part's result for the
// second, and a member `Memo* memo`, which may be null.
#pragma once

#include "pricing/methods/black.hpp"

namespace certa::pricing {

/// An intermediate value, and how far it may be from the exact one.
struct Estimate {
  double value;
  double error;
};

template <class Real>
struct Valuation {
  /// It is always within the no-arbitrage limits.
  Real value;
  Real error_bound;
  /// How far outside those limits the method's own result was. The check requires that this is within the bound.
  Real limit_violation;
};

/// Moves an estimate into the no-arbitrage limits, from `low` to `high`. No contract has a negative value, so the lower
/// limit is at least 0.
CERTA_INLINE Valuation<double> clamped_to_limits(Estimate estimate, double low, double high) {
  const double value = fmax(clamp(estimate.value, low, high), 0.0);
  return {.value = value, .error_bound = estimate.error, .limit_violation = fabs(value - estimate.value)};
}

/// The relative rounding error of each term of a formula, in units of epsilon. The constant is a generous allowance for
/// its operations. The rest is there because exp(x) turns a rounding of x into |x| roundings of its result.
template <class Real>
CERTA_INLINE Real roundings_per_term(Real rate, Real dividend, Real expiry) {
  return 64.0 + 2.0 * (fabs(rate) + fabs(dividend)) * expiry;
}

}  // namespace certa::pricing

// The implied volatility of any contract that has one. For each contract this finds the floor and the ceiling of its
// price over all volatilities, and the branch that holds the lowest root, which search.hpp then finds.
//
// A branch is a range of volatilities over which the price is monotonic. Throughout, the option's `volatility` holds
// the quote.
#pragma once

#include "pricing/methods/american/unit_put.hpp"
#include "pricing/methods/implied/european.hpp"
#include "pricing/methods/implied/geometric_call.hpp"
#include "pricing/methods/implied/search.hpp"

namespace certa::pricing {

/// If `limits.status` is ok, the root is on `branch`. Otherwise there is no root, and `limits` is the answer.
struct RootLocation {
  Inversion limits;
  Branch branch;
};

CERTA_INLINE RootLocation root_on(const Branch& branch) {
  return {.limits = without_volatility(PriceStatus::ok), .branch = branch};
}

CERTA_INLINE RootLocation no_root(PriceStatus status, double limit) {
  return {.limits = without_volatility(status, limit), .branch = {}};
}

template <class Method>
CERTA_INLINE Estimate price_at_volatility(const Method& method, Option option, double volatility, double tolerance) {
  option.volatility = volatility;
  const Valuation<double> price = method.price(option, tolerance);
  return {.value = price.value, .error = price.error_bound};
}

/// For a price that only rises with the volatility.
CERTA_INLINE RootLocation locate_between(const Option& option, Estimate floor, double ceiling) {
  return {.limits = compare_with_limits(option.volatility, floor, option.expiry == 0 ? floor.value : ceiling),
          .branch = {.low = 0, .high = HUGE_VAL, .price_at_low = floor, .direction = 1}};
}

/// With no volatility, a put is exercised when strike exp(-rate t) - spot exp(-dividend t) is largest: now, at expiry,
/// or where that is stationary. With an infinite one, the spot is 0 at once, and the strike is taken at its best time.
CERTA_INLINE RootLocation locate_american(const Option& option) {
  const bool is_put = option.type == OptionType::put;
  const double received = is_put ? option.strike : option.spot;
  const double delivered = is_put ? option.spot : option.strike;
  const PutTerms terms = unit_put_of(option).terms;
  const double ratio = terms.dividend * delivered / (terms.rate * received);
  const double stationary = ratio > 0 ? log(ratio) / (terms.dividend - terms.rate) : 0;
  const double times[] = {0, within(stationary, 0, option.expiry) ? stationary : 0, option.expiry};
  Estimate floor{.value = 0, .error = 0};
  for (const double time : times) {
    const double gain = received * exp(-terms.rate * time);
    const double cost = delivered * exp(-terms.dividend * time);
    if (gain - cost > floor.value) {
      floor = {.value = gain - cost, .error = discounting_error(terms.rate, terms.dividend, time) * (gain + cost)};
    }
  }
  return locate_between(option, floor, received * fmax(exp(-terms.rate * option.expiry), 1.0));
}

/// With an infinite volatility, the part of an arithmetic average that is still to come is almost surely 0, but keeps
/// its mean. A put then gets all of the strike that the average so far leaves, and a call all of that mean.
template <class Method>
CERTA_INLINE RootLocation locate_arithmetic(const Method& method, const Option& option, double tolerance) {
  const double accrued = (1 - remaining_weight(option, option.expiry)) * or_zero(option.average);
  Option always_exercised = option;
  always_exercised.strike = fmin(option.strike, accrued);
  const double ceiling = option.type == OptionType::put
                             ? exp(-option.rate * option.expiry) * fmax(option.strike - accrued, 0.0)
                             : price_at_volatility(method, always_exercised, 0, tolerance).value;
  return locate_between(option, price_at_volatility(method, option, 0, tolerance), ceiling);
}

/// A call can have three branches (geometric_call.hpp): down to a trough, up to a peak, and down to 0.
template <class Method>
CERTA_INLINE RootLocation locate_geometric(const Method& method, const Option& option) {
  const double quote = option.volatility;
  const auto price_at = [&](double volatility) { return price_at_volatility(method, option, volatility, 0); };
  const Estimate start = price_at(0);
  if (option.type == OptionType::put || option.expiry == 0) {
    return locate_between(option, start, option.strike * exp(-option.rate * option.expiry));
  }
  const GeometricCall::TurningPoints turns = GeometricCall(option).turning_points();
  const bool has_peak = turns.peak > 0;
  const Estimate trough = price_at(turns.trough);
  const Estimate peak = price_at(turns.peak);
  if (quote >= trough.value - trough.error) {
    if (quote <= start.value + start.error && turns.trough > 0) {
      return root_on({.low = 0, .high = turns.trough, .price_at_low = start, .direction = -1});
    }
    if (quote <= peak.value + peak.error) {
      return root_on({.low = turns.trough,
                      .high = has_peak ? turns.peak : HUGE_VAL,
                      .price_at_low = trough,
                      .direction = has_peak ? 1.0 : -1.0});
    }
    return no_root(PriceStatus::above_ceiling, fmax(start.value, peak.value));
  }
  // Every price below the trough is met on the last fall to 0. If that fall passes the trough only beyond the
  // volatilities that a book may hold, the trough is the floor: a quote that is a little too low should not come back
  // as thousands of percent.
  if (has_peak && (turns.peak > limit::volatility || price_at(limit::volatility).value >= trough.value)) {
    return no_root(PriceStatus::below_floor, trough.value);
  }
  return quote > 0 ? root_on({.low = turns.peak, .high = HUGE_VAL, .price_at_low = peak, .direction = -1})
                   : no_root(PriceStatus::undetermined, 0);
}

template <class Method>
CERTA_INLINE RootLocation locate_root(const Method& method, const Option& option, double tolerance) {
  if (option.contract == Contract::american) {
    return locate_american(option);
  }
  return option.contract == Contract::asian_geometric ? locate_geometric(method, option)
                                                      : locate_arithmetic(method, option, tolerance);
}

/// Whether the contract has the European's price at every volatility.
CERTA_INLINE bool is_european_in_effect(const Option& option) {
  if (option.contract == Contract::american) {
    return !is_exercised_early(unit_put_of(option).terms);
  }
  return option.contract == Contract::european || (option.fixings == 1 && !is_given(option.past_fixings));
}

/// `tolerance` is a fraction of the spot.
template <class Method>
CERTA_INLINE Inversion invert_price(const Method& method, const Option& option, double tolerance) {
  if (is_european_in_effect(option)) {
    return invert_european(option, option.volatility);
  }
  const RootLocation location = locate_root(method, option, tolerance);
  if (location.limits.status != PriceStatus::ok) {
    return location.limits;
  }
  return VolatilitySearch<Method>(method, option, location.branch).invert(tolerance);
}

}  // namespace certa::pricing

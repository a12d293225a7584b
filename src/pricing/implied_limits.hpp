// How each contract's price depends on the volatility: its floor, its ceiling, and the branch with a quote's lowest
// root.
#pragma once

#include "pricing/american.hpp"
#include "pricing/closed_forms.hpp"
#include "pricing/implied_search.hpp"

namespace certa::pricing {

/// The branch to search if `limits.status` is ok. Otherwise `limits` is the answer.
struct RootLocation {
  Inversion limits;
  Branch branch;
};

template <class Method>
CERTA_INLINE Estimate price_at_volatility(const Method& method, Option option, double volatility, double tolerance) {
  option.volatility = volatility;
  const Quote<double> price = method.quote(option, tolerance);
  return {price.value, price.error_bound};
}

/// For a price that only rises with the volatility.
CERTA_INLINE RootLocation locate_between(const Option& option, Estimate floor, double ceiling) {
  return {.limits = compare_with_limits(option.volatility, floor, option.expiry == 0 ? floor.value : ceiling),
          .branch = {.low = 0, .high = HUGE_VAL, .start = floor, .direction = 1}};
}

/// With no volatility, a put is exercised when exp(-rate t) - spot exp(-dividend t) is largest. With an infinite one,
/// the spot is 0 at once, and the strike is taken when it is worth most.
CERTA_INLINE RootLocation locate_american(const Option& option) {
  const bool is_put = option.type == OptionType::put;
  const double received = is_put ? option.strike : option.spot;
  const double delivered = is_put ? option.spot : option.strike;
  const PutTerms terms = unit_put_of(option).terms;
  const double ratio = terms.dividend * delivered / (terms.rate * received);
  const double stationary = ratio > 0 ? log(ratio) / (terms.dividend - terms.rate) : 0;
  const double times[] = {0, within(stationary, 0, option.expiry) ? stationary : 0, option.expiry};
  Estimate floor{0, 0};
  for (const double time : times) {
    const double gain = received * exp(-terms.rate * time);
    const double cost = delivered * exp(-terms.dividend * time);
    if (gain - cost > floor.value) {
      floor = {gain - cost, epsilon * (3 + (fabs(terms.rate) + fabs(terms.dividend)) * time) * (gain + cost)};
    }
  }
  return locate_between(option, floor, received * fmax(exp(-terms.rate * option.expiry), 1.0));
}

/// With an infinite volatility, the part of an arithmetic average that is still to come is almost surely 0, but keeps
/// its mean. A put then gets all of the strike that the average so far leaves, and a call all of that mean.
template <class Method>
CERTA_INLINE RootLocation locate_arithmetic(const Method& method, const Option& option, double tolerance) {
  const double secured = (1 - share_to_come(option, option.expiry)) * or_zero(option.average);
  Option always_exercised = option;
  always_exercised.strike = fmin(option.strike, secured);
  const double ceiling = option.type == OptionType::put
                             ? exp(-option.rate * option.expiry) * fmax(option.strike - secured, 0.0)
                             : price_at_volatility(method, always_exercised, 0, tolerance).value;
  return locate_between(option, price_at_volatility(method, option, 0, tolerance), ceiling);
}

/// A geometric average with the deviation v has the forward F exp(-drag v^2), which falls as the volatility grows. A
/// call on it is Black's formula, whose derivative by v has the sign of n(d1) / N(d1) - 2 drag v. So in the money the
/// call first falls to a trough, may then rise to a peak, and falls to 0. Out of the money it has only the peak.
class GeometricCall {
 public:
  struct TurningPoints {
    /// Volatilities. Both are 0 if the price only falls.
    double trough, peak;
  };

  CERTA_INLINE explicit GeometricCall(const Option& option) {
    const double step = is_given(option.fixings) ? 1 / option.fixings : 0;
    const double share = share_to_come(option, option.expiry);
    const double so_far = is_given(option.average) ? log(option.average / option.spot) : 0;
    deviation_per_volatility_ = share * sqrt((1 + step) * (2 + step) / 6 * option.expiry);
    drag_ = 1.5 / ((2 + step) * share) - 0.5;
    log_moneyness_ = 0.5 * share * (1 + step) * (option.rate - option.dividend) * option.expiry + (1 - share) * so_far -
                     log(fmax(option.strike / option.spot, 1e-300));
  }

  CERTA_NO_INLINE TurningPoints turning_points() const {
    constexpr double least = 1e-40;
    constexpr double greatest = 1e3;
    const auto rises = [this](double v) { return inverse_mills(d1(v)).ratio > 2 * drag_ * v; };
    if (log_moneyness_ <= 0) {
      return {.trough = 0, .peak = last_that(rises, least, greatest) / deviation_per_volatility_};
    }
    // n(d1) / N(d1) / v has one maximum. If the price rises anywhere, it does there.
    const double likeliest = last_that(
        [this](double v) { return inverse_mills(d1(v)).excess * (log_moneyness_ / v - (0.5 - drag_) * v) > 1; }, least,
        greatest);
    if (!rises(likeliest)) {
      return {};
    }
    return {.trough = last_that([&](double v) { return !rises(v); }, least, likeliest) / deviation_per_volatility_,
            .peak = last_that(rises, likeliest, greatest) / deviation_per_volatility_};
  }

 private:
  struct InverseMills {
    /// n(d) / N(d), and that plus d.
    double ratio, excess;
  };

  CERTA_INLINE static InverseMills inverse_mills(double d) {
    if (d > -20) {
      const double ratio = d > 40 ? 0 : normal_density(d) / normal_cdf(d);
      return {ratio, ratio + d};
    }
    // Laplace's continued fraction.
    double excess = 0;
    for (int k = 12; k > 0; --k) {
      excess = k / (excess - d);
    }
    return {excess - d, excess};
  }

  /// Bisects the logarithm to 1e-10, for a condition that holds up to some point. The price is flat at a turning point,
  /// so that gives all of its digits.
  template <class Condition>
  CERTA_INLINE static double last_that(const Condition& holds, double low, double high) {
    CERTA_UNROLL_ON_GPU(1)
    for (int round = 0; round < 40; ++round) {
      const double middle = sqrt(low * high);
      (holds(middle) ? low : high) = middle;
    }
    return low;
  }

  CERTA_INLINE double d1(double v) const { return log_moneyness_ / v + (0.5 - drag_) * v; }

  double deviation_per_volatility_, drag_, log_moneyness_;
};

template <class Method>
CERTA_INLINE RootLocation locate_geometric(const Method& method, const Option& option) {
  const double quote = option.volatility;
  const auto price_at = [&](double volatility) { return price_at_volatility(method, option, volatility, 0); };
  const Estimate start = price_at(0);
  if (option.type == OptionType::put || option.expiry == 0) {
    return locate_between(option, start, option.strike * exp(-option.rate * option.expiry));
  }
  const auto search = [](double low, double high, Estimate at_low, double direction) {
    return RootLocation{.limits = without_volatility(PriceStatus::ok),
                        .branch = {.low = low, .high = high, .start = at_low, .direction = direction}};
  };
  const auto refuse = [](PriceStatus status, double limit) {
    return RootLocation{.limits = without_volatility(status, limit), .branch = {}};
  };
  const GeometricCall::TurningPoints turns = GeometricCall(option).turning_points();
  const Estimate trough = price_at(turns.trough);
  const Estimate peak = price_at(turns.peak);
  if (quote >= trough.value - trough.error) {
    if (quote <= start.value + start.error && turns.trough > 0) {
      return search(0, turns.trough, start, -1);
    }
    if (quote <= peak.value + peak.error) {
      return search(turns.trough, turns.peak > 0 ? turns.peak : HUGE_VAL, trough, turns.peak > 0 ? 1 : -1);
    }
    return refuse(PriceStatus::above_ceiling, fmax(start.value, peak.value));
  }
  // Every price below the trough is met on the last fall to 0. If that passes the trough only beyond the volatilities
  // that a book may hold, the trough is the floor: a quote a little too low should not come back as thousands of
  // percent.
  if (turns.peak > 0 && (turns.peak > limit::volatility || price_at(limit::volatility).value >= trough.value)) {
    return refuse(PriceStatus::below_floor, trough.value);
  }
  return quote > 0 ? search(turns.peak, HUGE_VAL, peak, -1) : refuse(PriceStatus::undetermined, 0);
}

/// Whether the contract has the European's price at every volatility.
CERTA_INLINE bool is_european_in_effect(const Option& option) {
  if (option.contract == Contract::american) {
    return !is_exercised_early(unit_put_of(option).terms);
  }
  return option.contract == Contract::european || (option.fixings == 1 && !is_given(option.past_fixings));
}

/// The option's `volatility` holds the quote. `tolerance` is a fraction of spot.
template <class Method>
CERTA_INLINE Inversion invert(const Method& method, const Option& option, double tolerance) {
  if (is_european_in_effect(option)) {
    return invert_european(option, option.volatility);
  }
  const RootLocation location = option.contract == Contract::american ? locate_american(option)
                                : option.contract == Contract::asian_geometric
                                    ? locate_geometric(method, option)
                                    : locate_arithmetic(method, option, tolerance);
  if (location.limits.status != PriceStatus::ok) {
    return location.limits;
  }
  return VolatilitySearch<Method>(method, option, location.branch).invert(tolerance);
}

}  // namespace certa::pricing

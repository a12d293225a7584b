// The Greeks of an arithmetic Asian. By put-call parity it is the option that is out of the money, plus or minus a
// forward contract on the average. The forward's Greeks are exact. The option's are fourth-order central differences,
// which lose no digits to an intrinsic value.
#pragma once

#include "pricing/closed_forms.hpp"

namespace certa::pricing {

/// The mean of exp(growth * t) for t in [0, 1], where the growth does not depend on the spot.
CERTA_INLINE Jet average_growth(const Jet& growth) {
  const double x = growth.value;
  const double mean = average_growth(x);
  const double slope = fabs(x) < 1e-3 ? 0.5 + x * (1.0 / 3 + x * (0.125 + x / 30)) : (std::exp(x) - mean) / x;
  return growth.through(mean, slope, 0, 0);
}

/// Today's value of the average less the strike, in units of the spot, and for a quanto before the exchange.
CERTA_NO_INLINE Jet forward_on_average(const Option& option) {
  const JetInputs inputs(option);
  const Jet growth =
      (inputs.rate - option.dividend - quanto_yield(option, inputs.rate, inputs.volatility)) * inputs.expiry;
  Jet mean = average_growth(growth);
  if (is_given(option.fixings)) {
    mean = mean / average_growth(-1 / option.fixings * growth);
  }
  const Jet share = share_to_come(option, inputs.expiry);
  const Jet average = share * inputs.spot * mean + or_zero(option.average) / option.spot * (1.0 - share);
  return exp(-(inputs.rate * inputs.expiry)) * (average - option.strike / option.spot);
}

/// `Method` gives `quote(option, tolerance)`. Each step is `relative_step` times the scale on which the price bends.
template <class Method>
class AsianDifferences {
 public:
  CERTA_INLINE AsianDifferences(const Method& method, const Option& option, double tolerance, double relative_step)
      : method_(method), option_(with_least_spread(option, 1e-7)), relative_step_(relative_step) {
    // The logarithm of an average has about 0.6 times the deviation of that of the last spot.
    width_ = fmin(0.6 * option_.volatility * sqrt(option_.expiry), 0.5);
    // The time value is in proportion to the width and to the share still to come, and so must its error be.
    tolerance_ = tolerance * fmin(width_ / 0.1, 1.0) * share_to_come(option_, option_.expiry);
  }

  CERTA_INLINE Greeks<double> greeks() {
    const Jet forward = forward_on_average(option_);
    const OptionType out_of_the_money = forward.value > 0 ? OptionType::put : OptionType::call;
    const double forwards = option_.type == out_of_the_money ? 0 : sign_of(option_);
    const Greeks<double> linear = greeks_of(forwards * exchange_of(option_) * forward, option_.spot);
    option_.type = out_of_the_money;

    const double centre = value_of(option_);
    const Slopes by_spot = slopes(&Option::spot, width_ * option_.spot, centre);
    const double spread = option_.volatility * sqrt(option_.expiry);
    Greeks<double> greeks = without_higher_greeks();
    greeks.delta = linear.delta + by_spot.first;
    greeks.gamma = fmax(by_spot.second, 0.0);
    greeks.vega =
        linear.vega + slopes(&Option::volatility, 0.7 * option_.volatility / fmax(0.5 * spread, 1.0), centre).first;
    greeks.theta = linear.theta - slopes(&Option::expiry, scale_of_expiry(), centre).first;
    greeks.rho = linear.rho + slopes(&Option::rate, width_ / option_.expiry, centre).first;
    return greeks;
  }

 private:
  struct Slopes {
    double first, second;
  };

  /// The change of expiry that moves the strike by one width against the forward, or else half the expiry.
  CERTA_INLINE double scale_of_expiry() const {
    const double carry = option_.rate - without_quanto(option_).dividend;
    double speed = fmax(fabs(carry), fabs(option_.rate));
    if (is_given(option_.elapsed)) {
      // The rest of the average must reach strike + (strike - average) elapsed / expiry.
      const double shortfall = (option_.strike - option_.average) * option_.elapsed / option_.expiry;
      // The average is hardly ever below this, so a lower strike no longer matters.
      const double least_average = 0.1 * option_.spot * average_growth(fmin(carry, 0.0) * option_.expiry) /
                                   (1 + option_.volatility * option_.volatility * option_.expiry);
      speed += fabs(shortfall) / (fmax(option_.strike + shortfall, least_average) * option_.expiry);
    }
    return 1 / fmax(2 / option_.expiry, speed / width_);
  }

  CERTA_INLINE double value_of(const Option& option) const {
    return exchange_of(option) * method_.quote(without_quanto(option), tolerance_).value;
  }

  CERTA_NO_INLINE Slopes slopes(double Option::* input, double scale, double centre) const {
    const double step = relative_step_ * scale;
    Slopes sums{};
    for (int i = 0; i < 4; ++i) {
      const double steps = i < 2 ? i - 2 : i - 1;
      Option shifted = option_;
      shifted.*input += steps * step;
      const double weighted = (fabs(steps) == 1 ? 4.0 / 3 : -1.0 / 3) * (value_of(shifted) - centre);
      sums.first += weighted / (2 * steps * step);
      sums.second += weighted / (steps * step) / (steps * step);
    }
    return sums;
  }

  const Method& method_;
  Option option_;
  double relative_step_;
  /// About the deviation of the logarithm of the average still to come.
  double width_ = 0;
  double tolerance_ = 0;
};

}  // namespace certa::pricing

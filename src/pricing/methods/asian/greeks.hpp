// The Greeks of an arithmetic Asian. By put-call parity it is the option that is out of the money, plus or minus a
// forward contract on the average. The forward's Greeks are exact. The option's are fourth-order central differences,
// which lose no digits to an intrinsic value. methods/black.hpp defines `growth` and `total_vol`.
#pragma once

#include "pricing/methods/greeks.hpp"

namespace certa::pricing {

/// The mean of exp(growth t) for t from 0 to 1. The growth does not depend on the spot, so one derivative is enough.
CERTA_INLINE Dual average_growth(const Dual& growth) {
  const double x = growth.value;
  const double mean = average_growth(x);
  // Near 0 the closed form of the slope cancels, so its Taylor series serves.
  const double slope = fabs(x) < 1e-3 ? 0.5 + x * (1.0 / 3 + x * (0.125 + x / 30)) : (std::exp(x) - mean) / x;
  return growth.chain(mean, slope, 0, 0);
}

/// Today's value of the average less the strike, in units of the spot. For a quanto it is still to be multiplied by the
/// exchange rate.
CERTA_NO_INLINE Dual forward_on_average(const Option& option) {
  const DualInputs inputs(option);
  const Dual growth =
      (inputs.rate - option.dividend - quanto_adjustment(option, inputs.rate, inputs.volatility)) * inputs.expiry;
  Dual mean = average_growth(growth);
  if (is_given(option.fixings)) {
    // This turns the mean over continuous time into the mean over evenly spaced fixings.
    mean = mean / average_growth(-1 / option.fixings * growth);
  }
  const Dual weight = remaining_weight(option, inputs.expiry);
  const Dual average = weight * inputs.spot * mean + or_zero(option.average) / option.spot * (1.0 - weight);
  return exp(-(inputs.rate * inputs.expiry)) * (average - option.strike / option.spot);
}

/// Differences the prices of a `Method`. The step in each input is `relative_step` times the change in that input over
/// which the price bends.
template <class Method>
class AsianDifferences {
 public:
  CERTA_INLINE AsianDifferences(const Method& method, const Option& option, double tolerance, double relative_step)
      : method_(method), option_(with_min_total_vol(option, 1e-7)), relative_step_(relative_step) {
    // The logarithm of an average has about 1 / sqrt(3) times the deviation of the logarithm of the last spot.
    constexpr double deviation_per_total_vol = 0.6;
    constexpr double max_width = 0.5;
    // The tolerance is meant for an average of this width.
    constexpr double usual_width = 0.1;
    width_ = fmin(deviation_per_total_vol * option_.volatility * sqrt(option_.expiry), max_width);
    // The time value is in proportion to the width and to the weight still to come, and so must its error be.
    tolerance_ = tolerance * fmin(width_ / usual_width, 1.0) * remaining_weight(option_, option_.expiry);
  }

  CERTA_INLINE Greeks<double> greeks() {
    const Dual forward = forward_on_average(option_);
    const OptionType out_of_the_money = forward.value > 0 ? OptionType::put : OptionType::call;
    // A call is the put plus one forward, and a put is the call less one.
    const double forwards_held = option_.type == out_of_the_money ? 0 : sign_of(option_);
    const Greeks<double> of_forward = greeks_of(forwards_held * exchange_rate_of(option_) * forward, option_.spot);
    option_.type = out_of_the_money;

    const double centre = price_of(option_);
    const Derivatives by_spot = differences(&Option::spot, width_ * option_.spot, centre);
    const double total_vol = option_.volatility * sqrt(option_.expiry);
    const double scale_of_volatility = 0.7 * option_.volatility / fmax(0.5 * total_vol, 1.0);
    Greeks<double> greeks = without_higher_greeks();
    greeks.delta = of_forward.delta + by_spot.first;
    greeks.gamma = fmax(by_spot.second, 0.0);
    greeks.vega = of_forward.vega + differences(&Option::volatility, scale_of_volatility, centre).first;
    greeks.theta = of_forward.theta - differences(&Option::expiry, scale_of_expiry(), centre).first;
    greeks.rho = of_forward.rho + differences(&Option::rate, width_ / option_.expiry, centre).first;
    return greeks;
  }

 private:
  struct Derivatives {
    double first, second;
  };

  /// The change of expiry that moves the strike by one width against the forward, but at most half the expiry.
  CERTA_INLINE double scale_of_expiry() const {
    const double carry = option_.rate - without_quanto(option_).dividend;
    double speed = fmax(fabs(carry), fabs(option_.rate));
    if (is_given(option_.elapsed)) {
      // The rest of the average must reach strike + (strike - average) elapsed / expiry.
      const double shortfall = (option_.strike - option_.average) * option_.elapsed / option_.expiry;
      // The average is hardly ever below this, so a lower strike no longer matters.
      const double lowest_likely_average = 0.1 * option_.spot * average_growth(fmin(carry, 0.0) * option_.expiry) /
                                           (1 + option_.volatility * option_.volatility * option_.expiry);
      speed += fabs(shortfall) / (fmax(option_.strike + shortfall, lowest_likely_average) * option_.expiry);
    }
    return 1 / fmax(2 / option_.expiry, speed / width_);
  }

  CERTA_INLINE double price_of(const Option& option) const {
    return exchange_rate_of(option) * method_.price(without_quanto(option), tolerance_).value;
  }

  /// The five-point stencil, as 4/3 of the central differences over one step less 1/3 of those over two. `centre` is
  /// the price with no step.
  CERTA_NO_INLINE Derivatives differences(double Option::* input, double scale, double centre) const {
    const double step = relative_step_ * scale;
    Derivatives sums{};
    for (int i = 0; i < 4; ++i) {
      const double steps = i < 2 ? i - 2 : i - 1;  // -2, -1, 1 and 2.
      Option shifted = option_;
      shifted.*input += steps * step;
      const double weighted = (fabs(steps) == 1 ? 4.0 / 3 : -1.0 / 3) * (price_of(shifted) - centre);
      sums.first += weighted / (2 * steps * step);
      sums.second += weighted / (steps * step) / (steps * step);
    }
    return sums;
  }

  const Method& method_;
  Option option_;
  double relative_step_;
  /// About the deviation of the logarithm of the average that is still to come.
  double width_ = 0;
  double tolerance_ = 0;
};

}  // namespace certa::pricing

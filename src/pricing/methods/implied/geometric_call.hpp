// The turning points of a geometric Asian call's price, as a function of the volatility.
//
// An average whose logarithm has the deviation v has the forward F exp(-drag v^2), which falls as the volatility grows.
// A call on it is Black's formula, whose derivative by v has the sign of n(d1) / N(d1) - 2 drag v. So in the money the
// call first falls to a trough, may then rise to a peak, and falls to 0. Out of the money it has only the peak.
#pragma once

#include "pricing/methods/closed_form/formula.hpp"

namespace certa::pricing {

class GeometricCall {
 public:
  /// These are volatilities. Both are 0 if the price only falls.
  struct TurningPoints {
    double trough, peak;
  };

  /// closed_form/geometric_asian.hpp has the average's mean and variance, from which these terms follow.
  CERTA_INLINE explicit GeometricCall(const Option& option) {
    const double step = is_given(option.fixings) ? 1 / option.fixings : 0;
    const double weight = remaining_weight(option, option.expiry);
    const double log_so_far = is_given(option.average) ? log(option.average / option.spot) : 0;
    deviation_per_volatility_ = weight * sqrt((1 + step) * (2 + step) / 6 * option.expiry);
    drag_ = 1.5 / ((2 + step) * weight) - 0.5;
    log_moneyness_ = 0.5 * weight * (1 + step) * (option.rate - option.dividend) * option.expiry +
                     (1 - weight) * log_so_far - log(fmax(option.strike / option.spot, min_relative_strike));
  }

  CERTA_NO_INLINE TurningPoints turning_points() const {
    constexpr double min_deviation = 1e-40;
    constexpr double max_deviation = 1e3;
    const auto price_rises = [this](double v) { return inverse_mills(d1(v)).ratio > 2 * drag_ * v; };
    if (log_moneyness_ <= 0) {
      return {.trough = 0, .peak = last_where(price_rises, min_deviation, max_deviation) / deviation_per_volatility_};
    }
    // n(d1) / N(d1) / v has one maximum. If the price rises anywhere, it does so there.
    const auto is_before_maximum = [this](double v) {
      return inverse_mills(d1(v)).ratio_plus_d * (log_moneyness_ / v - (0.5 - drag_) * v) > 1;
    };
    const double at_maximum = last_where(is_before_maximum, min_deviation, max_deviation);
    if (!price_rises(at_maximum)) {
      return {};
    }
    const auto price_falls = [&](double v) { return !price_rises(v); };
    return {.trough = last_where(price_falls, min_deviation, at_maximum) / deviation_per_volatility_,
            .peak = last_where(price_rises, at_maximum, max_deviation) / deviation_per_volatility_};
  }

 private:
  /// The inverse Mills ratio n(d) / N(d), and that plus d, which would cancel far in the lower tail.
  struct InverseMills {
    double ratio, ratio_plus_d;
  };

  CERTA_INLINE static InverseMills inverse_mills(double d) {
    if (d > far_tail) {
      const double ratio = d > 40 ? 0 : normal_density(d) / normal_cdf(d);
      return {.ratio = ratio, .ratio_plus_d = ratio + d};
    }
    // Laplace's continued fraction.
    double fraction = 0;
    for (int k = 12; k > 0; --k) {
      fraction = k / (fraction - d);
    }
    return {.ratio = fraction - d, .ratio_plus_d = fraction};
  }

  /// Finds the point up to which a condition holds, by bisecting its logarithm to 1e-10. The price is flat at a turning
  /// point, so that gives all of the price's digits.
  template <class Condition>
  CERTA_INLINE static double last_where(const Condition& holds, double low, double high) {
    CERTA_UNROLL_ON_GPU(1)
    for (int bisection = 0; bisection < 40; ++bisection) {
      const double middle = sqrt(low * high);
      if (holds(middle)) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }

  CERTA_INLINE double d1(double v) const { return log_moneyness_ / v + (0.5 - drag_) * v; }

  /// `log_moneyness_` is log(F / strike).
  double deviation_per_volatility_, drag_, log_moneyness_;
};

}  // namespace certa::pricing

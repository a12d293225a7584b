// Continuously watched barriers, by the reflection principle (Reiner and Rubinstein 1991).
#pragma once

#include "pricing/formula.hpp"

namespace certa::pricing {

template <class Number>
class Barrier {
 public:
  CERTA_INLINE Barrier(const Option& option, const Diffusion<Number>& diffusion)
      : diffusion_(diffusion),
        sign_(sign_of(option)),
        side_(option.contract <= Contract::barrier_down_out ? 1 : -1),
        knocks_in_(option.contract == Contract::barrier_down_in || option.contract == Contract::barrier_up_in),
        strike_(option.strike / option.spot),
        rebate_(or_zero(option.rebate) / option.spot),
        level_(std::log1p((option.barrier - option.spot) / option.spot)),
        is_breached_(side_ * (option.spot - option.barrier) <= 0) {
    level_ = fabs(level_) < 0.5 ? level_ : log(option.barrier / option.spot);
  }

  CERTA_NO_INLINE Formula<Number> price() {
    const Number discount = diffusion_.discount();
    const Number vanilla = black<Number>(sign_, diffusion_.forward(), strike_ * discount, diffusion_.spread);
    Number value = knocks_in_ ? vanilla : Number(rebate_);
    if (!is_breached_) {
      const double log_strike = log(fmax(strike_, 1e-300));
      const double inner = side_ * (log_strike - level_) > 0 ? log_strike : level_;
      const Number survivor = sign_ == side_    ? payoff_beyond(inner)
                              : inner == level_ ? Number(0.0)
                                                : payoff_beyond(level_) - payoff_beyond(inner);
      value = knocks_in_ ? vanilla - survivor : survivor;
      if (rebate_ > 0) {
        value = value + (knocks_in_ ? surviving(rebate_ * discount, -0.5, level_) : rebate_ * discounted_hit());
      }
    }
    const double max_rebate = rebate_ * fmax(value_of(discount), 1.0);
    const double scale = value_of(diffusion_.forward()) + (sign_ < 0 ? strike_ * value_of(discount) : 0) + max_rebate;
    return {value, rounding_ + scale, 0, value_of(vanilla) + max_rebate};
  }

 private:
  /// `amount` times the chance of never touching the barrier and ending past `end`, away from it. A `tilt` of 0.5 takes
  /// the share's measure, and -0.5 the bond's.
  CERTA_NO_INLINE Number surviving(const Number& amount, double tilt, double end) {
    const Number& spread = diffusion_.spread;
    const Number drift = (diffusion_.growth + tilt * (spread * spread)) / spread;
    const Number barrier = (level_ - diffusion_.log_spot) / spread;
    const Number target = (end - diffusion_.log_spot) / spread;
    const Number direct = drift - target;
    const Number joint = -0.5 * (direct * direct) - 2.0 * (barrier * ((level_ - end) / spread));
    const Number reflected = scaled_chance<Number>(2.0 * (drift * barrier), side_ * (direct + 2.0 * barrier), joint);
    const Number chance = normal_cdf(side_ * direct);
    const double size = fabs(end) + fabs(level_) + fabs(value_of(diffusion_.growth)) + (end == level_ ? 0 : 1);
    rounding_ += value_of(amount) * (value_of(chance) + 8 * value_of(reflected) +
                                     rounding_of_chance(value_of(direct), size, value_of(spread)));
    return amount * (chance - reflected);
  }

  CERTA_INLINE Number payoff_beyond(double end) {
    return sign_ * (surviving(diffusion_.forward(), 0.5, end) - surviving(strike_ * diffusion_.discount(), -0.5, end));
  }

  /// The value of 1 paid at the first touch.
  CERTA_NO_INLINE Number discounted_hit() {
    const Number& spread = diffusion_.spread;
    const Number distance = side_ * ((level_ - diffusion_.log_spot) / spread);
    const Number drift = side_ * (diffusion_.growth / spread - 0.5 * spread);
    const Number square = drift * drift + 2.0 * diffusion_.interest;
    const double size = fabs(level_) + fabs(value_of(diffusion_.growth));
    rounding_ += rebate_ * value_of(diffusion_.discount()) *
                 rounding_of_chance(value_of(distance - drift), size, value_of(spread));
    if (value_of(square) < 0.01) {
      // A negative rate can make the root below imaginary, and the price is still real.
      if (value_of(distance) < -37) {
        rounding_ +=
            rebate_ *
            exp(-0.5 * (37 - fabs(value_of(drift))) * (37 - fabs(value_of(drift))) - value_of(diffusion_.interest)) /
            epsilon;
        return 0.0;
      }
      double terms = 0;
      const Number tilt = 2.0 * exp(drift * distance);
      const Number sum = mirrored_series(0, distance, square, terms);
      rounding_ += rebate_ * value_of(tilt) * terms;
      return tilt * sum;
    }
    const Number root = (value_of(drift) < 0 ? -1.0 : 1.0) * sqrt(square);
    const Number joint = -0.5 * ((distance - drift) * (distance - drift)) - diffusion_.interest;
    return scaled_chance<Number>((drift + root) * distance, distance + root, joint) +
           scaled_chance<Number>(-2.0 * (diffusion_.interest * distance / (drift + root)), distance - root, joint);
  }

  const Diffusion<Number>& diffusion_;
  double sign_;
  /// 1 for a barrier below.
  double side_;
  bool knocks_in_;
  double strike_, rebate_;
  /// The barrier's logarithm.
  double level_;
  bool is_breached_;
  double rounding_ = 0;
};

}  // namespace certa::pricing

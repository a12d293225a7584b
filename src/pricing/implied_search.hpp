// Finds an implied volatility and its error bound on a range of volatilities over which the price only rises or falls.
#pragma once

#include "pricing/implied.hpp"

namespace certa::pricing {

/// Volatilities from `low` to `high`, which is infinite or a turning point of the price.
struct Branch {
  double low, high;
  /// The price at `low`.
  Estimate start;
  /// 1 if the price rises, and -1 if it falls.
  double direction;
};

/// `Method` gives `quote(option, tolerance)`. The option's `volatility` holds the quote, which the branch must reach.
template <class Method>
class VolatilitySearch {
 public:
  CERTA_INLINE VolatilitySearch(const Method& method, const Option& option, const Branch& branch)
      : method_(method), option_(option), branch_(branch) {}

  /// `tolerance` is a fraction of spot.
  CERTA_INLINE Inversion invert(double tolerance) {
    const bool is_at_start = fabs(option_.volatility - branch_.start.value) <= branch_.start.error;
    // It may be the method's own error that hides the volatility, so a second pass has a finer tolerance. For an Asian
    // that is the finest that the table serves, as the other methods are a thousand times slower.
    const double finest = option_.contract == Contract::american ? 1e-11 : 1e-8;
    const int passes = !is_at_start && tolerance > finest ? 2 : 1;
    for (int pass = 0; pass < passes; ++pass) {
      tolerance_ = pass == 0 ? tolerance : finest;
      slope_ = 0;
      const Trial root =
          is_at_start ? Trial{.volatility = branch_.low, .gap = 0, .error = branch_.start.error} : find_root();
      if (root.volatility == HUGE_VAL) {
        return without_volatility(PriceStatus::undetermined);
      }
      // A method that misses its tolerance says nothing of the quote, so its bound is given however wide it is.
      const bool is_accurate = root.error <= tolerance * option_.spot;
      const double widest = is_accurate ? widest_bound(root.volatility) : 100 * (1 + root.volatility);
      const double bound = error_bound(root, widest);
      if (bound < widest) {
        return {.volatility = root.volatility,
                .error_bound = bound,
                .limit = 0,
                .status = is_accurate ? PriceStatus::ok : PriceStatus::tolerance_not_met};
      }
    }
    return without_volatility(PriceStatus::undetermined);
  }

 private:
  struct Trial {
    double volatility;
    /// How far the price is past the quote in the branch's direction, and the price's error bound.
    double gap, error;
  };

  /// Beyond this volatility times root of expiry, no method tells a price from its ceiling.
  static constexpr double largest_spread = 1e6;
  static constexpr double smallest_volatility = 1e-12;
  static constexpr double usual_volatility = 0.25;

  CERTA_NO_INLINE Trial price_at(double volatility) const {
    Option trial = option_;
    trial.volatility = volatility;
    const Quote<double> price = method_.quote(trial, tolerance_);
    return {.volatility = volatility,
            .gap = branch_.direction * (price.value - option_.volatility),
            .error = price.error_bound};
  }

  CERTA_INLINE bool is_root(const Trial& trial) const {
    return fabs(trial.gap) <= fmin(0.25 * trial.error, 0.01 * tolerance_ * option_.spot);
  }

  /// How far the price must move from the branch's start to reach the quote.
  CERTA_INLINE double distance() const { return fabs(option_.volatility - branch_.start.value); }

  /// Whether the method has failed at a trial's volatility, and so cannot say on which side of it the root is.
  CERTA_INLINE bool is_beyond_method(const Trial& trial) const {
    return trial.error > fmax(fmax(fabs(trial.gap), 0.1 * distance()), tolerance_ * option_.spot);
  }

  /// The logarithm of the share of that distance which a trial covers, or minus infinity if it covers none.
  CERTA_INLINE double log_share(const Trial& trial) const { return std::log1p(fmax(trial.gap / distance(), -1.0)); }

  /// Doubles or halves the volatility until the root is bracketed, in shorter steps where the method nears its end. Its
  /// volatility is infinite if that never happens.
  CERTA_INLINE Trial find_root() {
    Trial trial = price_at(fmin(fmax(2 * branch_.low, usual_volatility), branch_.high));
    slope_ = distance() / trial.volatility;
    const bool is_above = trial.gap > 0;
    double factor = 2;
    while (!is_root(trial)) {
      const double next =
          is_above ? fmax(0.5 * trial.volatility, branch_.low) : fmin(factor * trial.volatility, branch_.high);
      if (next == trial.volatility || next < smallest_volatility) {
        break;
      }
      if (next * sqrt(option_.expiry) > largest_spread || factor < 1.02) {
        return {.volatility = HUGE_VAL, .gap = 0, .error = 0};
      }
      const Trial before = trial;
      trial = price_at(next);
      if (!is_above && is_beyond_method(trial)) {
        trial = before;
        factor = sqrt(factor);
        continue;
      }
      slope_ = fabs((trial.gap - before.gap) / (trial.volatility - before.volatility));
      if ((trial.gap > 0) != is_above) {
        return refine(before, trial);
      }
    }
    return trial;
  }

  /// Anderson and Bjorck's false position, in the logarithms of volatility and of the price's move, where the price of
  /// an option far from the money is much straighter.
  CERTA_INLINE Trial refine(const Trial& first, Trial latest) {
    double kept_x = log(first.volatility);
    double kept_y = log_share(first);
    double x = log(latest.volatility);
    double y = log_share(latest);
    for (int round = 0; round < 100 && !is_root(latest) && fabs(x - kept_x) > 16 * epsilon; ++round) {
      const double share = y / (y - kept_y);
      const double next_x = x + (share > 0 && share < 1 ? share : 0.5) * (kept_x - x);
      const Trial next = price_at(exp(next_x));
      const double next_y = log_share(next);
      if ((next_y > 0) == (y > 0)) {
        const double damping = 1 - next_y / y;
        kept_y *= damping > 0.1 ? damping : 0.5;
      } else {
        kept_x = x;
        kept_y = y;
      }
      if (fabs(next.gap - latest.gap) > next.error) {
        slope_ = fabs((next.gap - latest.gap) / (next.volatility - latest.volatility));
      }
      latest = next;
      x = next_x;
      y = next_y;
    }
    return latest;
  }

  /// Whether the exact price, `bound` away from the root on one side, is certainly on that side of the quote. Past a
  /// turning point it need only differ from the quote.
  CERTA_INLINE bool is_clear(const Trial& root, double side, double bound) const {
    const double volatility = root.volatility + side * bound;
    if (volatility <= 0) {
      return true;
    }
    const Trial trial = price_at(volatility);
    return (within(volatility, branch_.low, branch_.high) ? side * trial.gap : fabs(trial.gap)) > trial.error;
  }

  /// Grows until the prices at both its ends are clear of the quote, or until it reaches `widest`.
  CERTA_INLINE double error_bound(const Trial& root, double widest) const {
    const double last_try = 0.99 * widest;
    const double estimate = slope_ > 0 ? 1.5 * (root.error + fabs(root.gap)) / slope_ : 0.1 * widest;
    double bound = fmin(estimate + 16 * epsilon * root.volatility, last_try);
    for (int side = 1; side >= -1; side -= 2) {
      while (!is_clear(root, side, bound)) {
        if (bound == last_try) {
          return widest;
        }
        bound = fmin(fmax((bound < 1e-4 ? 4 : 2) * bound, smallest_volatility), last_try);
      }
    }
    return bound;
  }

  const Method& method_;
  const Option& option_;
  Branch branch_;
  double tolerance_ = 0;
  /// The latest estimate of vega's size, or 0 if there is none.
  double slope_ = 0;
};

}  // namespace certa::pricing

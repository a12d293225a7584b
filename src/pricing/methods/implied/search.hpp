// Finds an implied volatility by any pricing method, on a range of volatilities over which the price is monotonic. It
// brackets the root, refines it by false position, and then widens an error bound until the prices at both of its ends
// differ from the quote by more than their own error bounds.
#pragma once

#include "pricing/contracts.hpp"
#include "pricing/methods/implied/inversion.hpp"

namespace certa::pricing {

/// The volatilities from `low` to `high`, which is either infinite or a turning point of the price.
struct Branch {
  double low, high;
  Estimate price_at_low;
  /// 1 if the price rises with the volatility, and -1 if it falls.
  double direction;
};

/// The option's `volatility` holds the quote, which the branch must reach.
template <class Method>
class VolatilitySearch {
 public:
  CERTA_INLINE VolatilitySearch(const Method& method, const Option& option, const Branch& branch)
      : method_(method), option_(option), branch_(branch) {}

  /// `tolerance` is a fraction of the spot.
  CERTA_INLINE Inversion invert(double tolerance) {
    // A quote that equals the price at the branch's start, within that price's error, needs no search.
    const bool is_at_low = distance_to_quote() <= branch_.price_at_low.error;
    // It may be the method's own error that hides the volatility, so a second pass has a finer tolerance. For an Asian
    // that is the finest that the table serves, as the other methods are a thousand times slower.
    const double finest_tolerance = option_.contract == Contract::american ? 1e-11 : 1e-8;
    const int passes = !is_at_low && tolerance > finest_tolerance ? 2 : 1;
    for (int pass = 0; pass < passes; ++pass) {
      tolerance_ = pass == 0 ? tolerance : finest_tolerance;
      vega_ = 0;
      const Trial root = is_at_low
                             ? Trial{.volatility = branch_.low, .overshoot = 0, .error = branch_.price_at_low.error}
                             : find_root();
      if (root.volatility == HUGE_VAL) {
        return without_volatility(PriceStatus::undetermined);
      }
      // If the method misses its tolerance, a wide bound is no fault of the quote, so almost any is reported.
      const bool is_accurate = root.error <= tolerance * option_.spot;
      const double max_bound = is_accurate ? max_error_bound(root.volatility) : 100 * (1 + root.volatility);
      const double bound = error_bound(root, max_bound);
      if (bound < max_bound) {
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
    /// How far the price is past the quote, in the branch's direction.
    double overshoot;
    /// The price's error bound.
    double error;
  };

  /// Beyond this total volatility, no method tells a price from its ceiling.
  static constexpr double max_total_vol = 1e6;
  static constexpr double min_volatility = 1e-12;
  static constexpr double first_volatility = 0.25;

  CERTA_INLINE double quote() const { return option_.volatility; }

  /// How far the price must move from the branch's start to reach the quote.
  CERTA_INLINE double distance_to_quote() const { return fabs(quote() - branch_.price_at_low.value); }

  CERTA_NO_INLINE Trial try_volatility(double volatility) const {
    Option trial = option_;
    trial.volatility = volatility;
    const Valuation<double> price = method_.price(trial, tolerance_);
    return {
        .volatility = volatility, .overshoot = branch_.direction * (price.value - quote()), .error = price.error_bound};
  }

  /// A trial is close enough when it adds little to the price's own error.
  CERTA_INLINE bool is_root(const Trial& trial) const {
    return fabs(trial.overshoot) <= fmin(0.25 * trial.error, 0.01 * tolerance_ * option_.spot);
  }

  /// Whether the method has failed at a trial's volatility, and so cannot say on which side of it the root is.
  CERTA_INLINE bool is_beyond_method(const Trial& trial) const {
    return trial.error > fmax(fmax(fabs(trial.overshoot), 0.1 * distance_to_quote()), tolerance_ * option_.spot);
  }

  /// The logarithm of the part of `distance_to_quote` that a trial covers. It is 0 at the root.
  CERTA_INLINE double log_progress(const Trial& trial) const {
    return std::log1p(fmax(trial.overshoot / distance_to_quote(), -1.0));
  }

  CERTA_INLINE static double secant_slope(const Trial& from, const Trial& to) {
    return fabs((to.overshoot - from.overshoot) / (to.volatility - from.volatility));
  }

  /// Doubles or halves the volatility until the root is bracketed, in shorter steps where the method begins to fail.
  /// The result's volatility is infinite if the root is never bracketed.
  CERTA_INLINE Trial find_root() {
    constexpr double min_factor = 1.02;
    Trial trial = try_volatility(fmin(fmax(2 * branch_.low, first_volatility), branch_.high));
    vega_ = distance_to_quote() / trial.volatility;
    const bool started_above = trial.overshoot > 0;
    double factor = 2;
    while (!is_root(trial)) {
      const double next =
          started_above ? fmax(0.5 * trial.volatility, branch_.low) : fmin(factor * trial.volatility, branch_.high);
      if (next == trial.volatility || next < min_volatility) {
        break;
      }
      if (next * sqrt(option_.expiry) > max_total_vol || factor < min_factor) {
        return {.volatility = HUGE_VAL, .overshoot = 0, .error = 0};
      }
      const Trial previous = trial;
      trial = try_volatility(next);
      if (!started_above && is_beyond_method(trial)) {
        trial = previous;
        factor = sqrt(factor);
        continue;
      }
      vega_ = secant_slope(previous, trial);
      if ((trial.overshoot > 0) != started_above) {
        return refine(previous, trial);
      }
    }
    return trial;
  }

  /// Anderson and Bjorck's variant of false position. It works on x = log(volatility) and y = `log_progress`, in which
  /// the price of an option far from the money is much straighter.
  CERTA_INLINE Trial refine(const Trial& first, Trial latest) {
    constexpr int max_iterations = 100;
    double other_x = log(first.volatility);
    double other_y = log_progress(first);
    double x = log(latest.volatility);
    double y = log_progress(latest);
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      if (is_root(latest) || !(fabs(x - other_x) > 16 * epsilon)) {
        break;
      }
      const double fraction = y / (y - other_y);
      const double next_x = x + (fraction > 0 && fraction < 1 ? fraction : 0.5) * (other_x - x);
      const Trial next = try_volatility(exp(next_x));
      const double next_y = log_progress(next);
      if ((next_y > 0) == (y > 0)) {
        // The other end of the bracket stays, so its value is damped to draw the next trial towards it.
        const double damping = 1 - next_y / y;
        other_y *= damping > 0.1 ? damping : 0.5;
      } else {
        other_x = x;
        other_y = y;
      }
      if (fabs(next.overshoot - latest.overshoot) > next.error) {
        vega_ = secant_slope(latest, next);
      }
      latest = next;
      x = next_x;
      y = next_y;
    }
    return latest;
  }

  /// Whether the exact price, `bound` away from the root on one side, is certainly on that side of the quote. Past a
  /// turning point it need only differ from the quote.
  CERTA_INLINE bool is_clear_of_quote(const Trial& root, double side, double bound) const {
    const double volatility = root.volatility + side * bound;
    if (volatility <= 0) {
      return true;
    }
    const Trial trial = try_volatility(volatility);
    return (within(volatility, branch_.low, branch_.high) ? side * trial.overshoot : fabs(trial.overshoot)) >
           trial.error;
  }

  /// The bound on the volatility's error. It starts from the price's error over vega, and grows until both its ends
  /// are clear of the quote. It is `max_bound` if no smaller bound will do.
  CERTA_INLINE double error_bound(const Trial& root, double max_bound) const {
    const double last_try = 0.99 * max_bound;
    const double estimate = vega_ > 0 ? 1.5 * (root.error + fabs(root.overshoot)) / vega_ : 0.1 * max_bound;
    double bound = fmin(estimate + 16 * epsilon * root.volatility, last_try);
    for (int side = 1; side >= -1; side -= 2) {
      while (!is_clear_of_quote(root, side, bound)) {
        if (bound == last_try) {
          return max_bound;
        }
        bound = fmin(fmax((bound < 1e-4 ? 4 : 2) * bound, min_volatility), last_try);
      }
    }
    return bound;
  }

  const Method& method_;
  const Option& option_;
  Branch branch_;
  double tolerance_ = 0;
  /// The latest estimate of vega's size, or 0 if there is none.
  double vega_ = 0;
};

}  // namespace certa::pricing

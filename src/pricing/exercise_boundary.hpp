// The exercise boundary of an American put of strike 1, by Andersen, Lake and Offengenden's (2016) fixed point: the
// square of its logarithmic distance from its value at expiry is a Chebyshev series. Here that is in the fourth root of
// the time left, not the square root, which softens the singularity at expiry and so halves the nodes needed.
//
// A `Team` holds a `Real` with one node in each lane: eight threads on the GPU, and a SIMD vector on the CPU.
#pragma once

#include "pricing/black.hpp"

namespace certa::pricing {

/// For each level of resolution, the Chebyshev points and the Gauss rules in the angle of u = time sin^2.
struct BoundaryRules {
  static constexpr int levels = 4;
  static constexpr int max_nodes = 8 << (levels - 1);

  struct Point {
    double sine, inverse_sine, root_of_cosine, weight;
  };
  struct Rule {
    int count;
    Point points[max_nodes];
  };
  struct Level {
    double nodes[max_nodes], midpoints[max_nodes];
    /// The check has a finer rule, so that it sees the other's error.
    Rule solving, checking;
  };
  Level level[levels];
};

const BoundaryRules& boundary_rules();

struct PutTerms {
  double rate, dividend, volatility;

  CERTA_INLINE double drift() const { return rate - dividend - 0.5 * volatility * volatility; }
};

struct BoundaryScratch {
  double distances[BoundaryRules::max_nodes];
  double squares[BoundaryRules::max_nodes + 1], series[BoundaryRules::max_nodes + 1];
};

/// `degree` is a multiple of 8.
template <class Real>
CERTA_INLINE Real chebyshev_sum(const double* coefficients, int degree, Real x) {
  const Real twice = x + x;
  Real next(0.0);
  Real after(0.0);
  CERTA_UNROLL_ON_GPU(1)
  for (int top = degree; top > 0; top -= 8) {
    CERTA_UNROLL
    for (int k = 0; k < 8; ++k) {
      const Real now = twice * next + (coefficients[top - k] - after);
      after = next;
      next = now;
    }
  }
  return x * next + (coefficients[0] - after);
}

/// `side` is 1 for the boundary that the spot falls to. With dividend < rate < 0 there is a second, of side -1, that it
/// rises to. Until they meet, each is found as if the other were not there (Andersen and Lake 2021).
template <class Team>
class ExerciseBoundary {
 public:
  using Real = typename Team::Real;

  /// `farthest` bounds its distance from `log_start`.
  CERTA_INLINE ExerciseBoundary(const BoundaryRules& rules, BoundaryScratch& scratch, PutTerms terms, double side,
                                double log_start, double farthest)
      : rules_(rules), scratch_(scratch), terms_(terms), side_(side), log_start_(log_start), farthest_(farthest) {}

  /// Its logarithm. Past the horizon it is flat.
  template <class Time>
  CERTA_INLINE Time at_root_of(Time root_of_time) const {
    return log_start_ - side_ * distance_at(sqrt(fmin(root_of_time * (4 / root_of_horizon_), Time(4.0))) - 1.0);
  }

  /// Takes its first values from the level before, or at level 0 from a guess.
  CERTA_INLINE void start_level(int level, double horizon) {
    const double root = sqrt(horizon);
    for (int first = 0; first < 8 << level; first += Team::size) {
      const Real time_root = root_share_at(Team::load(rules_.level[level].nodes + first)) * root;
      Team::store(scratch_.distances + first,
                  level == 0 ? first_guess(time_root) : side_ * (log_start_ - at_root_of(time_root)));
    }
    level_ = level;
    root_of_horizon_ = root;
    fit();
  }

  /// One step of the fixed point. Returns the largest miss of the payoff on the boundary before it.
  CERTA_INLINE double improve() {
    const BoundaryRules::Level& level = rules_.level[level_];
    Real worst(0.0);
    for (int first = 0; first < nodes(); first += Team::size) {
      const Real distance = Team::load(scratch_.distances + first);
      const Balance balance = balance_at(Team::load(level.nodes + first), distance, level.solving);
      worst = fmax(worst, balance.miss);
      const auto is_sound = balance.strike > 1e-200 && balance.share > 1e-200;
      const Real step = -side_ * log(select(is_sound, balance.strike / balance.share, Real(1.0)));
      Team::store(scratch_.distances + first, clamp(distance + relaxation * step, 0.25 * distance, Real(farthest_)));
    }
    fit();
    return Team::largest(worst);
  }

  /// The largest miss between the nodes, up to a time. By the maximum principle it bounds the price's error.
  CERTA_INLINE double largest_miss(double until) const {
    const BoundaryRules::Level& level = rules_.level[level_];
    const double last = 2 * sqrt(sqrt(until) / root_of_horizon_) - 1;
    Real worst(0.0);
    for (int first = 0; first < nodes(); first += Team::size) {
      const Real x = fmin(Team::load(level.midpoints + first), Real(last));
      worst = fmax(worst, balance_at(x, distance_at(x), level.checking).miss);
    }
    return Team::largest(worst);
  }

 private:
  static constexpr double relaxation = 1.3;

  /// On the boundary, value less payoff is `share` less `strike`, up to its sign.
  struct Balance {
    Real strike, share, miss;
  };

  /// The root of the time left over the horizon, at a Chebyshev coordinate.
  CERTA_INLINE static Real root_share_at(Real x) { return 0.25 * (x + 1.0) * (x + 1.0); }

  /// The distance by its laws near expiry, levelled off at the farthest. In deviations of
  /// the spot it is 0.64 for a boundary that starts away from the strike, and otherwise grows as exercise gains less.
  CERTA_INLINE Real first_guess(Real time_root) const {
    const Real spread = terms_.volatility * time_root;
    Real distance = 0.64 * spread;
    if (side_ > 0) {
      const Real gain = fmax(terms_.rate - terms_.dividend, 0.0) + (1.41 * fmax(terms_.rate, 0.0)) * spread;
      const Real odds = terms_.volatility / fmax(5.01 * gain * time_root, Real(1e-130));
      distance = fmax(distance, spread * sqrt(fmax(2.0 * log(odds), Real(4.0))) + log_start_);
    }
    return -farthest_ * expm1(fmax(distance * (-1 / fmax(farthest_, 1e-100)), Real(-40.0)));
  }

  CERTA_INLINE int nodes() const { return 8 << level_; }

  template <class X>
  CERTA_INLINE X distance_at(X x) const {
    return sqrt(fmax(chebyshev_sum(scratch_.series, nodes(), x), X(0.0)));
  }

  CERTA_INLINE void fit() {
    const int n = nodes();
    for (int first = 0; first < n; first += Team::size) {
      const Real distance = Team::load(scratch_.distances + first);
      Team::store(scratch_.squares + first,
                  distance * distance * select(Team::index() + first > 0.0, Real(2.0 / n), Real(1.0 / n)));
    }
    Team::store_once(scratch_.squares + n, 0.0);  // At expiry.
    Team::wait();
    for (int first = 0; first < n; first += Team::size) {
      const Real sum = chebyshev_sum(scratch_.squares, n, Team::load(rules_.level[level_].nodes + first));
      Team::store(scratch_.series + first, select(Team::index() + first > 0.0, sum, 0.5 * sum));
    }
    Team::store_once(scratch_.series + n, 0.5 * chebyshev_sum(scratch_.squares, n, -1.0));
    Team::wait();
  }

  CERTA_INLINE Balance balance_at(Real x, Real distance, const BoundaryRules::Rule& rule) const {
    const auto [rate, dividend, volatility] = terms_;
    const Real root = root_share_at(x) * root_of_horizon_;
    const Real time = root * root;
    const Real spread = (side_ * volatility) * root;
    const Real inverse_spread = 1.0 / (volatility * root);
    const Real drift = (side_ * terms_.drift()) * time * inverse_spread;
    Real strike(0.0);
    Real share(0.0);
    for (int j = 0; j < rule.count; ++j) {
      const BoundaryRules::Point point = rule.points[j];
      const Real wait = (point.sine * point.sine) * time;
      const Real d =
          (distance_at((x + 1.0) * point.root_of_cosine - 1.0) - distance) * (point.inverse_sine * inverse_spread) +
          point.sine * drift;
      strike = strike + point.weight * exp(-rate * wait) * normal_cdf(d);
      share = share + point.weight * exp(-dividend * wait) * normal_cdf(d + point.sine * spread);
    }
    const Real log_boundary = log_start_ - side_ * distance;
    const Real boundary = exp(log_boundary);
    const Real interest = (side_ * rate) * time * strike;
    const Real dividends = (side_ * dividend) * time * boundary * share;
    // A negative term changes sides, so that neither side can vanish.
    strike = fmax(interest, Real(0.0)) - fmin(dividends, Real(0.0));
    share = fmax(dividends, Real(0.0)) - fmin(interest, Real(0.0));
    if (side_ > 0) {
      const Real d = log_boundary * inverse_spread + drift;
      strike = strike + exp(-rate * time) * normal_cdf(d);
      share = share + boundary * exp(-dividend * time) * normal_cdf(d + spread);
    }
    // A miss counts by the chance that the spot first reaches the boundary this late, which is small near expiry.
    const Real chance = (distance + fabs(spread) + fabs(terms_.drift()) * time) * (1 / (volatility * root_of_horizon_));
    const Real miss = fabs(strike - share) * fmin(fmax(chance, 1.5 * root_share_at(x)), Real(1.0));
    return {strike, share, select(miss < 1e300, miss, Real(1e300))};
  }

  const BoundaryRules& rules_;
  BoundaryScratch& scratch_;
  PutTerms terms_;
  double side_, log_start_, farthest_;
  int level_ = 0;
  double root_of_horizon_ = 0;
};

}  // namespace certa::pricing

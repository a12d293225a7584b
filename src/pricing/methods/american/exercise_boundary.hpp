// The exercise boundary B(t) of an American put of strike 1 with the time t left, by the fixed-point iteration of
// Andersen, Lake and Offengenden (2016). On the boundary the put is worth its payoff, which gives
//
//   exp(-r t) N(d2(t, B(t))) + r integral of exp(-r u) N(d2(u, B(t) / B(t - u))) du
//     = B(t) (exp(-q t) N(d1(t, B(t))) + q integral of exp(-q u) N(d1(u, B(t) / B(t - u))) du),
//
// over waits u from 0 to t, where r is the rate and q the dividend yield. The left is called the strike side here, and
// the right the share side. Each iteration multiplies B by their ratio, at every node. A deviation is sigma sqrt(t).
//
// The boundary's distance is |log(B(t) / B(0))|, and the square of that is a Chebyshev series. Here it is in the
// fourth root of t, and not the paper's square root, which softens the singularity at expiry and halves the nodes.
//
// A `Group` is a cooperative group with a node in each member: eight threads on a GPU, and SIMD lanes on the CPU.
//   Real, size               a number with a value in each member, and the count of members
//   ranks()                  0, 1, 2 and so on
//   load(p), store(p, x)     move the values at p, p + 1 and so on
//   store_once(p, x)         stores one double
//   wait()                   makes the stores visible to all members
//   sum(x), max(x)           reduce over the members, and give the result to all
#pragma once

#include "pricing/methods/american/boundary_rules.hpp"
#include "pricing/methods/american/unit_put.hpp"

namespace certa::pricing {

/// The working memory of one boundary. On a GPU it is shared memory.
struct BoundaryScratch {
  /// The logarithmic distance at each node.
  double distances[BoundaryRules::max_nodes];
  /// Its square, with the weight of the discrete cosine transform, and the Chebyshev coefficients that this gives.
  double weighted_squares[BoundaryRules::max_nodes + 1], coefficients[BoundaryRules::max_nodes + 1];
};

/// Sums a Chebyshev series by Clenshaw's recurrence. `degree` is a multiple of 8.
template <class Real>
CERTA_INLINE Real chebyshev_sum(const double* coefficients, int degree, Real x) {
  const Real twice_x = x + x;
  Real b1(0.0);
  Real b2(0.0);
  CERTA_UNROLL_ON_GPU(1)
  for (int top = degree; top > 0; top -= 8) {
    CERTA_UNROLL
    for (int k = 0; k < 8; ++k) {
      const Real b0 = twice_x * b1 + (coefficients[top - k] - b2);
      b2 = b1;
      b1 = b0;
    }
  }
  return x * b1 + (coefficients[0] - b2);
}

/// One boundary, for times left up to a horizon. Its Chebyshev coordinate is x = 2 (t / horizon)^(1/4) - 1.
///
/// `side` is 1 for the boundary that the spot falls to. With dividend < rate < 0 there is a second one, of side -1,
/// that the spot rises to. Until the two meet, each is found as if the other were not there (Andersen and Lake 2021).
template <class Group>
class ExerciseBoundary {
 public:
  using Real = typename Group::Real;

  /// `log_start` is the boundary's logarithm at expiry, and `max_distance` bounds how far it moves from there.
  CERTA_INLINE ExerciseBoundary(const BoundaryRules& rules, BoundaryScratch& scratch, PutTerms terms, double side,
                                double log_start, double max_distance)
      : rules_(rules),
        scratch_(scratch),
        terms_(terms),
        side_(side),
        log_start_(log_start),
        max_distance_(max_distance) {}

  /// The boundary's logarithm, given the square root of the time left. Past the horizon it is flat.
  template <class Time>
  CERTA_INLINE Time log_at(Time root_of_time) const {
    return log_start_ - side_ * distance_at(sqrt(fmin(root_of_time * (4 / root_of_horizon_), Time(4.0))) - 1.0);
  }

  /// Moves to a level of resolution. Its first values come from the level before, or at level 0 from a guess.
  CERTA_INLINE void start_level(int level, double horizon) {
    const double root_of_horizon = sqrt(horizon);
    for (int first = 0; first < BoundaryRules::coarsest_nodes << level; first += Group::size) {
      const Real root_of_time = relative_root_of_time(Group::load(rules_.level[level].nodes + first)) * root_of_horizon;
      Group::store(scratch_.distances + first,
                   level == 0 ? first_guess(root_of_time) : side_ * (log_start_ - log_at(root_of_time)));
    }
    level_ = level;
    root_of_horizon_ = root_of_horizon;
    fit_series();
  }

  /// Takes the series in the scratch memory as it is, which an earlier solver left there for this level and horizon.
  CERTA_INLINE void resume_level(int level, double horizon) {
    level_ = level;
    root_of_horizon_ = sqrt(horizon);
  }

  /// One step of the fixed-point iteration. Returns the largest residual at the nodes before that step.
  CERTA_INLINE double iterate() {
    // Each step goes this many times as far as the plain iteration would, which converges sooner.
    constexpr double over_relaxation = 1.3;
    // No step takes a distance below this fraction of itself, so it stays positive.
    constexpr double max_shrinkage = 0.25;
    // The ratio of sides that have all but underflowed means nothing.
    constexpr double min_equation_side = 1e-200;
    const BoundaryRules::Level& level = rules_.level[level_];
    Real worst(0.0);
    for (int first = 0; first < nodes(); first += Group::size) {
      const Real distance = Group::load(scratch_.distances + first);
      const Equation equation = equation_at(Group::load(level.nodes + first), distance, level.solving);
      worst = fmax(worst, equation.residual);
      const auto has_ratio = equation.strike_side > min_equation_side && equation.share_side > min_equation_side;
      const Real step = -side_ * log(select(has_ratio, equation.strike_side / equation.share_side, Real(1.0)));
      Group::store(scratch_.distances + first,
                   clamp(distance + over_relaxation * step, max_shrinkage * distance, Real(max_distance_)));
    }
    fit_series();
    return Group::max(worst);
  }

  /// The largest residual between the nodes, for times left up to `until`. By the maximum principle, the residual on
  /// the boundary bounds the error of the price.
  CERTA_INLINE double max_residual(double until) const {
    const BoundaryRules::Level& level = rules_.level[level_];
    const double last_x = 2 * sqrt(sqrt(until) / root_of_horizon_) - 1;
    Real worst(0.0);
    for (int first = 0; first < nodes(); first += Group::size) {
      const Real x = fmin(Group::load(level.midpoints + first), Real(last_x));
      worst = fmax(worst, equation_at(x, distance_at(x), level.checking).residual);
    }
    return Group::max(worst);
  }

 private:
  /// The two sides of the equation at the top of this file. They differ by the put's value less its payoff.
  struct Equation {
    Real strike_side, share_side;
    /// The size of that difference, weighted by how much it can affect the price.
    Real residual;
  };

  /// sqrt(t / horizon) at a Chebyshev coordinate.
  CERTA_INLINE static Real relative_root_of_time(Real x) { return 0.25 * (x + 1.0) * (x + 1.0); }

  CERTA_INLINE int nodes() const { return BoundaryRules::coarsest_nodes << level_; }

  template <class X>
  CERTA_INLINE X distance_at(X x) const {
    return sqrt(fmax(chebyshev_sum(scratch_.coefficients, nodes(), x), X(0.0)));
  }

  /// The distance by its asymptotic laws near expiry (Evans, Kuske and Keller 2002), levelled off at `max_distance_`.
  /// In deviations of the spot it is 0.64 for a boundary that starts away from the strike. For one that starts at the
  /// strike it is sqrt(2 log(sigma / (sqrt(8 pi t) g))), where g is r - q, or sqrt(2 t) sigma r if r = q.
  CERTA_INLINE Real first_guess(Real root_of_time) const {
    constexpr double deviations_away_from_strike = 0.64;
    constexpr double root_of_two = 1.41;
    constexpr double root_of_eight_pi = 5.01;
    const Real deviation = terms_.volatility * root_of_time;
    Real distance = deviations_away_from_strike * deviation;
    if (side_ > 0) {
      // The sum of the two forms of g serves for both cases, and the guess is at least two deviations from the strike.
      const Real gain = fmax(terms_.rate - terms_.dividend, 0.0) + (root_of_two * fmax(terms_.rate, 0.0)) * deviation;
      const Real ratio = terms_.volatility / fmax(root_of_eight_pi * gain * root_of_time, Real(1e-130));
      distance = fmax(distance, deviation * sqrt(fmax(2.0 * log(ratio), Real(4.0))) + log_start_);
    }
    // This is max_distance (1 - exp(-distance / max_distance)). The constants only keep the arguments in range.
    return -max_distance_ * expm1(fmax(distance * (-1 / fmax(max_distance_, 1e-100)), Real(-40.0)));
  }

  /// Interpolates the squares of the distances. The coefficients are their discrete cosine transform, which is itself a
  /// Chebyshev sum, with half weights at both ends.
  CERTA_INLINE void fit_series() {
    const int n = nodes();
    for (int first = 0; first < n; first += Group::size) {
      const Real distance = Group::load(scratch_.distances + first);
      Group::store(scratch_.weighted_squares + first,
                   distance * distance * select(Group::ranks() + first > 0.0, Real(2.0 / n), Real(1.0 / n)));
    }
    // The last node is the expiry, where the distance is 0.
    Group::store_once(scratch_.weighted_squares + n, 0.0);
    Group::wait();
    for (int first = 0; first < n; first += Group::size) {
      const Real sum = chebyshev_sum(scratch_.weighted_squares, n, Group::load(rules_.level[level_].nodes + first));
      Group::store(scratch_.coefficients + first, select(Group::ranks() + first > 0.0, sum, 0.5 * sum));
    }
    Group::store_once(scratch_.coefficients + n, 0.5 * chebyshev_sum(scratch_.weighted_squares, n, -1.0));
    Group::wait();
  }

  /// Evaluates the equation at the coordinate `x`, where the boundary is at `distance`.
  CERTA_INLINE Equation equation_at(Real x, Real distance, const BoundaryRules::Rule& rule) const {
    const auto [rate, dividend, volatility] = terms_;
    const Real root_of_time = relative_root_of_time(x) * root_of_horizon_;
    const Real time = root_of_time * root_of_time;
    // For the lower boundary d1 and d2 change sign, which `side_` does through the deviation and the drift.
    const Real deviation = (side_ * volatility) * root_of_time;
    const Real inverse_deviation = 1.0 / (volatility * root_of_time);
    const Real drift = (side_ * terms_.drift()) * time * inverse_deviation;
    Real strike_integral(0.0);
    Real share_integral(0.0);
    for (int j = 0; j < rule.count; ++j) {
      const BoundaryRules::Point point = rule.points[j];
      const Real wait = (point.sine * point.sine) * time;
      // With u = `wait`, `distance_at` is taken at t - u, so the difference of distances is side log(B(t) / B(t - u)).
      // `sine` is sqrt(u / t) and `root_of_cosine` is ((t - u) / t)^(1/4) (boundary_rules.hpp).
      const Real d2 =
          (distance_at((x + 1.0) * point.root_of_cosine - 1.0) - distance) * (point.inverse_sine * inverse_deviation) +
          point.sine * drift;
      strike_integral = strike_integral + point.weight * exp(-rate * wait) * normal_cdf(d2);
      share_integral = share_integral + point.weight * exp(-dividend * wait) * normal_cdf(d2 + point.sine * deviation);
    }
    const Real log_boundary = log_start_ - side_ * distance;
    const Real boundary = exp(log_boundary);
    const Real interest = (side_ * rate) * time * strike_integral;
    const Real dividends = (side_ * dividend) * time * boundary * share_integral;
    // A negative term moves to the other side of the equation, so that neither side can vanish.
    Real strike_side = fmax(interest, Real(0.0)) - fmin(dividends, Real(0.0));
    Real share_side = fmax(dividends, Real(0.0)) - fmin(interest, Real(0.0));
    // The equation's two terms outside the integrals come from expiring above the strike. The lower boundary has none,
    // as the put is held only below it.
    if (side_ > 0) {
      const Real d2 = log_boundary * inverse_deviation + drift;
      strike_side = strike_side + exp(-rate * time) * normal_cdf(d2);
      share_side = share_side + boundary * exp(-dividend * time) * normal_cdf(d2 + deviation);
    }
    // A residual counts by the probability that the spot first reaches the boundary this late, which is small near
    // expiry. It is estimated from the width of the layer in which the spot must then be.
    const Real probability =
        (distance + fabs(deviation) + fabs(terms_.drift()) * time) * (1 / (volatility * root_of_horizon_));
    const Real residual =
        fabs(strike_side - share_side) * fmin(fmax(probability, 1.5 * relative_root_of_time(x)), Real(1.0));
    // NaN becomes a huge residual, which a maximum cannot lose.
    constexpr double huge = 1e300;
    return {.strike_side = strike_side,
            .share_side = share_side,
            .residual = select(residual < huge, residual, Real(huge))};
  }

  const BoundaryRules& rules_;
  BoundaryScratch& scratch_;
  PutTerms terms_;
  double side_, log_start_, max_distance_;
  int level_ = 0;
  double root_of_horizon_ = 0;
};

}  // namespace certa::pricing

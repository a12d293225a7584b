// The early exercise premium of a put of strike 1, which is what it is worth above the European (Kim 1990):
//
//   integral over waits u from 0 to T of r exp(-r u) N(-d2) - q S exp(-q u) N(-d1),
//
// where S is the spot, and d1 and d2 are taken against the exercise boundary B(T - u). With two boundaries, the same
// integral for the lower one is subtracted. The solver refines the boundary until its residual meets the tolerance, and
// then integrates by the tanh-sinh rule.
//
// A wait is a time from today. exercise_boundary.hpp defines a boundary's levels of resolution, its residual, and its
// horizon, which is the longest time left for which it is solved.
#pragma once

#include "certa/random.hpp"
#include "pricing/methods/american/exercise_boundary.hpp"

namespace certa::pricing {

struct AmericanScratch {
  BoundaryScratch upper, lower;
};

/// A value V with S dV/dS and S^2 d^2V/dS^2.
struct SpotDerivatives {
  double value, first, second;
};

struct Premium {
  SpotDerivatives at_spot;
  double error;
  /// If the put is exercised at once it is worth its payoff, and `at_spot` is not computed.
  bool is_exercised;
};

/// Every choice that the adaptive solver made for one put. With these held fixed, the computed premium is a smooth
/// function of the inputs, and so can be differenced with a step far below its own error.
struct SolverChoices {
  static constexpr int pieces = 3;

  int levels;
  double horizons[BoundaryRules::levels];
  /// The iterations for each level and boundary.
  int iterations[BoundaryRules::levels][2];
  double log_spot;
  /// The upper boundary at the last horizon, where it is lowest.
  double log_boundary;
  /// The ends of the pieces of the premium's integral, and the number of points in each.
  double cuts[pieces + 1];
  int points[pieces];
};

/// `Group` is that of ExerciseBoundary.
template <class Group>
class PremiumSolver {
 public:
  CERTA_INLINE PremiumSolver(const BoundaryRules& rules, AmericanScratch& scratch, PutTerms terms,
                             const ExerciseRegion& region, double expiry)
      : terms_(terms),
        expiry_(expiry),
        has_two_boundaries_(region.has_two_boundaries),
        convergence_rate_(region.convergence_rate),
        log_start_(region.log_start),
        log_lowest_(region.log_lower_limit),
        upper_(rules, scratch.upper, terms, 1, region.log_start, region.max_distance),
        lower_(rules, scratch.lower, terms, -1, region.log_lower_limit, region.max_distance) {}

  /// Solves to an error of `tolerance` times `scale`, and records how in `choices`. A price has a `scale` of 1. Greeks
  /// need the digits of even a tiny premium, and so give a smaller one.
  ///
  /// If `solved_levels` is not 0, the scratch memory holds the boundary that so many levels gave for this put. A single
  /// boundary is then not iterated again, as its residual vouches for it.
  CERTA_INLINE Premium solve(double spot, double tolerance, double scale, bool wants_derivatives,
                             SolverChoices& choices, int solved_levels = 0) {
    double log_spot = log(spot);
    if (!has_two_boundaries_ && log_spot <= log_lowest_) {
      return exercised(0);
    }
    // Beyond this time left, the boundary is within the tolerance of the perpetual put's, and is taken to be flat.
    const double flat_from = convergence_rate_ > 0 ? (2 - log(fmin(tolerance, 1e-4))) / convergence_rate_ : HUGE_VAL;
    double horizon = fmin(expiry_, flat_from);
    horizon = has_two_boundaries_ ? latest_meeting(horizon) : horizon;
    // A negative rate magnifies a residual on its way back to today.
    const double magnification = exp(fmax(-terms_.rate, 0.0) * expiry_);
    double goal = scale * tolerance / magnification;
    double residual = 0;
    // The time left at which two boundaries meet. With more time left than that, the put is not exercised at any spot.
    double meeting = expiry_;
    const int resumed_level = has_two_boundaries_ ? -1 : solved_levels - 1;
    for (int level = resumed_level < 0 ? 0 : resumed_level; level < BoundaryRules::levels; ++level) {
      choices.levels = level + 1;
      choices.horizons[level] = horizon;
      if (level == resumed_level) {
        upper_.resume_level(level, horizon);
      }
      for (int side = 0; side < boundary_count() && level != resumed_level; ++side) {
        choices.iterations[level][side] = converge(boundary(side), level, horizon, goal, scale);
      }
      meeting = has_two_boundaries_ ? find_meeting(horizon, horizon == fmin(expiry_, flat_from)) : expiry_;
      residual = 0;
      for (int side = 0; side < boundary_count(); ++side) {
        residual = fmax(residual, sampling_margin * boundary(side).max_residual(fmin(meeting, horizon)));
      }
      if (!has_two_boundaries_ && is_safely_inside(log_spot, residual)) {
        return exercised(0);
      }
      // Gamma and theta beside a boundary feel its local error, which the price averages out.
      if (wants_derivatives && level == 0 &&
          fabs(clearance(log_spot)) < beside_boundary * terms_.volatility * sqrt(horizon)) {
        goal *= tightening_beside_boundary;
      }
      if (residual < boundary_budget * goal) {
        break;
      }
      horizon = fmin(horizon, horizon_past_meeting * meeting);
    }
    // The second term is the error of taking the boundary to be flat.
    const double error =
        magnification * residual +
        (expiry_ > flat_from ? exp(-convergence_rate_ * flat_from) * (log_start_ - upper_.log_at(sqrt(horizon))) : 0);
    if (meeting == expiry_) {
      const double outside = clearance(log_spot);
      if (outside <= 0) {
        return exercised(error);
      }
      // Gamma's integrand peaks at a wait of (clearance / volatility)^2, which the quadrature must be able to reach.
      const double min_clearance = 1e-6 * terms_.volatility * sqrt(horizon);
      if (wants_derivatives && outside < min_clearance) {
        log_spot += log_spot > upper_.log_at(sqrt(expiry_)) ? min_clearance - outside : outside - min_clearance;
      }
    }
    choices.log_spot = log_spot;
    choices.log_boundary = upper_.log_at(sqrt(horizon));
    Premium premium{.at_spot = {}, .error = error, .is_exercised = false};
    integrate(premium, expiry_ - meeting, quadrature_budget * scale * tolerance, wants_derivatives, choices);
    return premium;
  }

  /// The premium by exactly the steps that `solve` took for a put with nearly the same terms.
  CERTA_INLINE double replay(const SolverChoices& choices) {
    for (int level = 0; level < choices.levels; ++level) {
      for (int side = 0; side < boundary_count(); ++side) {
        ExerciseBoundary<Group>& current = boundary(side);
        current.start_level(level, choices.horizons[level]);
        for (int iteration = 0; iteration < choices.iterations[level][side]; ++iteration) {
          current.iterate();
        }
      }
    }
    double total = 0;
    for (int piece = 0; piece < SolverChoices::pieces; ++piece) {
      if (const int points = choices.points[piece]; points > 0) {
        Sums sums;
        add_points(sums, choices.log_spot, choices.cuts[piece], choices.cuts[piece + 1], points, 0, false);
        total += quadrature_width / points * Group::sum(sums.value);
      }
    }
    return total;
  }

 private:
  using Real = typename Group::Real;

  // These split the tolerance. The boundary's residual may take most of it, and each piece of the quadrature a little.
  // The iteration stops well below the boundary's part, which leaves the rest for the error between the nodes.
  static constexpr double boundary_budget = 0.8;
  static constexpr double iteration_budget = 0.35;
  static constexpr double quadrature_budget = 0.02;
  /// The residual is only sampled between the nodes, so the bound has this safety factor.
  static constexpr double sampling_margin = 1.5;
  // Two heuristics for the Greeks: within this many deviations of a boundary, the goal is multiplied by that factor.
  static constexpr double beside_boundary = 0.2;
  static constexpr double tightening_beside_boundary = 0.003;
  /// A finer level may move the meeting of two boundaries, so its horizon is a little beyond the last one found.
  static constexpr double horizon_past_meeting = 1.05;
  /// The range of the tanh-sinh rule's variable. Its outermost points lie 2e-17 of a piece from the ends.
  static constexpr double quadrature_width = 6.4;

  /// Each member of the group holds its own points' part of a SpotDerivatives.
  struct Sums {
    Real value = 0.0, first = 0.0, second = 0.0;
  };

  CERTA_INLINE static Premium exercised(double error) { return {.at_spot = {}, .error = error, .is_exercised = true}; }

  CERTA_INLINE int boundary_count() const { return has_two_boundaries_ ? 2 : 1; }
  CERTA_INLINE ExerciseBoundary<Group>& boundary(int side) { return side == 0 ? upper_ : lower_; }
  CERTA_INLINE const ExerciseBoundary<Group>& boundary(int side) const { return side == 0 ? upper_ : lower_; }

  /// How far the spot's logarithm is outside today's exercise region. It is negative inside.
  CERTA_INLINE double clearance(double log_spot) const {
    const double root = sqrt(expiry_);
    const double above = log_spot - upper_.log_at(root);
    return has_two_boundaries_ ? fmax(above, lower_.log_at(root) - log_spot) : above;
  }

  /// An upper bound on the meeting of two boundaries: with more time left, the European is above the payoff at every
  /// spot. It bisects the logarithm of the time, over 16 decades below `horizon`.
  ///
  /// The European less the payoff is least where N(-d1) = exp(q t), and is negative there if N(-d2) < exp(r t).
  /// `quantile(x)` is the inverse of N at exp(x).
  CERTA_INLINE double latest_meeting(double horizon) const {
    const auto quantile = [](double exponent) {
      return -normal_quantile(clamp(-expm1(exponent), 1e-300, 1 - epsilon));
    };
    const auto may_be_exercised = [&](double time) {
      return quantile(terms_.dividend * time) + terms_.volatility * sqrt(time) < quantile(terms_.rate * time);
    };
    double factor = 1e-16;
    for (int bisection = 0; bisection < 12; ++bisection) {
      factor = sqrt(factor);
      horizon *= may_be_exercised(horizon * factor) ? 1 : factor;
    }
    return horizon;
  }

  /// The time left at which the two boundaries meet, by bisection. It is the expiry if they stay apart to the end.
  CERTA_INLINE double find_meeting(double horizon, bool horizon_is_the_end) const {
    double root = sqrt(horizon);
    if (upper_.log_at(root) > lower_.log_at(root)) {
      return horizon_is_the_end ? expiry_ : horizon;
    }
    double step = root;
    for (int bisection = 0; bisection < 24; ++bisection) {
      step /= 2;
      root -= upper_.log_at(root - step) > lower_.log_at(root - step) ? 0 : step;
    }
    return root * root;
  }

  /// A level's own discretisation error makes it pointless to iterate far below this residual.
  CERTA_INLINE static double residual_floor(int level) {
    if (level < 2) {
      return level == 0 ? 1e-7 : 3e-9;
    }
    return level == 2 ? 1e-10 : 1e-13;
  }

  /// Iterates one boundary at one level, and returns the number of iterations that this took.
  CERTA_INLINE static int converge(ExerciseBoundary<Group>& boundary, int level, double horizon, double goal,
                                   double scale) {
    boundary.start_level(level, horizon);
    const double small_enough = fmax(iteration_budget * goal, scale * residual_floor(level));
    const int max_iterations = level < 2 ? 24 : 48;
    int iterations = 1;
    while (boundary.iterate() > small_enough && iterations < max_iterations) {
      ++iterations;
    }
    return iterations;
  }

  /// Whether the spot is in the exercise region even if the boundary is wrong. At a distance y above the boundary, the
  /// value exceeds the payoff by gain (y / volatility)^2. So a residual can misplace the boundary by only about
  /// volatility sqrt(residual / gain). The margin is several times that, plus a part of the boundary's whole distance.
  CERTA_INLINE bool is_safely_inside(double log_spot, double residual) const {
    constexpr double safety_factor = 8;
    constexpr double relative_margin = 0.02;
    const double log_boundary = upper_.log_at(sqrt(expiry_));
    const double gain = terms_.rate - terms_.dividend * exp(log_boundary);
    return gain > 0 && log_spot < log_boundary - safety_factor * terms_.volatility * sqrt(residual / gain) -
                                      relative_margin * (log_start_ - log_boundary);
  }

  /// Adds the integrand at the top of this file, for one wait and one boundary.
  CERTA_INLINE void add_integrand(Sums& sums, Real weight, double log_spot, Real wait, Real log_boundary,
                                  bool wants_derivatives) const {
    // The clamp keeps d2 finite at a wait of almost 0.
    constexpr double max_d2 = 1e9;
    const auto [rate, dividend, volatility] = terms_;
    const Real deviation = volatility * sqrt(wait);
    const Real d2 = clamp((log_spot - log_boundary + terms_.drift() * wait) / deviation, Real(-max_d2), Real(max_d2));
    const Real discount = weight * exp(-rate * wait);
    const Real dividends = dividend * weight * exp(log_spot - dividend * wait) * normal_cdf(-(d2 + deviation));
    sums.value = sums.value + rate * discount * normal_cdf(-d2) - dividends;
    if (wants_derivatives) {
      const Real density = normal_density(0) * discount * exp(-0.5 * d2 * d2) / deviation;
      const Real gain = rate - dividend * exp(log_boundary);
      sums.first = sums.first - dividends - gain * density;
      sums.second = sums.second + density * (rate + gain * d2 / deviation);
    }
  }

  /// Adds `count` points of the tanh-sinh rule for the waits from `start` to `end`, shifted by `offset` spacings. At
  /// the rule's variable s, a point divides the piece in the ratio `odds` = exp(pi sinh(s)).
  CERTA_INLINE void add_points(Sums& sums, double log_spot, double start, double end, int count, double offset,
                               bool wants_derivatives) const {
    const double length = end - start;
    const double spacing = quadrature_width / count;
    for (int j = 0; j < count; j += Group::size) {
      const Real exp_s = exp((Group::ranks() + (j + offset)) * spacing - 0.5 * quadrature_width);
      const Real odds = exp(0.5 * pi * (exp_s - 1.0 / exp_s));
      const Real part_after = 1.0 / (1.0 + odds);
      const Real weight = 0.5 * pi * length * (exp_s + 1.0 / exp_s) * odds * part_after * part_after;
      const Real wait = start + length * odds * part_after;
      const Real root_of_time_left = sqrt(expiry_ - end + length * part_after);
      for (int side = 0; side < boundary_count(); ++side) {
        add_integrand(sums, side == 0 ? weight : -weight, log_spot, wait, boundary(side).log_at(root_of_time_left),
                      wants_derivatives);
      }
    }
  }

  /// Integrates over the waits from `first_wait` to the expiry. Where the drift dominates, the integrand is nearly a
  /// step at the wait in which the drift alone carries the spot to a boundary. A piece ends there, because the rule's
  /// points crowd towards the ends of each piece.
  CERTA_INLINE void integrate(Premium& premium, double first_wait, double tolerance, bool wants_derivatives,
                              SolverChoices& choices) const {
    constexpr int first_points = 48;
    constexpr int max_doublings = 6;
    constexpr double gamma_tolerance = 1e-6;
    const double log_spot = choices.log_spot;
    double cuts[SolverChoices::pieces + 1] = {first_wait, first_wait, first_wait, expiry_};
    for (int side = 0; side < boundary_count(); ++side) {
      const double wait = (boundary(side).log_at(sqrt(expiry_ - first_wait)) - log_spot) / terms_.drift();
      const bool is_step =
          wait > first_wait && wait < expiry_ && 2 * terms_.volatility < fabs(terms_.drift()) * sqrt(wait);
      cuts[1 + side] = is_step ? wait : first_wait;
    }
    const double earlier = fmin(cuts[1], cuts[2]);
    cuts[2] = fmax(cuts[1], cuts[2]);
    cuts[1] = earlier;

    for (int piece = 0; piece < SolverChoices::pieces; ++piece) {
      Sums sums;
      SpotDerivatives integral{};
      int points = 0;
      // An empty piece takes no points. Each doubling adds the midpoints of those so far.
      for (int doublings = 0; cuts[piece + 1] > cuts[piece]; ++doublings) {
        const int added = doublings == 0 ? first_points : points;
        add_points(sums, log_spot, cuts[piece], cuts[piece + 1], added, doublings == 0 ? 0 : 0.5, wants_derivatives);
        points += added;
        const double step = quadrature_width / points;
        const SpotDerivatives previous = integral;
        integral = {.value = step * Group::sum(sums.value),
                    .first = step * Group::sum(sums.first),
                    .second = step * Group::sum(sums.second)};
        const double change = fabs(integral.value - previous.value);
        if (doublings == max_doublings ||
            (doublings > 0 && change < tolerance &&
             fabs(integral.second - previous.second) <= gamma_tolerance * (1 + fabs(integral.second)))) {
          premium.error += change + tolerance;
          break;
        }
      }
      premium.at_spot.value += integral.value;
      premium.at_spot.first += integral.first;
      premium.at_spot.second += integral.second;
      choices.cuts[piece] = cuts[piece];
      choices.points[piece] = points;
    }
    choices.cuts[SolverChoices::pieces] = expiry_;
  }

  PutTerms terms_;
  double expiry_;
  bool has_two_boundaries_;
  double convergence_rate_, log_start_, log_lowest_;
  ExerciseBoundary<Group> upper_, lower_;
};

}  // namespace certa::pricing

// Computes the Chebyshev nodes at which an American put's exercise boundary is solved, and the Gauss-Legendre rules for
// the integrals in its equation (exercise_boundary.hpp).
#include "pricing/methods/american/boundary_rules.hpp"

#include "math/portable.hpp"
#include "platform/fork.hpp"

namespace certa::pricing {
namespace {

using math::pi;

/// Finds the roots of the Legendre polynomial of degree `count` by Newton's method on its recurrence, and maps them to
/// angles from 0 to pi / 2.
void fill_rule(BoundaryRules::Rule& rule, int count) {
  constexpr int newton_steps = 6;
  rule.count = count;
  for (int i = 0; i < count; ++i) {
    // The first guess is the asymptotic form of the root.
    double x = std::cos(pi * (i + 0.75) / (count + 0.5));
    double slope = 0;
    for (int step = 0; step < newton_steps; ++step) {
      // Bonnet's recurrence leaves P_n(x) in `value` and P_(n-1)(x) in `previous`, for n = `count`.
      double value = 1;
      double previous = 0;
      for (int k = 1; k <= count; ++k) {
        const double next = ((2 * k - 1) * x * value - (k - 1) * previous) / k;
        previous = value;
        value = next;
      }
      slope = count * (x * value - previous) / (x * x - 1);
      x -= value / slope;
    }
    // The weight is Gauss's 2 / ((1 - x^2) P_n'(x)^2), times d(angle) / dx = pi / 4, times the derivative of
    // u / t = sin^2(angle), which is sin(2 angle).
    const double angle = pi / 4 * (x + 1);
    rule.points[i] = {.sine = std::sin(angle),
                      .inverse_sine = 1 / std::sin(angle),
                      .root_of_cosine = std::sqrt(std::cos(angle)),
                      .weight = pi / 2 / ((1 - x * x) * slope * slope) * std::sin(2 * angle)};
  }
}

BoundaryRules make_rules() {
  // These are the sizes of each level's two quadrature rules. None may exceed `max_nodes`, the room in a Rule.
  constexpr int solving_points[BoundaryRules::levels] = {7, 11, 24, 48};
  constexpr int checking_points[BoundaryRules::levels] = {9, 14, 32, 64};
  BoundaryRules rules{};
  for (int index = 0; index < BoundaryRules::levels; ++index) {
    BoundaryRules::Level& level = rules.level[index];
    const int nodes = BoundaryRules::coarsest_nodes << index;
    for (int i = 0; i < nodes; ++i) {
      level.nodes[i] = std::cos(pi * i / nodes);
      level.midpoints[i] = std::cos(pi * (i + 0.5) / nodes);
    }
    fill_rule(level.solving, solving_points[index]);
    fill_rule(level.checking, checking_points[index]);
  }
  return rules;
}

}  // namespace

const BoundaryRules& boundary_rules() {
  return platform::made_once([] { return make_rules(); });
}

}  // namespace certa::pricing

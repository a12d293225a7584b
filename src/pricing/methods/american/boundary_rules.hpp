// The Chebyshev nodes at which exercise_boundary.hpp solves for an American put's exercise boundary, and the quadrature
// rules for the integrals in its equation. They are computed once, on the host.
#pragma once

namespace certa::pricing {

/// Each level of resolution has twice the nodes of the one before.
struct BoundaryRules {
  static constexpr int levels = 4;
  static constexpr int coarsest_nodes = 8;
  static constexpr int max_nodes = coarsest_nodes << (levels - 1);

  /// An integral over times u from 0 to t substitutes u = t sin^2(angle), which removes the square-root singularities
  /// at both ends. This is one Gauss-Legendre point in that angle. The weight includes du / t.
  /// `sine` is sqrt(u / t), and `root_of_cosine` is ((t - u) / t)^(1/4), as the boundary is a series in t^(1/4).
  struct Point {
    double sine, inverse_sine, root_of_cosine, weight;
  };
  struct Rule {
    int count;
    Point points[max_nodes];
  };
  struct Level {
    /// Chebyshev's extrema from 1 down, without the one at -1, and the points halfway between them in angle.
    double nodes[max_nodes], midpoints[max_nodes];
    /// The rule for checking is finer, so that it sees the error of the rule for solving.
    Rule solving, checking;
  };
  Level level[levels];
};

const BoundaryRules& boundary_rules();

}  // namespace certa::pricing

// The tasks that simulate the model's states at the nodes of a simulation grid, by a Brownian bridge.
//
// The states are Gaussian with independent increments, so a node between two known ones is drawn exactly:
//
//   x = left + A (right - left) + L z
//
// Here z is standard normal, A regresses the move up to the node on the move across both, and L is the Cholesky root of
// the covariance that remains. The first steps of the bridge carry most of the variance, and take Sobol points.
//
// A node is one of the grid's times (simulation_grid.hpp). model/states.hpp defines the states and their factors, and
// model/path_pack.hpp the scrambles and `Pack`.
#pragma once

#include <atomic>
#include <bit>

#include "certa/random.hpp"
#include "math/hash.hpp"
#include "xva/model/states.hpp"

namespace certa::xva {

// Steps that take no Sobol point take pseudo-random numbers, which depend only on the seed, the path, the step's key
// and the factor.

CERTA_INLINE std::uint64_t key_of_day(int day) { return day; }
/// The key of a step to a time inside a day. `after_date` is the date in that day, if any, from which the step begins.
/// Bits 40 and 41 tell the three kinds of key apart.
CERTA_INLINE std::uint64_t key_within_day(int day, int after_date = 0) {
  return std::uint64_t{1} << 40 | static_cast<std::uint64_t>(after_date) << 20 | static_cast<std::uint64_t>(day);
}
CERTA_INLINE std::uint64_t key_of_date(int position_in_bridge) {
  return std::uint64_t{2} << 40 | static_cast<std::uint64_t>(position_in_bridge);
}

/// The seed of one path's pseudo-random numbers.
CERTA_INLINE std::uint64_t bridge_stream(std::uint64_t seed, std::int64_t path) {
  return math::random_word(math::mix(seed), path);
}

/// A uniform number strictly between 0 and 1, with 52 random bits.
CERTA_INLINE double bridge_uniform(std::uint64_t stream, std::uint64_t key, int factor) {
  const std::uint64_t word = math::random_word(stream, key * max_factors + factor);
  return (static_cast<double>(static_cast<std::int64_t>(word >> 12)) + 0.5) * 0x1p-52;
}

/// Turns the n normal numbers z in `state` into x, by the formula above. `matrices` holds A and then L. `right` is null
/// for a step past the last node. A state's factors lie `stride` apart. The rows are taken from the last, so that each
/// overwrites a number that no later row needs.
template <class Pack>
CERTA_INLINE void take_bridge_step(const double* matrices, int n, const double* left, const double* right,
                                   double* state, std::int64_t stride) {
  const double* const root = matrices + n * n;
  for (int row = n - 1; row >= 0; --row) {
    typename Pack::Real sum = Pack::load(left + row * stride);
    for (int column = 0; column < n && right != nullptr; ++column) {
      sum =
          sum + matrices[row * n + column] * (Pack::load(right + column * stride) - Pack::load(left + column * stride));
    }
    for (int column = 0; column <= row; ++column) {
      sum = sum + root[row * n + column] * Pack::load(state + column * stride);
    }
    Pack::store(state + row * stride, sum);
  }
}

/// One step of the bridge. It draws the node `at` between the nodes `left` and `right`. The first step has no right,
/// which is then -1.
struct GridStep {
  int at, left, right;
  /// How many of its factors take Sobol points, and the dimension of the first.
  int sobol_factors, first_dimension;
  /// Selects the pseudo-random numbers of its other factors.
  std::uint64_t key;
};

/// Writes each step's normal numbers where its states will be. An item is a step and a path.
struct DrawNormals {
  States states;
  const GridStep* steps;
  /// The direction numbers of the Sobol sequence.
  const std::uint32_t* directions;
  std::uint64_t seed;
  std::int64_t first_path, paths;

  CERTA_INLINE double uniform(const GridStep& step, int factor, std::int64_t point, int scramble) const {
    return factor < step.sobol_factors
               ? sobol_uniform(directions, seed, scramble, point, step.first_dimension + factor)
               : bridge_uniform(bridge_stream(seed, point * scrambles + scramble), step.key, factor);
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const std::int64_t path = first_path + item % paths;
    const GridStep step = steps[item / paths];
    for (int factor = 0; factor < states.factors(); ++factor) {
      states.at(step.at, factor, item % paths) =
          normal_quantile(uniform(step, factor, path / scrambles, static_cast<int>(path % scrambles)));
    }
  }
};

/// Turns the normal numbers into states, for steps that do not depend on each other. An item is a step and a path.
struct TakeSteps {
  States states;
  const GridStep* steps;
  /// A and L of each step.
  const double* matrices;
  /// The indices of the steps to take.
  const int* order;
  std::int64_t paths;

  template <class Pack>
  CERTA_INLINE void take(std::int64_t place_in_order, std::int64_t path) const {
    const std::int64_t position = order[place_in_order];
    const GridStep step = steps[position];
    const int n = states.factors();
    take_bridge_step<Pack>(matrices + position * 2 * n * n, n, &states.at(step.left, 0, path),
                           step.right < 0 ? nullptr : &states.at(step.right, 0, path), &states.at(step.at, 0, path),
                           states.stride);
  }

  CERTA_INLINE void operator()(std::int64_t item) const { take<OnePath>(item / paths, item % paths); }
};

}  // namespace certa::xva

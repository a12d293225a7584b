// The Gaussian state along a path: each currency's rate, and then each foreign currency's deflated money account.
#pragma once

#include "certa/random.hpp"
#include "cva/curve.hpp"

namespace certa::xva {

/// Path `point * scrambles + scramble` is that Sobol point in that scramble. So a GPU's warp holds one point, each lane
/// sums its own scramble, and no sum crosses lanes.
inline constexpr int scrambles = 32;

/// On the host, the caller keeps other threads away from `sum`.
CERTA_INLINE void deposit(double* sum, double rounded) {
#ifdef __CUDA_ARCH__
  atomicAdd(sum, rounded);
#else
  *sum += rounded;
#endif
}

/// A `Lane` says how paths are held: one at a time here, and in SIMD vectors in product_lanes.cpp.
struct Scramble {
  using Real = double;

  template <class T>
  CERTA_INLINE static double load(const T* from) {
    return *from;
  }
  /// Neighbours are loaded together.
  CERTA_INLINE static double broadcast(const double* from, int index) {
    return static_cast<const double*>(__builtin_assume_aligned(from, 16))[index];
  }
  template <class T>
  CERTA_INLINE static void store(T* to, double value) {
    *to = static_cast<T>(value);
  }
  CERTA_INLINE static void deposit(double* sum, double value) { xva::deposit(sum, value); }
};

/// Of one currency's two states at one time.
struct Moments {
  double rate_variance, covariance, fx_variance;
};

/// The states of some paths, by node, factor and path.
struct States {
  double* values;
  std::int64_t stride;
  const Moments* moments;
  int currencies;

  CERTA_INLINE int factors() const { return 2 * currencies - 1; }
  CERTA_INLINE double& at(int node, int factor, std::int64_t path) const {
    return values[(std::int64_t{node} * factors() + factor) * stride + path];
  }
  CERTA_INLINE const Moments& moments_at(int node, int currency) const { return moments[node * currencies + currency]; }

  /// With its quanto drift.
  template <class Lane = Scramble>
  CERTA_INLINE auto rate(int node, int currency, std::int64_t path) const {
    return Lane::load(&at(node, currency, path)) - moments_at(node, currency).covariance;
  }

  /// The logarithm of a bond's deflated value in the run's currency, over today's.
  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real log_growth(int node, int currency, double loading, std::int64_t path) const {
    const Moments& own = moments_at(node, currency);
    const Real fx =
        currency == 0 ? Real(0.0) : Lane::load(&at(node, currencies + currency - 1, path)) - 0.5 * own.fx_variance;
    return fx - loading * (rate<Lane>(node, currency, path) + 0.5 * loading * own.rate_variance);
  }
};

/// Sets a node from two that are set already. The first has no right.
struct Step {
  int at, left, right;
  /// 0 for a date of the grid.
  int day;
};

/// Leaves each step's normal numbers where its states will be. An item is a step and a path.
struct DrawNormals {
  static constexpr const char* name = "draw_normals";
  States states;
  const Step* steps;
  const std::uint32_t* directions;
  std::uint64_t seed;
  std::int64_t first_path, paths;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const std::int64_t position = item / paths;
    const std::int64_t path = first_path + item % paths;
    const Step step = steps[position];
    for (int factor = 0; factor < states.factors(); ++factor) {
      const std::int64_t dimension = position * states.factors() + factor;
      const double uniform =
          step.day > 0 ? random_uniform(seed, path, std::int64_t{step.day} << 32 | factor)
          : dimension < most_sobol_dimensions
              ? sobol_uniform(directions, seed, path % scrambles, path / scrambles, static_cast<int>(dimension))
              : random_uniform(seed, path, dimension);
      states.at(step.at, factor, item % paths) = normal_quantile(uniform);
    }
  }
};

/// Turns them into states. An item is a path and a step that depends on no other of the items'.
struct TakeSteps {
  static constexpr const char* name = "take_steps";
  States states;
  const Step* steps;
  /// For each step, the pull towards its right and a lower triangular root of its covariance.
  const double* matrices;
  const int* order;
  std::int64_t paths;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const std::int64_t position = order[item / paths];
    const std::int64_t path = item % paths;
    const Step step = steps[position];
    const int n = states.factors();
    const double* pull = matrices + position * 2 * n * n;
    const double* root = pull + n * n;
    for (int row = n - 1; row >= 0; --row) {
      double state = states.at(step.left, row, path);
      for (int column = 0; column < n && step.right >= 0; ++column) {
        state += pull[row * n + column] * (states.at(step.right, column, path) - states.at(step.left, column, path));
      }
      for (int column = 0; column <= row; ++column) {
        state += root[row * n + column] * states.at(step.at, column, path);
      }
      states.at(step.at, row, path) = state;
    }
  }
};

}  // namespace certa::xva

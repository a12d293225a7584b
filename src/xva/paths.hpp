// The Gaussian state along a path: each currency's rate, and then each foreign currency's deflated money account.
#pragma once

#include <atomic>
#include <bit>

#include "certa/random.hpp"
#include "math/hash.hpp"
#include "xva/curve.hpp"

namespace certa::xva {

/// Path `point * scrambles + scramble` is that Sobol point in that scramble. So a GPU's warp holds one point, each lane
/// sums its own scramble, and no sum crosses lanes.
inline constexpr int scrambles = 32;
inline constexpr int max_currencies = 16;
inline constexpr int max_factors = 2 * max_currencies - 1;

/// On the host, the caller keeps other threads away from `sum`.
CERTA_INLINE void deposit(double* sum, double rounded) {
#ifdef __CUDA_ARCH__
  atomicAdd(sum, rounded);
#else
  *sum += rounded;
#endif
}

/// A `Lane` says how paths are held: one at a time here, and in SIMD vectors in scramble_lanes-inl.hpp.
struct Scramble {
  using Real = double;
  static constexpr int count = 1;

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
  CERTA_INLINE static void store_where(bool is_wanted, double* to, double value) {
    if (is_wanted) {
      *to = value;
    }
  }
  CERTA_INLINE static void deposit(double* sum, double value) { xva::deposit(sum, value); }
  /// Loads each path's number, and applies a scalar function to it.
  template <class Function>
  CERTA_INLINE static double map(const double* from, const Function& function) {
    return function(*from);
  }
  CERTA_INLINE static double least(double value) { return value; }
  CERTA_INLINE static double normal_quantile(double probability) { return certa::normal_quantile(probability); }
};

/// Of one currency's two states at one time.
struct Moments {
  double rate_variance, covariance, fx_variance;
};

/// The logarithm of a bond's deflated value in the run's currency, over today's: fx - H x - H^2 Var(x) / 2, where H is
/// the bond's loading, x its currency's rate, and fx the same logarithm for a bond with no loading.
template <class Real>
CERTA_INLINE Real bond_log_growth(Real fx, Real rate, Real rate_variance, Real loading) {
  return fx - loading * (rate + 0.5 * loading * rate_variance);
}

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

  /// `bond_log_growth` at a node.
  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real log_growth(int node, int currency, double loading, std::int64_t path) const {
    const Moments& own = moments_at(node, currency);
    const Real fx =
        currency == 0 ? Real(0.0) : Lane::load(&at(node, currencies + currency - 1, path)) - 0.5 * own.fx_variance;
    return bond_log_growth<Real>(fx, rate<Lane>(node, currency, path), own.rate_variance, loading);
  }
};

// Steps that take no Sobol point take pseudo-random numbers, which depend only on the seed, the path, the step's key
// and the factor.

CERTA_INLINE std::uint64_t key_of_day(int day) { return day; }
/// `after_date` is the date in that day, if any, from which the step begins.
CERTA_INLINE std::uint64_t key_within_day(int day, int after_date = 0) {
  return std::uint64_t{1} << 40 | static_cast<std::uint64_t>(after_date) << 20 | static_cast<std::uint64_t>(day);
}
CERTA_INLINE std::uint64_t key_of_date(int position_in_bridge) {
  return std::uint64_t{2} << 40 | static_cast<std::uint64_t>(position_in_bridge);
}

CERTA_INLINE std::uint64_t bridge_stream(std::uint64_t seed, std::int64_t path) {
  return math::random_word(math::mix(seed), path);
}

CERTA_INLINE double bridge_uniform(std::uint64_t stream, std::uint64_t key, int factor) {
  const std::uint64_t word = math::random_word(stream, key * max_factors + factor);
  return (static_cast<double>(static_cast<std::int64_t>(word >> 12)) + 0.5) * 0x1p-52;
}

/// Turns n normal numbers in `state` into the state between `left` and `right`: left + pull (right - left) + root
/// normals. `matrices` holds the pull and then the lower triangular root. `right` is null for a step past the last
/// node. A state's factors lie `stride` apart.
template <class Lane>
CERTA_INLINE void take_bridge_step(const double* matrices, int n, const double* left, const double* right,
                                   double* state, std::int64_t stride) {
  const double* const root = matrices + n * n;
  for (int row = n - 1; row >= 0; --row) {
    typename Lane::Real sum = Lane::load(left + row * stride);
    for (int column = 0; column < n && right != nullptr; ++column) {
      sum =
          sum + matrices[row * n + column] * (Lane::load(right + column * stride) - Lane::load(left + column * stride));
    }
    for (int column = 0; column <= row; ++column) {
      sum = sum + root[row * n + column] * Lane::load(state + column * stride);
    }
    Lane::store(state + row * stride, sum);
  }
}

/// Sees a number that changes while it waits in memory. Each normal number and each state is toggled in by exclusive or
/// when it is written, and toggled out when it is read for the last time. So the words of an intact checksum cancel.
struct StateChecksum {
  /// One for each path of a batch, so that threads seldom share one. Null if checks are off.
  std::uint64_t* words = nullptr;

  /// For the factors of a node, on `count` paths from `first_path` on.
  CERTA_INLINE void toggle(const States& states, int node, std::int64_t first_path, std::int64_t count = 1) const {
    if (words == nullptr) {
      return;
    }
    std::uint64_t bits = 0;
    for (int factor = 0; factor < states.factors(); ++factor) {
      const double* const values = &states.at(node, factor, first_path);
      for (std::int64_t path = 0; path < count; ++path) {
        bits ^= std::bit_cast<std::uint64_t>(values[path]);
      }
    }
#ifdef __CUDA_ARCH__
    atomicXor(reinterpret_cast<unsigned long long*>(words + first_path), bits);
#else
    std::atomic_ref(words[first_path]).fetch_xor(bits, std::memory_order_relaxed);
#endif
  }
};

/// Sets a node from two that are set already. The first has no right.
struct Step {
  int at, left, right;
  /// How many of its factors take Sobol points, and the dimension of the first.
  int sobol_factors, first_dimension;
  std::uint64_t key;
};

/// Leaves each step's normal numbers where its states will be. An item is a step and a path.
struct DrawNormals {
  States states;
  const Step* steps;
  const std::uint32_t* directions;
  std::uint64_t seed;
  std::int64_t first_path, paths;
  StateChecksum checksum{};

  CERTA_INLINE double uniform(const Step& step, int factor, std::int64_t point, int scramble) const {
    return factor < step.sobol_factors
               ? sobol_uniform(directions, seed, scramble, point, step.first_dimension + factor)
               : bridge_uniform(bridge_stream(seed, point * scrambles + scramble), step.key, factor);
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const std::int64_t path = first_path + item % paths;
    const Step step = steps[item / paths];
    for (int factor = 0; factor < states.factors(); ++factor) {
      states.at(step.at, factor, item % paths) =
          normal_quantile(uniform(step, factor, path / scrambles, static_cast<int>(path % scrambles)));
    }
    checksum.toggle(states, step.at, item % paths);
  }
};

/// Turns them into states. An item is a path and a step that depends on no other of the items'.
struct TakeSteps {
  States states;
  const Step* steps;
  /// Two for each step.
  const double* matrices;
  const int* order;
  std::int64_t paths;
  StateChecksum checksum{};

  template <class Lane>
  CERTA_INLINE void take(std::int64_t place_in_order, std::int64_t path) const {
    const std::int64_t position = order[place_in_order];
    const Step step = steps[position];
    const int n = states.factors();
    take_bridge_step<Lane>(matrices + position * 2 * n * n, n, &states.at(step.left, 0, path),
                           step.right < 0 ? nullptr : &states.at(step.right, 0, path), &states.at(step.at, 0, path),
                           states.stride);
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int node = steps[order[item / paths]].at;
    checksum.toggle(states, node, item % paths);
    take<Scramble>(item / paths, item % paths);
    checksum.toggle(states, node, item % paths);
  }
};

/// Toggles the states out of their checksum, once the batch is done with them. An item is a step and a path.
struct RetireStates {
  States states;
  const Step* steps;
  std::int64_t paths;
  StateChecksum checksum;

  CERTA_INLINE void operator()(std::int64_t item) const {
    checksum.toggle(states, steps[item / paths].at, item % paths);
  }
};

/// On the CPU, each of these does one step for all paths.
void run_row_on_lanes(const DrawNormals& task, std::int64_t row);
void run_row_on_lanes(const TakeSteps& task, std::int64_t row);
inline void run_row_on_lanes(const RetireStates& task, std::int64_t row) {
  task.checksum.toggle(task.states, task.steps[row].at, 0, task.paths);
}

}  // namespace certa::xva

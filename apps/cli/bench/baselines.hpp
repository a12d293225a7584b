// The textbook methods that `certa bench` times beside certa's. Each is a task (runtime/task.hpp), and nothing checks
// its results.
#pragma once

#include "certa/random.hpp"
#include "runtime/task.hpp"

namespace certa::cli {

struct BookColumns {
  const double *spot, *strike, *expiry, *rate, *dividend, *volatility;
  double* value;
};

/// An arithmetic Asian call by plain Monte Carlo. Geometric Brownian motion is stepped exactly, and the average over
/// time is taken by the trapezoidal rule.
struct SimulateAsian {
  static constexpr int paths = 1024;
  static constexpr int steps = 32;
  BookColumns book;

  CERTA_INLINE void operator()(std::int64_t row) const {
    const double step = book.expiry[row] / steps;
    const double deviation = book.volatility[row] * std::sqrt(step);
    const double drift = (book.rate[row] - book.dividend[row]) * step - deviation * deviation / 2;
    double payoffs = 0;
    for (int path = 0; path < paths; ++path) {
      double spot = book.spot[row];
      double trapezoids = spot / 2;
      for (int k = 0; k < steps; ++k) {
        spot *= std::exp(drift + deviation * random_normal(row, path, k));
        trapezoids += spot;
      }
      payoffs += std::fmax((trapezoids - spot / 2) / steps - book.strike[row], 0.0);
    }
    book.value[row] = std::exp(-book.rate[row] * book.expiry[row]) * payoffs / paths;
  }
};

/// An American put by backward induction on the binomial tree of Cox, Ross and Rubinstein.
struct BinomialPut {
  static constexpr int steps = 512;
  BookColumns book;

  CERTA_INLINE void operator()(std::int64_t row) const {
    const double step = book.expiry[row] / steps;
    const double up = std::exp(book.volatility[row] * std::sqrt(step));
    const double up_probability = (std::exp((book.rate[row] - book.dividend[row]) * step) - 1 / up) / (up - 1 / up);
    const double discount = std::exp(-book.rate[row] * step);
    const double strike = book.strike[row];
    // The values past expiry are zero, so the first level of the loop yields the payoff.
    double values[steps + 2] = {};
    double lowest = book.spot[row] * std::pow(up, -steps);
    for (int level = steps; level >= 0; --level) {
      double spot = lowest;
      for (int node = 0; node <= level; ++node) {
        const double continuation =
            discount * (up_probability * values[node + 1] + (1 - up_probability) * values[node]);
        values[node] = continuation > strike - spot ? continuation : strike - spot;
        spot *= up * up;
      }
      lowest *= up;
    }
    book.value[row] = values[0];
  }
};

/// The sums of max(V, 0) = (|V| + V) / 2 and max(-V, 0) = (|V| - V) / 2 over a netting set's values V on one date. Each
/// index is one set and one group of `points` paths, where path p belongs to group p % groups.
struct SumExposures {
  static constexpr int groups = 32;
  const double* values;
  double* sums;
  int points;

  CERTA_INLINE void operator()(std::int64_t index) const {
    const double* const own = values + index / groups * points * groups + index % groups;
    double net = 0;
    double absolute = 0;
    for (std::int64_t point = 0; point < points; ++point) {
      net += own[point * groups];
      absolute += std::fabs(own[point * groups]);
    }
    sums[2 * index] = (absolute + net) / 2;
    sums[2 * index + 1] = (absolute - net) / 2;
  }
};

}  // namespace certa::cli

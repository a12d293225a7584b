// The law of an average of fixings, from which the build reads every strike of a table at once.
#pragma once

#include <algorithm>
#include <vector>

#include "pricing/black.hpp"

namespace certa::pricing {

/// The chain of asian_recursion.hpp run forwards: masses on a grid in the logarithm of its inner term.
class AverageDensity {
 public:
  /// Of a time value, per unit of spread. It is rounding at the least spreads; the grid's own error is far less.
  static constexpr double error = 1e-11;

  AverageDensity(double spread, double growth, int fixings) : deviation_(spread / std::sqrt(fixings)) {
    masses_ = {{0, 1, 0}};
    for (int step = 1; step < fixings; ++step) {
      take_step(growth / fixings - 0.5 * deviation_ * deviation_);
    }
    double total = 0;
    double mean = 0;
    for (const Mass& mass : masses_) {
      total += mass.weight;
      mean += mass.weight * exp(mass.logarithm);
    }
    for (Mass& mass : masses_) {
      mass = {mass.logarithm - log(mean / total), mass.weight / total, exp(mass.logarithm) * total / mean};
    }
  }

  /// Of the option that is out of the money, as a fraction of the average's mean.
  double time_value(double log_strike) const {
    const double strike = exp(log_strike);
    double sum = 0;
    for (const Mass& mass : masses_) {
      const double distance = log_strike - mass.logarithm;
      const bool is_near = fabs(distance) < deviation_ * (8 + 0.5 * deviation_);
      sum += mass.weight * (fmax(log_strike > 0 ? mass.value - strike : strike - mass.value, 0.0) +
                            (is_near ? mass.value * black_time_value(strike / mass.value, distance, deviation_) : 0));
    }
    return sum;
  }

 private:
  struct Mass {
    double logarithm, weight, value;
  };

  void take_step(double drift) {
    const double fineness = fmin(0.55, 0.45 / deviation_);
    const double spacing = fineness * deviation_;
    const int band = static_cast<int>((8.5 + deviation_) / fineness);
    const double first = masses_.front().logarithm;
    std::vector<double> grid(std::lround((masses_.back().logarithm - first) / spacing) + 2 * band + 1);
    std::vector<double> bell(2 * band + 1);
    for (int j = -band; j <= band; ++j) {
      bell[band + j] = fineness * normal_density(j * fineness);
    }
    for (const Mass& mass : masses_) {
      const double position = (mass.logarithm - first) / spacing;
      const long nearest = std::lround(position);
      const double offset = position - static_cast<double>(nearest);
      const double lean = offset * fineness * fineness;
      const double ratio = exp(lean);
      double factor = mass.weight * exp(-lean * (band + 0.5 * offset));
      for (int j = 0; j <= 2 * band; ++j, factor *= ratio) {
        grid[nearest + j] += factor * bell[j];
      }
    }
    masses_.clear();
    for (int i = 0; i < std::ssize(grid); ++i) {
      // A mass far up counts for the mean that it carries.
      if (const double inner = 1 + exp(first + drift + (i - band) * spacing); grid[i] * inner > 1e-19) {
        masses_.push_back({log(inner), grid[i], inner});
      }
    }
  }

  double deviation_;
  std::vector<Mass> masses_;
};

}  // namespace certa::pricing

// The distribution of an average of fixings, from which the table's generator reads the prices at every strike at once.
//
// It runs the chain of methods/asian/recursion.hpp forwards (Carverhill and Clewlow 1990). The distribution of the
// inner term is a set of point masses, which each step spreads over a uniform grid by a Gaussian. The last step is
// Black's formula. methods/black.hpp defines `total_vol` and `growth`.
#pragma once

#include <algorithm>
#include <vector>

#include "pricing/methods/black.hpp"

namespace certa::pricing {

class AverageDensity {
 public:
  /// The error of a time value, per unit of total volatility. It is the rounding at the smallest volatilities, as the
  /// grid's own error is far less.
  static constexpr double error = 1e-11;

  AverageDensity(double total_vol, double growth, int fixings) : deviation_(total_vol / std::sqrt(fixings)) {
    masses_ = {{.logarithm = 0, .weight = 1, .value = 0}};
    for (int step = 1; step < fixings; ++step) {
      take_step(growth / fixings - 0.5 * deviation_ * deviation_);
    }
    // Scaling to a total weight of 1 and a mean of 1 makes put-call parity hold exactly.
    double total = 0;
    double mean = 0;
    for (const Mass& mass : masses_) {
      total += mass.weight;
      mean += mass.weight * exp(mass.logarithm);
    }
    for (Mass& mass : masses_) {
      mass = {.logarithm = mass.logarithm - log(mean / total),
              .weight = mass.weight / total,
              .value = exp(mass.logarithm) * total / mean};
    }
  }

  /// The value of the option that is out of the money, as a fraction of the average's mean.
  double time_value(double log_strike) const {
    const double strike = exp(log_strike);
    double sum = 0;
    for (const Mass& mass : masses_) {
      const double distance = log_strike - mass.logarithm;
      // More than eight deviations from the strike, a mass has only its intrinsic value.
      const bool is_near = fabs(distance) < deviation_ * (8 + 0.5 * deviation_);
      sum += mass.weight * (fmax(log_strike > 0 ? mass.value - strike : strike - mass.value, 0.0) +
                            (is_near ? mass.value * black_time_value(strike / mass.value, distance, deviation_) : 0));
    }
    return sum;
  }

 private:
  /// A point mass: the probability `weight` at `value`, which is exp(`logarithm`).
  struct Mass {
    double logarithm, weight, value;
  };

  /// Replaces the inner term X by 1 + R X, where log R is normal with the mean `drift`.
  void take_step(double drift) {
    // The grid's spacing, in deviations of a step and in the logarithm, is at most these.
    constexpr double max_relative_spacing = 0.55;
    constexpr double max_spacing = 0.45;
    // A Gaussian is below epsilon beyond this many deviations.
    constexpr double reach = 8.5;
    constexpr double negligible = 1e-19;
    const double relative_spacing = fmin(max_relative_spacing, max_spacing / deviation_);
    const double spacing = relative_spacing * deviation_;
    const int band = static_cast<int>((reach + deviation_) / relative_spacing);
    const double first = masses_.front().logarithm;
    std::vector<double> grid(std::lround((masses_.back().logarithm - first) / spacing) + 2 * band + 1);
    std::vector<double> gaussian(2 * band + 1);
    for (int j = -band; j <= band; ++j) {
      gaussian[band + j] = relative_spacing * normal_density(j * relative_spacing);
    }
    for (const Mass& mass : masses_) {
      // A Gaussian that is off the nearest point is the centred one times a geometric sequence.
      const double position = (mass.logarithm - first) / spacing;
      const long nearest = std::lround(position);
      const double offset = position - static_cast<double>(nearest);
      const double log_ratio = offset * relative_spacing * relative_spacing;
      const double ratio = exp(log_ratio);
      double factor = mass.weight * exp(-log_ratio * (band + 0.5 * offset));
      for (int j = 0; j <= 2 * band; ++j) {
        grid[nearest + j] += factor * gaussian[j];
        factor *= ratio;
      }
    }
    masses_.clear();
    for (int i = 0; i < std::ssize(grid); ++i) {
      // A mass is judged by what it adds to the mean, because a small one far up can still matter.
      const double inner = 1 + exp(first + drift + (i - band) * spacing);
      if (grid[i] * inner > negligible) {
        masses_.push_back({.logarithm = log(inner), .weight = grid[i], .value = inner});
      }
    }
  }

  /// The deviation of one step.
  double deviation_;
  std::vector<Mass> masses_;
};

}  // namespace certa::pricing

// The general method for arithmetic Asians with fixings, by the recursion of Carverhill and Clewlow (1990). With R the
// independent lognormal returns between fixings, the average of n fixings of a unit spot is
//
//   R[1] (1 + R[2] (1 + ... R[n])) / n.
//
// So the logarithm of the inner term is a Markov chain, y' = log(1 + exp(y)) + log R. The price is found backwards
// along it: the last step is Black's formula, and each other one is a Gaussian convolution, by the trapezoid rule on a
// uniform grid. Beyond 32 fixings, the price is extrapolated from shorter chains (Richardson extrapolation).
//
// Strikes and values are fractions of the average's mean. methods/black.hpp defines `total_vol` and `growth`.
#pragma once

#include "pricing/methods/valuation.hpp"

namespace certa::pricing {

/// The working memory for one option. On a GPU it is shared memory.
struct RecursionScratch {
  static constexpr int max_steps = 128;
  static constexpr int max_points = 256;
  /// The band is the number of grid points on each side of a Gaussian's centre.
  static constexpr int max_band = 63;

  /// The values on the grids of the even steps and of the odd steps.
  double values[2][max_points];
  /// The lower and the upper edge of each step's grid.
  double edges[2][max_steps];
  /// The Gaussian's weights, from its centre outwards.
  double weights[max_band + 1];
};

/// `Group` is the cooperative group that shares the points of each grid: a warp on a GPU, and one thread on the CPU. It
/// has a `size`, each thread's `rank()`, and the barrier `wait()`.
template <class Group>
class AsianRecursion {
 public:
  CERTA_INLINE AsianRecursion(RecursionScratch& scratch, double log_strike, double total_vol, double growth,
                              double fixings)
      : scratch_(scratch),
        log_strike_(log_strike),
        strike_(exp(log_strike)),
        total_vol_(fmax(total_vol, min_total_vol)),
        growth_(growth),
        fixings_(fixings) {}

  /// The value of the option that is out of the money. It is NaN if the grids do not fit in the scratch memory.
  CERTA_INLINE Estimate time_value(double tolerance) {
    constexpr int max_direct_fixings = 32;
    constexpr int min_terms = 4;
    constexpr int max_terms = 6;
    // Extrapolation magnifies the error of the grids, for which this factor allows. It then needs finer grids.
    constexpr double magnification = 12;
    // Two estimates can agree by chance, so this fraction of the change before counts in the error too.
    constexpr double weight_of_last_change = 0.04;
    // The grids then take about half of the tolerance, since `error_of_grids` doubles this.
    grid_error_ = fmax(tolerance / (fixings_ <= max_direct_fixings ? 4 : 60), 1e-15);

    // An average over fixings is the midpoint rule, delayed by half a step. That rule's error is a series in the step
    // squared, so Neville's scheme extrapolates in 1 / steps^2 - 1 / fixings^2, to 0. These arrays have the newest
    // first.
    double abscissae[max_terms] = {};
    double neville[max_terms] = {};
    double last_change = HUGE_VAL;
    Estimate best{.value = 0, .error = HUGE_VAL};
    int terms = 0;
    for (int steps = 4; steps <= RecursionScratch::max_steps; steps = next_step_count(steps)) {
      const bool is_nearly_as_long = 4 * steps >= 3 * fixings_ && fixings_ <= RecursionScratch::max_steps;
      if (fixings_ <= max_direct_fixings || is_nearly_as_long) {
        return {.value = run_chain(static_cast<int>(fixings_)), .error = error_of_grids(fixings_)};
      }
      // The series describes only steps over which the growth and the variance are small.
      if (steps < fmin(0.5 * fabs(growth_) + 1.5 * total_vol_ * total_vol_, 32.0)) {
        continue;
      }
      CERTA_UNROLL
      for (int i = max_terms - 1; i > 0; --i) {
        abscissae[i] = abscissae[i - 1];
      }
      abscissae[0] = 1.0 / (steps * steps) - 1 / (fixings_ * fixings_);
      double extrapolated = run_chain(steps);
      CERTA_UNROLL
      for (int order = 0; order < max_terms; ++order) {
        const double older = neville[order];
        neville[order] = extrapolated;
        if (order < terms && order + 1 < max_terms) {
          extrapolated += (extrapolated - older) * abscissae[0] / (abscissae[order + 1] - abscissae[0]);
        }
      }
      const double change = terms == 0 ? HUGE_VAL : fabs(extrapolated - best.value);
      best = {.value = extrapolated,
              .error = change + weight_of_last_change * last_change + magnification * error_of_grids(steps)};
      last_change = change;
      ++terms;
      if (terms >= min_terms && best.error < tolerance) {
        break;
      }
    }
    return best;
  }

 private:
  /// A smaller total volatility is raised to this, and the time value that this adds goes into the error.
  static constexpr double min_total_vol = 1e-11;
  static constexpr int lower_edge = 0;
  static constexpr int upper_edge = 1;

  /// The sequence is 4, 6, 8, 12, 16, 24 and so on.
  CERTA_INLINE static int next_step_count(int steps) { return steps + (steps % 3 == 0 ? steps / 3 : steps / 2); }

  /// log(1 + exp(y)). Above 40, the 1 is lost in rounding.
  CERTA_INLINE static double softplus(double y) { return y > 40 ? y : log(1 + exp(y)); }

  CERTA_INLINE double error_of_grids(double steps) const {
    return 2 * grid_error_ + 64 * steps * epsilon + (total_vol_ <= min_total_vol ? min_total_vol : 0);
  }

  /// Sets the range of each step's grid.
  /// Each edge follows the likeliest way for the chain to get `reach` deviations out. With a large volatility or a
  /// falling spot there are other ways up, so that edge then comes from Markov's inequality and Gaussian concentration.
  CERTA_INLINE void find_edges(int steps, double deviation, double reach) const {
    for (int side = Group::rank(); side < 2; side += Group::size) {
      if (side == upper_edge && (total_vol_ > 2 || growth_ < -0.75)) {
        for (int step = 1; step < steps; ++step) {
          const double log_mean = log(step * average_growth(growth_ * step / steps) / average_growth(-growth_ / steps));
          scratch_.edges[upper_edge][step] =
              log_mean + reach * fmin(0.5 * reach, deviation * sqrt(static_cast<double>(step)));
        }
        continue;
      }
      const double signed_reach = side == lower_edge ? -reach : reach + 0.5;
      double variance = deviation * deviation;
      double edge = drift_ + signed_reach * deviation;
      scratch_.edges[side][1] = edge;
      for (int step = 2; step < steps; ++step) {
        // The deviation so far shrinks by the slope of softplus, and then one more step adds to its variance.
        const double slope = 1 / (1 + exp(-edge));
        const double carried = slope * sqrt(variance);
        variance = carried * carried + deviation * deviation;
        edge = softplus(edge) + drift_ + signed_reach * (sqrt(variance) - carried);
        scratch_.edges[side][step] = edge;
      }
    }
  }

  CERTA_INLINE double points_at(int step) const {
    return floor((scratch_.edges[upper_edge][step] - scratch_.edges[lower_edge][step]) / spacing_) + 2;
  }

  /// The expectation of the values on the grid of `step`, one Gaussian step on from `start`. Beyond the grid's first
  /// point and its `last_point`, the values are taken to be flat.
  CERTA_INLINE double expectation(int step, int last_point, double start) const {
    const double position = (start + drift_ - scratch_.edges[lower_edge][step]) / spacing_;
    const double nearest = floor(position + 0.5);
    const int centre = static_cast<int>(clamp(nearest, -1e3, 1e3));
    // A Gaussian that is off the nearest point is the centred one times a geometric sequence, so Horner's rule applies.
    const double log_ratio = (position - nearest) * relative_spacing_ * relative_spacing_;
    const double ratio = exp(log_ratio);
    const double* const values = scratch_.values[step % 2];
    double sum = 0;
    CERTA_UNROLL_ON_GPU(3)
    for (int j = band_; j >= -band_; --j) {
      sum = sum * ratio + scratch_.weights[j < 0 ? -j : j] * values[clamp_index(centre + j, last_point)];
    }
    return sum * exp(-log_ratio * (band_ + 0.5 * (position - nearest)));
  }

  CERTA_INLINE static int clamp_index(int index, int last) {
    if (index < 0) {
      return 0;
    }
    return index > last ? last : index;
  }

  /// The time value by a chain of `steps` steps, or NaN if its grids do not fit.
  CERTA_NO_INLINE double run_chain(int steps) {
    const double deviation = total_vol_ / sqrt(static_cast<double>(steps));
    // Each step may have an error of exp(-log_accuracy), which a Gaussian's tail has at `reach` deviations.
    const double log_accuracy = log(2 * steps * fmax(strike_, 1.0) / grid_error_);
    const double reach = sqrt(2 * log_accuracy);
    // The trapezoid rule's error falls with the variance of a step given the chain's end, which gives the first term
    // under the root. The second is for the strip in which softplus is analytic.
    const double variance_given_end = 1 - 1 / (steps - 0.5 + 0.5 * steps / fixings_);
    spacing_ = 1 / sqrt(log_accuracy / (2 * pi * pi * variance_given_end * deviation * deviation) +
                        log_accuracy * log_accuracy / 300);
    relative_spacing_ = spacing_ / deviation;
    drift_ = growth_ / steps - 0.5 * deviation * deviation;
    band_ = static_cast<int>(fmin((reach + deviation) / relative_spacing_ + 0.5, 1e3));
    if (band_ > RecursionScratch::max_band) {
      return std::nan("");
    }
    Group::wait();
    find_edges(steps, deviation, reach);
    for (int j = Group::rank(); j <= band_; j += Group::size) {
      scratch_.weights[j] = relative_spacing_ * normal_density(j * relative_spacing_);
    }
    Group::wait();

    // The grids hold offset - min(average, strike). With the strike as the offset that is the put, which is small when
    // the volatility is, and so keeps its digits. With a high strike, no offset gives the smaller numbers.
    const double offset = strike_ < 2 ? strike_ : 0;
    // The outermost return covers half a step, and half the time between two of the real fixings.
    const double outer_deviation = total_vol_ * sqrt(0.5 / steps + 0.5 / fixings_);
    const double log_mean = log(steps * average_growth(growth_) / average_growth(growth_ / steps));
    int last_point = 0;
    for (int step = steps - 1; step > 0; --step) {
      const double points = points_at(step);
      if (!(points <= RecursionScratch::max_points)) {
        return std::nan("");
      }
      for (int point = Group::rank(); point < points; point += Group::size) {
        const double log_inner = softplus(scratch_.edges[lower_edge][step] + point * spacing_);
        double& value = scratch_.values[step % 2][point];
        if (step < steps - 1) {
          value = expectation(step + 1, last_point, log_inner);
        } else {
          constexpr double max_log_forward = 300;
          const double log_forward = fmin(log_inner - log_mean, max_log_forward);
          const double forward = exp(log_forward);
          value = offset - fmin(forward, strike_) +
                  forward * black_time_value(strike_ / forward, log_strike_ - log_forward, outer_deviation);
        }
      }
      last_point = static_cast<int>(points) - 1;
      Group::wait();
    }
    return expectation(1, last_point, 0) - (offset - fmin(strike_, 1.0));
  }

  RecursionScratch& scratch_;
  double log_strike_, strike_, total_vol_, growth_, fixings_;
  /// The error that the grids of one chain may have.
  double grid_error_ = 0;
  // The rest describe the current chain: its grids' spacing, that spacing in deviations of one step, the mean of log R,
  // and the band.
  double spacing_ = 0, relative_spacing_ = 0, drift_ = 0;
  int band_ = 0;
};

}  // namespace certa::pricing

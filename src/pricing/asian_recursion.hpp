// Arithmetic Asians with fixings. The average is R1 (1 + R2 (1 + ... Rn)) / n with independent lognormal R (Carverhill
// and Clewlow 1990), so the price is a chain of Gaussian sums over the logarithm of the inner term.
//
// A `Team` is a warp on the GPU, and one thread on the CPU. Strikes and values are fractions of the average's mean.
#pragma once

#include "pricing/black.hpp"

namespace certa::pricing {

struct RecursionScratch {
  static constexpr int max_steps = 128;
  static constexpr int max_points = 256;
  static constexpr int widest_band = 63;

  double values[2][max_points];
  /// The lower and the upper edge of each step's grid.
  double edges[2][max_steps];
  double bell[widest_band + 1];
};

template <class Team>
class AsianRecursion {
 public:
  CERTA_INLINE AsianRecursion(RecursionScratch& scratch, double log_strike, double spread, double growth,
                              double fixings)
      : scratch_(scratch),
        log_strike_(log_strike),
        strike_(exp(log_strike)),
        spread_(fmax(spread, 1e-11)),
        growth_(growth),
        fixings_(fixings) {}

  /// Of the option that is out of the money.
  CERTA_INLINE Estimate time_value(double tolerance) {
    constexpr int max_direct = 32;
    constexpr int max_terms = 6;
    grid_error_ = fmax(tolerance / (fixings_ <= max_direct ? 4 : 60), 1e-15);
    // A fixing is half a step's growth and then the midpoint rule, whose error is a series in the step squared.
    double inverse_squares[max_terms] = {};
    double neville[max_terms] = {};
    double last_change = HUGE_VAL;
    Estimate best{0, HUGE_VAL};
    int terms = 0;
    for (int steps = 4; steps <= RecursionScratch::max_steps; steps += steps % 3 == 0 ? steps / 3 : steps / 2) {
      if (fixings_ <= max_direct || (4 * steps >= 3 * fixings_ && fixings_ <= RecursionScratch::max_steps)) {
        return {with_steps(static_cast<int>(fixings_)), error_of_grid(fixings_)};
      }
      if (steps < fmin(0.5 * fabs(growth_) + 1.5 * spread_ * spread_, 32.0)) {
        continue;
      }
      CERTA_UNROLL
      for (int i = max_terms - 1; i > 0; --i) {
        inverse_squares[i] = inverse_squares[i - 1];
      }
      inverse_squares[0] = 1.0 / (steps * steps) - 1 / (fixings_ * fixings_);
      double carried = with_steps(steps);
      CERTA_UNROLL
      for (int order = 0; order < max_terms; ++order) {
        const double older = neville[order];
        neville[order] = carried;
        if (order < terms && order + 1 < max_terms) {
          carried += (carried - older) * inverse_squares[0] / (inverse_squares[order + 1] - inverse_squares[0]);
        }
      }
      const double change = terms == 0 ? HUGE_VAL : fabs(carried - best.value);
      // Two estimates can agree by chance, so the change before counts too.
      best = {carried, change + 0.04 * last_change + 12 * error_of_grid(steps)};
      last_change = change;
      if (++terms >= 4 && best.error < tolerance) {
        break;
      }
    }
    return best;
  }

 private:
  CERTA_INLINE double error_of_grid(double steps) const {
    return 2 * grid_error_ + 64 * steps * epsilon + (spread_ <= 1e-11 ? 1e-11 : 0);
  }

  CERTA_INLINE static double log_of_one_more(double y) { return y > 40 ? y : log(1 + exp(y)); }

  /// Each edge follows the likeliest way of getting `reach` deviations out. With a large spread or a falling spot there
  /// are other ways up, so that edge comes from Markov's inequality and Gaussian concentration.
  CERTA_INLINE void find_edges(int steps, double deviation, double reach) const {
    for (int side = Team::rank(); side < 2; side += Team::size) {
      if (side == 1 && (spread_ > 2 || growth_ < -0.75)) {
        for (int step = 1; step < steps; ++step) {
          const double log_mean = log(step * average_growth(growth_ * step / steps) / average_growth(-growth_ / steps));
          scratch_.edges[1][step] = log_mean + reach * fmin(0.5 * reach, deviation * sqrt(static_cast<double>(step)));
        }
        continue;
      }
      const double push = side == 0 ? -reach : reach + 0.5;
      double variance = deviation * deviation;
      double edge = scratch_.edges[side][1] = drift_ + push * deviation;
      for (int step = 2; step < steps; ++step) {
        const double slope = 1 / (1 + exp(-edge));
        const double carried = slope * sqrt(variance);
        variance = carried * carried + deviation * deviation;
        edge = scratch_.edges[side][step] = log_of_one_more(edge) + drift_ + push * (sqrt(variance) - carried);
      }
    }
  }

  CERTA_INLINE double points_at(int step) const {
    return floor((scratch_.edges[1][step] - scratch_.edges[0][step]) / spacing_) + 2;
  }

  /// The mean of step `step`'s values, one Gaussian step on from `start`. Beyond its edges they are taken to be flat.
  CERTA_INLINE double average(int step, int last, double start) const {
    const double position = (start + drift_ - scratch_.edges[0][step]) / spacing_;
    const double nearest = floor(position + 0.5);
    const int centre = static_cast<int>(clamp(nearest, -1e3, 1e3));
    const double lean = (position - nearest) * fineness_ * fineness_;
    const double ratio = exp(lean);
    const double* const values = scratch_.values[step % 2];
    double sum = 0;
    CERTA_UNROLL_ON_GPU(3)
    for (int j = band_; j >= -band_; --j) {
      const int point = centre + j;
      sum = sum * ratio + scratch_.bell[j < 0 ? -j : j] * values[point < 0 ? 0 : point > last ? last : point];
    }
    return sum * exp(-lean * (band_ + 0.5 * (position - nearest)));
  }

  /// NaN if the grids do not fit.
  CERTA_NO_INLINE double with_steps(int steps) {
    const double deviation = spread_ / sqrt(static_cast<double>(steps));
    const double digits = log(2 * steps * fmax(strike_, 1.0) / grid_error_);
    const double reach = sqrt(2 * digits);
    // The trapezoid rule's error falls with the variance of a step given the end, and with the strip in which
    // log(1 + exp(y)) is analytic.
    const double pinned = 1 - 1 / (steps - 0.5 + 0.5 * steps / fixings_);
    spacing_ = 1 / sqrt(digits / (2 * pi * pi * pinned * deviation * deviation) + digits * digits / 300);
    fineness_ = spacing_ / deviation;
    drift_ = growth_ / steps - 0.5 * deviation * deviation;
    band_ = static_cast<int>(fmin((reach + deviation) / fineness_ + 0.5, 1e3));
    if (band_ > RecursionScratch::widest_band) {
      return std::nan("");
    }
    Team::wait();
    find_edges(steps, deviation, reach);
    for (int j = Team::rank(); j <= band_; j += Team::size) {
      scratch_.bell[j] = fineness_ * normal_density(j * fineness_);
    }
    Team::wait();

    // A put is small where the spread is, and so keeps its digits. With a high strike, the lesser of the two is
    // smaller.
    const double offset = strike_ < 2 ? strike_ : 0;
    const double first_deviation = spread_ * sqrt(0.5 / steps + 0.5 / fixings_);
    const double log_mean = log(steps * average_growth(growth_) / average_growth(growth_ / steps));
    int last = 0;
    for (int step = steps - 1; step > 0; --step) {
      const double points = points_at(step);
      if (!(points <= RecursionScratch::max_points)) {
        return std::nan("");
      }
      for (int point = Team::rank(); point < points; point += Team::size) {
        const double inner = log_of_one_more(scratch_.edges[0][step] + point * spacing_);
        double& value = scratch_.values[step % 2][point];
        if (step < steps - 1) {
          value = average(step + 1, last, inner);
        } else {
          const double log_forward = fmin(inner - log_mean, 300.0);
          const double forward = exp(log_forward);
          value = offset - fmin(forward, strike_) +
                  forward * black_time_value(strike_ / forward, log_strike_ - log_forward, first_deviation);
        }
      }
      last = static_cast<int>(points) - 1;
      Team::wait();
    }
    return average(1, last, 0) - (offset - fmin(strike_, 1.0));
  }

  RecursionScratch& scratch_;
  double log_strike_, strike_, spread_, growth_, fixings_;
  double grid_error_ = 0;
  /// Of the grids in hand. `fineness_` is the spacing over a step's deviation.
  double spacing_ = 0, fineness_ = 0, drift_ = 0;
  int band_ = 0;
};

}  // namespace certa::pricing

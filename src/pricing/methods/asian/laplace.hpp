// The general method for continuous arithmetic Asians: numerical inversion of Geman and Yor's (1993) Laplace transform
// of the call's price in its expiry. It needs no memory, so one GPU thread prices one option.
// methods/black.hpp defines `total_vol` and `growth`. The time value is the price of the option that is out of the
// money.
//
// Let A be the average of a unit spot over a unit of time. Strikes and values here are fractions of its mean. With
// K the absolute strike, h = total_vol^2 / 4, nu = growth / (2 h) - 1 and z = 1 / (2 h K), and with
// mu = sqrt(2 lambda + nu^2), the transform at lambda is a multiple of Kummer's function,
//
//   z^a exp(-z) Gamma(b) / Gamma(mu + 1) M(b, mu + 1, z),   where a = (mu - nu) / 2 - 1 and b = (mu + nu) / 2 + 2.
#pragma once

#include "pricing/methods/complex_functions.hpp"
#include "pricing/methods/valuation.hpp"

namespace certa::pricing {
namespace laplace {

struct TransformValue {
  Complex128 value;
  /// A bound on its rounding error.
  double rounding;
};

/// The formula above times exp(log_scale). The series is summed outwards from its largest term, so that the cost grows
/// only with the square root of z.
CERTA_MAY_INLINE TransformValue kummer_series(double lambda_re, double lambda_im, double nu, double log_z,
                                              Complex128 log_scale) {
  const Complex128 mu_squared{2 * lambda_re + nu * nu, 2 * lambda_im};
  const double mu_re = sqrt(0.5 * (sqrt(norm(mu_squared)) + mu_squared.re));
  const Complex128 mu{mu_re, lambda_im / mu_re};
  // mu - |nu| cancels when the volatility is small, so it is found from mu + |nu| and their product, 2 lambda.
  const Complex128 half_sum = (mu + fabs(nu)) * 0.5;
  const Complex128 half_difference = quotient({0.5 * lambda_re, 0.5 * lambda_im}, half_sum);
  const Complex128 a = (nu > 0 ? half_difference : half_sum) + -1.0;
  const Complex128 b = (nu > 0 ? half_sum : half_difference) + 2.0;
  const Complex128 c = mu + 1.0;

  // Term j + 1 is term j times (b + j) z / ((c + j) (j + 1)), so the largest is about where that ratio is 1. An early
  // peak is reached as quickly from the start.
  constexpr double min_terms_to_skip = 100;
  const double z = exp(log_z);
  const double z_less_c = z - c.re;
  const double peak = floor(0.5 * (z_less_c + sqrt(z_less_c * z_less_c + 4 * z * b.re)));
  const double first = peak > min_terms_to_skip ? peak : 0;
  const Complex128 log_gamma_b = log_gamma_plus_constant(b + first);
  const Complex128 log_gamma_c = log_gamma_plus_constant(c + first);
  const Complex128 log_power = (a + first) * log_z;
  const Complex128 log_first_term = log_scale + log_power + log_gamma_b - log_gamma_c + (-z - std::lgamma(first + 1));
  const double magnitude = exp(log_first_term.re);

  constexpr double negligible = 1e-15;
  Complex128 sum{1, 0};
  double total_size = 1;
  Complex128 term{1, 0};
  for (double j = first; l1_norm(term) > negligible * total_size; j += 1) {
    term = term * quotient((b + j) * z, (c + j) * (j + 1));
    sum = sum + term;
    total_size += l1_norm(term);
  }
  term = {1, 0};
  for (auto index = static_cast<std::int64_t>(first) - 1; index >= 0 && l1_norm(term) > negligible * total_size;
       --index) {
    const auto j = static_cast<double>(index);
    term = term * quotient((c + j) * (j + 1), (b + j) * z);
    sum = sum + term;
    total_size += l1_norm(term);
  }
  // The absolute rounding errors of the logarithms become relative errors of the result.
  const double roundings = 16 + l1_norm(log_gamma_b) + l1_norm(log_gamma_c) + l1_norm(log_power) + l1_norm(log_scale);
  return {.value = math::unit_phasor(log_first_term.im) * sum * magnitude,
          .rounding = epsilon * roundings * total_size * magnitude};
}

/// The standard deviation of log A over the total volatility, in the limit of small volatility. It is the root mean
/// square of the part of A's mean that lies after a uniformly random time.
CERTA_MAY_INLINE double deviation_per_total_vol(double growth) {
  // That part has the mean 1/2 + growth v and the variance v. Near a growth of 0, v is taken from its Taylor series.
  const double square = growth * growth;
  const double variance = fabs(growth) < 0.1
                              ? 1.0 / 12 - square * (1.0 / 720 - square * (1.0 / 30240 - square / 1209600))
                              : (-1 / expm1(-growth) - 1 / growth - 0.5) / growth;
  const double mean = 0.5 + variance * growth;
  return sqrt(mean * mean + variance);
}

/// A proved upper bound on the put: the strike times a bound on the probability that A is below it. A is at least any
/// leading part of the average, and that is at least its geometric counterpart, which is lognormal.
CERTA_MAY_INLINE double put_upper_bound(double log_strike, double total_vol, double growth) {
  constexpr int parts_tried = 24;
  const double log_absolute_strike = log_strike + log(average_growth(growth));
  double probability = 1;
  for (int halvings = 0; halvings < parts_tried; ++halvings) {
    const double part = std::ldexp(1.0, -halvings);
    const double log_median = log(part) + 0.5 * part * (growth - 0.5 * total_vol * total_vol);
    probability = fmin(probability, normal_cdf((log_absolute_strike - log_median) / (total_vol * sqrt(part / 3))));
  }
  return exp(log_strike) * probability;
}

/// The time value, by the trapezoid rule on a Bromwich line. A smooth window ends the sum, in place of Euler's
/// summation. The error counts aliasing, rounding, and the change under a shorter window.
CERTA_MAY_INLINE Estimate invert(double log_strike, double total_vol, double growth) {
  // A put below this is less than the inversion's own error.
  constexpr double negligible_put = 1e-13;
  const double upper_bound = log_strike < 0 ? put_upper_bound(log_strike, total_vol, growth) : 1;
  if (upper_bound < negligible_put) {
    return {.value = 0, .error = upper_bound};
  }
  // The line lies this far right of the poles. Aliasing falls as exp(-4 damping), and rounding grows as exp(damping).
  constexpr double damping = 7;
  // The aliases are the prices at expiries 2 pi / step = 4 apart.
  constexpr double step = pi / 2;
  const double mean = average_growth(growth);
  const double h = 0.25 * total_vol * total_vol;
  const double nu = 0.5 * growth / h - 1;
  const double log_z = -log(2 * h * mean) - log_strike;
  const double abscissa = fmax(growth, 0.0) + damping;

  // As a function of the expiry, the price has a rounded kink of this width. The window is flat over the terms that
  // resolve it, and then falls as a normal distribution function, whose tail is 4e-11 at 6.5 deviations. The other
  // figures are heuristics, and the shorter window measures what they leave out.
  constexpr double tail_deviations = 6.5;
  constexpr double max_flat_terms = 4000;
  const double kink_width = total_vol * deviation_per_total_vol(growth) * average_growth(-fmax(growth, 0.0));
  const double flat_terms = fmin(tail_deviations / (kink_width * step), max_flat_terms);
  const double taper = 4.5 + 0.03 * flat_terms;
  const double middle = flat_terms + 7 * taper;
  const double shorter_middle = 0.9 * flat_terms + tail_deviations * taper;
  const int count = static_cast<int>(middle + tail_deviations * taper);

  double call = 0;
  double shorter_call = 0;
  double rounding = 0;
  for (int j = 0; j < count; ++j) {
    const Complex128 lambda{abscissa, j * step};
    // The scale is exp(lambda) / (mean lambda (lambda - growth)). The phase of exp(lambda) repeats every four steps.
    const Complex128 log_scale =
        Complex128{abscissa - log(mean), (j % 4) * step} - complex_log(lambda * (lambda + -growth));
    const TransformValue term = kummer_series(lambda.re / h, lambda.im / h, nu, log_z, log_scale);
    const double weight = (j == 0 ? 0.5 : 1) * step / pi;
    const double window = normal_cdf((middle - j) / taper);
    call += weight * window * term.value.re;
    shorter_call += weight * normal_cdf((shorter_middle - j) / taper) * term.value.re;
    rounding += weight * window * term.rounding;
  }
  const double aliasing = 6 * exp(-4 * damping);
  const double error = aliasing + rounding + 2 * fabs(call - shorter_call);
  return upper_bound < error ? Estimate{.value = 0, .error = upper_bound}
                             : Estimate{.value = call - fmax(-expm1(log_strike), 0.0), .error = error};
}

/// Below this deviation of log A, the inversion gets slow and loses digits.
inline constexpr double min_deviation = 0.06;

/// Prices at small deviations, by Lagrange interpolation between larger ones. With the strike at a fixed number of
/// deviations from the mean, the excess over Black's formula is the square of the deviation times a smooth function.
/// That function extends to negative deviations, which swap call and put. So a small deviation lies between nodes at
/// which the inversion works well.
class SmallDeviations {
 public:
  /// `moneyness` is the logarithm of the strike, in deviations.
  CERTA_MAY_INLINE SmallDeviations(double moneyness, double growth) : moneyness_(moneyness) {
    for (int i = 0; i < nodes; ++i) {
      const double log_strike = moneyness * node(i);
      const double deviation = fabs(node(i));
      excess_[i] = invert(log_strike, deviation / deviation_per_total_vol(growth), growth);
      excess_[i].value -= black_time_value(exp(log_strike), log_strike, deviation);
    }
  }

  CERTA_MAY_INLINE Estimate time_value(double deviation) const {
    double excess = 0;
    double excess_without_last_node = 0;
    double error = 0;
    for (int i = 0; i < nodes; ++i) {
      double weight = deviation * deviation / (node(i) * fabs(node(i)));
      for (int j = 0; j < nodes; ++j) {
        if (j == nodes - 1 && i < j) {
          excess_without_last_node += weight * excess_[i].value;
        }
        weight *= j == i ? 1 : (deviation - node(j)) / (node(i) - node(j));
      }
      excess += weight * excess_[i].value;
      error += fabs(weight) * excess_[i].error;
    }
    // The last node's contribution estimates the truncation. It vanishes at some strikes, so its usual size is added.
    constexpr double usual_contribution = 1e-8;
    const double truncation = fabs(excess - excess_without_last_node) + usual_contribution * deviation * deviation;
    const double log_strike = moneyness_ * deviation;
    return {.value = black_time_value(exp(log_strike), log_strike, deviation) + excess, .error = error + truncation};
  }

 private:
  static constexpr int nodes = 8;

  /// The nodes are 0.06, -0.06, 0.08, -0.08 and so on.
  CERTA_INLINE static double node(int i) { return (min_deviation + 0.01 * (i - i % 2)) * (i % 2 == 0 ? 1 : -1); }

  double moneyness_;
  Estimate excess_[nodes]{};
};

}  // namespace laplace

/// The value of the Asian that is out of the money, for any strike and growth, and any positive total volatility.
CERTA_MAY_INLINE Estimate continuous_asian_time_value(double log_strike, double total_vol, double growth) {
  // At a small deviation the average is nearly lognormal, so a strike this many deviations away leaves no time value.
  constexpr double remote_moneyness = 11;
  const double deviation = total_vol * laplace::deviation_per_total_vol(growth);
  if (deviation >= laplace::min_deviation) {
    return laplace::invert(log_strike, total_vol, growth);
  }
  if (fabs(log_strike) >= remote_moneyness * deviation) {
    return {.value = 0, .error = 1e-15};
  }
  return laplace::SmallDeviations(log_strike / deviation, growth).time_value(deviation);
}

}  // namespace certa::pricing

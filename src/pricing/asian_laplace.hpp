// The general method for continuous arithmetic Asians: inversion of Geman and Yor's (1993) Laplace
// transform. It needs no memory, so a GPU thread prices one option.
//
// Throughout, A is the average of a unit spot over unit time, with total volatility `spread` and
// total growth `growth`. Strikes and values are fractions of its mean.
#pragma once

#include "math/complex.hpp"
#include "pricing/black.hpp"

namespace certa::pricing {

namespace laplace {

using Number = Complex<double>;

CERTA_INLINE Number quotient(Number a, Number b) { return a * conj(b) * (1 / norm(b)); }
CERTA_INLINE Number complex_log(Number a) { return {0.5 * log(norm(a)), std::atan2(a.im, a.re)}; }
CERTA_INLINE double size(Number a) { return fabs(a.re) + fabs(a.im); }

/// Stirling's series, up to a constant and a multiple of 2 pi i. `z` has a positive real part.
CERTA_MAY_INLINE Number log_gamma(Number z) {
  Number skipped{1, 0};
  while (norm(z) < 100) {
    skipped = skipped * z;
    z.re += 1;
  }
  const Number inverse = quotient({1, 0}, z);
  const Number square = inverse * inverse;
  const double bernoulli_terms[] = {1.0 / 156,  -691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                    1.0 / 1260, -1.0 / 360,      1.0 / 12};
  Number series{0, 0};
  for (const double term : bernoulli_terms) {
    series = series * square + term;
  }
  return (z + -0.5) * complex_log(z) - z + series * inverse - complex_log(skipped);
}

struct Term {
  Number value;
  double rounding;
};

/// exp(log_scale) z^a e^-z sum_j Gamma(b + 2 + j) z^j / (Gamma(mu + 1 + j) j!), summed outwards from
/// its largest term, so that the cost grows with the square root of z.
CERTA_MAY_INLINE Term kummer_series(double lambda_re, double lambda_im, double nu, double log_z, Number log_scale) {
  const Number mu_squared{2 * lambda_re + nu * nu, 2 * lambda_im};
  const double mu_re = sqrt(0.5 * (sqrt(norm(mu_squared)) + mu_squared.re));
  const Number mu{mu_re, lambda_im / mu_re};
  // mu - |nu| cancels when the volatility is small, and mu + |nu| does not.
  const Number large = (mu + fabs(nu)) * 0.5;
  const Number small = quotient({0.5 * lambda_re, 0.5 * lambda_im}, large);
  const Number a = (nu > 0 ? small : large) + -1.0;
  const Number above = (nu > 0 ? large : small) + 2.0;
  const Number below = mu + 1.0;

  const double z = exp(log_z);
  const double slack = z - below.re;
  const double peak = floor(0.5 * (slack + sqrt(slack * slack + 4 * z * above.re)));
  const double first = peak > 100 ? peak : 0;
  const Number log_above = log_gamma(above + first);
  const Number log_below = log_gamma(below + first);
  const Number log_power = (a + first) * log_z;
  const Number exponent = log_scale + log_power + log_above - log_below + (-z - std::lgamma(first + 1));
  const double magnitude = exp(exponent.re);

  constexpr double negligible = 1e-15;
  Number sum{1, 0};
  double total = 1;
  Number term{1, 0};
  for (double j = first; size(term) > negligible * total; j += 1) {
    term = term * quotient((above + j) * z, (below + j) * (j + 1));
    sum = sum + term;
    total += size(term);
  }
  term = {1, 0};
  for (auto index = static_cast<std::int64_t>(first) - 1; index >= 0 && size(term) > negligible * total; --index) {
    const auto j = static_cast<double>(index);
    term = term * quotient((below + j) * (j + 1), (above + j) * z);
    sum = sum + term;
    total += size(term);
  }
  const double conditioning = 16 + size(log_above) + size(log_below) + size(log_power) + size(log_scale);
  return {Number{std::cos(exponent.im), std::sin(exponent.im)} * sum * magnitude,
          epsilon * conditioning * total * magnitude};
}

/// The standard deviation of log A over `spread`, in the limit of small spread.
CERTA_MAY_INLINE double deviation_per_spread(double growth) {
  const double square = growth * growth;
  const double bend = fabs(growth) < 0.1 ? 1.0 / 12 - square * (1.0 / 720 - square * (1.0 / 30240 - square / 1209600))
                                         : (-1 / expm1(-growth) - 1 / growth - 0.5) / growth;
  const double centre = 0.5 + bend * growth;
  return sqrt(centre * centre + bend);
}

/// A proved upper bound on the put. A is at least any leading part of the average, and that is at
/// least its geometric counterpart, which is lognormal.
CERTA_MAY_INLINE double put_ceiling(double log_strike, double spread, double growth) {
  const double log_absolute_strike = log_strike + log(average_growth(growth));
  double chance = 1;
  for (int halvings = 0; halvings < 24; ++halvings) {
    const double part = std::ldexp(1.0, -halvings);
    const double log_median = log(part) + 0.5 * part * (growth - 0.5 * spread * spread);
    chance = fmin(chance, normal_cdf((log_absolute_strike - log_median) / (spread * sqrt(part / 3))));
  }
  return exp(log_strike) * chance;
}

/// The time value by the trapezoid rule on a Bromwich line, with a smooth window in place of Euler's
/// summation. The error counts aliasing, rounding, and the change under a shorter window.
CERTA_MAY_INLINE Estimate invert(double log_strike, double spread, double growth) {
  const double ceiling = log_strike < 0 ? put_ceiling(log_strike, spread, growth) : 1;
  if (ceiling < 1e-13) {
    return {0, ceiling};
  }
  constexpr double damping = 7;  // Aliasing falls as exp(-4 damping); rounding grows as exp(damping).
  constexpr double step = pi / 2;
  const double mean = average_growth(growth);
  const double clock = 0.25 * spread * spread;
  const double nu = 0.5 * growth / clock - 1;
  const double log_z = -log(2 * clock * mean) - log_strike;
  const double abscissa = fmax(growth, 0.0) + damping;

  // As a function of expiry the price has a rounded kink of this width, which must be resolved.
  const double kink = spread * deviation_per_spread(growth) * average_growth(-fmax(growth, 0.0));
  const double resolved = fmin(6.5 / (kink * step), 4000.0);
  const double taper = 4.5 + 0.03 * resolved;
  const double middle = resolved + 7 * taper;
  const double shorter_middle = 0.9 * resolved + 6.5 * taper;
  const int count = static_cast<int>(middle + 6.5 * taper);

  double call = 0;
  double shorter_call = 0;
  double rounding = 0;
  for (int j = 0; j < count; ++j) {
    const Number lambda{abscissa, j * step};
    const Number log_scale = Number{abscissa - log(mean), (j % 4) * step} - complex_log(lambda * (lambda + -growth));
    const Term term = kummer_series(lambda.re / clock, lambda.im / clock, nu, log_z, log_scale);
    const double weight = (j == 0 ? 0.5 : 1) * step / pi;
    const double window = normal_cdf((middle - j) / taper);
    call += weight * window * term.value.re;
    shorter_call += weight * normal_cdf((shorter_middle - j) / taper) * term.value.re;
    rounding += weight * window * term.rounding;
  }
  const double aliasing = 6 * exp(-4 * damping);
  const double error = aliasing + rounding + 2 * fabs(call - shorter_call);
  return ceiling < error ? Estimate{0, ceiling} : Estimate{call - fmax(-expm1(log_strike), 0.0), error};
}

/// Below this deviation of log A, inversion gets slow and loses digits.
inline constexpr double least_deviation = 0.06;

/// Prices at small deviations, all with the strike at one number of deviations from the mean. There
/// the excess over Black's formula is the square of the deviation times a smooth function. That
/// function extends to negative deviations, which swap call and put, so a small deviation lies
/// between nodes where inversion works well.
class SmallDeviations {
 public:
  CERTA_MAY_INLINE SmallDeviations(double moneyness, double growth) : moneyness_(moneyness) {
    for (int i = 0; i < nodes; ++i) {
      const double log_strike = moneyness * node(i);
      const double deviation = fabs(node(i));
      excess_[i] = invert(log_strike, deviation / deviation_per_spread(growth), growth);
      excess_[i].value -= black_time_value(exp(log_strike), log_strike, deviation);
    }
  }

  CERTA_MAY_INLINE Estimate at(double deviation) const {
    double excess = 0;
    double coarser_excess = 0;
    double error = 0;
    for (int i = 0; i < nodes; ++i) {
      double weight = deviation * deviation / (node(i) * fabs(node(i)));
      for (int j = 0; j < nodes; ++j) {
        if (j == nodes - 1 && i < j) {
          coarser_excess += weight * excess_[i].value;
        }
        weight *= j == i ? 1 : (deviation - node(j)) / (node(i) - node(j));
      }
      excess += weight * excess_[i].value;
      error += fabs(weight) * excess_[i].error;
    }
    // The last node's contribution vanishes at some strikes, so a floor of its usual size is added.
    const double truncation = fabs(excess - coarser_excess) + 1e-8 * deviation * deviation;
    const double log_strike = moneyness_ * deviation;
    return {black_time_value(exp(log_strike), log_strike, deviation) + excess, error + truncation};
  }

 private:
  static constexpr int nodes = 8;
  CERTA_INLINE static double node(int i) { return (least_deviation + 0.01 * (i - i % 2)) * (i % 2 == 0 ? 1 : -1); }

  double moneyness_;
  Estimate excess_[nodes]{};
};

}  // namespace laplace

/// The out-of-the-money Asian, for any strike and growth and any positive spread.
CERTA_MAY_INLINE Estimate asian_time_value(double log_strike, double spread, double growth) {
  const double deviation = spread * laplace::deviation_per_spread(growth);
  if (deviation >= laplace::least_deviation) {
    return laplace::invert(log_strike, spread, growth);
  }
  if (fabs(log_strike) >= 11 * deviation) {
    return {0, 1e-15};
  }
  return laplace::SmallDeviations(log_strike / deviation, growth).at(deviation);
}

}  // namespace certa::pricing

// Europeans under Heston's model: Lewis's (2001) integral of the difference from Black's formula, on a contour tilted
// so that it decays (Andersen and Lake 2018), by a double-exponential rule. There is no range of strikes to truncate.
#pragma once

#include "pricing/fields.hpp"

namespace certa::pricing {

namespace heston {

using laplace::Number;
using laplace::quotient;

CERTA_INLINE Number complex_exp(Number z) { return Number{std::cos(z.im), std::sin(z.im)} * exp(z.re); }

CERTA_INLINE Number complex_sqrt(Number z) {
  const double large = sqrt(0.5 * (sqrt(norm(z)) + fabs(z.re)));
  const double small = 0.5 * fabs(z.im) / large;
  return {z.re >= 0 ? large : small, std::copysign(z.re >= 0 ? small : large, z.im)};
}

/// (exp(z) - 1) / z.
CERTA_INLINE Number relative_expm1(Number z) {
  const double half_sine = std::sin(0.5 * z.im);
  return norm(z) < 1e-40
             ? Number{1, 0}
             : quotient({expm1(z.re) * std::cos(z.im) - 2 * half_sine * half_sine, exp(z.re) * std::sin(z.im)}, z);
}

/// log(1 + z) / z.
CERTA_INLINE Number relative_log1p(Number z) {
  return norm(z) < 1e-40 ? Number{1, 0}
                         : quotient({0.5 * std::log1p(2 * z.re + norm(z)), std::atan2(z.im, 1 + z.re)}, z);
}

struct Integrand {
  double expiry, variance, reversion, long_variance, wobble, correlation;
  double log_moneyness, black_variance;
  /// The contour's direction.
  Number slant;

  /// Lewis's integrand is (`by_black` - `by_heston`) / a, where each is a characteristic function times exp(`wave`).
  struct Point {
    Number u, a, wave, by_black, by_heston;
    /// The exponent's derivative by today's variance is -a `approach` / (1 + `bend`), and `approach` is
    /// (1 - exp(-`root` expiry)) / (2 `root`).
    Number root, approach, bend;
  };

  CERTA_INLINE Point at(double x) const {
    const Number u = slant * x;
    const Number a = u * u + 0.25;
    const Number beta = Number{u.im - 0.5, -u.re} * (correlation * wobble) + reversion;
    const Number root = complex_sqrt(beta * beta + a * (wobble * wobble));
    const Number settled = quotient(a * -1.0, beta + root);
    const Number approach = relative_expm1(root * -expiry) * (0.5 * expiry);
    const Number bend = settled * approach * (wobble * wobble);
    const Number exponent = settled * (approach * relative_log1p(bend) * -2.0 + expiry) * (reversion * long_variance) -
                            quotient(a * approach, bend + 1.0) * variance;
    const Number wave = Number{-u.im, u.re} * log_moneyness;
    return {.u = u,
            .a = a,
            .wave = wave,
            .by_black = complex_exp(wave - a * (0.5 * black_variance)),
            .by_heston = complex_exp(wave + exponent),
            .root = root,
            .approach = approach,
            .bend = bend};
  }

  /// `size` gains that of the terms that cancel.
  CERTA_NO_INLINE double operator()(double x, double& size) const {
    const Point point = at(x);
    size = (laplace::size(point.by_black) + laplace::size(point.by_heston)) * (1 + laplace::size(point.wave) / 16) /
           sqrt(norm(point.a));
    return quotient((point.by_black - point.by_heston) * slant, point.a).re;
  }

  /// Far out, the integrand turns at the rate `turning` and decays at `reach` times sqrt(1 - correlation^2).
  CERTA_INLINE double reach() const { return (variance + reversion * long_variance * expiry) / wobble; }
  CERTA_INLINE double turning() const { return log_moneyness - correlation * reach(); }
};

/// The steepest contour. Below a slope of 1, Black's characteristic function still decays along it.
inline constexpr double steepest_slope = 0.4;
/// Along a flatter contour the integrand's phase moves by more than 10 radians while its size falls by a factor of e.
inline constexpr double flattest_slope = 0.1;

/// The option's row, with the root of the variance that is expected on average up to expiry.
CERTA_INLINE Row<double> row_at_mean_variance(const Option& option) {
  const double variance = option.volatility * option.volatility;
  const double long_variance = option.long_run_volatility * option.long_run_volatility;
  const double mean_variance =
      long_variance + (variance - long_variance) * average_growth(-option.mean_reversion * option.expiry);
  Row<double> row = row_of(option);
  row.volatility = sqrt(fmax(mean_variance, 0.0));
  return row;
}

CERTA_INLINE Integrand integrand_of(const Option& option, const Reduced<double>& reduced) {
  Integrand integrand{.expiry = option.expiry,
                      .variance = option.volatility * option.volatility,
                      .reversion = option.mean_reversion,
                      .long_variance = option.long_run_volatility * option.long_run_volatility,
                      .wobble = fmax(option.volatility_of_variance, 1e-15),
                      .correlation = option.correlation,
                      .log_moneyness = -reduced.log_strike,
                      .black_variance = reduced.spread * reduced.spread,
                      .slant = {1, 0}};
  const double decay = sqrt(1 - option.correlation * option.correlation) * integrand.reach();
  const double slope = integrand.turning() * integrand.log_moneyness > 0
                           ? steepest_slope
                           : fmin(steepest_slope, 0.5 * decay / fabs(integrand.turning()));
  // At a correlation near 1 or -1 that slope vanishes, and leaves a slow oscillation that no step resolves. A tilt to
  // the other side damps it. Black's term then first grows, by about exp((slope z)^2 / 2) for a strike that is z
  // standard deviations from the forward, so the slope is at most 1 / z.
  const double opposite_slope = fmin(steepest_slope, reduced.spread / fabs(integrand.log_moneyness));
  integrand.slant.im = slope < fmin(flattest_slope, opposite_slope) ? std::copysign(opposite_slope, integrand.turning())
                                                                    : std::copysign(slope, integrand.log_moneyness);
  return integrand;
}

/// What Heston adds to Black, as a fraction of the geometric mean of forward and strike.
CERTA_MAY_INLINE Estimate integrate(const Integrand& integrand, double tolerance) {
  // x = scale exp(t - exp(-t)), which crowds towards 0 and spreads evenly in the logarithm beyond.
  const double scale = 0.25 / (1 + sqrt(integrand.black_variance));
  double sum = 0;
  double rounding = 0;
  double before = 0;
  double last_change = HUGE_VAL;
  double end = 40;
  for (int level = 0;; ++level) {
    const double step = std::ldexp(0.25, -level);
    for (int j = level == 0 ? 0 : 1; j * step < end; j += level == 0 ? 1 : 2) {
      const double t = j * step - 3.5;
      const double x = scale * exp(t - exp(-t));
      double size = 0;
      sum += x * (1 + exp(-t)) * integrand(x, size);
      rounding += x * (1 + exp(-t)) * size;
      end = level == 0 && x > 1 && x * size < 1e-4 * tolerance ? j * step : end;
    }
    const double change = fabs(sum * step - before);
    before = sum * step;
    // Two sums can agree by chance, so the change before must be small too.
    if (const double error = change + 0.01 * last_change; level >= 2 && (error < tolerance || level == 7)) {
      return {before / pi, (error + 0.01 * tolerance + 64 * epsilon * rounding * step) / pi};
    }
    last_change = change;
  }
}

}  // namespace heston

/// `tolerance` is a fraction of spot.
CERTA_NO_INLINE Quote<double> heston_quote(const Option& option, double tolerance) {
  const Row<double> row = heston::row_at_mean_variance(option);
  const Reduced<double> reduced = reduce(row);
  const double by_black = black_time_value(reduced.relative_strike, reduced.log_strike, reduced.spread);
  if (reduced.spread < 1e-15 || reduced.relative_strike < 1e-15) {
    return quote(row, reduced, by_black, 1e-15);
  }
  const double unit = sqrt(reduced.relative_strike);
  const Estimate excess = heston::integrate(heston::integrand_of(option, reduced),
                                            fmax(tolerance * option.spot / reduced.forward / unit, 1e-15));
  return quote_or_limits(row, reduced, {by_black + unit * excess.value, unit * excess.error},
                         fmin(reduced.relative_strike, 1.0));
}

}  // namespace certa::pricing

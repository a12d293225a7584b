// The integrand of Lewis's (2001) formula for a European under Heston's model, with Black's model as a control variate.
// With F and K today's values of the share and the strike,
//
//   price = Black's price + sqrt(F K) / pi Re integral of exp(i u log(F / K)) (phi_black(u) - phi_heston(u)) / a du,
//
// where u runs from 0 to infinity, a = u^2 + 1/4, and each phi is a characteristic function at u - i/2. The contour is
// tilted into the complex plane, so that the integrand decays instead of oscillating (Andersen and Lake 2018).
#pragma once

#include "pricing/methods/complex_functions.hpp"
#include "pricing/methods/plain_option.hpp"

namespace certa::pricing::heston {

struct Integrand {
  double expiry;
  /// Heston's parameters: today's variance, the rate of mean reversion, the long-run variance, the volatility of the
  /// variance, and its correlation with the spot.
  double v0, kappa, theta, sigma, rho;
  /// log(F / K), and the total variance that Black's model is given.
  double log_moneyness, black_variance;
  /// The contour is u = direction x, for real x.
  Complex128 direction;

  /// The integrand is (`black_term` - `heston_term`) / a.
  struct Point {
    Complex128 u, a;
    /// i u log(F / K).
    Complex128 phase;
    /// Each characteristic function times exp(`phase`).
    Complex128 black_term, heston_term;
    /// From the solution of the Riccati equation. `root` is the root of its discriminant, and `relaxation` is
    /// (1 - exp(-root expiry)) / (2 root). The derivative of log(phi_heston) by v0 is -a relaxation / (1 + `feedback`).
    Complex128 root, relaxation, feedback;
  };

  /// Nothing here divides by sigma, so it keeps its digits as sigma goes to 0.
  CERTA_INLINE Point at(double x) const {
    const Complex128 u = direction * x;
    const Complex128 a = u * u + 0.25;
    // The coefficient D of v0 in log(phi_heston) solves D' = sigma^2 D^2 / 2 - beta D - a / 2, with
    // beta = kappa - rho sigma (1/2 + i u). `equilibrium` is D's limit at a long expiry.
    const Complex128 beta = Complex128{u.im - 0.5, -u.re} * (rho * sigma) + kappa;
    const Complex128 root = complex_sqrt(beta * beta + a * (sigma * sigma));
    const Complex128 equilibrium = quotient(a * -1.0, beta + root);
    const Complex128 relaxation = relative_expm1(root * -expiry) * (0.5 * expiry);
    const Complex128 feedback = equilibrium * relaxation * (sigma * sigma);
    const Complex128 log_phi = equilibrium * (relaxation * relative_log1p(feedback) * -2.0 + expiry) * (kappa * theta) -
                               quotient(a * relaxation, feedback + 1.0) * v0;
    const Complex128 phase = Complex128{-u.im, u.re} * log_moneyness;
    return {.u = u,
            .a = a,
            .phase = phase,
            .black_term = complex_exp(phase - a * (0.5 * black_variance)),
            .heston_term = complex_exp(phase + log_phi),
            .root = root,
            .relaxation = relaxation,
            .feedback = feedback};
  }

  /// The real integrand over x. It sets `size` to the size of the terms that cancel, which governs the rounding error.
  CERTA_NO_INLINE double operator()(double x, double& size) const {
    const Point point = at(x);
    size = (l1_norm(point.black_term) + l1_norm(point.heston_term)) * (1 + l1_norm(point.phase) / 16) /
           sqrt(norm(point.a));
    return quotient((point.black_term - point.heston_term) * direction, point.a).re;
  }

  /// Far out on the real axis, Heston's term decays at the rate `far_scale` sqrt(1 - rho^2), and its phase turns at the
  /// rate `far_frequency`.
  CERTA_INLINE double far_scale() const { return (v0 + kappa * theta * expiry) / sigma; }
  CERTA_INLINE double far_frequency() const { return log_moneyness - rho * far_scale(); }
};

/// A contour's slope is Im(u) / Re(u), and this is the steepest. Below a slope of 1, Black's characteristic function
/// still decays along it.
inline constexpr double steepest_slope = 0.4;
/// Along a flatter contour the integrand's phase moves by more than 10 radians while its size falls by a factor of e.
inline constexpr double flattest_slope = 0.1;

/// The slope for an integrand that decays on the strike's side at first, but on the other side far out. On the strike's
/// side, that of a remote strike is negligible long before it would grow again, and the rule ends there. On the other
/// side it first grows by exp((slope x deviations)^2 / 2), which a near strike can afford.
CERTA_INLINE double slope_that_damps(const Integrand& integrand) {
  constexpr double remote = 12;
  const double deviations = fabs(integrand.log_moneyness) / sqrt(integrand.black_variance);
  return deviations > remote ? std::copysign(0.5 * steepest_slope, integrand.log_moneyness)
                             : std::copysign(fmin(steepest_slope, 2 / deviations), integrand.far_frequency());
}

/// Below this strike over forward, Heston's model adds nothing to Black's that a double could show.
inline constexpr double negligible_strike = 1e-15;

/// The control variate: a European whose variance is the one that Heston's model expects on average up to expiry.
CERTA_INLINE PlainOption<double> control_variate(const Option& option) {
  const double v0 = option.volatility * option.volatility;
  const double theta = option.long_run_volatility * option.long_run_volatility;
  const double mean_variance = theta + (v0 - theta) * average_growth(-option.mean_reversion * option.expiry);
  PlainOption<double> european = plain_option_of(option);
  european.volatility = sqrt(fmax(mean_variance, 0.0));
  return european;
}

/// `terms` are those of the option's control variate.
CERTA_INLINE Integrand integrand_of(const Option& option, const Normalised<double>& terms) {
  constexpr double min_sigma = 1e-15;
  Integrand integrand{.expiry = option.expiry,
                      .v0 = option.volatility * option.volatility,
                      .kappa = option.mean_reversion,
                      .theta = option.long_run_volatility * option.long_run_volatility,
                      .sigma = fmax(option.volatility_of_variance, min_sigma),
                      .rho = option.correlation,
                      .log_moneyness = -terms.log_strike,
                      .black_variance = terms.total_vol * terms.total_vol,
                      .direction = {1, 0}};
  // The contour tilts to the side on which exp(phase) decays. If Heston's term turns the other way far out, the tilt
  // may take away only half of its decay there.
  const double decay = sqrt(1 - option.correlation * option.correlation) * integrand.far_scale();
  const double slope = integrand.far_frequency() * integrand.log_moneyness > 0
                           ? steepest_slope
                           : fmin(steepest_slope, 0.5 * decay / fabs(integrand.far_frequency()));
  // At a correlation near 1 or -1 that slope vanishes, and leaves a slow oscillation that no step resolves.
  integrand.direction.im =
      slope < flattest_slope ? slope_that_damps(integrand) : std::copysign(slope, integrand.log_moneyness);
  return integrand;
}

/// The double-exponential rule that integrates along the contour: the trapezoid rule in t, where
/// x = scale exp(t - exp(-t)). Its points crowd towards 0, and beyond that are evenly spaced in the logarithm. Level 0
/// also finds where the integrand becomes negligible, and each further level adds the midpoints.
namespace rule {

inline constexpr double first_step = 0.25;
/// Here x is below 1e-15 of the scale.
inline constexpr double first_t = -3.5;
/// Three levels give two changes, from which the error is estimated.
inline constexpr int min_level = 2;
inline constexpr int max_level = 7;

CERTA_INLINE double scale_of(const Integrand& integrand) { return 0.25 / (1 + sqrt(integrand.black_variance)); }

}  // namespace rule

}  // namespace certa::pricing::heston

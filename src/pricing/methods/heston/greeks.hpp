// The Greeks under Heston's model, by differentiating the integral in integrand.hpp under the integral sign.
// Differences of prices would not do: with a large volatility of variance, or a correlation near 1 in size, the density
// has a peak or an edge that is far narrower than its deviation.
//
// In that file's notation, F d/dF multiplies the integrand by 1/2 + i u, K d/dK by 1/2 - i u, and F^2 d^2/dF^2 by -a.
#pragma once

#include "pricing/methods/greeks.hpp"
#include "pricing/methods/heston/integrand.hpp"

namespace certa::pricing::heston {

/// The integrals that make up the Greeks. The first two are what Heston adds to F dV/dF and to K dV/dK. The others are
/// the whole of F^2 d^2V/dF^2, and of the derivatives by v0 and by the expiry at fixed F and K.
enum Derivative : int { by_share, by_strike, by_share_twice, by_variance, by_expiry, derivative_count };

struct Derivatives {
  double values[derivative_count];
  /// The sums of the sizes of their terms.
  double sizes[derivative_count];
};

/// Adds the integrands at `x` with a weight. Returns whether they all were negligible.
CERTA_NO_INLINE bool add_derivatives(Derivatives& sums, const Integrand& integrand, double x, double weight) {
  constexpr double negligible = 1e-14;
  const Integrand::Point point = integrand.at(x);
  const Complex128 iu{-point.u.im, point.u.re};
  const Complex128 excess = quotient(point.black_term - point.heston_term, point.a);
  // log(phi_heston) is -a (v0 loading + kappa theta times the loading's integral over time).
  const Complex128 inverse = quotient({1, 0}, point.feedback + 1.0);
  const Complex128 loading = point.relaxation * inverse;
  const Complex128 loading_by_expiry = complex_exp(point.root * -integrand.expiry) * inverse * inverse * 0.5;
  // These are in the order of Derivative.
  const Complex128 terms[derivative_count] = {
      excess * (iu + 0.5),
      excess * (iu * -1.0 + 0.5),
      point.heston_term,
      point.heston_term * loading,
      point.heston_term * (loading * (integrand.kappa * integrand.theta) + loading_by_expiry * integrand.v0),
  };
  // The first two may be nothing but rounding, so they are judged against the probabilities to which they are added.
  const double probability_size = weight * (l1_norm(point.black_term) + l1_norm(point.heston_term)) / (1 + x);
  bool is_negligible = true;
  CERTA_UNROLL
  for (int i = 0; i < derivative_count; ++i) {
    const double size = i == by_share || i == by_strike ? probability_size : weight * l1_norm(terms[i]);
    sums.values[i] += weight * (terms[i] * integrand.direction).re;
    sums.sizes[i] += size;
    is_negligible = is_negligible && size <= negligible * sums.sizes[i];
  }
  return is_negligible;
}

/// The price's contour may be nearly flat, where the integrand decays on the strike's side at first but on the other
/// side far out. The derivatives lack the price's factor of 1 / a, and need a contour on which they decay.
CERTA_INLINE Integrand on_contour_for_derivatives(Integrand integrand) {
  if (integrand.far_frequency() * integrand.log_moneyness <= 0) {
    integrand.direction.im = slope_that_damps(integrand);
  }
  return integrand;
}

/// The step is halved until every integral has converged, relative to the sizes of its terms.
CERTA_MAY_INLINE Derivatives integrate_derivatives(const Integrand& integrand) {
  constexpr double tolerance = 1e-10;
  const double scale = rule::scale_of(integrand);
  Derivatives sums{};
  Derivatives integrals{};
  // Level 0 shortens this range to where the integrands become negligible. integrand.hpp describes the rule.
  double range_of_t = 60;
  for (int level = 0;; ++level) {
    const double step = std::ldexp(rule::first_step, -level);
    const int first = level == 0 ? 0 : 1;
    const int stride = level == 0 ? 1 : 2;
    for (int j = first; j * step < range_of_t; j += stride) {
      const double t = j * step + rule::first_t;
      const double x = scale * exp(t - exp(-t));
      const bool is_negligible = add_derivatives(sums, integrand, x, x * (1 + exp(-t)) / pi);
      if (level == 0 && is_negligible) {
        range_of_t = j * step;
      }
    }
    bool has_converged = level >= rule::min_level;
    CERTA_UNROLL
    for (int i = 0; i < derivative_count; ++i) {
      has_converged =
          has_converged && fabs(step * sums.values[i] - integrals.values[i]) <= tolerance * step * sums.sizes[i];
      integrals.values[i] = step * sums.values[i];
    }
    if (has_converged || level == rule::max_level) {
      return integrals;
    }
  }
}

CERTA_NO_INLINE Greeks<double> greeks(Option option) {
  // Today's variance may stay at 0, as long as mean reversion brings some.
  constexpr double min_total_vol = 1e-9;
  const Option raised = with_min_total_vol(option, min_total_vol);
  if (raised.expiry > option.expiry || normalise(control_variate(option)).total_vol < min_total_vol) {
    option = raised;
  }
  const Normalised<double> terms = normalise(control_variate(option));
  const Integrand integrand = on_contour_for_derivatives(integrand_of(option, terms));
  const Derivatives integrals =
      terms.relative_strike < negligible_strike ? Derivatives{} : integrate_derivatives(integrand);
  const auto integral = [&](Derivative which) {
    return terms.forward * sqrt(terms.relative_strike) * integrals.values[which];
  };

  // The value is the sum of F dV/dF and K dV/dK.
  const double sign = sign_of(option);
  const double d1 = 0.5 * terms.total_vol - terms.log_strike / terms.total_vol;
  const double share_leg = sign * terms.forward * normal_cdf(sign * d1) + integral(by_share);
  const double strike_leg = -sign * terms.strike * normal_cdf(sign * (d1 - terms.total_vol)) + integral(by_strike);
  Greeks<double> result = without_higher_greeks();
  result.delta = share_leg / option.spot;
  result.gamma = fmax(integral(by_share_twice), 0.0) / option.spot / option.spot;
  result.vega = 2 * option.volatility * integral(by_variance);
  result.theta = option.dividend * share_leg + option.rate * strike_leg - integral(by_expiry);
  result.rho = -option.expiry * strike_leg;
  return result;
}

}  // namespace certa::pricing::heston

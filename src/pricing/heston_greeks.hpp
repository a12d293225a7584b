// The Greeks under Heston's model, by differentiating Lewis's integral under the integral sign. Differences of prices
// would not do: with a large volatility of variance, or a correlation near 1 in size, the density has a peak or an edge
// that is far narrower than its deviation.
//
// With F and K today's values of the share and the strike, a call is Black's plus sqrt(F K) / pi times the integral of
// (by_black - by_heston) / a, where a = u^2 + 1/4. F d/dF multiplies that integrand by 1/2 + i u, and F^2 d^2/dF^2 by
// -a.
#pragma once

#include "pricing/greeks.hpp"
#include "pricing/heston.hpp"

namespace certa::pricing {

namespace heston {

/// The integrals that make up the Greeks. The first two are what Heston adds to F dV/dF and to K dV/dK. The others are
/// the whole of F^2 d^2V/dF^2, and of the derivatives by today's variance and by the expiry at fixed F and K.
enum Derivative : int { by_share, by_strike, by_share_twice, by_variance, by_expiry, derivative_count };

struct Derivatives {
  double values[derivative_count];
  /// The sums of the sizes of their terms.
  double sizes[derivative_count];
};

/// Adds the integrands at `x` with a weight. Returns whether they all were negligible.
CERTA_NO_INLINE bool add_derivatives(Derivatives& sums, const Integrand& integrand, double x, double weight) {
  const Integrand::Point point = integrand.at(x);
  const Number iu{-point.u.im, point.u.re};
  const Number excess = quotient(point.by_black - point.by_heston, point.a);
  // The exponent is -a (variance x loading + reversion x long_variance x the loading's integral over time).
  const Number inverse = quotient({1, 0}, point.bend + 1.0);
  const Number loading = point.approach * inverse;
  const Number loading_by_expiry = complex_exp(point.root * -integrand.expiry) * inverse * inverse * 0.5;
  const Number terms[derivative_count] = {
      excess * (iu + 0.5), excess * (iu * -1.0 + 0.5), point.by_heston, point.by_heston * loading,
      point.by_heston *
          (loading * (integrand.reversion * integrand.long_variance) + loading_by_expiry * integrand.variance)};
  // The first two are added to probabilities, and may be nothing but rounding.
  const double probability = weight * (laplace::size(point.by_black) + laplace::size(point.by_heston)) / (1 + x);
  bool is_negligible = true;
  CERTA_UNROLL
  for (int i = 0; i < derivative_count; ++i) {
    const double size = i <= by_strike ? probability : weight * laplace::size(terms[i]);
    sums.values[i] += weight * (terms[i] * integrand.slant).re;
    sums.sizes[i] += size;
    is_negligible = is_negligible && size <= 1e-14 * sums.sizes[i];
  }
  return is_negligible;
}

/// The price's contour may be nearly flat, where the integrand decays on the strike's side at first but on the other
/// side far out. The derivatives lack the price's factor of 1 / a, and need a contour on which they decay.
CERTA_INLINE Integrand on_contour_for_derivatives(Integrand integrand) {
  if (integrand.turning() * integrand.log_moneyness > 0) {
    return integrand;
  }
  // On the strike's side, the integrand of a remote strike is negligible long before it would grow again, and the rule
  // ends there. On the other side it first grows by exp((slope x deviations)^2 / 2), which a near strike can afford.
  constexpr double remote = 12;
  const double deviations = fabs(integrand.log_moneyness) / sqrt(integrand.black_variance);
  integrand.slant.im = deviations > remote ? std::copysign(0.5 * steepest_slope, integrand.log_moneyness)
                                           : std::copysign(fmin(steepest_slope, 2 / deviations), integrand.turning());
  return integrand;
}

/// By the price's double-exponential rule, with the step halved until all have settled.
CERTA_MAY_INLINE Derivatives integrate_derivatives(const Integrand& integrand) {
  constexpr double tolerance = 1e-10;
  constexpr int last_level = 7;
  const double scale = 0.25 / (1 + sqrt(integrand.black_variance));
  Derivatives sums{};
  Derivatives found{};
  double end = 60;
  for (int level = 0;; ++level) {
    const double step = std::ldexp(0.25, -level);
    for (int j = level == 0 ? 0 : 1; j * step < end; j += level == 0 ? 1 : 2) {
      const double t = j * step - 3.5;
      const double x = scale * exp(t - exp(-t));
      const bool is_negligible = add_derivatives(sums, integrand, x, x * (1 + exp(-t)) / pi);
      end = level == 0 && is_negligible ? j * step : end;
    }
    bool has_settled = level >= 2;
    CERTA_UNROLL
    for (int i = 0; i < derivative_count; ++i) {
      has_settled = has_settled && fabs(step * sums.values[i] - found.values[i]) <= tolerance * step * sums.sizes[i];
      found.values[i] = step * sums.values[i];
    }
    if (has_settled || level == last_level) {
      return found;
    }
  }
}

}  // namespace heston

CERTA_NO_INLINE Greeks<double> heston_greeks(Option option) {
  // Today's variance may be 0 as long as mean reversion brings some.
  if (const Option raised = with_least_spread(option, 1e-9);
      raised.expiry > option.expiry || reduce(heston::row_at_mean_variance(option)).spread < 1e-9) {
    option = raised;
  }
  const Reduced<double> reduced = reduce(heston::row_at_mean_variance(option));
  const heston::Integrand integrand = heston::on_contour_for_derivatives(heston::integrand_of(option, reduced));
  const heston::Derivatives integrals =
      reduced.relative_strike < 1e-15 ? heston::Derivatives{} : heston::integrate_derivatives(integrand);
  const auto integral = [&](heston::Derivative which) {
    return reduced.forward * sqrt(reduced.relative_strike) * integrals.values[which];
  };

  // The value is the sum of F dV/dF and K dV/dK.
  const double sign = sign_of(option);
  const double d1 = 0.5 * reduced.spread - reduced.log_strike / reduced.spread;
  const double share_leg = sign * reduced.forward * normal_cdf(sign * d1) + integral(heston::by_share);
  const double strike_leg =
      -sign * reduced.strike * normal_cdf(sign * (d1 - reduced.spread)) + integral(heston::by_strike);
  Greeks<double> greeks = without_higher_greeks();
  greeks.delta = share_leg / option.spot;
  greeks.gamma = fmax(integral(heston::by_share_twice), 0.0) / option.spot / option.spot;
  greeks.vega = 2 * option.volatility * integral(heston::by_variance);
  greeks.theta = option.dividend * share_leg + option.rate * strike_leg - integral(heston::by_expiry);
  greeks.rho = -option.expiry * strike_leg;
  return greeks;
}

}  // namespace certa::pricing

// Today's market as plain pointers, which the host and a GPU can both read.
#pragma once

#include <chrono>

#include "xva/market/curve.hpp"

namespace certa::xva {

inline constexpr int max_currencies = 16;

/// The market of one currency. Currency 0 is the run's own, in which all values are reported.
struct Economy {
  Curve discount;
  /// The value of one unit, in the run's currency.
  double spot;
  double mean_reversion;
};

struct MarketView {
  /// By currency.
  const Economy* economies;
  const Pillar* pillars;
  /// The notionals of the legs that amortise, and the coupons of the legs that are listed.
  const double* notionals;
  /// The maturity of the zero-coupon bond that is the numeraire. Long runs converge best if it is near their last date.
  double horizon;
  std::chrono::sys_days today;

  /// Today's value, in the run's currency, of one unit of `currency` that is paid at `time`.
  CERTA_INLINE double present_value(int currency, double time) const {
    return economies[currency].spot * math::exp(-integrated_rate_at(pillars, economies[currency].discount, time));
  }

  /// How much the logarithm of a bond falls for a unit rise in its currency's state. This is H(T) of the linear
  /// Gauss-Markov form of Hull-White, shifted to be zero at the horizon: H(T) = (1 - exp(-a (T - horizon))) / a.
  CERTA_INLINE double loading(int currency, double maturity) const {
    return reverting_span(currency, maturity - horizon);
  }

  /// H(to) - H(from). Subtracting the two loadings would lose all digits long after the horizon.
  CERTA_INLINE double loading_between(int currency, double from, double to) const {
    return math::exp(economies[currency].mean_reversion * (horizon - from)) * reverting_span(currency, to - from);
  }

  /// (1 - exp(-a span)) / a for the currency's mean reversion a, with its limit where a is 0.
  CERTA_INLINE double reverting_span(int currency, double span) const {
    const double reversion = economies[currency].mean_reversion;
    return math::fabs(reversion) < 1e-100 ? span : -math::expm1(-reversion * span) / reversion;
  }
};

}  // namespace certa::xva

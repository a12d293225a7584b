// The Gaussian state of the cross-currency model, and the value of a bond in it.
//
// The numeraire is the domestic bond that matures at a horizon. A value divided by the numeraire is called deflated,
// and is a martingale. With n currencies the state has 2n - 1 factors: the Hull-White rate x of each currency, and then
// the logarithm of each foreign currency's deflated bond of that horizon. They are stored without their drifts.
//
// The "rate" x is the state of the linear Gauss-Markov form of Hull-White, and not the short rate itself. A bond's
// loading H (market/market_view.hpp) is how far its logarithm falls for a unit rise in x. model.cpp has the dynamics.
#pragma once

#include "xva/market/market_view.hpp"
#include "xva/model/path_pack.hpp"

namespace certa::xva {

inline constexpr int max_factors = 2 * max_currencies - 1;

/// The covariance matrix of one currency's rate and FX factors, from today to some time.
struct StateMoments {
  double rate_variance, covariance, fx_variance;
};

/// The logarithm of a bond's deflated value in the run's currency, over today's: fx - H x - H^2 Var(x) / 2, where H is
/// the bond's loading, x its currency's rate, and fx the same logarithm for a bond with no loading.
template <class Real>
CERTA_INLINE Real bond_log_growth(Real fx, Real rate, Real rate_variance, Real loading) {
  return fx - loading * (rate + 0.5 * loading * rate_variance);
}

/// The states of some paths, by node, factor and path. A node is one of the simulation grid's times.
struct States {
  double* values;
  std::int64_t stride;
  /// By node and currency.
  const StateMoments* moments;
  int currencies;

  CERTA_INLINE int factors() const { return 2 * currencies - 1; }
  CERTA_INLINE double& at(int node, int factor, std::int64_t path) const {
    return values[(std::int64_t{node} * factors() + factor) * stride + path];
  }
  CERTA_INLINE const StateMoments& moments_at(int node, int currency) const {
    return moments[node * currencies + currency];
  }

  /// A currency's rate x, with its quanto drift, which is minus its covariance with that currency's FX factor.
  template <class Pack = OnePath>
  CERTA_INLINE auto rate(int node, int currency, std::int64_t path) const {
    return Pack::load(&at(node, currency, path)) - moments_at(node, currency).covariance;
  }

  /// `bond_log_growth` at a node.
  template <class Pack = OnePath, class Real = typename Pack::Real>
  CERTA_INLINE Real log_growth(int node, int currency, double loading, std::int64_t path) const {
    const StateMoments& second_moments = moments_at(node, currency);
    const Real fx = currency == 0
                        ? Real(0.0)
                        : Pack::load(&at(node, currencies + currency - 1, path)) - 0.5 * second_moments.fx_variance;
    return bond_log_growth<Real>(fx, rate<Pack>(node, currency, path), second_moments.rate_variance, loading);
  }
};

}  // namespace certa::xva

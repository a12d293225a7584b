// Flows and options valued one by one on a path. Values are deflated, and in the run's currency.
#pragma once

#include "cva/leg.hpp"
#include "cva/paths.hpp"

namespace certa::xva {

/// A time at which trades are valued.
struct Stage {
  double time;
  int node;
};

/// A flow with what it needs of the model.
struct Claim {
  Flow flow;
  double loading, rolled_loading;
  int rolled_currency;
  /// Where it rolls.
  int node;
  /// In a swaption, its loading beyond that of the expiry.
  double loading_after_expiry = 0;

  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real value(const States& states, Stage stage, std::int64_t path) const {
    using math::exp;
    if (stage.time >= (flow.rolls() ? flow.until : flow.time) - tie) {
      return 0.0;
    }
    if (stage.time <= flow.time + tie) {
      return flow.value * exp(states.log_growth<Lane>(stage.node, flow.currency, loading, path));
    }
    return flow.value * exp(states.log_growth<Lane>(node, flow.currency, loading, path) -
                            states.log_growth<Lane>(node, rolled_currency, rolled_loading, path) +
                            states.log_growth<Lane>(stage.node, rolled_currency, rolled_loading, path));
  }
};

/// Its claims are what exercise brings. An FX option has two: the one received, and the one paid.
struct Choice {
  int first_claim, claims;
  /// 1 if bought, -1 if sold.
  double position;
  double expiry;
  /// When it has no value left.
  double end;
  bool is_swaption;
  /// A swaption is exercised where `side * (rate - boundary) > 0` at `node`. That rate is centred under the forward
  /// measure of the expiry, whose loading this is.
  double side, boundary;
  int node;
  double loading = 0;

  /// `variance` is what is left before expiry: of the rate for a swaption, and of the forward's logarithm otherwise.
  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real value(const Claim* all, const States& states, Stage stage, double variance,
                          std::int64_t path) const {
    using math::log;
    using math::normal_cdf;
    using math::select;
    if (stage.time >= end - tie) {
      return 0.0;
    }
    const Claim* own = all + first_claim;
    const double deviation = math::fmax(math::sqrt(math::fmax(variance, 0.0)), 1e-150);
    if (!is_swaption) {
      const Real received = own[0].value<Lane>(states, stage, path);
      const Real paid = -own[1].value<Lane>(states, stage, path);
      const Real distance = log(received / paid) / deviation;
      return position *
             (received * normal_cdf(distance + 0.5 * deviation) - paid * normal_cdf(distance - 0.5 * deviation));
    }
    const bool has_expired = stage.time >= expiry - tie;
    const int seen = has_expired ? node : stage.node;
    const int currency = own->flow.currency;
    const Real distance = states.rate<Lane>(seen, currency, path) +
                          (loading * states.moments_at(seen, currency).rate_variance - boundary);
    Real sum = 0.0;
    for (int i = 0; i < claims; ++i) {
      const Real chance = has_expired
                              ? select(side * distance > 0.0, Real(1.0), Real(0.0))
                              : normal_cdf((distance - own[i].loading_after_expiry * variance) * (side / deviation));
      sum = sum + chance * own[i].value<Lane>(states, stage, path);
    }
    return position * sum;
  }
};

}  // namespace certa::xva

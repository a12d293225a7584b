// Flows and options valued one by one on a path. Values are deflated, and in the run's currency.
#pragma once

#include "xva/snapshots.hpp"

namespace certa::xva {

/// A flow with what it needs of the model.
struct Claim {
  Flow flow;
  double loading, rolled_loading;
  int rolled_currency;
  /// Where it rolls.
  int node = 0;
  /// In a swaption, its loading beyond that of the expiry.
  double loading_after_expiry = 0;

  /// The value of its bond, whether or not that has matured.
  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real bond_value(const Paths& paths, int stage, std::int64_t path) const {
    using math::exp;
    return flow.value * exp(paths.log_growth<Lane>(stage, flow.currency, loading, path));
  }

  /// Its value on the paths where it is still a plain bond, and otherwise 0.
  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real value_as_bond(const Paths& paths, int stage, std::int64_t path) const {
    using math::select;
    const double end = paths.clock.bond_end(flow);
    if (paths.clock.stages[stage].first >= end) {
      return 0.0;
    }
    return select(paths.time<Lane>(stage, path) < end, bond_value<Lane>(paths, stage, path), Real(0.0));
  }

  /// Its value on the paths where it has rolled and is not yet paid, and otherwise 0.
  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real value_as_rolled(const Paths& paths, int stage, std::int64_t path) const {
    using math::exp;
    using math::select;
    const double begin = paths.clock.bond_end(flow);
    const double end = flow.until - tie;
    if (!flow.rolls() || paths.clock.stages[stage].last < begin || paths.clock.stages[stage].first >= end) {
      return 0.0;
    }
    const Real growth = exp(paths.states.log_growth<Lane>(node, flow.currency, loading, path) -
                            paths.states.log_growth<Lane>(node, rolled_currency, rolled_loading, path) +
                            paths.log_growth<Lane>(stage, rolled_currency, rolled_loading, path));
    const Real time = paths.time<Lane>(stage, path);
    return select(time >= begin && time < end, flow.value * growth, Real(0.0));
  }

  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real value(const Paths& paths, int stage, std::int64_t path) const {
    return value_as_bond<Lane>(paths, stage, path) + value_as_rolled<Lane>(paths, stage, path);
  }
};

/// What decides an option's exercise, as a linear combination of the states: the rate for a swaption, and the logarithm
/// of the forward for an FX option.
struct Underlying {
  static constexpr int terms = 4;
  int factors[terms];
  double weights[terms];

  /// `covariance(row, column)` is that of the states.
  template <class Covariance>
  CERTA_INLINE double variance(const Covariance& covariance) const {
    double sum = 0;
    for (int i = 0; i < terms * terms; ++i) {
      if (const double weight = weights[i / terms] * weights[i % terms]; weight != 0) {
        sum += weight * covariance(factors[i / terms], factors[i % terms]);
      }
    }
    return sum;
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
  double side = 0, boundary = 0;
  int node = 0;
  double loading = 0;
  Underlying underlying{};
  /// Of the underlying, from today to the expiry.
  double variance = 0;

  /// The probability that a swaption is exercised, under the forward measure of one claim (Jamshidian 1989). Its rate
  /// is `distance` past the boundary, and has `variance_left` before the expiry.
  template <class Real>
  CERTA_INLINE Real exercise_probability(const Claim& claim, Real distance, Real variance_left) const {
    using math::normal_cdf;
    return normal_cdf((distance - claim.loading_after_expiry * variance_left) * (side / deviation_of(variance_left)));
  }

  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real value(const Claim* all, const Paths& paths, int stage, std::int64_t path) const {
    using math::select;
    if (paths.clock.stages[stage].first >= end - tie) {
      return 0.0;
    }
    const Real value = is_swaption ? swaption_value<Lane>(all + first_claim, paths, stage, path)
                                   : fx_option_value<Lane>(all + first_claim, paths, stage, path);
    return select(paths.time<Lane>(stage, path) < end - tie, position * value, Real(0.0));
  }

 private:
  template <class Real>
  CERTA_INLINE static Real deviation_of(Real variance) {
    using math::fmax;
    using math::sqrt;
    return sqrt(fmax(variance, Real(1e-300)));
  }

  /// Black's formula.
  template <class Lane, class Real = typename Lane::Real>
  CERTA_INLINE Real fx_option_value(const Claim* own, const Paths& paths, int stage, std::int64_t path) const {
    using math::log;
    using math::normal_cdf;
    const auto variance_left = [&](double at) {
      return variance - underlying.variance([&](int row, int column) { return paths.covariance(at, row, column); });
    };
    const double* const positions = &paths.at(stage, Paths::position_field, path);
    const Real deviation =
        deviation_of<Real>(paths.clock.has_spans() ? Lane::map(positions, variance_left) : Real(variance_left(stage)));
    const Real received = own[0].bond_value<Lane>(paths, stage, path);
    const Real paid = -own[1].bond_value<Lane>(paths, stage, path);
    const Real distance = log(received / paid) / deviation;
    return received * normal_cdf(distance + 0.5 * deviation) - paid * normal_cdf(distance - 0.5 * deviation);
  }

  template <class Lane, class Real = typename Lane::Real>
  CERTA_INLINE Real swaption_value(const Claim* own, const Paths& paths, int stage, std::int64_t path) const {
    using math::select;
    const int currency = own->flow.currency;
    const Real distance_at_expiry = paths.states.rate<Lane>(node, currency, path) + (loading * variance - boundary);
    const Real was_exercised = select(side * distance_at_expiry > 0.0, Real(1.0), Real(0.0));
    const bool any_before_expiry = paths.clock.stages[stage].first < expiry - tie;
    const auto is_before_expiry = paths.time<Lane>(stage, path) < expiry - tie;
    const Real variance_so_far = paths.rate_variance<Lane>(stage, currency, path);
    const Real distance = paths.rate<Lane>(stage, currency, path) + (loading * variance_so_far - boundary);
    Real sum = 0.0;
    for (int i = 0; i < claims; ++i) {
      const Real chance =
          any_before_expiry
              ? select(is_before_expiry, exercise_probability<Real>(own[i], distance, variance - variance_so_far),
                       was_exercised)
              : was_exercised;
      sum = sum + chance * own[i].value<Lane>(paths, stage, path);
    }
    return sum;
  }
};

}  // namespace certa::xva

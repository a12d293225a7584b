// The stages at which trades are valued, and the state of each path there.
//
// A stage is a date, or a span of time. In a span each path is valued at one random time of its own, so that the mean
// over the paths is an unbiased estimate of the mean over the span. The times are stratified: the span is cut into
// equal strata, one for each `stratum_points` Sobol points, and each scramble has its own random offset within a
// stratum. The error of integrating over time is therefore part of the spread of the scrambles.
#pragma once

#include "xva/leg.hpp"
#include "xva/paths.hpp"

namespace certa::xva {

inline constexpr int stratum_points = 8;

struct Stage {
  /// A date has a length of 0. A span of margin calls may begin before today, and its paths are then valued today.
  double begin, length;
  /// The earliest and the latest of the paths' times.
  double first, last;
  /// Today's discount factor to the middle of the stage.
  double discount;
  /// The lattice's node at a date. A span has none.
  int node;
};

/// Tells each path's time at each stage. Stage 0 is today.
struct Clock {
  const Stage* stages;
  /// Where in its stratum each scramble is valued, from 0 to 1.
  const double* offsets;
  /// The length of a stratum as a share of its span, or 0 if the stages are dates.
  double stratum_share;

  CERTA_INLINE bool has_spans() const { return stratum_share > 0; }

  /// `point` counts from the start of the run.
  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real time(int stage, std::int64_t point, int scramble) const {
    using math::fmax;
    const Real share = (Lane::load(offsets + scramble) + stratum_of(point)) * stratum_share;
    return fmax(stages[stage].begin + stages[stage].length * share, Real(0.0));
  }

  CERTA_INLINE static double stratum_of(std::int64_t point) {
    const std::int64_t stratum = point / stratum_points;
    return static_cast<double>(stratum);
  }

  /// A flow is a plain bond at all times before this one. On the very date that a coupon fixes it can count as either a
  /// bond or a fixed coupon. Dates take it as a bond, which needs no column of its own. Spans take it as fixed, so that
  /// it shares the column of any payment at that time.
  CERTA_INLINE double bond_end(const Flow& flow) const {
    return flow.time + (flow.rolls() && !has_spans() ? tie : -tie);
  }
};

/// A batch of paths: their states at the lattice's nodes, and a snapshot of each at every stage.
struct Paths {
  enum Field { time_field, position_field, first_currency_field };
  enum CurrencyField { rate_field, rate_variance_field, fx_field, currency_fields };

  Clock clock;
  States states;
  /// By stage from `first_stage` on, field and path.
  double* snapshots;
  /// The covariance matrix of the states since today: at each date, or at each whole day if the stages are spans. A
  /// snapshot's position is its place in this table, between whose entries the covariance is linear.
  const double* covariances;
  int first_stage = 0;

  CERTA_INLINE static int fields_for(int currencies) { return first_currency_field + currency_fields * currencies; }
  CERTA_INLINE static int field_of(int currency, CurrencyField field) {
    return first_currency_field + currency * currency_fields + static_cast<int>(field);
  }
  CERTA_INLINE double& at(int stage, int field, std::int64_t path) const {
    return snapshots[(std::int64_t{stage - first_stage} * fields_for(states.currencies) + field) * states.stride +
                     path];
  }

  template <class Real>
  CERTA_INLINE Real covariance_after(int entry, Real share, int row, int column) const {
    const int n = states.factors();
    const double* const before = covariances + (std::int64_t{entry} * n + row) * n + column;
    return clock.has_spans() ? *before + share * (before[n * n] - *before) : Real(*before);
  }

  CERTA_INLINE double covariance(double position, int row, int column) const {
    return covariance_after(static_cast<int>(position), position - math::floor(position), row, column);
  }

  CERTA_INLINE Moments moments(double position, int currency) const {
    const int fx = states.currencies + currency - 1;
    return {covariance(position, currency, currency), currency == 0 ? 0 : covariance(position, currency, fx),
            currency == 0 ? 0 : covariance(position, fx, fx)};
  }

  template <class Lane = Scramble>
  CERTA_INLINE auto time(int stage, std::int64_t path) const {
    return Lane::load(&at(stage, time_field, path));
  }
  template <class Lane = Scramble>
  CERTA_INLINE auto rate(int stage, int currency, std::int64_t path) const {
    return Lane::load(&at(stage, field_of(currency, rate_field), path));
  }
  template <class Lane = Scramble>
  CERTA_INLINE auto rate_variance(int stage, int currency, std::int64_t path) const {
    return Lane::load(&at(stage, field_of(currency, rate_variance_field), path));
  }

  /// As `States::log_growth`, at the path's own time in a stage.
  template <class Lane = Scramble, class Real = typename Lane::Real>
  CERTA_INLINE Real log_growth(int stage, int currency, typename Lane::Real loading, std::int64_t path) const {
    return bond_log_growth<Real>(Lane::load(&at(stage, field_of(currency, fx_field), path)),
                                 rate<Lane>(stage, currency, path), rate_variance<Lane>(stage, currency, path),
                                 loading);
  }
};

/// What a Brownian bridge needs to go from the lattice's dates, which are whole days here, to any time.
struct DayBridges {
  /// The day of each date.
  const int* date_days;
  int dates;
  /// For each day between dates, the matrices of its step in the lattice's tree.
  const double* matrices;
  /// For each day, a lower triangular root of the covariance of the states' moves during it.
  const double* roots;

  /// The last date that is not after `day`.
  CERTA_INLINE int date_of(int day) const {
    const bool is_daily = date_days[dates - 1] == dates - 1;
    return is_daily ? day : count_before(dates, [&](int i) { return date_days[i] <= day; }) - 1;
  }
};

/// An item is a stage, counted from `paths.first_stage`, and a path.
struct TakeSnapshots {
  Paths paths;
  DayBridges days;
  std::uint64_t seed;
  std::int64_t first_path, count;

  template <class Lane>
  CERTA_INLINE void take(int stage, std::int64_t path) const {
    using math::floor;
    using math::fmin;
    using math::select;
    using Real = typename Lane::Real;
    const Real time = paths.clock.time<Lane>(stage, (first_path + path) / scrambles,
                                             static_cast<int>((first_path + path) % scrambles));
    const Real position = paths.clock.has_spans() ? time * days_per_year : Real(stage);
    Lane::store(&paths.at(stage, Paths::time_field, path), time);
    Lane::store(&paths.at(stage, Paths::position_field, path), position);
    if (!paths.clock.has_spans()) {
      const double* const state = &paths.states.at(paths.clock.stages[stage].node, 0, path);
      store_fields<Lane>(stage, path, state, paths.states.stride, stage, 0.0, position >= 0.0);
      return;
    }
    // The lanes of a SIMD vector can fall on different days, which are taken in turn.
    constexpr double done = 1e9;
    Real days_left = fmin(floor(position), Real(days.date_days[days.dates - 1] - 1.0));
    while (Lane::least(days_left) < done) {
      const double day = Lane::least(days_left);
      const auto is_on_day = days_left <= day;
      const Real share = select(is_on_day, position - day, Real(0.0));
      double state[max_factors * Lane::count];
      bridge_to<Lane>(static_cast<int>(day), share, path, state);
      store_fields<Lane>(stage, path, state, Lane::count, static_cast<int>(day), share, is_on_day);
      days_left = select(is_on_day, Real(done), days_left);
    }
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    take<Scramble>(paths.first_stage + static_cast<int>(item / count), item % count);
  }

 private:
  /// For paths that are `share` of the way from `entry` of the table of covariances to the next.
  template <class Lane, class Mask>
  CERTA_INLINE void store_fields(int stage, std::int64_t path, const double* state, std::int64_t stride, int entry,
                                 typename Lane::Real share, Mask is_wanted) const {
    using Real = typename Lane::Real;
    for (int currency = 0; currency < paths.states.currencies; ++currency) {
      const int fx = paths.states.currencies + currency - 1;
      Real rate = Lane::load(state + currency * stride);
      Real log_fx = 0.0;
      if (currency > 0) {
        rate = rate - paths.covariance_after(entry, share, currency, fx);
        log_fx = Lane::load(state + fx * stride) - 0.5 * paths.covariance_after(entry, share, fx, fx);
      }
      Lane::store_where(is_wanted, &paths.at(stage, Paths::field_of(currency, Paths::rate_field), path), rate);
      Lane::store_where(is_wanted, &paths.at(stage, Paths::field_of(currency, Paths::fx_field), path), log_fx);
      Lane::store_where(is_wanted, &paths.at(stage, Paths::field_of(currency, Paths::rate_variance_field), path),
                        paths.covariance_after(entry, share, currency, currency));
    }
  }

  template <class Lane>
  CERTA_INLINE void copy_state(const double* from, std::int64_t stride, double* to) const {
    for (int factor = 0; factor < paths.states.factors(); ++factor) {
      Lane::store(to + factor * Lane::count, Lane::load(from + factor * stride));
    }
  }

  template <class Lane>
  CERTA_INLINE void draw_normals(const std::uint64_t* streams, std::uint64_t key, double* normals) const {
    const int n = paths.states.factors();
    for (int i = 0; i < n * Lane::count; ++i) {
      normals[i] = bridge_uniform(streams[i % Lane::count], key, i / Lane::count);
    }
    for (int i = 0; i < n * Lane::count; i += Lane::count) {
      Lane::store(normals + i, Lane::normal_quantile(Lane::load(normals + i)));
    }
  }

  /// Descends the lattice's tree of days to the two ends of `day`, with the lattice's own normal numbers, and then
  /// bridges to `share` of the way through that day. So the snapshot lies on the same path as any fixing.
  template <class Lane>
  CERTA_INLINE void bridge_to(int day, typename Lane::Real share, std::int64_t path, double* state) const {
    using math::fmax;
    using math::sqrt;
    using Real = typename Lane::Real;
    constexpr int lanes = Lane::count;
    const int n = paths.states.factors();
    std::uint64_t streams[lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      streams[lane] = bridge_stream(seed, first_path + path + lane);
    }
    const int date = days.date_of(day);
    double left[max_factors * lanes];
    double right[max_factors * lanes];
    copy_state<Lane>(&paths.states.at(date, 0, path), paths.states.stride, left);
    copy_state<Lane>(&paths.states.at(date + 1, 0, path), paths.states.stride, right);
    for (int from = days.date_days[date], to = days.date_days[date + 1]; to - from > 1;) {
      const int middle = (from + to) / 2;
      draw_normals<Lane>(streams, key_of_day(middle), state);
      take_bridge_step<Lane>(days.matrices + std::int64_t{middle} * 2 * n * n, n, left, right, state, lanes);
      copy_state<Lane>(state, lanes, middle <= day ? left : right);
      (middle <= day ? from : to) = middle;
    }
    draw_normals<Lane>(streams, key_within_day(day), state);
    const Real deviation = sqrt(fmax(share * (1.0 - share), Real(0.0)));
    const double* const root = days.roots + std::int64_t{day} * n * n;
    for (int row = n - 1; row >= 0; --row) {
      Real noise = 0.0;
      for (int column = 0; column <= row; ++column) {
        noise = noise + root[row * n + column] * Lane::load(state + column * lanes);
      }
      const Real start = Lane::load(left + row * lanes);
      Lane::store(state + row * lanes, start + share * (Lane::load(right + row * lanes) - start) + deviation * noise);
    }
  }
};

/// On the CPU, one stage for all paths.
void run_row_on_lanes(const TakeSnapshots& task, std::int64_t row);

}  // namespace certa::xva

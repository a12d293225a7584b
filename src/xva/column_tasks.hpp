// From the states of a batch of paths to a sheet's columns.
#pragma once

#include "xva/collapse_tasks.hpp"

namespace certa::xva {

struct Batch {
  std::int64_t first_point;
  int points;

  CERTA_INLINE std::int64_t paths() const { return std::int64_t{points} * scrambles; }
  CERTA_INLINE int padded_points() const { return (points + max_tile_points - 1) / max_tile_points * max_tile_points; }
  CERTA_INLINE std::int64_t padded_paths() const { return std::int64_t{padded_points()} * scrambles; }
  CERTA_INLINE int strata() const { return padded_points() / stratum_points; }
  CERTA_INLINE int segments() const { return (points + segment_points - 1) / segment_points; }
  /// The point after a segment's last.
  CERTA_INLINE int end_of(int segment) const {
    return segment + 1 < segments() ? (segment + 1) * segment_points : points;
  }
};

/// An item is a filled stage and a padded path.
struct FillDenseColumns {
  Sheet sheet;
  MarketView market;
  Paths paths;
  Batch batch;
  /// By stage and path of the whole run, or null.
  float* deflators;
  std::int64_t deflator_stride;

  /// For `Points` points of one stratum, which share their time.
  template <class Lane, int Points>
  CERTA_INLINE void fill(int stage, std::int64_t first_path) const {
    using math::exp;
    using Real = typename Lane::Real;
    Real loading = 0.0;
    Real discount = sheet.stage_at(stage).discount;
    if (first_path < batch.paths()) {
      const double* const times = &paths.at(stage, Paths::time_field, first_path);
      loading = Lane::map(times, [&](double time) { return market.loading(0, time); });
      if (paths.clock.has_spans()) {
        discount = Lane::map(times, [&](double time) { return market.present_value(0, time); });
      }
    }
    for (std::int64_t path = first_path; path < first_path + std::int64_t{Points} * scrambles; path += scrambles) {
      if (path >= batch.paths()) {
        for (int k = 0; k < sheet.width + Sheet::extra_columns; ++k) {
          Lane::store(sheet.dense_column(sheet.dense(stage, k)) + path, Real(0.0));
        }
        continue;
      }
      for (int currency = 0; currency < sheet.currencies; ++currency) {
        fill_polynomials<Lane>(stage, currency, path);
      }
      const Real relative = exp(paths.log_growth<Lane>(stage, 0, loading, path));
      const Real deflator = discount * relative;
      Lane::store(sheet.dense_column(sheet.deflator(stage)) + path, deflator);
      Lane::store(sheet.dense_column(sheet.numeraire(stage)) + path, 1.0 / deflator);
      Lane::store(sheet.dense_column(sheet.relative_deflator(stage)) + path, relative);
      if (deflators != nullptr) {
        Lane::store(deflators + stage * deflator_stride + batch.first_point * scrambles + path, deflator);
      }
    }
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    fill<Scramble, 1>(sheet.filled.first + static_cast<int>(item / batch.padded_paths()), item % batch.padded_paths());
  }

 private:
  /// With x the rate over the stage's deviation and v the variance of x at the path's own time, the polynomials follow
  /// h[k + 1] = (x h[k] - sqrt(k) v h[k - 1]) / sqrt(k + 1). Scaling by v makes one set of weights right at every time.
  template <class Lane>
  CERTA_INLINE void fill_polynomials(int stage, int currency, std::int64_t path) const {
    using math::exp;
    using Real = typename Lane::Real;
    const double deviation = sheet.deviations[stage * sheet.currencies + currency];
    const double scale = deviation > 0 ? 1 / deviation : 0;
    const Real x = paths.rate<Lane>(stage, currency, path) * scale;
    const Real variance = paths.rate_variance<Lane>(stage, currency, path) * scale * scale;
    Real before = 0.0;
    Real now = currency == 0 ? Real(1.0) : exp(paths.log_growth<Lane>(stage, currency, 0.0, path));
    double* column = sheet.dense_column(sheet.dense(stage, sheet.offsets[currency])) + path;
    for (int k = 0; k < sheet.terms(currency); ++k, column += sheet.stride) {
      Lane::store(column, now);
      const Real next = (x * now - k * sheet.inverse_roots[k] * variance * before) * sheet.inverse_roots[k + 1];
      before = now;
      now = next;
    }
  }
};

/// Fills those of claims and options. An item is a filled sparse column and a padded path.
struct FillSparseColumns {
  Sheet sheet;
  Paths paths;
  Batch batch;
  const Claim* claims;
  const Choice* choices;

  template <class Lane>
  CERTA_INLINE void fill(int place, std::int64_t path) const {
    const int index = sheet.filled.first_sparse + place;
    const SparseColumn column = sheet.sparse[index];
    typename Lane::Real value = 0.0;
    if (path < batch.paths() && column.kind == SparseColumn::Kind::option) {
      value = choices[column.index].value<Lane>(claims, paths, column.stage, path);
    } else if (path < batch.paths() && column.kind == SparseColumn::Kind::claim) {
      const Claim& claim = claims[column.index];
      value = claim.flow.rolls() ? claim.value_as_rolled<Lane>(paths, column.stage, path)
                                 : claim.value_as_bond<Lane>(paths, column.stage, path);
    }
    Lane::store(sheet.sparse_column(sheet.first_sparse() + index) + path, value);
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    fill<Scramble>(static_cast<int>(item / batch.padded_paths()), item % batch.padded_paths());
  }
};

/// Adds the batch to each column's sums. An item is a filled column and a scramble.
struct SumColumns {
  Sheet sheet;
  Batch batch;
  double* sums;

  template <class Lane>
  CERTA_INLINE void add(int place, int lane) const {
    const double* const column = sheet.columns + place * sheet.stride + lane;
    double* const stored = sums + std::int64_t{sheet.column_at(place)} * scrambles + lane;
    typename Lane::Real sum = Lane::load(stored);
    CERTA_UNROLL_ON_GPU(16)
    for (int point = 0; point < batch.points; ++point) {
      sum = sum + Lane::load(column + point * scrambles);
    }
    Lane::store(stored, sum);
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    add<Scramble>(static_cast<int>(item / scrambles), static_cast<int>(item % scrambles));
  }
};

/// On the CPU, each of these does one stage or one column for all paths.
void run_row_on_lanes(const FillDenseColumns& task, std::int64_t row);
void run_row_on_lanes(const FillSparseColumns& task, std::int64_t row);
void run_row_on_lanes(const SumColumns& task, std::int64_t row);

}  // namespace certa::xva

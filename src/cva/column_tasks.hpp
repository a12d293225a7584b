// From the states of a batch of paths to a sheet's columns.
#pragma once

#include "cva/collapse_tasks.hpp"

namespace certa::xva {

struct Batch {
  std::int64_t first_point;
  int points;

  CERTA_INLINE std::int64_t paths() const { return std::int64_t{points} * scrambles; }
  CERTA_INLINE int padded_points() const {
    return (points + most_tile_points - 1) / most_tile_points * most_tile_points;
  }
  CERTA_INLINE std::int64_t padded_paths() const { return std::int64_t{padded_points()} * scrambles; }
  CERTA_INLINE int segments() const { return (points + segment_points - 1) / segment_points; }
};

/// An item is a stage and a padded path.
struct FillDenseColumns {
  static constexpr const char* name = "fill_dense_columns";
  Sheet sheet;
  MarketView market;
  States states;
  Batch batch;
  /// By stage and path of the whole run, or null.
  float* deflators;
  std::int64_t deflator_stride;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int stage = static_cast<int>(item / batch.padded_paths());
    const std::int64_t path = item % batch.padded_paths();
    if (path >= batch.paths()) {
      for (int k = 0; k < sheet.width + 2; ++k) {
        sheet.column(sheet.dense(stage, k))[path] = 0;
      }
      return;
    }
    const Moment moment = sheet.moments[stage];
    for (int currency = 0; currency < sheet.currencies; ++currency) {
      const double deviation = sheet.deviations[stage * sheet.currencies + currency];
      const double x = deviation > 0 ? states.rate(moment.stage.node, currency, path) / deviation : 0;
      double before = 0;
      double now = math::exp(states.log_growth(moment.stage.node, currency, 0, path));
      for (int k = 0; k < sheet.terms(currency); ++k) {
        sheet.column(sheet.dense(stage, sheet.offsets[currency] + k))[path] = now;
        const double next = (x * now - k * sheet.inverse_roots[k] * before) * sheet.inverse_roots[k + 1];
        before = now;
        now = next;
      }
    }
    const double deflator = moment.discount * math::exp(states.log_growth(moment.stage.node, 0,
                                                                          market.loading(0, moment.stage.time), path));
    sheet.column(sheet.deflator(stage))[path] = deflator;
    sheet.column(sheet.numeraire(stage))[path] = 1 / deflator;
    if (deflators != nullptr) {
      deflators[stage * deflator_stride + batch.first_point * scrambles + path] = static_cast<float>(deflator);
    }
  }
};

/// An item is a sparse column and a padded path.
struct FillSparseColumns {
  static constexpr const char* name = "fill_sparse_columns";
  Sheet sheet;
  States states;
  Batch batch;
  const SparseColumn* columns;
  const Claim* claims;
  const Choice* choices;

  template <class Lane>
  CERTA_INLINE void fill(int index, std::int64_t path) const {
    const SparseColumn column = columns[index];
    const Stage stage = sheet.moments[column.stage].stage;
    Lane::store(sheet.column(sheet.first_sparse() + index) + path,
                path >= batch.paths() ? typename Lane::Real(0.0)
                : column.set < 0 ? claims[column.index].value<Lane>(states, stage, path)
                                 : choices[column.index].value<Lane>(claims, states, stage, column.variance, path));
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    fill<Scramble>(static_cast<int>(item / batch.padded_paths()), item % batch.padded_paths());
  }
};

/// Adds the batch to each column's sums. An item is a column and a scramble.
struct SumColumns {
  static constexpr const char* name = "sum_columns";
  Sheet sheet;
  Batch batch;
  double* sums;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const double* const column = sheet.column(static_cast<int>(item / scrambles)) + item % scrambles;
    double sum = sums[item];
    CERTA_UNROLL_ON_GPU(16)
    for (int point = 0; point < batch.points; ++point) {
      sum += column[point * scrambles];
    }
    sums[item] = sum;
  }
};

}  // namespace certa::xva

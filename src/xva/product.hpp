// The values of sets on paths, as the product of weights and columns, and the adjoint of that product.
#pragma once

#include "xva/column_tasks.hpp"
#include "xva/time_weights.hpp"

namespace certa::xva {

struct Product {
  Sheet dates;
  /// The margin calls, one for each stage. It has no stages if the sets have no collateral, or are valued every day.
  /// Each day's value then serves as that day's call, whose balance is held `call_lag` stages later.
  Sheet calls;
  int call_lag;
  Batch batch;
  /// Without the padding of the last group.
  int sets;
  /// The collateral after the latest `call_lag` + 1 calls, by call, set and path of the batch. Null without collateral.
  double* balances;
  /// Whether each path's exposure is weighed by the survival probabilities at its time. These are for that.
  bool integrates;
  const HazardPiece* hazards;
  TimeStrata strata;
  /// Of discounted exposure, by cell, SumRow and scramble.
  double* sums;
  /// Undiscounted, by cell and path of the whole run, or null.
  float* exposures;
  std::int64_t exposure_stride;
  /// The next two are by cell of the filled stages and path of the batch, or null. This one is the positive exposure
  /// over the value. When integrating, it is multiplied by the default density and the span's length.
  float* shares;
  /// The positive exposure times the survival probability and the span's length.
  float* surviving_exposures;
  /// Value less collateral at one point, by set of the watched group, stage and scramble.
  double* watched;
  int watched_group;
  std::int64_t watched_point;

  CERTA_INLINE bool has_collateral() const { return balances != nullptr; }
  CERTA_INLINE double* balances_after(int stage) const {
    return balances + dates.cell(stage % (call_lag + 1), 0) * dates.stride;
  }
  CERTA_INLINE bool keeps_paths() const {
    return exposures != nullptr || shares != nullptr || surviving_exposures != nullptr;
  }
  CERTA_INLINE int first_hazard_piece(int stage, int set) const {
    return piece_at(hazards, dates.sets[set].hazard, dates.stage_at(stage).begin);
  }
  CERTA_INLINE int rows() const { return integrates ? sum_rows : cva_sum; }
  CERTA_INLINE double* sums_of(int stage, int set) const { return sums + dates.cell(stage, set) * rows() * scrambles; }
  CERTA_INLINE std::int64_t place_in_batch(int stage, int set, std::int64_t path) const {
    return dates.cell(stage - dates.filled.first, set) * dates.stride + path;
  }
};

/// The values of some sets at some points of one stratum.
template <class Lane, int Sets, int Points>
struct Tile {
  using Real = typename Lane::Real;
  Real at[Sets][Points];

  /// `stride` is the distance between sets.
  CERTA_INLINE void load(const double* from, std::int64_t stride) {
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      at[i / Points][i % Points] = Lane::load(from + i / Points * stride + i % Points * scrambles);
    }
  }
  CERTA_INLINE void store(double* to, std::int64_t stride) const {
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      Lane::store(to + i / Points * stride + i % Points * scrambles, at[i / Points][i % Points]);
    }
  }

  CERTA_INLINE void set_to_values(const Sheet& sheet, Batch batch, int stage, int first_set, int point, int lane) {
    const std::int64_t path = point * scrambles + lane;
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      at[i / Points][i % Points] = 0.0;
    }
    const double* weights = sheet.weight(stage, first_set, 0);
    const double* column = sheet.dense_column(sheet.dense(stage, 0)) + path;
    CERTA_UNROLL_ON_GPU(2)
    for (int k = 0; k < sheet.used_width; ++k, weights += group_size, column += sheet.stride) {
      Real values[Points];
      CERTA_UNROLL
      for (int p = 0; p < Points; ++p) {
        values[p] = Lane::load(column + p * scrambles);
      }
      CERTA_UNROLL
      for (int set = 0; set < Sets; ++set) {
        const Real weight = Sets == 1 ? Real(*weights) : Lane::broadcast(weights, set);
        CERTA_UNROLL
        for (int p = 0; p < Points; ++p) {
          at[set][p] = weight * values[p] + at[set][p];
        }
      }
    }
    if (sheet.entries != nullptr) {
      const Window stratum = Window::of_stratum(sheet.clock, batch.first_point + point);
      CERTA_UNROLL
      for (int set = 0; set < Sets; ++set) {
        add_entries(at[set], sheet, stage, first_set + set, path, stratum);
      }
    }
  }

  /// Skips those whose columns are 0 throughout `stratum`.
  CERTA_INLINE static void add_entries(Real (&sums)[Points], const Sheet& sheet, int stage, int set, std::int64_t path,
                                       Window stratum) {
    const EntryRange range = sheet.entry_ranges[sheet.cell(stage, set)];
    const Entry* entry = sheet.entries + range.first;
    CERTA_UNROLL_ON_GPU(4)
    for (int left = range.count; left > 0; --left, ++entry) {
      const Entry own = *entry;
      if (own.window.overlaps(stratum)) {
        const double* column = sheet.sparse_column(own.column) + path;
        CERTA_UNROLL
        for (int p = 0; p < Points; ++p) {
          sums[p] = own.weight * Lane::load(column + p * scrambles) + sums[p];
        }
      }
    }
  }
};

/// Writes the values of a set into the sparse column through which its proposed trades add them to their own. So a
/// proposal costs what a set of one trade costs. An item is such a column, a stratum and a scramble.
struct StoreBaseValues {
  Sheet sheet;
  Batch batch;
  const int* base_columns;

  template <class Lane>
  CERTA_INLINE void store(std::int64_t column_and_stratum, int lane) const {
    const int index = base_columns[column_and_stratum / batch.strata()];
    const int point = static_cast<int>(column_and_stratum % batch.strata()) * stratum_points;
    Tile<Lane, 1, stratum_points> values;
    values.set_to_values(sheet, batch, sheet.sparse[index].stage, sheet.sparse[index].set, point, lane);
    CERTA_UNROLL
    for (int p = 0; p < stratum_points; ++p) {
      Lane::store(sheet.sparse_column(sheet.first_sparse() + index) + (point + p) * scrambles + lane, values.at[0][p]);
    }
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    store<Scramble>(item / scrambles, static_cast<int>(item % scrambles));
  }
};

/// The adjoint of the product: the sums over paths of shares times columns.
struct Adjoint {
  Product product;
  /// By cell, dense column and scramble.
  double* sums;
};

/// Adds a batch for one date, some sets and some columns. Paths are added in order, so batches cannot matter.
template <class Lane, int Sets, int Columns>
CERTA_INLINE void transpose_product(const Adjoint& adjoint, int date, int first_set, int first_column, int lane) {
  using Real = typename Lane::Real;
  const Sheet& sheet = adjoint.product.dates;
  double* const stored = adjoint.sums + (sheet.cell(date, first_set) * sheet.width + first_column) * scrambles + lane;
  Real sums[Sets][Columns];
  CERTA_UNROLL
  for (int i = 0; i < Sets * Columns; ++i) {
    sums[i / Columns][i % Columns] = adjoint.product.batch.first_point == 0
                                         ? Real(0.0)
                                         : Lane::load(stored + (i / Columns * sheet.width + i % Columns) * scrambles);
  }
  const float* shares = adjoint.product.shares + adjoint.product.place_in_batch(date, first_set, lane);
  const double* columns = sheet.dense_column(sheet.dense(date, first_column)) + lane;
  CERTA_UNROLL_ON_GPU(2)
  for (int point = 0; point < adjoint.product.batch.points; ++point, shares += scrambles, columns += scrambles) {
    Real values[Columns];
    CERTA_UNROLL
    for (int k = 0; k < Columns; ++k) {
      values[k] = Lane::load(columns + k * sheet.stride);
    }
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      const Real share = Lane::load(shares + set * sheet.stride);
      CERTA_UNROLL
      for (int k = 0; k < Columns; ++k) {
        sums[set][k] = share * values[k] + sums[set][k];
      }
    }
  }
  CERTA_UNROLL
  for (int i = 0; i < Sets * Columns; ++i) {
    Lane::store(stored + (i / Columns * sheet.width + i % Columns) * scrambles, sums[i / Columns][i % Columns]);
  }
}

/// A sheet's width is a multiple of this.
inline constexpr int adjoint_columns = 4;

void run_row_on_lanes(const StoreBaseValues& task, std::int64_t column_and_stratum);
void transpose_product_on_cpu(const Adjoint& adjoint, int date, int group);

}  // namespace certa::xva

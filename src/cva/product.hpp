// Weights times columns, with collateral and the sums over paths fused in.
#pragma once

#include "cva/column_tasks.hpp"

namespace certa::xva {

struct Product {
  Sheet dates;
  /// The margin calls, one for each date. No stages if the sets have no collateral.
  Sheet calls;
  Batch batch;
  /// Of discounted exposure, by cell, sign and scramble.
  double* sums;
  /// Undiscounted, by cell and path of the whole run, or null.
  float* exposures;
  std::int64_t exposure_stride;
  /// Exposure over value, by cell and path of the batch, or null.
  float* shares;
  /// Value less collateral at one point, by set of the watched group, date and scramble.
  double* watched;
  int watched_group;
  std::int64_t watched_point;

  CERTA_INLINE bool has_collateral() const { return calls.stages > 0; }
  CERTA_INLINE bool keeps_paths() const { return exposures != nullptr || shares != nullptr; }
};

/// Below this share of a set's gross size, its value is too near 0 to divide its exposure by.
inline constexpr double least_divisor = 1e-9;

template <class Lane, int Sets, int Points>
struct Tile {
  using Real = typename Lane::Real;
  Real at[Sets][Points];

  CERTA_INLINE void set_to_values(const Sheet& sheet, int stage, int first_set, std::int64_t path) {
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      at[i / Points][i % Points] = 0.0;
    }
    const double* weights = sheet.weight(stage, first_set, 0);
    const double* column = sheet.column(sheet.dense(stage, 0)) + path;
    CERTA_UNROLL_ON_GPU(2)
    for (int k = 0; k < sheet.used_width; ++k, weights += group_size, column += sheet.stride) {
      Real values[Points];
      CERTA_UNROLL
      for (int p = 0; p < Points; ++p) {
        values[p] = Lane::load(column + p * scrambles);
      }
      CERTA_UNROLL
      for (int set = 0; set < Sets; ++set) {
        const Real weight = Lane::broadcast(weights, set);
        CERTA_UNROLL
        for (int p = 0; p < Points; ++p) {
          at[set][p] = weight * values[p] + at[set][p];
        }
      }
    }
    if (sheet.entries != nullptr) {
      CERTA_UNROLL
      for (int set = 0; set < Sets; ++set) {
        add_entries(at[set], sheet, stage, first_set + set, path);
      }
    }
  }

  CERTA_INLINE static void add_entries(Real (&sums)[Points], const Sheet& sheet, int stage, int set,
                                       std::int64_t path) {
    const Entry* entry = sheet.entries + sheet.first_entry(stage, set);
    CERTA_UNROLL_ON_GPU(4)
    for (int left = sheet.entry_counts[sheet.cell(stage, set)]; left > 0; --left, ++entry) {
      const Entry own = *entry;
      const double* column = sheet.column(own.column) + path;
      CERTA_UNROLL
      for (int p = 0; p < Points; ++p) {
        sums[p] = own.weight * Lane::load(column + p * scrambles) + sums[p];
      }
    }
  }
};

/// Sums of exposures and of their sizes, which give both signs' sums for two additions a path.
template <class Lane>
struct SignedSums {
  typename Lane::Real net = 0.0, size = 0.0;

  CERTA_INLINE void add(typename Lane::Real exposure) {
    using math::fabs;
    net = net + exposure;
    size = size + fabs(exposure);
  }

  CERTA_INLINE void deposit_in(const Product& product, int date, int set, int lane) const {
    const Rounder round = product.dates.sets[set].exposures;
    double* const sums = product.sums + product.dates.cell(date, set) * 2 * scrambles + lane;
    Lane::deposit(sums, round(0.5 * (size + net)));
    Lane::deposit(sums + scrambles, round(0.5 * (size - net)));
  }
};

template <class Lane>
CERTA_INLINE void keep_exposure(const Product& product, int date, int set, std::int64_t path,
                                typename Lane::Real exposure) {
  const Sheet& dates = product.dates;
  Lane::store(product.exposures + dates.cell(date, set) * product.exposure_stride +
                  product.batch.first_point * scrambles + path,
              exposure * Lane::load(dates.column(dates.numeraire(date)) + path));
}

CERTA_INLINE float* share_at(const Product& product, int date, int set, std::int64_t path) {
  return product.shares + product.dates.cell(date, set) * product.dates.stride + path;
}

template <class Lane, int Sets, int Points>
CERTA_INLINE void watch(const Product& product, int date, int first_set, int point, int lane,
                        const Tile<Lane, Sets, Points>& tile) {
  if (first_set / group_size == product.watched_group && product.batch.first_point + point == product.watched_point) {
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      Lane::store(product.watched + ((first_set % group_size + set) * product.dates.stages + date) * scrambles + lane,
                  tile.at[set][0]);
    }
  }
}

/// One date and one segment of some sets that have no collateral.
template <class Lane, int Sets, int Points, bool KeepsPaths>
CERTA_INLINE void expose(const Product& product, int date, int first_set, int segment, int lane) {
  using math::select;
  using Real = typename Lane::Real;
  SignedSums<Lane> sums[Sets];
  const int first = segment * segment_points;
  for (int point = first; point < first + segment_points && point < product.batch.points; point += Points) {
    const std::int64_t path = point * scrambles + lane;
    Tile<Lane, Sets, Points> values;
    values.set_to_values(product.dates, date, first_set, path);
    watch(product, date, first_set, point, lane, values);
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      const int set = i / Points;
      const Real value = values.at[set][i % Points];
      sums[set].add(value);
      if (KeepsPaths && product.exposures != nullptr) {
        keep_exposure<Lane>(product, date, first_set + set, path + i % Points * scrambles, value);
      }
      if (KeepsPaths && product.shares != nullptr) {
        Lane::store(share_at(product, date, first_set + set, path + i % Points * scrambles),
                    select(value > 0.0, Real(1.0), Real(0.0)));
      }
    }
  }
  CERTA_UNROLL
  for (int set = 0; set < Sets; ++set) {
    sums[set].deposit_in(product, date, first_set + set, lane);
  }
}

/// The collateral held after date `date`'s call, made at time `time` on an undiscounted value.
template <class Real>
CERTA_INLINE Real balance_after_call(const Margin& margin, int date, double time, Real balance, Real value) {
  using math::fabs;
  using math::select;
  const Real owed = value + margin.independent_amount;
  const Real target = select(owed > margin.threshold_receive, owed - margin.threshold_receive,
                             select(owed < -margin.threshold_pay, owed + margin.threshold_pay, Real(0.0)));
  if (date == 0) {
    return margin.has_opening_balance ? Real(margin.opening_balance) : target;
  }
  if (time >= margin.end - tie) {
    return 0.0;
  }
  return time > 0 ? select(fabs(target - balance) >= margin.minimum_transfer, target, balance) : balance;
}

/// Every date of one tile of sets that have collateral. A minimum transfer makes each balance depend on the one before.
template <class Lane, int Sets, int Points>
CERTA_INLINE void expose_with_collateral(const Product& product, int first_set, int point, int lane) {
  using math::fabs;
  using math::select;
  using Real = typename Lane::Real;
  const Sheet& dates = product.dates;
  const Sheet& calls = product.calls;
  const std::int64_t path = point * scrambles + lane;
  Tile<Lane, Sets, Points> balances{};
  for (int date = 0; date < dates.stages; ++date) {
    Tile<Lane, Sets, Points> values;
    values.set_to_values(calls, date, first_set, path);
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      const Margin margin = dates.sets[first_set + set].margin;
      CERTA_UNROLL
      for (int p = 0; p < Points; ++p) {
        const Real value = values.at[set][p] * Lane::load(calls.column(calls.numeraire(date)) + path + p * scrambles);
        balances.at[set][p] = balance_after_call(margin, date, calls.time(date), balances.at[set][p], value);
      }
    }
    values.set_to_values(dates, date, first_set, path);
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      SignedSums<Lane> sums;
      CERTA_UNROLL
      for (int p = 0; p < Points; ++p) {
        const std::int64_t own = path + p * scrambles;
        const Real value = values.at[set][p];
        const Real exposure = value - balances.at[set][p] * Lane::load(dates.column(dates.deflator(date)) + own);
        values.at[set][p] = exposure;
        sums.add(exposure);
        if (product.exposures != nullptr) {
          keep_exposure<Lane>(product, date, first_set + set, own, exposure);
        }
        if (product.shares != nullptr) {
          const auto divides = exposure > 0.0 && fabs(value) > least_divisor * dates.sets[first_set + set].gross;
          Lane::store(share_at(product, date, first_set + set, own), select(divides, exposure / value, Real(0.0)));
        }
      }
      sums.deposit_in(product, date, first_set + set, lane);
    }
    watch(product, date, first_set, point, lane, values);
  }
}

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
  const float* shares = share_at(adjoint.product, date, first_set, lane);
  const double* columns = sheet.column(sheet.dense(date, first_column)) + lane;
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

void fill_sparse_column_on_cpu(const FillSparseColumns& task, int index);
/// On the CPU, some groups at a time. No other call may touch their dates.
void expose_on_cpu(const Product& product, int date, int first_group, int end_group);
void expose_with_collateral_on_cpu(const Product& product, int group);
void transpose_product_on_cpu(const Adjoint& adjoint, int date, int group);

}  // namespace certa::xva

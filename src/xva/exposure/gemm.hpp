// The exposure GEMM: the values of sets on paths, as the matrix product of a basis expansion's weights and columns.
//
//   values (sets x paths) = weights (sets x columns) x columns (columns x paths)
//
// The values are never stored. Each tile of them goes straight to exposure.hpp, which nets collateral and sums over
// paths. basis_expansion.hpp defines the terms, such as bucket, cell, stratum and `Pack`.
//
// The transposed GEMM is the adjoint. A path's share is its positive exposure over its value, which without collateral
// is also the derivative of the one by the other. Then shares x transpose(columns) is the derivative of EE by the
// weights. With collateral, that product serves only to allocate CVA to the trades.
#pragma once

#include "xva/exposure/collapse_tasks.hpp"
#include "xva/exposure/column_tasks.hpp"
#include "xva/exposure/time_weights.hpp"

namespace certa::xva {

/// The operands and the outputs, for one batch of paths and one range of buckets.
struct ExposureGemm {
  BasisExpansion expansion;
  /// The sets' values at the margin calls, one for each bucket. It has no buckets if the sets have no collateral, or
  /// are valued every day. Each day's value then serves as that day's call, whose balance is held `call_lag` buckets
  /// later.
  BasisExpansion calls;
  int call_lag;
  PathBatch batch;
  /// The sets, without those that pad the last groups.
  int set_count;
  /// The collateral after the latest `call_lag` + 1 calls, by call, set and path of the batch. Null without collateral.
  double* balances;
  /// Whether each path's exposure is weighted by the survival probabilities at its time, from `hazards` and `strata`.
  bool integrates;
  const HazardPiece* hazards;
  TimeStrata strata;
  /// The sums of discounted exposure, by cell, SumRow and scramble.
  double* sums;
  /// For PFE: the undiscounted exposure, by cell and path of the whole run. Null without PFE.
  float* exposures;
  std::int64_t exposure_stride;
  /// For the adjoint: the positive exposure over the value, by cell of the filled buckets and path of the batch. When
  /// integrating, it is multiplied by the default density and the span's length. Null without the adjoint.
  float* shares;
  /// For credit sensitivities when integrating: the positive exposure times the survival probability and the span's
  /// length, laid out as `shares`. Otherwise null.
  float* surviving_exposures;
  /// The sample that the host revalues: value less collateral at one Sobol point, by set of one group, bucket and
  /// scramble.
  double* sampled;
  int sampled_group;
  std::int64_t sampled_point;

  CERTA_INLINE bool has_collateral() const { return balances != nullptr; }
  CERTA_INLINE double* balances_after(int bucket) const {
    return balances + expansion.cell(bucket % (call_lag + 1), 0) * expansion.stride;
  }
  /// Whether anything is stored for each path, besides the sums.
  CERTA_INLINE bool keeps_paths() const {
    return exposures != nullptr || shares != nullptr || surviving_exposures != nullptr;
  }
  CERTA_INLINE int first_hazard_piece(int bucket, int set) const {
    return piece_at(hazards, expansion.sets[set].hazard, expansion.bucket_at(bucket).begin);
  }
  /// The SumRows of a cell. The rows from `cva_sum` on exist only when integrating.
  CERTA_INLINE int rows() const { return integrates ? sum_rows : cva_sum; }
  CERTA_INLINE double* sums_of(int bucket, int set) const {
    return sums + expansion.cell(bucket, set) * rows() * scrambles;
  }
  CERTA_INLINE std::int64_t place_in_batch(int bucket, int set, std::int64_t path) const {
    return expansion.cell(bucket - expansion.filled.first, set) * expansion.stride + path;
  }
};

/// The values of some sets at some Sobol points of one stratum. A tile is small enough to stay in registers.
template <class Pack, int Sets, int Points>
struct ValueTile {
  using Real = typename Pack::Real;
  Real at[Sets][Points];

  /// `stride` is the distance between sets.
  CERTA_INLINE void load(const double* from, std::int64_t stride) {
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      at[i / Points][i % Points] = Pack::load(from + i / Points * stride + i % Points * scrambles);
    }
  }
  CERTA_INLINE void store(double* to, std::int64_t stride) const {
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      Pack::store(to + i / Points * stride + i % Points * scrambles, at[i / Points][i % Points]);
    }
  }

  /// Sets the tile to weights times columns: first the dense ones, and then each set's own entries.
  CERTA_INLINE void multiply(const BasisExpansion& expansion, PathBatch batch, int bucket, int first_set, int point,
                             int scramble) {
    const std::int64_t path = point * scrambles + scramble;
    CERTA_UNROLL
    for (int i = 0; i < Sets * Points; ++i) {
      at[i / Points][i % Points] = 0.0;
    }
    const double* weights = expansion.weight(bucket, first_set, 0);
    const double* column = expansion.dense_column(expansion.dense(bucket, 0)) + path;
    CERTA_UNROLL_ON_GPU(2)
    for (int k = 0; k < expansion.used_width; ++k, weights += group_size, column += expansion.stride) {
      Real values[Points];
      CERTA_UNROLL
      for (int p = 0; p < Points; ++p) {
        values[p] = Pack::load(column + p * scrambles);
      }
      CERTA_UNROLL
      for (int set = 0; set < Sets; ++set) {
        const Real weight = Sets == 1 ? Real(*weights) : Pack::broadcast(weights, set);
        CERTA_UNROLL
        for (int p = 0; p < Points; ++p) {
          at[set][p] = weight * values[p] + at[set][p];
        }
      }
    }
    if (expansion.entries != nullptr) {
      const BucketWindow stratum = BucketWindow::of_stratum(expansion.clock, batch.first_point + point);
      CERTA_UNROLL
      for (int set = 0; set < Sets; ++set) {
        add_entries(at[set], expansion, bucket, first_set + set, path, stratum);
      }
    }
  }

  /// Adds one set's sparse entries times their columns. It skips the entries whose columns are 0 throughout `stratum`.
  CERTA_INLINE static void add_entries(Real (&sums)[Points], const BasisExpansion& expansion, int bucket, int set,
                                       std::int64_t path, BucketWindow stratum) {
    const EntryRange range = expansion.entry_ranges[expansion.cell(bucket, set)];
    const SparseEntry* next = expansion.entries + range.first;
    CERTA_UNROLL_ON_GPU(4)
    for (int left = range.count; left > 0; --left, ++next) {
      const SparseEntry entry = *next;
      if (entry.window.overlaps(stratum)) {
        const double* column = expansion.sparse_column(entry.column) + path;
        CERTA_UNROLL
        for (int p = 0; p < Points; ++p) {
          sums[p] = entry.weight * Pack::load(column + p * scrambles) + sums[p];
        }
      }
    }
  }
};

/// Writes the values of a set into the sparse column through which its proposed trades add them to their own. So a
/// proposal costs what a set of one trade costs. An item is such a column, a stratum and a scramble.
struct StoreBaseValues {
  BasisExpansion expansion;
  PathBatch batch;
  const int* base_columns;

  template <class Pack>
  CERTA_INLINE void store(std::int64_t column_and_stratum, int scramble) const {
    const int index = base_columns[column_and_stratum / batch.strata()];
    const int point = static_cast<int>(column_and_stratum % batch.strata()) * stratum_points;
    ValueTile<Pack, 1, stratum_points> values;
    values.multiply(expansion, batch, expansion.sparse[index].bucket, expansion.sparse[index].set, point, scramble);
    CERTA_UNROLL
    for (int p = 0; p < stratum_points; ++p) {
      Pack::store(expansion.sparse_column(expansion.first_sparse() + index) + (point + p) * scrambles + scramble,
                  values.at[0][p]);
    }
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    store<OnePath>(item / scrambles, static_cast<int>(item % scrambles));
  }
};

/// The operands of the transposed GEMM, and its sums over paths of shares times columns.
struct GemmAdjoint {
  ExposureGemm gemm;
  /// By cell, dense column and scramble.
  double* sums;
};

/// Adds a batch to the transposed GEMM's sums, for one bucket, some sets and some columns. The first batch overwrites
/// them. Paths are added in order, so the batch's size cannot change the bits.
template <class Pack, int Sets, int Columns>
CERTA_INLINE void transpose_gemm(const GemmAdjoint& adjoint, int bucket, int first_set, int first_column,
                                 int scramble) {
  using Real = typename Pack::Real;
  const BasisExpansion& expansion = adjoint.gemm.expansion;
  double* const stored =
      adjoint.sums + (expansion.cell(bucket, first_set) * expansion.width + first_column) * scrambles + scramble;
  Real sums[Sets][Columns];
  CERTA_UNROLL
  for (int i = 0; i < Sets * Columns; ++i) {
    sums[i / Columns][i % Columns] =
        adjoint.gemm.batch.first_point == 0
            ? Real(0.0)
            : Pack::load(stored + (i / Columns * expansion.width + i % Columns) * scrambles);
  }
  const float* shares = adjoint.gemm.shares + adjoint.gemm.place_in_batch(bucket, first_set, scramble);
  const double* columns = expansion.dense_column(expansion.dense(bucket, first_column)) + scramble;
  CERTA_UNROLL_ON_GPU(2)
  for (int point = 0; point < adjoint.gemm.batch.points; ++point, shares += scrambles, columns += scrambles) {
    Real values[Columns];
    CERTA_UNROLL
    for (int k = 0; k < Columns; ++k) {
      values[k] = Pack::load(columns + k * expansion.stride);
    }
    CERTA_UNROLL
    for (int set = 0; set < Sets; ++set) {
      const Real share = Pack::load(shares + set * expansion.stride);
      CERTA_UNROLL
      for (int k = 0; k < Columns; ++k) {
        sums[set][k] = share * values[k] + sums[set][k];
      }
    }
  }
  CERTA_UNROLL
  for (int i = 0; i < Sets * Columns; ++i) {
    Pack::store(stored + (i / Columns * expansion.width + i % Columns) * scrambles, sums[i / Columns][i % Columns]);
  }
}

}  // namespace certa::xva

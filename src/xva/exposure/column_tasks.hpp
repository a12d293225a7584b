// The tasks that evaluate the columns of a basis expansion on a batch of paths. A column is one basis function on all
// those paths. basis_expansion.hpp gives the functions, and defines the terms, such as bucket, stratum and deflator.
#pragma once

#include "xva/exposure/basis_expansion.hpp"

namespace certa::xva {

/// The Sobol points that are simulated together, each in all scrambles.
struct PathBatch {
  std::int64_t first_point;
  int points;

  CERTA_INLINE std::int64_t paths() const { return std::int64_t{points} * scrambles; }
  /// The points, rounded up to whole strata. Every column is 0 on the padding.
  CERTA_INLINE int padded_points() const { return (points + stratum_points - 1) / stratum_points * stratum_points; }
  CERTA_INLINE std::int64_t padded_paths() const { return std::int64_t{padded_points()} * scrambles; }
  CERTA_INLINE int strata() const { return padded_points() / stratum_points; }
  CERTA_INLINE int segments() const { return (points + segment_points - 1) / segment_points; }
  /// The point after a segment's last.
  CERTA_INLINE int end_of(int segment) const {
    return segment + 1 < segments() ? (segment + 1) * segment_points : points;
  }
};

/// Fills the Hermite columns and the deflators. An item is a bucket of `expansion.filled` and a path, padding included.
struct FillDenseColumns {
  BasisExpansion expansion;
  MarketView market;
  SimulatedPaths paths;
  PathBatch batch;
  /// Where PFE keeps the deflators, by bucket and path of the whole run. Null without PFE.
  float* deflators;
  std::int64_t deflator_stride;

  /// Fills `Points` points of one stratum, which share their time.
  template <class Pack, int Points>
  CERTA_INLINE void fill(int bucket, std::int64_t first_path) const {
    using math::exp;
    using Real = typename Pack::Real;
    // The deflator is the deflated value of a bond in currency 0 that matures at the path's own time. `loading` is that
    // bond's sensitivity to the rate's state, and `discount` is its price today.
    Real loading = 0.0;
    Real discount = expansion.bucket_at(bucket).discount;
    if (first_path < batch.paths()) {
      const double* const times = &paths.at(bucket, SimulatedPaths::time_field, first_path);
      loading = Pack::map(times, [&](double time) { return market.loading(0, time); });
      if (paths.clock.has_spans()) {
        discount = Pack::map(times, [&](double time) { return market.present_value(0, time); });
      }
    }
    for (std::int64_t path = first_path; path < first_path + std::int64_t{Points} * scrambles; path += scrambles) {
      if (path >= batch.paths()) {
        for (int k = 0; k < expansion.width + BasisExpansion::extra_columns; ++k) {
          Pack::store(expansion.dense_column(expansion.dense(bucket, k)) + path, Real(0.0));
        }
        continue;
      }
      for (int currency = 0; currency < expansion.currencies; ++currency) {
        fill_polynomials<Pack>(bucket, currency, path);
      }
      const Real relative = exp(paths.log_growth<Pack>(bucket, 0, loading, path));
      const Real deflator = discount * relative;
      Pack::store(expansion.dense_column(expansion.deflator(bucket)) + path, deflator);
      Pack::store(expansion.dense_column(expansion.numeraire(bucket)) + path, 1.0 / deflator);
      Pack::store(expansion.dense_column(expansion.relative_deflator(bucket)) + path, relative);
      if (deflators != nullptr) {
        Pack::store(deflators + bucket * deflator_stride + batch.first_point * scrambles + path, deflator);
      }
    }
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    fill<OnePath, 1>(expansion.filled.first + static_cast<int>(item / batch.padded_paths()),
                     item % batch.padded_paths());
  }

 private:
  /// With x the rate over the bucket's deviation and v the variance of x at the path's own time, the polynomials follow
  /// h[k + 1] = (x h[k] - sqrt(k) v h[k - 1]) / sqrt(k + 1). Scaling by v makes one set of weights right at every time.
  template <class Pack>
  CERTA_INLINE void fill_polynomials(int bucket, int currency, std::int64_t path) const {
    using math::exp;
    using Real = typename Pack::Real;
    const double deviation = expansion.deviations[bucket * expansion.currencies + currency];
    const double scale = deviation > 0 ? 1 / deviation : 0;
    const Real x = paths.rate<Pack>(bucket, currency, path) * scale;
    const Real variance = paths.rate_variance<Pack>(bucket, currency, path) * scale * scale;
    Real previous = 0.0;
    Real current = currency == 0 ? Real(1.0) : exp(paths.log_growth<Pack>(bucket, currency, 0.0, path));
    double* column = expansion.dense_column(expansion.dense(bucket, expansion.offsets[currency])) + path;
    for (int k = 0; k < expansion.terms(currency); ++k, column += expansion.stride) {
      Pack::store(column, current);
      const Real next =
          (x * current - k * expansion.inverse_roots[k] * variance * previous) * expansion.inverse_roots[k + 1];
      previous = current;
      current = next;
    }
  }
};

/// Fills the columns of cash flows and options, and zeroes those of bases. An item is a sparse column of
/// `expansion.filled` and a path, padding included.
struct FillSparseColumns {
  BasisExpansion expansion;
  SimulatedPaths paths;
  PathBatch batch;
  const PathCashFlow* cash_flows;
  const EuropeanOption* options;

  template <class Pack>
  CERTA_INLINE void fill(int place, std::int64_t path) const {
    const int index = expansion.filled.first_sparse + place;
    const SparseColumn column = expansion.sparse[index];
    typename Pack::Real value = 0.0;
    if (path < batch.paths() && column.kind == SparseColumn::Kind::option) {
      value = options[column.index].value<Pack>(cash_flows, paths, column.bucket, path);
    } else if (path < batch.paths() && column.kind == SparseColumn::Kind::cash_flow) {
      const PathCashFlow& cash_flow = cash_flows[column.index];
      value = cash_flow.flow.rolls() ? cash_flow.value_as_rolled<Pack>(paths, column.bucket, path)
                                     : cash_flow.value_as_bond<Pack>(paths, column.bucket, path);
    }
    Pack::store(expansion.sparse_column(expansion.first_sparse() + index) + path, value);
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    fill<OnePath>(static_cast<int>(item / batch.padded_paths()), item % batch.padded_paths());
  }
};

/// Adds the batch to each column's sums, which today's value and the checks need. An item is a filled column and a
/// scramble.
struct SumColumns {
  BasisExpansion expansion;
  PathBatch batch;
  double* sums;

  template <class Pack>
  CERTA_INLINE void add(int place, int scramble) const {
    const double* const column = expansion.columns + place * expansion.stride + scramble;
    double* const stored = sums + std::int64_t{expansion.column_at(place)} * scrambles + scramble;
    typename Pack::Real sum = Pack::load(stored);
    CERTA_UNROLL_ON_GPU(16)
    for (int point = 0; point < batch.points; ++point) {
      sum = sum + Pack::load(column + point * scrambles);
    }
    Pack::store(stored, sum);
  }

  CERTA_INLINE void operator()(std::int64_t item) const {
    add<OnePath>(static_cast<int>(item / scrambles), static_cast<int>(item % scrambles));
  }
};

}  // namespace certa::xva

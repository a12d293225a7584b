// The checks of the exposure GEMM's sums, as in algorithm-based fault tolerance. In each cell and scramble:
//
//   positive sum - negative sum = weights x (the columns' sums)           if the set has no collateral
//   check sum = sum of the four integrals + gross x (sum of time weights)   if the GEMM integrates
//
// time_weights.hpp defines the sums, and forms them so that one wrong operation breaks an identity. The right-hand
// sides come from the repeat of the run (engine/twin_runs.hpp), so they also cover the first run's weights, paths and
// columns. basis_expansion.hpp defines the terms, such as cell and scramble.
#pragma once

#include "xva/exposure/summary_tasks.hpp"

namespace certa::xva {

/// Adds a batch to the sums of the time weights. An item is a filled bucket, a set and a scramble.
struct SumTimeWeights {
  ExposureGemm gemm;
  /// By cell and scramble.
  double* sums;

  template <class Pack>
  CERTA_INLINE void add(std::int64_t bucket_and_set, int scramble) const {
    const int bucket = gemm.expansion.filled.first + static_cast<int>(bucket_and_set / gemm.set_count);
    const int set = static_cast<int>(bucket_and_set % gemm.set_count);
    double* const stored = sums + gemm.expansion.cell(bucket, set) * scrambles + scramble;
    typename Pack::Real sum = Pack::load(stored);
    int piece = gemm.first_hazard_piece(bucket, set);
    for (int point = 0; point < gemm.batch.points; point += stratum_points) {
      const TimeWeights<Pack> weights(gemm.strata.time<Pack>(bucket, point, scramble).survival(gemm.hazards, piece),
                                      gemm.strata.bank_survival<Pack>(bucket, point, scramble));
      sum = sum + weights.of_positive() + weights.of_negative();
    }
    Pack::store(stored, sum);
  }
  CERTA_INLINE void operator()(std::int64_t item) const {
    add<OnePath>(item / scrambles, static_cast<int>(item % scrambles));
  }
};

/// The result of CheckSums, with the place of a failure.
struct SumsFinding {
  runtime::CheckResult result;
  /// One more than the last bucket and set that failed, or 0.
  double failed_cell;
};

/// Tests the identities above. An item is a bucket, a set and a scramble.
struct CheckSums {
  ExposureSums summary;
  /// By column and scramble.
  const double* column_sums;
  /// From SumTimeWeights. It is null unless the integrals are to be checked.
  const double* time_weights;
  /// The cells take turns with this many findings, since a GPU's accesses to one address would queue up.
  static constexpr int finding_count = 512;
  SumsFinding* findings;

  template <class Pack>
  CERTA_INLINE void check(std::int64_t bucket_and_set, int scramble) const {
    using math::fabs;
    using math::select;
    using Real = typename Pack::Real;
    const BasisExpansion& expansion = summary.expansion;
    const int bucket = static_cast<int>(bucket_and_set) / summary.set_count;
    const int set = static_cast<int>(bucket_and_set) % summary.set_count;
    const NettingSetTerms& terms = expansion.sets[set];
    const auto sum_in = [&](int row) { return Pack::load(summary.sums_at(bucket, set, row) + scramble); };
    const auto points = static_cast<double>(summary.points);

    const Real net = sum_in(positive_sum) - sum_in(negative_sum);
    Real expected = 0.0;
    Real size = points * terms.gross + sum_in(positive_sum) + sum_in(negative_sum);
    const auto add = [&](double weight, int column) {
      const Real term = weight * Pack::load(column_sums + std::int64_t{column} * scrambles + scramble);
      expected = expected + term;
      size = size + fabs(term);
    };
    const double* const weights = expansion.weight(bucket, set, 0);
    CERTA_UNROLL_ON_GPU(8)
    for (int k = 0; k < expansion.used_width; ++k) {
      add(weights[k * group_size], expansion.dense(bucket, k));
    }
    const EntryRange range = expansion.entries_of(bucket, set);
    CERTA_UNROLL_ON_GPU(4)
    for (int i = 0; i < range.count; ++i) {
      const SparseEntry entry = expansion.entries[range.first + i];
      add(entry.weight, entry.column);
    }

    // A bound allows for the pre-rounding, and for one rounding in each addition over the points and the columns.
    constexpr int max_column_additions = 1000;
    SumsFinding* const finding = findings + bucket_and_set % finding_count;
    const auto require = [&](Real residual, Real scale) {
      const Real bound = points * terms.exposures.step() + math::epsilon * (points + max_column_additions) * scale;
      const Real ratio = select(fabs(residual) < HUGE_VAL && bound < HUGE_VAL, fabs(residual / bound), Real(HUGE_VAL));
      const double worst = -Pack::min_over_paths(-ratio);
      finding->result.record(worst, 1);
      if (worst > 1) {
        math::atomic_max(finding->failed_cell, static_cast<double>(bucket_and_set + 1));
      }
    };
    // With collateral the first identity does not hold, and this only detects NaN and infinity.
    require(net - (summary.has_collateral ? net : expected), size);
    if (time_weights != nullptr) {
      const Real weight_sum = Pack::load(time_weights + expansion.cell(bucket, set) * scrambles + scramble);
      const Real total = sum_in(cva_sum) + sum_in(dva_sum) + sum_in(fca_sum) + sum_in(fba_sum) +
                         expansion.bucket_at(bucket).length * terms.gross * weight_sum;
      require(sum_in(check_sum) - total, total);
    }
  }
  CERTA_INLINE void operator()(std::int64_t item) const {
    check<OnePath>(item / scrambles, static_cast<int>(item % scrambles));
  }
};

}  // namespace certa::xva

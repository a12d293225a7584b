// The tasks that turn the sums over paths into exposure profiles and, under grid integration, into adjustments. Grid
// integration sums over the user's dates, whereas a GEMM that `integrates` weights spans of time (time_weights.hpp).
// basis_expansion.hpp defines the terms, such as bucket, cell and scramble.
//
// With EE and ENE discounted, S and R the counterparty's survival probability and recovery rate, and S' and R' our own,
// the sums over the dates i are:
//   CVA = (1 - R) sum of (S[i-1] - S[i]) EE[i]
//   DVA = (1 - R') sum of (S'[i-1] - S'[i]) ENE[i]
//   FCA = borrowing spread x sum of (t[i] - t[i-1]) S[i-1] S'[i-1] EE[i]
//   FBA = lending spread x sum of (t[i] - t[i-1]) S[i-1] S'[i-1] ENE[i]
#pragma once

#include "runtime/check_result.hpp"
#include "xva/exposure/gemm.hpp"
#include "xva/simulation/statistics.hpp"

namespace certa::xva {

/// The rows of a set's results. Each row has one estimate from each scramble.
enum Adjustment { cva_row, dva_row, fca_row, fba_row, eepe_row, adjustment_count };

/// A chunk's sums over all its paths, and what is needed to read them.
struct ExposureSums {
  BasisExpansion expansion;
  int set_count;
  std::int64_t points;
  bool has_collateral, integrates;
  /// By cell, SumRow and scramble.
  const double* sums;
  int rows;
  const Pillar* hazards;
  /// The counterparty's survival probability, by cell. Null unless the buckets are dates.
  double* survival;

  CERTA_INLINE const double* sums_at(int bucket, int set, int row) const {
    return sums + (expansion.cell(bucket, set) * rows + row) * scrambles;
  }
  CERTA_INLINE double time(int date) const { return expansion.bucket_at(date).last; }
  CERTA_INLINE double survival_at(int date, int set) const { return survival[expansion.cell(date, set)]; }
  /// The factor that turns a bucket's sum of positive exposures into its part of a scramble's CVA.
  CERTA_INLINE double default_weight(int bucket, int set) const {
    double defaults = 0;
    if (bucket != 0) {
      // When integrating, the default density is already in the sums.
      defaults = integrates ? 1 : survival_at(bucket - 1, set) - survival_at(bucket, set);
    }
    return expansion.sets[set].loss * defaults / static_cast<double>(points);
  }
};

/// Turns each column's sums into its mean over all paths. An item is a column.
struct AverageColumns {
  const double* sums;
  double* means;
  std::int64_t points;

  CERTA_INLINE void operator()(std::int64_t item) const {
    means[item] = figure_of(sums + item * scrambles, 1 / static_cast<double>(points)).value;
  }
};

/// Finds each cell's EE and ENE, and each set's value today. An item is a bucket and a set.
struct SummariseCells {
  ExposureSums summary;
  const double* column_means;
  /// By set, bucket and sign, which is 0 for EE and 1 for ENE.
  Figure* profiles;
  double* npv;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const BasisExpansion& expansion = summary.expansion;
    const int bucket = static_cast<int>(item / summary.set_count);
    const int set = static_cast<int>(item % summary.set_count);
    const NettingSetTerms& terms = expansion.sets[set];
    const Figure positive =
        figure_of(summary.sums_at(bucket, set, positive_sum), 1 / static_cast<double>(summary.points));
    const Figure negative =
        figure_of(summary.sums_at(bucket, set, negative_sum), 1 / static_cast<double>(summary.points));
    profiles[(std::int64_t{set} * expansion.bucket_count + bucket) * 2] = positive;
    profiles[(std::int64_t{set} * expansion.bucket_count + bucket) * 2 + 1] = negative;
    if (summary.survival != nullptr) {
      summary.survival[expansion.cell(bucket, set)] =
          math::exp(-integrated_rate_at(summary.hazards, terms.hazard, summary.time(bucket)));
    }

    if (bucket == 0) {
      npv[set] = value_today(set);
    }
  }

  CERTA_INLINE double value_today(int set) const {
    const BasisExpansion& expansion = summary.expansion;
    double value = 0;
    for (int k = 0; k < expansion.width; ++k) {
      value += *expansion.weight(0, set, k) * column_means[expansion.dense(0, k)];
    }
    const EntryRange range = expansion.entries_of(0, set);
    for (int i = 0; i < range.count; ++i) {
      const SparseEntry entry = expansion.entries[range.first + i];
      value += entry.weight * column_means[entry.column];
    }
    return value;
  }
};

/// Our own credit and funding, for DVA and FVA.
struct BankTerms {
  /// Our survival probability at each date.
  const double* survival;
  double loss, borrowing_spread, lending_spread;
};

/// The adjustments by the formulas above, and EEPE from the same dates. An item is a set and a scramble.
struct SumOverDates {
  ExposureSums summary;
  BankTerms bank;
  const Figure* profiles;
  /// By set, adjustment and scramble.
  double* samples;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const BasisExpansion& expansion = summary.expansion;
    const int set = static_cast<int>(item / scrambles);
    const int scramble = static_cast<int>(item % scrambles);
    const auto points = static_cast<double>(summary.points);
    const Figure* const profile = profiles + std::int64_t{set} * expansion.bucket_count * 2;
    const double window =
        math::fmin(math::fmin(expansion.sets[set].maturity, 1.0), summary.time(expansion.bucket_count - 1));
    double totals[adjustment_count] = {};
    // The peak is that of the mean, so that the scrambles average to the mean's EEPE.
    double peak = profile[0].value;
    double scramble_peak = summary.sums_at(0, set, positive_sum)[scramble] / points;
    for (int date = 1; date < expansion.bucket_count; ++date) {
      const double ee = summary.sums_at(date, set, positive_sum)[scramble] / points;
      const double ene = summary.sums_at(date, set, negative_sum)[scramble] / points;
      const double funded =
          (summary.time(date) - summary.time(date - 1)) * summary.survival_at(date - 1, set) * bank.survival[date - 1];
      totals[cva_row] += summary.default_weight(date, set) * points * ee;
      totals[dva_row] += bank.loss * (bank.survival[date - 1] - bank.survival[date]) * ene;
      totals[fca_row] += bank.borrowing_spread * funded * ee;
      totals[fba_row] += bank.lending_spread * funded * ene;
      if (const double discount = expansion.bucket_at(date).discount; profile[2 * date].value / discount > peak) {
        peak = profile[2 * date].value / discount;
        scramble_peak = ee / discount;
      }
      if (summary.time(date - 1) < window) {
        totals[eepe_row] += scramble_peak * (math::fmin(summary.time(date), window) - summary.time(date - 1)) / window;
      }
    }
    for (int row = 0; row < adjustment_count; ++row) {
      samples[(std::int64_t{set} * adjustment_count + row) * scrambles + scramble] = totals[row];
    }
  }
};

/// Adds the EE and ENE of the sets that the bank holds to the book's. An item is `sets_per_item` sets, a date, a sign
/// and a scramble.
struct TotalExposures {
  static constexpr int sets_per_item = 64;
  ExposureSums summary;
  ExactSum* totals;

  CERTA_INLINE std::int64_t total_count() const { return std::int64_t{summary.expansion.bucket_count} * 2 * scrambles; }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int first = static_cast<int>(item / total_count()) * sets_per_item;
    const int slot = static_cast<int>(item % total_count());
    ExactSum sum{};
    // The row of ENE follows that of EE, so one offset picks both the sign and the scramble.
    CERTA_UNROLL_ON_GPU(8)
    for (int set = first; set < (first + sets_per_item < summary.set_count ? first + sets_per_item : summary.set_count);
         ++set) {
      const double exposure = summary.sums_at(slot / (2 * scrambles), set, positive_sum)[slot % (2 * scrambles)];
      sum.add(summary.expansion.sets[set].is_held ? exposure / static_cast<double>(summary.points) : 0);
    }
    sum.add_to(totals[slot]);
  }
};

/// The derivatives of CVA, as a sum over the dates, by the integrated rate at each pillar of the hazard curve. With
/// S[i] = exp(-L[i]), the derivative by L[i] is (1 - R) S[i] (EE[i] - EE[i+1]), and the two pillars around the date
/// share it by their weights in the interpolation. An item is a set and a scramble.
struct DifferentiateCredit {
  ExposureSums summary;
  /// By pillar and scramble.
  double* derivatives;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const BasisExpansion& expansion = summary.expansion;
    const int set = static_cast<int>(item / scrambles);
    const int scramble = static_cast<int>(item % scrambles);
    const NettingSetTerms& terms = expansion.sets[set];
    for (int date = 1; date < expansion.bucket_count; ++date) {
      const double fall =
          summary.sums_at(date, set, positive_sum)[scramble] -
          (date + 1 < expansion.bucket_count ? summary.sums_at(date + 1, set, positive_sum)[scramble] : 0);
      const double change = terms.loss * summary.survival_at(date, set) * fall / static_cast<double>(summary.points);
      const Interpolation interpolation = interpolation_at(summary.hazards, terms.hazard, summary.time(date));
      double* const derivative =
          derivatives + std::int64_t{terms.first_credit + interpolation.pillar - terms.hazard.first} * scrambles +
          scramble;
      derivative[0] += interpolation.weight * change;
      if (interpolation.pillar > terms.hazard.first) {
        derivative[-scrambles] += (1 - interpolation.weight) * change;
      }
    }
  }
};

}  // namespace certa::xva

// From the sums over paths to profiles and adjustments.
#pragma once

#include "runtime/check_result.hpp"
#include "runtime/task.hpp"
#include "xva/product.hpp"
#include "xva/statistics.hpp"

namespace certa::xva {

/// What each set gets from each scramble.
enum Adjustment { cva_row, dva_row, fca_row, fba_row, eepe_row, adjustments };

struct Summary {
  Sheet dates;
  int sets;
  std::int64_t points;
  bool has_collateral, integrates;
  /// As in Product.
  const double* sums;
  int rows;
  const Pillar* hazards;
  /// The counterparty's, by cell. Null unless the stages are dates.
  double* survival;

  CERTA_INLINE const double* sums_at(int stage, int set, int row) const {
    return sums + (dates.cell(stage, set) * rows + row) * scrambles;
  }
  CERTA_INLINE double time(int date) const { return dates.stage_at(date).last; }
  CERTA_INLINE double survival_at(int date, int set) const { return survival[dates.cell(date, set)]; }
  /// What a sum of the product's shares times values adds to a scramble's CVA.
  CERTA_INLINE double default_weight(int stage, int set) const {
    const double defaults = stage == 0 ? 0 : integrates ? 1 : survival_at(stage - 1, set) - survival_at(stage, set);
    return dates.sets[set].loss * defaults / static_cast<double>(points);
  }
};

/// An item is a column.
struct AverageColumns {
  const double* sums;
  double* means;
  std::int64_t points;

  CERTA_INLINE void operator()(std::int64_t item) const {
    means[item] = figure_of(sums + item * scrambles, 1 / static_cast<double>(points)).value;
  }
};

struct NetExposureFindings {
  runtime::CheckResult findings;
  /// One more than the last item that failed, or 0.
  double failed_item;
};

/// Also checks, without collateral, that EE - ENE is the weights times the columns' means. An item is a stage and a
/// set.
struct SummariseCells {
  Summary summary;
  const double* column_means;
  /// By set, stage and sign.
  Figure* profiles;
  double* npv;
  /// By item, what the check missed by.
  double* misses;
  NetExposureFindings* found;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const Sheet& dates = summary.dates;
    const int date = static_cast<int>(item / summary.sets);
    const int set = static_cast<int>(item % summary.sets);
    const SetTerms& terms = dates.sets[set];
    const Figure positive = figure_of(summary.sums_at(date, set, 0), 1 / static_cast<double>(summary.points));
    const Figure negative = figure_of(summary.sums_at(date, set, 1), 1 / static_cast<double>(summary.points));
    profiles[(std::int64_t{set} * dates.stages + date) * 2] = positive;
    profiles[(std::int64_t{set} * dates.stages + date) * 2 + 1] = negative;
    if (summary.survival != nullptr) {
      summary.survival[dates.cell(date, set)] = math::exp(-decay_at(summary.hazards, terms.hazard, summary.time(date)));
    }

    double mean = 0;
    for (int k = 0; k < dates.width; ++k) {
      mean += *dates.weight(date, set, k) * column_means[dates.dense(date, k)];
    }
    const EntryRange range = dates.entries_of(date, set);
    for (int i = 0; i < range.count; ++i) {
      const Entry entry = dates.entries[range.first + i];
      mean += entry.weight * column_means[entry.column];
    }
    if (date == 0) {
      npv[set] = mean;
    }
    const double rounding = terms.exposures.step() + math::epsilon * static_cast<double>(summary.points + 1000) *
                                                         (terms.gross + positive.value + negative.value);
    const double net = positive.value - negative.value;
    const double miss = misses[item] = net - (summary.has_collateral ? net : mean);
    found->findings.record(math::fabs(miss), rounding);
    if (!(math::fabs(miss) <= rounding)) {
      math::atomic_max(found->failed_item, static_cast<double>(item + 1));
    }
  }
};

struct Funding {
  /// The bank's, at each date.
  const double* survival;
  double loss, borrowing_spread, lending_spread;
};

/// The adjustments as sums over the dates. An item is a set and a scramble.
struct SummariseSets {
  Summary summary;
  Funding bank;
  const Figure* profiles;
  /// By set, adjustment and scramble.
  double* samples;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const Sheet& dates = summary.dates;
    const int set = static_cast<int>(item / scrambles);
    const int scramble = static_cast<int>(item % scrambles);
    const auto points = static_cast<double>(summary.points);
    const Figure* const profile = profiles + std::int64_t{set} * dates.stages * 2;
    const double window = math::fmin(math::fmin(dates.sets[set].maturity, 1.0), summary.time(dates.stages - 1));
    double totals[adjustments] = {};
    // The peak is that of the mean, so that the scrambles average to the mean's EEPE.
    double peak = profile[0].value;
    double own_peak = summary.sums_at(0, set, 0)[scramble] / points;
    for (int date = 1; date < dates.stages; ++date) {
      const double ee = summary.sums_at(date, set, 0)[scramble] / points;
      const double ene = summary.sums_at(date, set, 1)[scramble] / points;
      const double funded =
          (summary.time(date) - summary.time(date - 1)) * summary.survival_at(date - 1, set) * bank.survival[date - 1];
      totals[cva_row] += summary.default_weight(date, set) * points * ee;
      totals[dva_row] += bank.loss * (bank.survival[date - 1] - bank.survival[date]) * ene;
      totals[fca_row] += bank.borrowing_spread * funded * ee;
      totals[fba_row] += bank.lending_spread * funded * ene;
      if (const double discount = dates.stage_at(date).discount; profile[2 * date].value / discount > peak) {
        peak = profile[2 * date].value / discount;
        own_peak = ee / discount;
      }
      if (summary.time(date - 1) < window) {
        totals[eepe_row] += own_peak * (math::fmin(summary.time(date), window) - summary.time(date - 1)) / window;
      }
    }
    for (int row = 0; row < adjustments; ++row) {
      samples[(std::int64_t{set} * adjustments + row) * scrambles + scramble] = totals[row];
    }
  }
};

/// An item is a run of sets, a date, a sign and a scramble.
struct TotalExposures {
  static constexpr int run = 64;
  Summary summary;
  ExactSum* totals;

  CERTA_INLINE std::int64_t total_count() const { return std::int64_t{summary.dates.stages} * 2 * scrambles; }

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int first = static_cast<int>(item / total_count()) * run;
    const int own = static_cast<int>(item % total_count());
    ExactSum sum{};
    CERTA_UNROLL_ON_GPU(8)
    for (int set = first; set < (first + run < summary.sets ? first + run : summary.sets); ++set) {
      const double exposure = summary.sums_at(own / (2 * scrambles), set, 0)[own % (2 * scrambles)];
      sum.add(summary.dates.sets[set].is_held ? exposure / static_cast<double>(summary.points) : 0);
    }
    sum.add_to(totals[own]);
  }
};

/// The derivatives of CVA, as a sum over the dates, by the decay at each pillar of the hazard curve. An item is a set
/// and a scramble.
struct DifferentiateCredit {
  Summary summary;
  /// By pillar and scramble.
  double* derivatives;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const Sheet& dates = summary.dates;
    const int set = static_cast<int>(item / scrambles);
    const int scramble = static_cast<int>(item % scrambles);
    const SetTerms& terms = dates.sets[set];
    for (int date = 1; date < dates.stages; ++date) {
      const double fall = summary.sums_at(date, set, 0)[scramble] -
                          (date + 1 < dates.stages ? summary.sums_at(date + 1, set, 0)[scramble] : 0);
      const double change = terms.loss * summary.survival_at(date, set) * fall / static_cast<double>(summary.points);
      const Place place = place_on(summary.hazards, terms.hazard, summary.time(date));
      double* const own =
          derivatives + std::int64_t{terms.first_credit + place.pillar - terms.hazard.first} * scrambles + scramble;
      own[0] += place.weight * change;
      if (place.pillar > terms.hazard.first) {
        own[-scrambles] += (1 - place.weight) * change;
      }
    }
  }
};

}  // namespace certa::xva

// What one pass over some netting sets is asked for, and what it gives.
//
// A scramble is one of the 32 independent Sobol samples whose spread gives the standard error. A member is a trade of a
// set, and a sign is 0 for EE and 1 for ENE. instruments/netting_set.hpp defines passes and held sets.
#pragma once

#include <memory>
#include <vector>

#include "xva/exposure/summary_tasks.hpp"
#include "xva/instruments/netting_set.hpp"

namespace certa::xva {

struct PassRequest {
  Pass pass;
  CvaOutputs outputs{};
  bool wants_profiles = false;
  bool wants_adjustments = false;
};

/// Where a set, its members and its hazard pillars begin in a Valuation's arrays.
struct Offsets {
  std::int64_t set = 0, member = 0, credit = 0;
};

/// The arrays are on the host, in the order of `sets`. Those that were not requested are null.
struct Valuation {
  std::vector<NettingSet> sets;
  /// By the sets' ids.
  std::vector<Offsets> offsets;
  /// Each scramble's estimates, by set, Adjustment and scramble.
  std::shared_ptr<double[]> samples;
  /// From the pass of the integrals: the integrals over time of discounted EE and ENE, by set and sign.
  std::shared_ptr<double[]> exposure_integrals;
  /// From the first year's pass, by set and scramble.
  std::shared_ptr<double[]> eepe;
  std::shared_ptr<double[]> npv;
  /// Discounted EE and ENE, by set, date and sign.
  std::shared_ptr<Figure[]> profiles;
  /// Their sums over the held sets, by date, sign and scramble.
  std::vector<ExactSum> total_exposures;
  /// By set and date, and by counterparty's row and date.
  std::shared_ptr<Figure[]> pfe, counterparty_pfe;
  /// As in CvaResults.
  std::vector<std::uint64_t> path_exposures;
  std::vector<float> path_deflators;
  /// Each trade's share of CVA, by member and scramble.
  std::shared_ptr<double[]> allocation;
  /// The sensitivities of CVA, by set, risk factor and scramble. The engine's are meaningless for a set that is not
  /// linear, and passes.cpp replaces those.
  std::shared_ptr<double[]> changes;
  /// The derivatives of CVA by the integrated rate at each pillar of each set's hazard curve, by pillar and scramble.
  std::shared_ptr<double[]> credit;

  /// Each scramble's CVA for the set at `place` in `sets`. Its other adjustments follow.
  double* cva_samples(std::int64_t place) const { return &samples[(place * adjustment_count + cva_row) * scrambles]; }
  double* cva_samples(const NettingSet& set) const { return cva_samples(offsets[set.id].set); }
};

/// What was learnt about some chunks besides their figures. A check that fails throws at once.
struct Diagnostics {
  runtime::CheckResult check{};
  /// The first time at which the paths have not converged.
  double unconverged_time = HUGE_VAL;
  /// The largest ratio of a chunk's workspace to its estimate in footprint.hpp.
  double workspace_over_estimate = 0;

  void merge(const Diagnostics& other) {
    check.merge(other.check);
    unconverged_time = std::min(unconverged_time, other.unconverged_time);
    workspace_over_estimate = std::max(workspace_over_estimate, other.workspace_over_estimate);
  }
};

}  // namespace certa::xva

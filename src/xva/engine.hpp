// Values netting sets on one device, a chunk of sets and a batch of paths at a time.
#pragma once

#include <map>

#include "xva/chunk.hpp"
#include "xva/statistics.hpp"

namespace certa::xva {

class PfeSums;

/// What one pass is to give.
struct Request {
  Pass pass;
  CvaOutputs outputs{};
  bool wants_profiles = false;
  bool wants_adjustments = false;
};

/// Where a set, its members and its hazard pillars begin in a Valuation.
struct Offsets {
  std::int64_t set = 0, member = 0, credit = 0;
};

/// The arrays are in the order of `sets`, and those that were not requested are null.
struct Valuation {
  std::vector<NettingSet> sets;
  /// By the sets' ids.
  std::vector<Offsets> places;
  /// By set, Adjustment and scramble.
  std::shared_ptr<double[]> samples;
  /// From the pass of the integrals: the integrals over time of discounted EE and ENE, by set and sign.
  std::shared_ptr<double[]> exposure_integrals;
  /// From the first year's pass, by set and scramble.
  std::shared_ptr<double[]> eepe;
  std::shared_ptr<double[]> npv;
  /// By set, date and sign.
  std::shared_ptr<Figure[]> profiles;
  /// By date, sign and scramble.
  std::vector<ExactSum> total_exposures;
  /// By set and date, and by counterparty's row and date.
  std::shared_ptr<Figure[]> pfe, counterparty_pfe;
  /// As in CvaResults.
  std::vector<std::uint64_t> path_exposures;
  std::vector<float> path_deflators;
  /// By member and scramble.
  std::shared_ptr<double[]> allocation;
  /// By set, risk factor and scramble. Those of sets that are not linear mean nothing.
  std::shared_ptr<double[]> changes;
  /// Derivatives by the decays of each set's hazard curve, by scramble.
  std::shared_ptr<double[]> credit;
};

/// What the checks have found so far. One that fails throws at once.
struct Scrutiny {
  double residual = 0;
  /// The first time at which the paths have not converged.
  double unconverged_time = HUGE_VAL;
  /// Of the next chunk's paths.
  int samples = 8;
};

class Engine {
 public:
  /// Progress is counted in sets, out of `expected_sets`.
  Engine(const runtime::Queue& queue, const Setting& setting, std::int64_t expected_sets);

  /// Each set has its plan for the request's pass, and each proposal follows its base.
  Valuation value(const Market& market, std::vector<NettingSet> sets, const Request& request);
  const Scrutiny& scrutiny() const { return scrutiny_; }

 private:
  friend class ChunkRun;

  /// The work in hand.
  struct Job {
    const Market& market;
    const Request& request;
    Valuation& valuation;
    PfeSums* pfe;
    std::int64_t budget;
    /// Of the next chunk.
    Offsets offsets{};
  };

  const TimeGrid& grid_for(const Plan& plan, std::span<const NettingSet> sets);
  /// For sets with one plan and one margin period.
  void value_alike(Job& job, std::span<const NettingSet> sets);

  const Setting& setting_;
  Runner runner_;
  Arena arena_;
  std::int64_t budget_;
  const Deal* deals_;
  const double* notionals_;
  const Pillar* hazard_pillars_;
  const HazardPiece* hazard_pieces_;
  const double* bank_survival_;
  std::vector<double> host_inverse_roots_;
  const double* inverse_roots_;
  std::map<Plan, TimeGrid> grids_;
  Scrutiny scrutiny_;
  std::int64_t sets_done_ = 0, expected_sets_;
};

}  // namespace certa::xva

// Values a portfolio on one device, a chunk of sets and a batch of paths at a time.
#pragma once

#include "cva/chunk.hpp"
#include "cva/statistics.hpp"

namespace certa::xva {

/// Arrays of scrambles are in the order of the portfolio's sets and members.
struct Valuation {
  /// By set, Adjustment and scramble.
  std::shared_ptr<double[]> samples;
  std::shared_ptr<double[]> npv;
  /// By set, date and sign.
  std::shared_ptr<Figure[]> profiles;
  /// By date, sign and scramble.
  std::vector<ExactSum> total_exposures;
  /// By set and date.
  std::shared_ptr<Figure[]> pfe;
  /// By member and scramble.
  std::shared_ptr<double[]> allocation;
  /// By set, risk factor and scramble. Those of sets that are not linear mean nothing.
  std::shared_ptr<double[]> changes;
  /// Derivatives by the decays of each set's hazard curve, by scramble.
  std::shared_ptr<double[]> credit;
};

/// What the checks have found so far.
struct Scrutiny {
  double residual = 0;
  int unconverged_date = -1;
  /// Of the next chunk's paths.
  int samples = 8;
};

class Engine {
 public:
  /// Progress is counted in sets, out of `expected_sets`.
  Engine(const core::Worker& worker, const Setting& setting, std::int64_t expected_sets);

  Valuation value(const Market& market, const Portfolio& portfolio, const CvaOutputs& outputs);
  const Scrutiny& scrutiny() const { return scrutiny_; }

 private:
  friend class ChunkRun;

  /// The bytes that a set needs whatever the batch, and those for each point of a batch.
  std::pair<std::int64_t, std::int64_t> bytes_of(const NettingSet& set, const CvaOutputs& outputs) const;

  const Setting& setting_;
  Runner runner_;
  Arena arena_;
  int width_;
  std::int64_t budget_;
  const Deal* deals_;
  const double* notionals_;
  const Pillar* hazards_;
  const double* bank_survival_;
  std::vector<double> host_inverse_roots_;
  const double* inverse_roots_;
  Scrutiny scrutiny_;
  std::int64_t sets_done_ = 0, expected_sets_;
};

}  // namespace certa::xva

// A run's totals, kept as exact sums so that parts merge to the bits of the whole.
//
// Each scramble of the Sobol sequence (model/path_pack.hpp) has its own sums, from whose spread the errors come.
#pragma once

#include "runtime/queue.hpp"
#include "xva/exposure/summary_tasks.hpp"

namespace certa::xva {

/// Sets a set's adjustments from rows of scrambles, in the order of Adjustment.
void set_adjustments(SetResults& set, const double* samples);

/// The sums over netting sets of each scramble's estimates. Their layout is that of `CvaResults::tally`.
class BookTotals {
 public:
  /// Empty, in the shape that `results` needs.
  explicit BookTotals(const CvaResults& results);

  /// Discounted EE and ENE, by date, sign and scramble.
  ExactSum* exposures() { return sums_.data(); }
  /// CVA and the other adjustments, by Adjustment and scramble.
  ExactSum* samples() { return exposures() + dates_ * 2 * scrambles; }
  /// The sensitivities of CVA, by risk factor and scramble, and then for all credit quotes at once.
  ExactSum* changes() { return samples() + adjustment_count * scrambles; }
  ExactSum& npv() { return sums_.back(); }

  /// Other threads may add meanwhile.
  void add(const BookTotals& other);
  /// Adds a CvaResults::tally.
  void add(const std::vector<std::uint64_t>& words);
  /// Sets the `total` and the `tally` of results that have their sets, and their paths' exposures if they have PFE.
  void conclude(CvaResults& results, const runtime::Queue& host);

 private:
  std::int64_t dates_, factors_;
  std::vector<ExactSum> sums_;
};

/// Warnings about the sets in `results`, which a merged run gets afresh.
std::vector<std::string> warnings_about(const CvaResults& results, const runtime::Queue& host);

}  // namespace certa::xva

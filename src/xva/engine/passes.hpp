// Decides which sets to value on which grids and in which markets.
//
// A pass values the netting sets once. Grid integration takes one pass, on the user's dates. Continuous integration
// takes three: the user's dates for the profiles, spans of time for the adjustments, and the days of the first year for
// EEPE.
#pragma once

#include <optional>

#include "xva/engine/valuation.hpp"
#include "xva/simulation/run_inputs.hpp"

namespace certa::xva {

struct Valuations {
  /// On the user's dates.
  Valuation dates;
  /// Empty under grid integration.
  std::optional<Valuation> integrals;
  Diagnostics diagnostics;

  /// The one with the adjustments, their allocation and sensitivities, and the CVA that each proposal adds.
  Valuation& with_adjustments() { return integrals ? *integrals : dates; }
  const Valuation& with_adjustments() const { return integrals ? *integrals : dates; }
};

/// Runs all the passes that the run's outputs need, on the queue's device.
Valuations value_book(const runtime::Queue& queue, const RunInputs& inputs);

}  // namespace certa::xva

// Decides which sets to value on which grids and in which markets.
#pragma once

#include "xva/engine.hpp"

namespace certa::xva {

struct Valuations {
  /// On the user's dates.
  Valuation dates;
  /// Empty under grid integration.
  std::optional<Valuation> integrals;
  Scrutiny scrutiny;

  /// The one with the adjustments, their allocation and sensitivities, and the CVA that each proposal adds.
  Valuation& adjustments() { return integrals ? *integrals : dates; }
  const Valuation& adjustments() const { return integrals ? *integrals : dates; }
};

/// The CVA in each scramble of the set at a place in a valuation. Its other adjustments follow.
double* cva_samples(const Valuation& valuation, std::int64_t place);

Valuations value_book(const runtime::Queue& queue, const Setting& setting);

}  // namespace certa::xva

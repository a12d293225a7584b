// Turns the engine's sums into the figures that a caller gets.
#pragma once

#include "cva/engine.hpp"

namespace certa::xva {

/// A set's CVA in each scramble. Its other adjustments follow.
const double* cva_samples(const Valuation& valuation, std::int64_t set);

/// From a valuation of the held sets: everything but the incremental CVAs and the report.
CvaResults collect_results(const Setting& setting, const Valuation& valuation);

}  // namespace certa::xva

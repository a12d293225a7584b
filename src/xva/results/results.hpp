// Turns the engine's sums into the figures that a caller gets.
#pragma once

#include "xva/engine/passes.hpp"

namespace certa::xva {

/// Fills all of the results but `report` and `input_files`.
CvaResults collect_results(const RunInputs& inputs, Valuations valuations);

}  // namespace certa::xva

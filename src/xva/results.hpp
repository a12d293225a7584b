// Turns the engine's sums into the figures that a caller gets.
#pragma once

#include "xva/passes.hpp"

namespace certa::xva {

/// Everything but the report.
CvaResults collect_results(const Setting& setting, Valuations valuations);

}  // namespace certa::xva

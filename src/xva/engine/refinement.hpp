// Values a netting set again with more paths where its CVA is not yet accurate.
//
// Sobol points gain little on some sets, such as one whose swaption is exercised within days, and a set with daily
// margin calls starts with only a share of the paths. Whether a set is valued again depends on nothing but its own
// figures.
#pragma once

#include "xva/engine/engine.hpp"

namespace certa::xva {

/// `integrals` came from `request`. This replaces the adjustments, the allocation and the adjoint's sensitivities of
/// the held sets that are near the money and have too large an error. It does nothing in a run with fewer paths than
/// the default.
void refine_integrals(Engine& engine, const RunInputs& inputs, const PassRequest& request, Valuation& integrals);

}  // namespace certa::xva

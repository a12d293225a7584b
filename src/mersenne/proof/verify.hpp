// The verifier of Pietrzak's proofs (format.hpp), which the prover also runs on its own.
#pragma once

#include "mersenne/proof/exponentiator.hpp"
#include "mersenne/proof/format.hpp"

namespace certa::mersenne {

/// Verifies a proof. Returns why it is false, or nothing if it holds.
std::optional<std::string> find_flaw(Exponentiator& exponentiator, const Proof& proof);

}  // namespace certa::mersenne

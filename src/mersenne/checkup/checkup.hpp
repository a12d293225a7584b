// The self-test and the stress test, which judge a device rather than a number.
#pragma once

#include "certa/mersenne_checkup.hpp"
#include "mersenne/arithmetic/backend.hpp"
#include "mersenne/run/state.hpp"

namespace certa::mersenne {

/// A state with a pseudo-random residue of full size. A real test's residue is that large only after some iterations.
State random_state(std::int64_t exponent, MersenneTest test);

/// These are the public calls on any back end, so that tests can inject faults. They leave the report to the caller.
SelfTest try_lengths(const Backend& backend, const SelfTestOptions& options);
StressTest stress(const Backend& backend, const StressOptions& options);

}  // namespace certa::mersenne

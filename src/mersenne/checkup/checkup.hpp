#pragma once

#include "certa/mersenne_checkup.hpp"
#include "mersenne/backend.hpp"
#include "mersenne/state.hpp"

namespace certa::mersenne {

/// Its residue fills every word, which a real test's does only after some iterations.
State random_state(std::int64_t exponent, MersenneTest test);

/// The public calls, on any back end. They fill in all but the report.
SelfTest try_lengths(runtime::Executor& executor, const Backend& backend, const SelfTestOptions& options);
StressTest stress(runtime::Executor& executor, const Backend& backend, const StressOptions& options);

}  // namespace certa::mersenne

// The check of a GPU's prices against the CPU's.
#pragma once

#include <span>

#include "pricing/cuda/arguments.hpp"

namespace certa::pricing {

/// Recomputes on the CPU rows that a GPU has solved. The two results must agree to within the sum of their error
/// bounds. Greeks are not compared, and of the rows that need a slow method only the first few are.
runtime::CheckResult cross_check_on_cpu(std::span<const SampledRow> samples, Request request);

}  // namespace certa::pricing

// Runs a workload of the library with one fault.
#pragma once

#include "faults/campaign/trial.hpp"
#include "faults/workloads.hpp"

namespace certa::testing::faults {

/// The answer and the failure, if any, of a call with no fault. A child finds them, so that the campaign's own process
/// loads nothing.
struct Baseline {
  std::optional<ErrorCode> failure;
  std::size_t size;
  std::array<double, 1 << 18> expected;
};

Outcome find_baseline(const Workload& workload, Baseline& baseline, bool on_gpu);
Outcome run_library_trial(const Workload& workload, const Baseline& baseline, const Plan& plan);

}  // namespace certa::testing::faults

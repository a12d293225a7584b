// Runs a plan's kernels and their checks on a device.
#pragma once

#include "arrays/lazy/evaluate/plan.hpp"

namespace certa::arrays::lazy {

struct PlanResult {
  Report report;
  /// For each kernel.
  std::vector<Findings> findings;
  /// The numbers of the calls whose checks could not judge their results.
  std::vector<int> doubtful_calls;
};

/// Gives memory to the slots that are kept. All the kernels and the small calls are queued, and then the host waits
/// once for their findings. If a check fails, they all run again. `operation` is the name for the report.
PlanResult run_plan(Context& context, Device device, std::string_view operation, Plan& plan);

/// Writes `values` to `target` at `offsets`. All three are ready, and the last two are whole values of one shape.
Report run_scatter(Context& context, Device device, std::string_view operation, const View& target, const View& offsets,
                   const View& values);

}  // namespace certa::arrays::lazy

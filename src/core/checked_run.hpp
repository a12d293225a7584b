// The one routine that runs, checks and retries, for every capability.
#pragma once

#include <functional>
#include <string>

#include "certa/error.hpp"
#include "certa/report.hpp"
#include "core/executor.hpp"

namespace certa::core {

/// What one attempt found. It fails unless `residual <= bound` with a finite bound, so NaN fails.
struct Verdict {
  std::string method;
  std::string check;
  Outcome outcome = Outcome::passed;
  double residual = 0;
  double bound = 0;
  std::vector<std::string> warnings{};
};

Error failed_check(std::string_view operation, Device device, std::string_view finding);

/// Where an attempt can be repeated. Inputs that are `held_on_host` are worked on there from the start.
enum class Inputs { on_host, on_device, overwritten, held_on_host };

/// Runs `attempt` on the context's device, and once more if its check fails. If that fails too, or
/// the GPU does, an automatic context with inputs on the host moves to the CPU. Otherwise it throws.
Report run_checked(Executor& executor, std::string_view operation, Inputs inputs,
                   const std::function<Verdict(Device)>& attempt);

}  // namespace certa::core

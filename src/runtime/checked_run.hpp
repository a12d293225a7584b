// The one routine that runs, checks and retries, for every capability.
#pragma once

#include <functional>
#include <string>

#include "base/failed_check.hpp"
#include "certa/report.hpp"
#include "runtime/check_result.hpp"
#include "runtime/executor.hpp"

namespace certa::runtime {

/// The part of a Report that one attempt fills in. Unless the check is off, the attempt fails if its residual exceeds
/// its bound or either is NaN.
struct AttemptReport {
  std::string method;
  std::string check;
  /// An attempt that sets `inconclusive` itself, and not through `add`, must also add a warning with the reason.
  Outcome outcome = Outcome::passed;
  double residual = 0;
  double bound = 0;
  std::vector<std::string> warnings{};
  /// The `Doubt` bits of the results that were added.
  std::uint64_t doubts = 0;
  /// It counts only if a check ran.
  double coverage = 1;

  /// Adds the result of one more part of the check. The bound must be 1, as Queue::begin_report sets it.
  void add(const CheckResult& result);
};

/// Where the inputs are, which decides where an attempt can be repeated.
enum class Inputs {
  /// The work may move to the CPU.
  on_host,
  on_device,
  /// The attempt destroys them, so it cannot be repeated.
  overwritten,
  /// They belong to an object on the host, so the work is done there from the start.
  held_on_host,
  /// They are on the host, and the CPU would finish before they had been copied to a GPU and back.
  not_worth_copying
};

inline Inputs inputs_that_stay_on(Device device) { return device.is_cuda() ? Inputs::on_device : Inputs::held_on_host; }

/// What a call on host arrays would cost on each device. Only the order of magnitude matters.
struct CallCost {
  /// The bytes of the operands and the results, which would cross the link to a GPU.
  std::int64_t bytes;
  double cpu_seconds;
};

/// Where the inputs of a call on arrays count as being. Only a context whose device is `auto` weighs the cost.
Inputs inputs_of_call(const Executor& executor, bool are_on_gpu, const CallCost& cost);

/// The device for a call that reads each element once, which the CPU does sooner than it could send them to a GPU.
inline Device device_for_one_pass(const Executor& executor, bool are_on_gpu) {
  return inputs_of_call(executor, are_on_gpu, {}) == Inputs::not_worth_copying ? Device::cpu() : executor.device();
}

inline constexpr const char* not_worth_copying_reason =
    "the copies to the GPU and back would take longer than the work";

/// Runs `attempt` on the context's device, and once more if its check fails. If that fails too, or the GPU does, an
/// automatic context with inputs on the host moves to the CPU. Otherwise it throws. An attempt also fails if a sealed
/// array that it verified has changed (seal.hpp).
Report run_checked(Executor& executor, std::string_view operation, Inputs inputs,
                   const std::function<AttemptReport(Device)>& attempt);

/// The same for a step that has no report, and throws if its check fails. Inside an attempt it runs once, since the
/// failure that it meets may be that of the attempt's earlier work.
void run_checked_step(Executor& executor, std::string_view operation, const std::function<void()>& step);

}  // namespace certa::runtime

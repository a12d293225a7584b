// The policy for retrying a failed attempt and for moving to the CPU, and the making of the Report. An attempt is one
// run of an operation, with its check, on one device.
#include "runtime/checked_run.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

#include "base/stopwatch.hpp"
#include "certa/error.hpp"
#include "platform/arithmetic.hpp"
#include "platform/system.hpp"
#include "runtime/seal.hpp"

namespace certa::runtime {
namespace {

constexpr std::array<std::pair<Doubt, std::string_view>, 4> doubt_reasons{{
    {Doubt::non_finite_input, "an input holds NaN or infinity"},
    {Doubt::overflow,
     "values reach the limit of their floating-point type, and may have overflowed. Scale the data down"},
    {Doubt::underflow, "values are too close to zero for their floating-point type. Scale the data up"},
    {Doubt::wide_error_bound,
     "rounding errors may be as large as the entries themselves. Use double precision, or fewer terms in each sum"},
}};

/// Counts a call of run_checked for as long as it lives.
class Nesting {
 public:
  explicit Nesting(Executor& executor) : depth_(++executor.attempt_depth) {}
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

/// Runs the attempt and copies what it found into the report. Throws check_failed if the residual exceeds the bound.
void attempt_once(Executor& executor, Report& report, const std::function<AttemptReport(Device)>& attempt) {
  if (executor.attempt_depth == 1 || report.retries > 0) {
    forget_reads(executor);
  }
  AttemptReport found = attempt(report.device);
  if (executor.deferred_checks == nullptr) {
    require_intact_reads(executor, report.operation);
  }
  if (found.outcome != Outcome::off && !(found.residual <= found.bound && std::isfinite(found.bound))) {
    throw base::failed_check(report.operation, report.device,
                             fmt::format("the check '{}' failed, with residual {:.3g} against bound {:.3g}",
                                         found.check, found.residual, found.bound));
  }
  report.method = std::move(found.method);
  report.check = std::move(found.check);
  report.outcome = found.outcome;
  report.coverage = found.outcome == Outcome::off || found.outcome == Outcome::none ? 0 : found.coverage;
  report.residual = found.residual;
  report.bound = found.bound;
  report.warnings.insert(report.warnings.end(), found.warnings.begin(), found.warnings.end());
  for (const auto& [doubt, reason] : doubt_reasons) {
    if ((found.doubts & static_cast<std::uint64_t>(doubt)) != 0) {
      report.warnings.push_back(
          fmt::format("{}: the result could not be checked, because {}", report.operation, reason));
    }
  }
}

/// What a failed check found, without the operation and the device that its message begins with.
std::string finding_of(const Error& error) { return error.message().substr(error.message().find(": ") + 1); }

Error repeated_failure(const Error& error) {
  return {
      error.code(), error.message(),
      "The result was discarded. The same failure came twice, so it is not a random error of the hardware. Try another "
      "device or another version of the driver, and please report this with the input."};
}

void move_to_cpu(Report& report, std::string reason) {
  report.device = Device::cpu();
  report.device_name = platform::cpu_name();
  report.device_reason = std::move(reason);
}

}  // namespace

void AttemptReport::add(const CheckResult& result) {
  residual = std::max(residual, result.worst_ratio);
  doubts |= result.doubts;
  if (result.is_inconclusive()) {
    outcome = Outcome::inconclusive;
  }
}

Inputs inputs_of_call(const Executor& executor, bool are_on_gpu, const CallCost& cost) {
  // A checked call on a GPU has a few round trips, and its copies pass through pinned memory and PCI Express.
  constexpr double round_trip_seconds = 1e-4;
  constexpr double link_bytes_per_second = 1e10;
  if (are_on_gpu) {
    return Inputs::on_device;
  }
  const bool is_cheaper =
      cost.cpu_seconds < round_trip_seconds + static_cast<double>(cost.bytes) / link_bytes_per_second;
  return is_cheaper && executor.options().device == Device::automatic() ? Inputs::not_worth_copying : Inputs::on_host;
}

Report run_checked(Executor& executor, std::string_view operation, Inputs inputs,
                   const std::function<AttemptReport(Device)>& attempt) {
  const base::Stopwatch watch;
  const platform::DefaultArithmetic arithmetic;
  Report report;
  report.operation = operation;
  report.device = executor.device();
  report.device_name = executor.device_name();
  report.device_reason = executor.device_reason();
  const bool may_move = inputs == Inputs::on_host && executor.options().device == Device::automatic();

  if (inputs == Inputs::held_on_host && report.device.is_cuda()) {
    move_to_cpu(report, "the operand is held on the host");
  } else if (inputs == Inputs::not_worth_copying && report.device.is_cuda()) {
    move_to_cpu(report, not_worth_copying_reason);
  }

  if (executor.attempt_depth > 0 && executor.deferred_checks == nullptr) {
    // A retry here would hide a change in what the outer attempt has read.
    require_intact_reads(executor, operation);
  }

  const Nesting nesting(executor);
  std::string last_finding;
  for (;; ++report.retries) {
    try {
      attempt_once(executor, report, attempt);
      report.seconds = watch.seconds();
      return report;
    } catch (const Error& error) {
      const bool wrong = error.code() == ErrorCode::check_failed;
      // Every error of a device, including a lack of memory, has this exit status.
      const bool failed_device = exit_status(error.code()) == exit_status(ErrorCode::device_lost);
      // The same finding twice points to a bug, since a random fault would give another residual. An error
      // with a remedy of its own already knows its cause.
      const bool repeats = wrong && std::exchange(last_finding, finding_of(error)) == finding_of(error) &&
                           error.remedy() == base::failed_check(operation, report.device, "").remedy();
      if (wrong && report.retries == 0 && inputs != Inputs::overwritten) {
        report.warnings.push_back(error.message() + "; it was run again");
      } else if ((wrong || failed_device) && may_move && report.device.is_cuda()) {
        move_to_cpu(report, "the GPU failed: " + error.message());
        report.warnings.push_back(error.message() + "; it was recomputed on the CPU");
      } else if (repeats) {
        throw repeated_failure(error);
      } else {
        throw;
      }
    }
  }
}

void run_checked_step(Executor& executor, std::string_view operation, const std::function<void()>& step) {
  if (executor.attempt_depth > 0) {
    return step();
  }
  run_checked(executor, operation, Inputs::on_device, [&](Device /*device*/) {
    step();
    return AttemptReport{};
  });
}

}  // namespace certa::runtime

// Runs a Mersenne call on a device's back end under runtime::run_checked, and tells the user where it runs.
#include "mersenne/run/checked_call.hpp"

#include <fmt/core.h>

#include "mersenne/arithmetic/lengths.hpp"
#include "platform/system.hpp"

namespace certa::mersenne {
namespace {

/// A run takes a CPU a minute or more once its exponent times its iterations reaches this.
constexpr std::int64_t long_run = 100'000'000'000;

runtime::AttemptReport attempt_on(Device device, runtime::Executor& executor, std::string_view operation,
                                  const MersenneOptions& options, const Attempt& attempt) {
  const runtime::Queue queue(executor, device, operation, runtime::Cancellation::ignored);
  return attempt(backend_for(queue, options));
}

}  // namespace

void announce_device(const Context& context, std::int64_t exponent, std::int64_t iterations,
                     const MersenneOptions& options) {
  if (exponent < min_transform_exponent) {
    return;
  }
  const bool is_warning = fell_back_to_cpu(context.executor()) && exponent * iterations >= long_run;
  notify(options, fmt::format("{}M{} runs on {} ({}): {}", is_warning ? "warning: " : "", exponent,
                              to_string(context.device()), context.device_name(), context.device_reason()));
}

Report run_on_backend(Context& context, std::string_view operation, std::int64_t exponent,
                      const MersenneOptions& options, const Attempt& attempt) {
  runtime::Executor& executor = context.executor();
  const bool uses_gmp = exponent < min_transform_exponent;
  const runtime::Inputs inputs = uses_gmp ? runtime::Inputs::held_on_host : runtime::Inputs::on_host;
  std::string last_failure;
  Report report = runtime::run_checked(executor, operation, inputs, [&](Device device) {
    if (!uses_gmp && device != executor.device()) {
      notify(options,
             fmt::format("warning: the GPU cannot go on, so the test moves to cpu ({}), which is far slower: {}",
                         platform::cpu_name(), last_failure));
    }
    try {
      return attempt_on(device, executor, operation, options, attempt);
    } catch (const Error& error) {
      last_failure = error.message();
      throw;
    }
  });
  if (uses_gmp && report.device != executor.device()) {
    report.device_reason = fmt::format("exponents below {} are too small for a GPU", min_transform_exponent);
  }
  return report;
}

Report run_once_on_backend(Context& context, std::string_view operation, const Attempt& attempt) {
  runtime::Executor& executor = context.executor();
  // Declaring the inputs overwritten rules out a retry and a move to the CPU.
  return runtime::run_checked(executor, operation, runtime::Inputs::overwritten,
                              [&](Device device) { return attempt_on(device, executor, operation, {}, attempt); });
}

}  // namespace certa::mersenne

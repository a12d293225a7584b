// Validates a test, and picks its back end.
#include "certa/mersenne.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/stream.hpp"
#include "mersenne/cuda/plan.hpp"
#include "mersenne/lengths.hpp"
#include "mersenne/run.hpp"
#include "platform/system.hpp"

namespace certa {
namespace {

void require(bool holds, const std::string& problem, const std::string& remedy) {
  if (!holds) {
    throw Error(ErrorCode::invalid_argument, "mersenne: " + problem, remedy);
  }
}

void validate(std::int64_t exponent, const MersenneOptions& options) {
  require(exponent >= 3 && exponent <= largest_mersenne_exponent,
          fmt::format("the exponent {} is out of range", exponent),
          fmt::format("Give a prime from 3 to {}.", largest_mersenne_exponent));
  for (std::int64_t factor = 2; factor * factor <= exponent; ++factor) {
    if (exponent % factor == 0) {
      require(false,
              fmt::format("M{0} is composite because its exponent is: {0} = {1} x {2}, so 2^{1} - 1 divides it",
                          exponent, factor, exponent / factor),
              "Give a prime exponent. Nothing was tested.");
    }
  }
  require(options.iterations.value_or(0) >= 0 && options.checkpoint_every >= 0 && options.report_every >= 0 &&
              options.fft_length >= 0 && options.shared_memory_limit >= 0,
          "a count of iterations, words or bytes is negative", "Give a positive count.");
  require(options.checkpoint_seconds > 0,
          fmt::format("the time between checkpoints is {} s", options.checkpoint_seconds), "Give a positive time.");
  require(options.shift.value_or(0) >= 0 && options.shift.value_or(0) < exponent,
          fmt::format("the shift is {}", options.shift.value_or(0)),
          fmt::format("Give a shift from 0 to {}.", exponent - 1));
  require(options.fft_length == 0 || exponent >= mersenne::least_transform_exponent,
          fmt::format("exponents below {} use no transform", mersenne::least_transform_exponent),
          "Leave the length out.");
}

}  // namespace

mersenne::Backend mersenne::backend_for(core::Executor& executor, Device device, std::int64_t shared_memory_limit) {
  if (!device.is_cuda()) {
    return {cpu_lengths(),
            [&executor](const Layout& layout, int registers) { return make_cpu_passes(executor, layout, registers); }};
  }
  const std::int64_t allowed = cuda::attribute(device.index, cuda::Attribute::shared_memory_opt_in);
  const std::vector<GpuPlan> plans =
      best_gpu_plans(shared_memory_limit > 0 ? std::min(shared_memory_limit, allowed) : allowed);
  Backend backend{std::vector<std::int64_t>(plans.size()), [&executor, plans](const Layout& layout, int registers) {
                    const auto serves = [&](const GpuPlan& plan) { return plan.length() == layout.length(); };
                    return make_gpu_passes(executor, layout, registers,
                                           *std::find_if(plans.begin(), plans.end(), serves));
                  }};
  std::transform(plans.begin(), plans.end(), backend.lengths.begin(), std::mem_fn(&GpuPlan::length));
  return backend;
}

std::string_view name(MersenneTest test) noexcept { return test == MersenneTest::ll ? "ll" : "prp"; }

MersenneResult test_mersenne(Context& context, std::int64_t exponent, const MersenneOptions& options) {
  validate(exponent, options);
  core::Executor& executor = context.executor();
  mersenne::Run run(executor, exponent, options);
  Report report = core::run_checked(executor, "mersenne", core::Inputs::on_host, [&](Device device) {
    if (device != executor.device() && options.on_notice) {
      options.on_notice("warning: the GPU cannot go on, so the test moves to the CPU, which is far slower");
    }
    return run.attempt(mersenne::backend_for(executor, device, options.shared_memory_limit));
  });
  if (report.device.is_cuda() && exponent < mersenne::least_transform_exponent) {
    report.device = Device::cpu();
    report.device_name = platform::cpu_name();
    report.device_reason =
        fmt::format("exponents below {} are too small for a GPU", mersenne::least_transform_exponent);
  }
  return {run.status(), std::move(report)};
}

}  // namespace certa

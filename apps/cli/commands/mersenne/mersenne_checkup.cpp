// `certa mersenne --self-test`, which tries each FFT length against known answers, and `certa mersenne --stress`, which
// loads the device and counts the faults that its checks detect.
#include "certa/mersenne_checkup.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands/mersenne/mersenne.hpp"
#include "mersenne/names.hpp"

namespace certa::cli {

void run_self_test(const ContextOptions& settings, std::int64_t largest_exponent, std::int64_t iterations,
                   Json& result) {
  Context context(settings);
  print_device_in_use(context);
  fmt::print("{:>7} {:>11} {:>10} {:>13}\n", "length", "exponent", "round-off", "us/iteration");
  const auto print_trial = [&](const LengthTrial& trial) {
    fmt::print("{:>7} {:>11} {:>10.4f} {:>13.1f}  {}\n", mersenne::length_text(trial.fft_length), trial.exponent,
               trial.roundoff, 1e6 * trial.seconds_per_iteration,
               trial.failure.empty() ? "passed" : "FAILED: " + trial.failure);
    std::fflush(stdout);
    result["lengths"].push_back({{"fft_length", trial.fft_length},
                                 {"exponent", trial.exponent},
                                 {"max_roundoff", trial.roundoff},
                                 {"passed", trial.failure.empty()}});
  };
  const SelfTest test = mersenne_self_test(
      context, {.largest_exponent = largest_exponent, .iterations = iterations, .on_trial = print_trial});
  result.update(to_json(test.report));
  print_summary(test.report);
}

void run_stress_test(const Arguments& arguments, Json& result) {
  ProgressBar bar;
  const StressOptions options{.seconds = arguments.real("--stress", 0),
                              .exponent = arguments.count("EXPONENT", 0, 3, largest_mersenne_exponent),
                              .on_notice = notices_beside(bar)};
  Context context(arguments.context_options(bar));
  print_device_in_use(context);
  const StressTest test = mersenne_stress_test(context, options);
  bar.clear();
  result = to_json(test.report);
  result.update({{"exponent", test.exponent},
                 {"iterations", test.iterations},
                 {"max_roundoff", test.roundoff},
                 {"faults", to_json(test.faults)},
                 {"faults_per_hour", test.faults_per_hour()}});
  print_summary(test.report);
  const std::string run =
      fmt::format("in {} iterations of M{} over {:.1f} s", test.iterations, test.exponent, test.seconds);
  if (test.faults.total() > 0) {
    throw Error(ErrorCode::check_failed,
                fmt::format("{} faults {}: {:.3g} an hour", test.faults.total(), run, test.faults_per_hour()),
                "Lower the clocks, the memory's first, or improve the cooling. A test rolls such faults back, but "
                "loses time to them.");
  }
  // This is the rule of three: at a rate that would give three faults in that time, the chance of none is 5%.
  fmt::print("0 faults {}: fewer than {:.3g} an hour, at 95% confidence\n", run, 3 * 3600 / test.seconds);
}

}  // namespace certa::cli

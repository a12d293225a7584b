// The stress test, which runs LL iterations at full load and counts the faults that any of their checks catches. LL
// is the Lucas-Lehmer test (run/state.hpp), and arithmetic/ibdwt_arithmetic.cpp defines its exact checksum.
#include <fmt/core.h>

#include <cmath>

#include "base/stopwatch.hpp"
#include "mersenne/arithmetic/lengths.hpp"
#include "mersenne/arithmetic/numbers.hpp"
#include "mersenne/checkup/checkup.hpp"
#include "mersenne/run/checked_call.hpp"
#include "mersenne/run/stepper.hpp"

namespace certa {
namespace mersenne {
namespace {

void validate(const StressOptions& options) {
  constexpr double max_seconds = 1e9;
  if (!(options.seconds > 0 && options.seconds < max_seconds)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("mersenne: a stress test cannot run for {} s", options.seconds),
                "Give a positive time, below 1e9 s.");
  }
  if (options.exponent == 0) {
    return;
  }
  require_exponent(options.exponent);
  if (options.exponent < min_transform_exponent) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("mersenne: M{} uses no transform, so it cannot stress the device", options.exponent),
                fmt::format("Give an exponent above {}, or leave it out.", min_transform_exponent));
  }
}

}  // namespace

StressTest stress(const Backend& backend, const StressOptions& options) {
  runtime::Executor& executor = backend.queue.executor();
  StressTest test{.exponent = options.exponent != 0 ? options.exponent : backend.stress_exponent};
  Stepper stepper(backend, test.exponent, backend.lengths_for(test.exponent, 0).front(), MersenneTest::ll,
                  /*checks=*/true);
  State state = random_state(test.exponent, MersenneTest::ll);

  const base::Stopwatch watch;
  bool has_ended = false;
  std::int64_t reached = 0;
  const auto on_progress = [&](std::int64_t iteration) {
    reached = iteration;
    const std::int64_t milliseconds = std::llround(1e3 * std::min(watch.seconds(), options.seconds));
    executor.report_progress("stress test", milliseconds, std::llround(1e3 * options.seconds) + 1);
  };
  const auto should_stop = [&] {
    has_ended = has_ended || watch.seconds() >= options.seconds || executor.take_cancellation();
    return has_ended;
  };
  while (!has_ended) {
    // Each segment counts from 0, so that the test never reaches its last iteration. Without
    // `max_seconds_to_stop` no segment is dropped, so `advance` returns a state or throws. After a fault the last
    // verified state is run again, and the lost iterations count as far as they were reported.
    reached = state.iteration = 0;
    try {
      state = *stepper.advance(state, test.exponent / 2, {.on_progress = on_progress, .should_stop = should_stop});
      reached = state.iteration;
    } catch (const Fault& fault) {
      ++(test.faults.*fault.counter);
      should_stop();
      if (options.on_notice) {
        options.on_notice(
            fmt::format("fault {} after {:.1f} s: {}", test.faults.total(), watch.seconds(), fault.description));
      }
    }
    test.iterations += reached;
  }
  test.seconds = watch.seconds();
  test.roundoff = state.roundoff;
  return test;
}

}  // namespace mersenne

StressTest mersenne_stress_test(Context& context, const StressOptions& options) {
  using namespace mersenne;
  validate(options);
  StressTest test;
  Report report = run_once_on_backend(context, "mersenne_stress_test", [&](const Backend& backend) {
    test = stress(backend, options);
    return runtime::AttemptReport{.method = "LL iterations at full load",
                                  .check = "exact checksum of every iteration, round-off",
                                  .outcome = test.faults.total() == 0 ? Outcome::passed : Outcome::none,
                                  .residual = test.roundoff,
                                  .bound = roundoff_limit};
  });
  test.report = std::move(report);
  return test;
}

}  // namespace certa

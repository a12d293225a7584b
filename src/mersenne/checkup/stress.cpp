#include <fmt/core.h>

#include "base/stopwatch.hpp"
#include "mersenne/checkup/checkup.hpp"
#include "mersenne/lengths.hpp"
#include "mersenne/numbers.hpp"
#include "mersenne/segment.hpp"
#include "runtime/checked_run.hpp"

namespace certa {
namespace mersenne {

StressTest stress(runtime::Executor& executor, const Backend& backend, const StressOptions& options) {
  StressTest test{options.exponent};
  Stepper stepper(backend.make_arithmetic(test.exponent, backend.lengths_for(test.exponent, 0).front(), 1, true), true);
  State state = random_state(test.exponent, MersenneTest::ll);
  const base::Stopwatch watch;
  for (bool has_ended = false; !has_ended;) {
    std::int64_t reached = 0;
    try {
      Snapshots none;
      state.iteration = 0;
      state = stepper.advance(
          state, test.exponent / 2,
          [&](std::int64_t iteration) {
            reached = iteration;
            executor.report_progress("stress test", std::llround(1e3 * std::min(watch.seconds(), options.seconds)),
                                     std::llround(1e3 * options.seconds) + 1);
            has_ended = watch.seconds() >= options.seconds || executor.take_cancellation();
            return has_ended;
          },
          none);
      reached = state.iteration;
    } catch (const Fault& fault) {
      ++(test.faults.*fault.counter);
      has_ended = has_ended || watch.seconds() >= options.seconds || executor.take_cancellation();
      if (options.on_notice) {
        options.on_notice(fmt::format("fault {} after {:.1f} s: {}", test.faults.total(), watch.seconds(), fault.what));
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
  StressOptions settled = options;
  settled.exponent = options.exponent != 0 ? options.exponent : context.device().is_cuda() ? 136'279'841 : 57'885'161;
  require_exponent(settled.exponent);
  if (!(options.seconds > 0 && options.seconds < 1e9) || settled.exponent < least_transform_exponent) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a stress test cannot run M{} for {} s", settled.exponent, options.seconds),
                fmt::format("Give a positive time, and an exponent above {}.", least_transform_exponent));
  }
  runtime::Executor& executor = context.executor();
  StressTest test;
  Report report =
      runtime::run_checked(executor, "mersenne_stress_test", runtime::Inputs::overwritten, [&](Device device) {
        test = stress(executor, backend_for(executor, device, 0), settled);
        return runtime::AttemptReport{"LL iterations at full load", "exact checksum of every iteration, round-off",
                                      test.faults.total() == 0 ? Outcome::passed : Outcome::none, test.roundoff,
                                      roundoff_limit};
      });
  test.report = std::move(report);
  return test;
}

}  // namespace certa

// If p is 3 modulo 4, and p and q = 2p + 1 are prime, then q divides M. So the same iterations modulo q give a known
// answer at any size, which shares nothing with the transform.
#include <fmt/format.h>

#include "math/hash.hpp"
#include "mersenne/checkup/checkup.hpp"
#include "mersenne/lengths.hpp"
#include "mersenne/numbers.hpp"
#include "mersenne/segment.hpp"
#include "runtime/checked_run.hpp"

namespace certa {
namespace mersenne {
namespace {

std::int64_t exponent_with_known_factor(std::int64_t at_most) {
  std::int64_t exponent = at_most - (at_most + 1) % 4;
  while (least_factor(exponent) < exponent || least_factor(2 * exponent + 1) <= 2 * exponent) {
    exponent -= 4;
  }
  return exponent;
}

bool agrees_modulo_factor(const State& from, const State& to) {
  const auto factor = static_cast<std::uint64_t>(2 * from.exponent + 1);
  std::uint64_t value = mpz_fdiv_ui(from.residue().get_mpz_t(), factor);
  for (std::int64_t i = from.iteration; i < to.iteration; ++i) {
    value = (value * value + factor - (from.test == MersenneTest::ll ? 2 : 0)) % factor;
  }
  return value == mpz_fdiv_ui(to.residue().get_mpz_t(), factor);
}

void try_test(runtime::Executor& executor, const Backend& backend, MersenneTest test, std::int64_t iterations,
              LengthTrial& trial) {
  Stepper stepper(backend.make_arithmetic(trial.exponent, trial.fft_length, Stepper::registers_for(test, true),
                                          test == MersenneTest::ll),
                  true);
  const State start = random_state(trial.exponent, test);
  Snapshots none;
  const State end = stepper.advance(
      start, std::min(iterations, trial.exponent / 2),
      [&](std::int64_t) {
        executor.throw_if_cancelled("the self-test");
        return false;
      },
      none);
  trial.roundoff = std::max(trial.roundoff, end.roundoff);
  trial.seconds_per_iteration = stepper.seconds_per_iteration();
  if (!agrees_modulo_factor(start, end)) {
    trial.failure = fmt::format("the {} residue is wrong modulo {}", name(test), 2 * trial.exponent + 1);
  }
}

}  // namespace

State random_state(std::int64_t exponent, MersenneTest test) {
  mpz_class value;
  const auto count = static_cast<mp_size_t>(exponent / 64 + 1);
  mp_limb_t* const limbs = mpz_limbs_write(value.get_mpz_t(), count);
  for (mp_size_t i = 0; i < count; ++i) {
    limbs[i] = math::random_word(exponent, i);
  }
  mpz_limbs_finish(value.get_mpz_t(), count);
  return {exponent, test, 0,   exponent / 3, std::make_shared<mpz_class>(reduced(std::move(value), exponent)),
          0,        {},   true};
}

SelfTest try_lengths(runtime::Executor& executor, const Backend& backend, const SelfTestOptions& options) {
  const std::int64_t words_in_a_trial = executor.device().is_cuda() ? 2'000'000'000 : 10'000'000;
  SelfTest test;
  for (const std::int64_t length : backend.lengths) {
    const std::int64_t most = std::min(largest_exponent(length), largest_mersenne_exponent);
    if (most < least_transform_exponent || most < least_exponent(length)) {
      continue;
    }
    LengthTrial& trial = test.trials.emplace_back(LengthTrial{length, exponent_with_known_factor(most)});
    const std::int64_t iterations =
        options.iterations > 0 ? options.iterations : std::clamp<std::int64_t>(words_in_a_trial / length, 4, 2000);
    try {
      for (const MersenneTest kind : {MersenneTest::ll, MersenneTest::prp}) {
        try_test(executor, backend, kind, iterations, trial);
      }
    } catch (const Fault& fault) {
      trial.failure = fault.what;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory || test.trials.size() == 1) {
        throw;
      }
      test.trials.pop_back();
      test.report.warnings.push_back(
          fmt::format("lengths from {} on were not tried: {}", length_text(length), error.message()));
      break;
    }
    if (options.on_trial) {
      options.on_trial(trial);
    }
    if (most >= options.largest_exponent && options.largest_exponent < largest_mersenne_exponent) {
      break;
    }
  }
  return test;
}

}  // namespace mersenne

SelfTest mersenne_self_test(Context& context, const SelfTestOptions& options) {
  using namespace mersenne;
  runtime::Executor& executor = context.executor();
  SelfTest test;
  // It judges this device, so it never moves to another.
  Report report =
      runtime::run_checked(executor, "mersenne_self_test", runtime::Inputs::overwritten, [&](Device device) {
        test = try_lengths(executor, backend_for(executor, device, 0), options);
        runtime::AttemptReport verdict{fmt::format("LL and PRP at {} transform lengths", test.trials.size()),
                                       "a known factor of each number, and the tests' own checks",
                                       Outcome::passed,
                                       0,
                                       roundoff_limit,
                                       test.report.warnings};
        std::vector<std::string> failed;
        for (const LengthTrial& trial : test.trials) {
          verdict.residual = std::max(verdict.residual, trial.roundoff);
          failed.resize(failed.size() + (trial.failure.empty() ? 0 : 1), length_text(trial.fft_length));
        }
        if (!failed.empty()) {
          throw Error(
              ErrorCode::check_failed,
              fmt::format("the self-test failed on {} at the lengths {}", to_string(device), fmt::join(failed, ", ")),
              "If other lengths fail next time, undo any overclocking. If the same ones do, update the driver, and "
              "report "
              "it.");
        }
        return verdict;
      });
  test.report = std::move(report);
  return test;
}

}  // namespace certa

// The self-test, which runs Lucas-Lehmer (LL) and probable-prime (PRP) iterations at every transform length against a
// known answer. run/state.hpp gives both recurrences.
//
// By a theorem of Euler and Lagrange, if p is 3 modulo 4 and both p and q = 2p + 1 are prime, then q divides 2^p - 1.
// So the same iterations modulo q, in 64-bit integers, check a residue of any size and share nothing with the
// transform.
#include <fmt/format.h>

#include "math/hash.hpp"
#include "mersenne/arithmetic/lengths.hpp"
#include "mersenne/arithmetic/numbers.hpp"
#include "mersenne/checkup/checkup.hpp"
#include "mersenne/names.hpp"
#include "mersenne/run/checked_call.hpp"
#include "mersenne/run/stepper.hpp"

namespace certa {
namespace mersenne {
namespace {

constexpr std::int64_t min_default_iterations = 4;
constexpr std::int64_t max_default_iterations = 2000;

/// The largest exponent up to `at_most` to which the theorem applies.
std::int64_t exponent_with_known_factor(std::int64_t at_most) {
  std::int64_t exponent = at_most - (at_most + 1) % 4;
  while (!is_prime_number(exponent) || !is_prime_number(2 * exponent + 1)) {
    exponent -= 4;
  }
  return exponent;
}

bool agrees_modulo_factor(const State& from, const State& to) {
  const auto factor = static_cast<std::uint64_t>(2 * from.exponent + 1);
  std::uint64_t value = remainder_of(from.residue(), factor);
  for (std::int64_t i = from.iteration; i < to.iteration; ++i) {
    value = (value * value + factor - (from.test == MersenneTest::ll ? 2 : 0)) % factor;
  }
  return value == remainder_of(to.residue(), factor);
}

void try_test(const Backend& backend, MersenneTest test, std::int64_t iterations, LengthTrial& trial) {
  const auto throw_if_cancelled = [&] {
    backend.queue.executor().throw_if_cancelled(backend.queue.operation());
    return false;
  };
  throw_if_cancelled();
  Stepper stepper(backend, trial.exponent, trial.fft_length, test, /*checks=*/true);
  throw_if_cancelled();
  const State start = random_state(trial.exponent, test);
  const State end =
      *stepper.advance(start, std::min(iterations, trial.exponent / 2), {.should_stop = throw_if_cancelled});
  trial.roundoff = std::max(trial.roundoff, end.roundoff);
  trial.seconds_per_iteration = stepper.seconds_per_iteration();
  if (!agrees_modulo_factor(start, end)) {
    trial.failure = fmt::format("the {} residue is wrong modulo {}", name(test), 2 * trial.exponent + 1);
  }
}

/// Throws check_failed if any length has failed.
runtime::AttemptReport report_on(const SelfTest& test, Device device) {
  double roundoff = 0;
  std::vector<std::string> failed;
  for (const LengthTrial& trial : test.trials) {
    roundoff = std::max(roundoff, trial.roundoff);
    if (!trial.failure.empty()) {
      failed.push_back(length_text(trial.fft_length));
    }
  }
  if (!failed.empty()) {
    throw Error(ErrorCode::check_failed,
                fmt::format("the self-test failed on {} at the lengths {}", to_string(device), fmt::join(failed, ", ")),
                "If other lengths fail next time, undo any overclocking. If the same ones do, update the driver, and "
                "report it.");
  }
  return {.method = fmt::format("LL and PRP at {} transform lengths", test.trials.size()),
          .check = "a known factor of each number, and the tests' own checks",
          .residual = roundoff,
          .bound = roundoff_limit,
          .warnings = test.report.warnings};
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
  return {.exponent = exponent,
          .test = test,
          .shift = exponent / 3,
          .shifted = std::make_shared<mpz_class>(reduced(std::move(value), exponent))};
}

SelfTest try_lengths(const Backend& backend, const SelfTestOptions& options) {
  SelfTest test;
  for (const std::int64_t length : backend.lengths) {
    const std::int64_t highest = std::min(max_exponent_for(length), largest_mersenne_exponent);
    if (highest < min_transform_exponent || highest < min_exponent_for(length)) {
      continue;
    }
    LengthTrial& trial =
        test.trials.emplace_back(LengthTrial{.fft_length = length, .exponent = exponent_with_known_factor(highest)});
    const std::int64_t default_iterations =
        std::clamp(backend.self_test_word_iterations / length, min_default_iterations, max_default_iterations);
    const std::int64_t iterations = options.iterations > 0 ? options.iterations : default_iterations;
    try {
      for (const MersenneTest kind : {MersenneTest::ll, MersenneTest::prp}) {
        try_test(backend, kind, iterations, trial);
      }
    } catch (const Fault& fault) {
      trial.failure = fault.description;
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
    if (highest >= options.largest_exponent && options.largest_exponent < largest_mersenne_exponent) {
      break;
    }
  }
  return test;
}

}  // namespace mersenne

SelfTest mersenne_self_test(Context& context, const SelfTestOptions& options) {
  using namespace mersenne;
  SelfTest test;
  Report report = run_once_on_backend(context, "mersenne_self_test", [&](const Backend& backend) {
    test = try_lengths(backend, options);
    return report_on(test, backend.queue.device());
  });
  test.report = std::move(report);
  return test;
}

}  // namespace certa

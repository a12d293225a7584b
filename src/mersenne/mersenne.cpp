// Validates a test, and puts its run and its proof together.
#include "certa/mersenne.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/digest.hpp"
#include "io/whole_file.hpp"
#include "mersenne/lengths.hpp"
#include "mersenne/proof/prover.hpp"
#include "platform/system.hpp"

namespace certa {
namespace {

/// The exponent times the iterations, from which a run takes a CPU a minute or more.
constexpr std::int64_t long_run = 100'000'000'000;

void require(bool holds, const std::string& problem, const std::string& remedy) {
  if (!holds) {
    throw Error(ErrorCode::invalid_argument, "mersenne: " + problem, remedy);
  }
}

void validate(std::int64_t exponent, const MersenneOptions& options) {
  mersenne::require_exponent(exponent);
  mersenne::product_of_factors(options.known_factors, exponent);
  require(options.iterations.value_or(0) >= 0 && options.checkpoint_every >= 0 && options.report_every >= 0 &&
              options.fft_length >= 0 && options.shared_memory_limit >= 0 && options.proof_disk_limit >= 0,
          "a count of iterations, words or bytes is negative", "Give a positive count.");
  require(options.checkpoint_seconds > 0,
          fmt::format("the time between checkpoints is {} s", options.checkpoint_seconds), "Give a positive time.");
  require(options.shift.value_or(0) >= 0 && options.shift.value_or(0) < exponent,
          fmt::format("the shift is {}", options.shift.value_or(0)),
          fmt::format("Give a shift from 0 to {}.", exponent - 1));
  require(options.fft_length == 0 || exponent >= mersenne::least_transform_exponent,
          fmt::format("exponents below {} use no transform", mersenne::least_transform_exponent),
          "Leave the length out.");
  const bool asks_for_proof = options.proof_power != 0 && options.proof_power != no_mersenne_proof;
  require(options.test == MersenneTest::prp || (!asks_for_proof && options.known_factors.empty()),
          "an LL test has no proof, and takes no factors", "Run a PRP test.");
  require(options.proof_power >= no_mersenne_proof && options.proof_power <= highest_mersenne_proof_power,
          fmt::format("the proof's power is {}", options.proof_power),
          fmt::format("Give 1 to {}, or 0 for no proof.", highest_mersenne_proof_power));
  require(!asks_for_proof || !options.directory.empty(), "a proof has no directory", "Name one for its files.");
}

/// A double-check that added its residues to the first run's log would compare with itself after a restart.
void keep_logs_apart(MersenneOptions& options) {
  if (std::error_code absent; std::filesystem::equivalent(options.log, options.compare_with, absent)) {
    options.log.replace_extension(".double-check" + options.log.extension().string());
    mersenne::tell(options, fmt::format("{} is the earlier run's log, so this run's is {}",
                                        options.compare_with.string(), options.log.string()));
  }
}

/// The power of the proof whose residues are in the folder, or 0 if there are none.
int power_of_begun_proof(std::int64_t exponent, const MersenneOptions& options) {
  const std::filesystem::path residues = mersenne::ResidueFile::path_in(options.directory, exponent);
  if (options.test != MersenneTest::prp || !io::is_there(residues)) {
    return 0;
  }
  const int power = mersenne::ResidueFile::power_of(residues, exponent);
  mersenne::tell(options, "the test began with a proof, which goes on; --proof-power 0 does without");
  return power > 0 ? power : usual_mersenne_proof_power;
}

std::string res2048_of(const mersenne::State& state) {
  std::string bytes = mersenne::to_bytes(state.reported_residue(), 2048);
  std::ranges::reverse(bytes);
  return io::hexadecimal(bytes);
}

}  // namespace

void mersenne::name_device(const Context& context, std::int64_t exponent, std::int64_t iterations,
                           const MersenneOptions& options) {
  if (exponent < least_transform_exponent) {
    return;
  }
  const bool fell_back = !context.device().is_cuda() && context.executor().options().device == Device::automatic();
  tell(options,
       fmt::format("{}M{} runs on {} ({}): {}", fell_back && exponent * iterations >= long_run ? "warning: " : "",
                   exponent, to_string(context.device()), context.device_name(), context.device_reason()));
}

Report mersenne::run_on_backend(Context& context, std::string_view operation, std::int64_t exponent,
                                const MersenneOptions& options,
                                const std::function<runtime::AttemptReport(const Backend&)>& attempt) {
  runtime::Executor& executor = context.executor();
  std::string last_failure;
  Report report = runtime::run_checked(executor, operation, runtime::Inputs::on_host, [&](Device device) {
    if (device != executor.device()) {
      tell(options, fmt::format("warning: the GPU cannot go on, so the test moves to cpu ({}), which is far slower: {}",
                                platform::cpu_name(), last_failure));
    }
    try {
      return attempt(backend_for(executor, device, options.shared_memory_limit, options.polite));
    } catch (const Error& error) {
      last_failure = error.message();
      throw;
    }
  });
  if (report.device.is_cuda() && exponent < least_transform_exponent) {
    report.device = Device::cpu();
    report.device_name = platform::cpu_name();
    report.device_reason = fmt::format("exponents below {} are too small for a GPU", least_transform_exponent);
  }
  return report;
}

std::string_view name(MersenneTest test) noexcept { return test == MersenneTest::ll ? "ll" : "prp"; }

MersenneResult mersenne::run_test(Context& context, std::int64_t exponent, MersenneOptions options,
                                  const Assignment& assignment) {
  validate(exponent, options);
  name_device(context, exponent, std::min(options.iterations.value_or(exponent), exponent), options);
  keep_logs_apart(options);
  const bool continues_any_proof = options.proof_power == 0;
  options.proof_power = options.proof_power == no_mersenne_proof ? 0 : options.proof_power;
  // It is declared first, so that every write has ended and every lock is gone before a signal ends the process.
  std::optional<platform::DeferredStop> saves_before_a_signal;
  Run run(context.executor(), exponent, options, assignment);
  std::optional<Prover> prover;
  if (run.keeps_checkpoints()) {
    options.proof_power = continues_any_proof ? power_of_begun_proof(exponent, options) : options.proof_power;
    if (options.proof_power != 0 && highest_proof_power(exponent) > 0) {
      run.keeper = prover.emplace(options, run.state()).keeper();
    }
    saves_before_a_signal.emplace();
  }
  MersenneResult result;
  result.report = run_on_backend(context, "mersenne", exponent, options, [&](const Backend& backend) {
    runtime::AttemptReport verdict = run.attempt(backend);
    if (prover && run.state().is_finished() && !run.difference()) {
      Calculator calculator(context.executor(), backend, exponent, options);
      result.proof = prover->finish(calculator, run.state());
      verdict.check += ", a verified proof";
    }
    return verdict;
  });
  // Another try, or another device, would only find the same.
  if (run.difference()) {
    throw Error(*run.difference());
  }
  result.status = run.status();
  result.res2048 = res2048_of(run.state());
  run.note_result_is_reported();
  if (result.proof && !assignment.is_recorded_later) {
    prover->remove_residues();
  }
  return result;
}

MersenneResult test_mersenne(Context& context, std::int64_t exponent, const MersenneOptions& options) {
  return mersenne::run_test(context, exponent, options, {});
}

}  // namespace certa

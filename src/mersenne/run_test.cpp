// The front of a primality test of 2^p - 1. It validates the options, runs the iterations (run/run.hpp), and then makes
// any proof (proof/prover.hpp).
#include "mersenne/run_test.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/files/digest.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/arithmetic/lengths.hpp"
#include "mersenne/names.hpp"
#include "mersenne/proof/prover.hpp"
#include "platform/signals.hpp"

namespace certa::mersenne {
namespace {

void require(bool holds, const std::string& problem, const std::string& remedy) {
  if (!holds) {
    throw Error(ErrorCode::invalid_argument, "mersenne: " + problem, remedy);
  }
}

void validate(std::int64_t exponent, const MersenneOptions& options) {
  require_exponent(exponent);
  product_of_factors(options.known_factors, exponent);
  const std::pair<const char*, std::int64_t> counts[]{{"iterations", options.iterations.value_or(0)},
                                                      {"checkpoint_every", options.checkpoint_every},
                                                      {"report_every", options.report_every},
                                                      {"fft_length", options.fft_length},
                                                      {"shared_memory_limit", options.shared_memory_limit},
                                                      {"proof_disk_limit", options.proof_disk_limit}};
  for (const auto& [option, count] : counts) {
    require(count >= 0, fmt::format("{} is {}, but it cannot be negative", option, count),
            "Give a positive count, or leave it out.");
  }
  require(options.checkpoint_seconds > 0,
          fmt::format("the time between checkpoints is {} s, but it must be positive", options.checkpoint_seconds),
          "Give a positive time.");
  require(options.shift.value_or(0) >= 0 && options.shift.value_or(0) < exponent,
          fmt::format("the shift is {}, which is out of range", options.shift.value_or(0)),
          fmt::format("Give a shift from 0 to {}.", exponent - 1));
  require(options.fft_length == 0 || exponent >= min_transform_exponent,
          fmt::format("a transform length was given, but exponents below {} use no transform", min_transform_exponent),
          "Leave the length out.");
  const bool asks_for_proof = options.proof_power != 0 && options.proof_power != no_mersenne_proof;
  require(options.test == MersenneTest::prp || (!asks_for_proof && options.known_factors.empty()),
          "an LL test has no proof, and takes no factors", "Run a PRP test.");
  require(options.proof_power >= no_mersenne_proof && options.proof_power <= highest_mersenne_proof_power,
          fmt::format("the proof's power is {}, which is out of range", options.proof_power),
          fmt::format("Give 1 to {}, or 0 for no proof.", highest_mersenne_proof_power));
  require(!asks_for_proof || !options.directory.empty(), "a proof was asked for, but no directory was given",
          "Name a directory for the proof's files.");
}

/// A double-check that added its residues to the first run's log would compare with itself after a restart.
void keep_logs_apart(MersenneOptions& options) {
  if (std::error_code absent; std::filesystem::equivalent(options.log, options.compare_with, absent)) {
    options.log.replace_extension(".double-check" + options.log.extension().string());
    notify(options, fmt::format("{} is the earlier run's log, so this run's is {}", options.compare_with.string(),
                                options.log.string()));
  }
}

/// The power (number of levels) of the proof whose residues are in the folder, or 0 if there are none.
int power_of_begun_proof(std::int64_t exponent, const MersenneOptions& options) {
  const std::filesystem::path residues = proof_residues_path(options.directory, exponent);
  if (options.test != MersenneTest::prp || !io::is_there(residues)) {
    return 0;
  }
  const int power = ResidueFile::power_of(residues, exponent);
  notify(options, "the test began with a proof, which goes on; --proof-power 0 does without");
  return power > 0 ? power : usual_mersenne_proof_power;
}

/// The low 2048 bits of the reported residue, as a hexadecimal number.
std::string res2048_of(const State& state) {
  std::string bytes = to_bytes(state.reported_residue(), 2048);
  std::ranges::reverse(bytes);
  return io::hexadecimal(bytes);
}

}  // namespace

MersenneResult run_test(Context& context, std::int64_t exponent, MersenneOptions options,
                        const Assignment& assignment) {
  validate(exponent, options);
  announce_device(context, exponent, std::min(options.iterations.value_or(exponent), exponent), options);
  keep_logs_apart(options);
  // From here on, a power of 0 means that there is no proof.
  const bool continues_any_proof = options.proof_power == 0;
  if (options.proof_power == no_mersenne_proof) {
    options.proof_power = 0;
  }
  // This guard is declared first, so that every write has ended and every lock is gone before a signal ends the
  // process.
  std::optional<platform::DeferredStop> saves_before_a_signal;
  Run run(context.executor(), exponent, options, assignment);
  std::optional<Prover> prover;
  if (run.keeps_checkpoints()) {
    if (continues_any_proof) {
      options.proof_power = power_of_begun_proof(exponent, options);
    }
    if (options.proof_power != 0 && highest_proof_power(exponent) > 0) {
      run.snapshot_sink = prover.emplace(options, run.state()).snapshot_sink();
    }
    saves_before_a_signal.emplace();
  }
  MersenneResult result;
  result.report = run_on_backend(context, "mersenne", exponent, options, [&](const Backend& backend) {
    runtime::AttemptReport report = run.attempt(backend);
    if (prover && run.state().is_finished() && !run.difference()) {
      Exponentiator exponentiator(backend, exponent, options);
      result.proof = prover->finish(exponentiator, run.state());
      report.check += ", a verified proof";
    }
    return report;
  });
  // This is thrown only here, because a retry or another device would find the same difference.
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

}  // namespace certa::mersenne

namespace certa {

MersenneResult test_mersenne(Context& context, std::int64_t exponent, const MersenneOptions& options) {
  return mersenne::run_test(context, exponent, options, {});
}

}  // namespace certa

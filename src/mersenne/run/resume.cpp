// Where a run (run.hpp) starts: at iteration 0, at its own checkpoint, or at one of the program CUDALucas. state.hpp
// defines the shift and the Jacobi check. A replay would only repeat an earlier run's answer (double_check.hpp).
#include <fmt/core.h>

#include "io/files/whole_file.hpp"
#include "mersenne/run/cudalucas_checkpoint.hpp"
#include "mersenne/run/run.hpp"

namespace certa::mersenne {

Run::Run(runtime::Executor& executor, std::int64_t exponent, const MersenneOptions& options, Assignment assignment)
    : Run(executor, State::start(exponent, options.test, 0), options, std::move(assignment)) {
  if (!options.compare_with.empty()) {
    comparison_ = {options.compare_with, exponent, options.test};
  }
  start_afresh();
  if (!options.directory.empty()) {
    resume();
  }
  comparison_.observe(state_);
}

void Run::start_afresh(std::int64_t shift_set_aside) {
  const std::int64_t shift =
      options_.shift ? *options_.shift : earlier_runs_.fresh_shift(state_.exponent, shift_set_aside);
  jacobi_passed_ = state_ = State::start(state_.exponent, state_.test, shift);
}

void Run::resume() {
  const std::int64_t exponent = state_.exponent;
  store_.emplace(options_.directory, exponent, options_.test, options_.archive, earlier_runs_.purpose());
  // A run that is sure to save must learn now, and not hours in, that it cannot.
  constexpr std::int64_t min_exponent_of_long_test = 1'000'000;
  const bool is_long = exponent > min_exponent_of_long_test && target_ == state_.total_iterations();
  if (is_long || options_.keep_after_seconds == 0 || options_.proof_power != 0 || store_->has_proof_residues()) {
    store_->claim();
  }
  const std::optional<State> own = load_own_checkpoint();
  const std::optional<State> imported = load_cudalucas_checkpoint(own ? own->iteration : 0);
  const std::optional<State>& saved = imported ? imported : own;
  if (saved && saved->iteration > target_) {
    warn(fmt::format("{} is at iteration {}, past {}. It is left as it is; this run starts from 0 and saves nothing",
                     store_->path().string(), saved->iteration, target_));
    store_.reset();
  } else if (saved) {
    state_ = *saved;
    // An imported state has just passed the Jacobi check, and is not yet in a checkpoint of certa's.
    saved_iteration_ = imported ? std::nullopt : std::optional(state_.iteration);
    jacobi_passed_ = imported;
    announce_resuming(imported ? "CUDALucas's checkpoint" : options_.directory.string());
  }
}

std::optional<State> Run::load_own_checkpoint() {
  std::optional<State> own = store_->load([this](const std::string& problem) { warn(problem); });
  const auto replay =
      own && own->iteration <= target_ ? earlier_runs_.why_replay(*own, target_, *store_) : std::nullopt;
  if (!replay) {
    return own;
  }
  const std::filesystem::path kept = store_->set_aside();
  notify(options_, fmt::format("warning: this run starts from 0, and not from {}: {}. It is kept as {}",
                               store_->path().string(), *replay, kept.string()));
  start_afresh(own->starting_shift());
  return std::nullopt;
}

std::optional<State> Run::load_cudalucas_checkpoint(std::int64_t beyond) {
  if (options_.test != MersenneTest::ll) {
    return std::nullopt;
  }
  if (!options_.resume_cudalucas) {
    for (const std::filesystem::path& foreign : cudalucas_checkpoints(options_.directory, state_.exponent)) {
      if (io::is_there(foreign)) {
        notify(options_, fmt::format("{} is not used; `certa cudalucas` would go on from it", foreign.string()));
      }
    }
    return std::nullopt;
  }
  const auto notice = [this](const std::string& text) { notify(options_, text); };
  const auto throw_if_cancelled = [this] { executor_.throw_if_cancelled("mersenne"); };
  std::optional<State> imported =
      import_cudalucas(options_.directory, state_.exponent, beyond, notice, throw_if_cancelled);
  if (const auto replay = imported ? earlier_runs_.why_replay(*imported, target_, *store_) : std::nullopt) {
    notify(options_, "warning: CUDALucas's checkpoint is not used: " + *replay);
    return std::nullopt;
  }
  return imported;
}

void Run::announce_resuming(const std::string& source) const {
  notify(options_,
         fmt::format("resuming M{} at iteration {} from {}{}", state_.exponent, state_.iteration, source,
                     state_.is_finished() ? "; that run had finished, so this is its result and no double-check" : ""));
  if (const std::int64_t shift = state_.starting_shift(); options_.shift.value_or(shift) != shift) {
    notify(options_, fmt::format("warning: the test keeps the shift that it began with, {}", shift));
  }
  if (checks_ && !state_.always_checked) {
    notify(options_, "warning: the iterations so far ran with checks off, or in another program");
  }
}

}  // namespace certa::mersenne

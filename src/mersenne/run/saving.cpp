// When a run (run.hpp) writes a checkpoint, and what it does if the write fails. checkpoint_store.hpp describes the
// files, and the mark that shows a result to be unreported.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "mersenne/run/run.hpp"

namespace certa::mersenne {
namespace {

/// As the saved iteration, this says that a write failed, so that the next save is not skipped.
constexpr std::int64_t failed_save = -1;

}  // namespace

void Run::save_if_due() {
  const bool is_at_multiple = options_.checkpoint_every > 0 && state_.iteration % options_.checkpoint_every == 0;
  if (is_at_multiple || since_save_.seconds() >= options_.checkpoint_seconds) {
    start_saving();
  }
}

void Run::save_now() {
  // The previous write may be of this same state, and must be repeated if it failed.
  finish_saving();
  start_saving();
}

void Run::start_saving() {
  if (!store_ || state_.iteration == 0 || state_.iteration == saved_iteration_) {
    return;
  }
  if (const auto failure = store_->save(state_)) {
    warn(failure->message() + "; the checkpoint before it stands, and the test goes on");
  }
  saved_iteration_ = state_.iteration;
  since_save_ = {};
}

void Run::finish_saving() {
  if (const auto failure = store_ ? store_->finish() : std::nullopt) {
    warn(failure->message() + "; the checkpoint before it stands");
    saved_iteration_ = failed_save;
  }
}

/// A failure is an error if work would be lost through it. Once the test has finished, it is only a warning.
void Run::save_at_end() {
  if (!store_) {
    return;
  }
  if (is_cancelled_ || saved_iteration_ || since_start_.seconds() >= options_.keep_after_seconds) {
    save_now();
  }
  std::optional<Error> failure = store_->finish();
  if (failure && (is_cancelled_ || !state_.is_finished())) {
    throw Error(failure->code(), fmt::format("iteration {} was not saved: {}", state_.iteration, failure->message()),
                failure->remedy());
  }
  // The result of a work line or of a test with a proof is safe only once more files have been written.
  if (failure && (assignment_.is_recorded_later || snapshot_sink.store)) {
    failure = retry_last_save(*failure);
  }
  if (failure) {
    warn(failure->message());
  }
}

/// Keeps trying for as long as the run has taken, since running again would cost no more than that. Returns the last
/// failure, or nothing once the checkpoint is saved.
std::optional<Error> Run::retry_last_save(const Error& first_failure) {
  constexpr double min_tries = 20;
  constexpr double max_seconds_between_tries = 10;
  const double max_seconds = since_start_.seconds();
  notify(options_, fmt::format("warning: {}; the test has finished, and certa tries again for {:.0f} s to save it. {}",
                               first_failure.message(), max_seconds, first_failure.remedy()));
  std::optional<Error> failure = first_failure;
  const base::Stopwatch waited;
  while (failure && waited.seconds() < max_seconds && !must_stop()) {
    if (since_save_.seconds() >= std::min(max_seconds / min_tries, max_seconds_between_tries)) {
      store_->save(state_);
      failure = store_->finish();
      since_save_ = {};
    }
    std::this_thread::sleep_for(poll_interval);
  }
  // A request to stop ends only the waiting, so that the result can still be printed.
  is_cancelled_ = false;
  return failure;
}

void Run::note_result_is_reported() {
  // Only a double-check keeps its mark until its result is in the results file. A first test's result may be submitted
  // from the screen, and must not then serve as its own double-check.
  const bool keeps_mark = assignment_.is_recorded_later && earlier_runs_.is_double_check();
  if (store_ && state_.is_finished() && !keeps_mark) {
    store_->remove_mark();
  }
}

}  // namespace certa::mersenne

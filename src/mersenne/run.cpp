#include "mersenne/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "mersenne/lengths.hpp"
#include "mersenne/numbers.hpp"
#include "platform/signals.hpp"

namespace certa::mersenne {
namespace {

/// Verifying costs a few transfers, so a segment is long; a fault costs a segment, so it is not longer.
constexpr double segment_seconds = 30;
constexpr std::size_t tries_per_length = 3;
constexpr double max_seconds_between_tries = 10;
constexpr std::size_t max_warnings = 100;
/// They wait in memory until their segment is verified.
constexpr std::size_t max_snapshots = 64;

}  // namespace

Run::Run(runtime::Executor& executor, State start, const MersenneOptions& options, Assignment assignment)
    : executor_(executor),
      options_(options),
      assignment_(std::move(assignment)),
      checks_(executor.options().check != Check::off),
      state_(std::move(start)),
      target_(std::min(options.iterations.value_or(state_.exponent), state_.total_iterations())),
      stride_limit_(state_.exponent),
      report_every_(options.report_every),
      jacobi_passed_(state_) {}

bool Run::must_stop() {
  cancelled_ = cancelled_ || executor_.take_cancellation() || platform::interrupted() ||
               (assignment_.is_withdrawn && assignment_.is_withdrawn());
  return cancelled_;
}

runtime::AttemptReport Run::attempt(const Backend& backend) {
  // The stepper holds the device, which must be let go of before the caller goes on.
  const std::shared_ptr<void> release(nullptr, [this](void*) { stepper_.reset(); });
  lengths_ = backend.lengths_for(state_.exponent, options_.fft_length);
  signatures_.clear();
  try {
    use_length(backend, lengths_.front());
    // A run may have been stopped after its last iteration, and before the Jacobi check of it.
    bool must_judge_end = state_.is_finished();
    while ((state_.iteration < target_ || !jacobi_.is_idle() || std::exchange(must_judge_end, false)) &&
           !difference() && !must_stop()) {
      try {
        advance();
        watch_jacobi();
      } catch (const Fault& fault) {
        recover(fault, backend);
      }
      save(false);
    }
  } catch (...) {
    // A caller's callback may throw anything, as when its output fails.
    save(true);
    finish_saving();
    throw;
  }
  if (cancelled_ || saved_iteration_ || since_start_.seconds() >= options_.keep_after_seconds) {
    save(true);
  }
  std::optional<Error> failure = store_ ? store_->finish() : std::nullopt;
  // The result of a work line or of a test with a proof is safe only once more files have been written.
  if (failure && !cancelled_ && state_.is_finished() && (assignment_.is_recorded_later || keeper.keep)) {
    failure = retry_last_save(*failure);
  }
  if (failure && (cancelled_ || !state_.is_finished())) {
    throw Error(failure->code(), fmt::format("iteration {} was not saved: {}", state_.iteration, failure->message()),
                failure->remedy());
  }
  if (failure) {
    warn(failure->message());
  }
  if (cancelled_) {
    const bool saved = store_ && saved_iteration_;
    throw Error(ErrorCode::cancelled,
                fmt::format("mersenne: stopped at iteration {} of {}{}", state_.iteration, state_.total_iterations(),
                            saved ? ", saved in " + store_->path().string() : ""),
                saved ? "Run the same command to go on from there." : "Run it again to start afresh.");
  }
  return verdict();
}

void Run::use_length(const Backend& backend, std::int64_t length) {
  stepper_.reset();
  drift_ = {};
  stepper_.emplace(backend.make_arithmetic(state_.exponent, length, Stepper::registers_for(state_.test, checks_),
                                           checks_ && state_.test == MersenneTest::ll),
                   checks_);
}

std::span<const std::int64_t> Run::still_to_keep() const {
  return {std::ranges::upper_bound(keeper.iterations, state_.iteration), keeper.iterations.end()};
}

std::int64_t Run::next_stop() const {
  // The first segment is short: it measures the pace, and shows early whether the device works.
  const double pace = stepper_->seconds_per_iteration();
  const double seconds = std::min(segment_seconds, options_.checkpoint_seconds);
  const std::span<const std::int64_t> to_keep = still_to_keep();
  std::int64_t stop = std::min({target_, state_.iteration + stride_limit_, comparison_.next_after(state_.iteration),
                                to_keep.size() > max_snapshots ? to_keep[max_snapshots - 1] : target_});
  for (const std::int64_t every :
       {pace > 0 ? round_count(seconds, pace) : 100, report_every_, store_ ? options_.checkpoint_every : 0}) {
    stop = every > 0 ? std::min(stop, (state_.iteration / every + 1) * every) : stop;
  }
  return stop;
}

void Run::advance() {
  if (state_.iteration == target_) {
    return;
  }
  const base::Stopwatch watch;
  const std::int64_t stop = next_stop();
  fault_reach_ = stop - state_.iteration;
  Snapshots snapshots{still_to_keep()};
  const State reached = stepper_->advance(
      state_, stop - state_.iteration,
      [&](std::int64_t iteration) {
        executor_.report_progress("mersenne", iteration, target_);
        return must_stop();
      },
      snapshots);
  if (!snapshots.taken.empty()) {
    keeper.keep(std::move(snapshots.taken));
  }
  const std::int64_t done = reached.iteration - state_.iteration;
  state_ = reached;
  signatures_.clear();
  stride_limit_ = std::min(2 * stride_limit_, state_.exponent);
  for (Pace* pace : {&overall_, &since_report_}) {
    *pace = {pace->iterations + done, pace->seconds + watch.seconds()};
  }
  if (const auto drift = drift_.observe(done, watch.seconds())) {
    warn(*drift);
  }
  comparison_.observe(state_);
  report(state_.iteration == target_ || cancelled_ || difference());
}

/// The second try is the first again, so that it shows whether the fault repeats. If it does not, the
/// tries get shorter, so that a device which fails often still makes progress.
void Run::recover(const Fault& fault, const Backend& backend) {
  ++(state_.faults.*fault.counter);
  const bool repeats = !signatures_.empty() && signatures_.back() == fault.signature;
  signatures_.push_back(fault.signature);
  warn(fmt::format("fault {}: {}; going back to iteration {}", state_.faults.total(), fault.what, state_.iteration));
  if (repeats && lengths_.size() > 1) {
    lengths_.erase(lengths_.begin());
    warn(fmt::format("the fault repeats exactly, so the transform grows to {} words", length_text(lengths_.front())));
    signatures_.clear();
    use_length(backend, lengths_.front());
  } else if (repeats || signatures_.size() > 2 * tries_per_length) {
    throw Error(
        ErrorCode::check_failed,
        fmt::format("mersenne: M{} cannot get past iteration {}: {}. The wrong values {}", state_.exponent,
                    state_.iteration, fault.what,
                    repeats ? "repeat exactly, even with the longest transform tried" : "differ from try to try"),
        repeats ? "That points to software or a stuck part: update the driver, run `certa doctor`, or go on with "
                  "another device."
                : "That points to unstable hardware: undo any overclocking, check cooling and power, or go on with "
                  "another device.");
  } else if (signatures_.size() >= tries_per_length - 1) {
    stride_limit_ = std::max<std::int64_t>(fault_reach_ / 4, 1);
  }
}

void Run::report(bool forced) {
  const bool due = report_every_ > 0 && state_.iteration % report_every_ == 0;
  if (options_.report_every == 0 && (due || report_every_ == 0) && stepper_->seconds_per_iteration() > 0) {
    report_every_ = round_count(segment_seconds, stepper_->seconds_per_iteration());
  }
  if (!(due || forced) || (!options_.on_report && options_.log.empty())) {
    return;
  }
  MersenneStatus now = status();
  now.seconds_per_iteration = std::exchange(since_report_, {}).per_iteration();
  try {
    if (!options_.log.empty()) {
      append_to_log(options_.log, state_.exponent, state_.test, now, !log_names_this_run_);
      log_names_this_run_ = true;
    }
  } catch (const Error& error) {
    warn(error.message() + "; the test goes on");
  }
  if (options_.on_report) {
    options_.on_report(now);
  }
}

void Run::save(bool forced) {
  const bool due = since_save_.seconds() >= options_.checkpoint_seconds ||
                   (options_.checkpoint_every > 0 && state_.iteration % options_.checkpoint_every == 0);
  if (!store_ || !(forced || due) || state_.iteration == 0) {
    return;
  }
  // A last save must learn whether the write before it failed.
  if (forced) {
    finish_saving();
  }
  if (state_.iteration == saved_iteration_) {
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
    saved_iteration_ = -1;
  }
}

/// Goes on for as long as the run has taken, since running again would cost no more than that. Returns the last
/// failure, or nothing once the checkpoint is saved.
std::optional<Error> Run::retry_last_save(const Error& first_failure) {
  const double patience_seconds = since_start_.seconds();
  tell(options_, fmt::format("warning: {}; the test has finished, and certa tries again for {:.0f} s to save it. {}",
                             first_failure.message(), patience_seconds, first_failure.remedy()));
  std::optional<Error> failure = first_failure;
  for (const base::Stopwatch waited; failure && waited.seconds() < patience_seconds && !must_stop();
       std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (since_save_.seconds() >= std::min(patience_seconds / 20, max_seconds_between_tries)) {
      store_->save(state_);
      failure = store_->finish();
      since_save_ = {};
    }
  }
  // A request to stop ends only the waiting, so that the result can still be printed.
  cancelled_ = false;
  return failure;
}

/// Only the end of a whole test waits for a verdict.
void Run::watch_jacobi() {
  if (!checks_ || state_.test != MersenneTest::ll) {
    return;
  }
  const bool waits = state_.is_finished();
  if (const auto verdict = jacobi_.poll(waits ? 0.05 : 0)) {
    judge(*verdict);
  }
  const bool unjudged = !jacobi_passed_ || jacobi_passed_->iteration < state_.iteration;
  if (state_.iteration == target_ && !waits) {
    jacobi_ = {};
  } else if (jacobi_.is_idle() && unjudged && (waits || since_jacobi_.seconds() >= jacobi_seconds)) {
    jacobi_.start(state_);
  }
}

void Run::judge(const JacobiWatch::Verdict& verdict) {
  since_jacobi_ = {};
  jacobi_seconds = jacobi_seconds > 0 ? std::max(jacobi_seconds, 20 * verdict.seconds) : 0;
  if (verdict.passed) {
    jacobi_passed_ = verdict.state;
    jacobi_failures_ = 0;
    return;
  }
  const std::string what = fmt::format("the Jacobi check failed at iteration {}", verdict.state.iteration);
  if (!jacobi_passed_) {
    // An earlier attempt may have come here and dropped the store already.
    const std::string path = CheckpointStore(options_.directory, state_.exponent, state_.test).path().string();
    store_.reset();
    throw Error(
        ErrorCode::check_failed, fmt::format("mersenne: {}, and no earlier state is known to pass it", what),
        fmt::format("The test in {} is spoilt. Restore an earlier checkpoint, or delete it and start again.", path));
  }
  const MersenneFaults faults = state_.faults;
  state_ = *jacobi_passed_;
  state_.faults = faults;
  save(true);
  if (++jacobi_failures_ > tries_per_length) {
    throw Error(ErrorCode::check_failed,
                fmt::format("mersenne: {}, after {} tries from iteration {}", what, jacobi_failures_, state_.iteration),
                "The device passes the checksum and yet computes wrongly. Go on with another device.");
  }
  throw Fault{&MersenneFaults::jacobi, what, fingerprint(*verdict.state.shifted)};
}

void Run::note_result_is_reported() {
  // Only a double-check keeps its mark until its result is in the results file. A first test's result may be submitted
  // from the screen, and must not then serve as its own double-check.
  const bool keeps_mark = assignment_.is_recorded_later && earlier_runs_.is_double_check();
  if (store_ && state_.is_finished() && !keeps_mark) {
    store_->remove_mark();
  }
}

MersenneStatus Run::status() const {
  MersenneStatus now = state_.status(product_of_factors(options_.known_factors, state_.exponent));
  now.fft_length = lengths_.front();
  now.seconds_per_iteration = overall_.per_iteration();
  return now;
}

runtime::AttemptReport Run::verdict() const {
  runtime::AttemptReport result{
      stepper_->arithmetic().method(), "", Outcome::off, state_.roundoff, roundoff_limit, warnings_};
  if (checks_) {
    const bool exact = lengths_.front() == 0;
    result.check = state_.test == MersenneTest::prp ? "Gerbicz" : "stuck values";
    result.check += state_.test == MersenneTest::ll && !exact ? ", exact checksum of every iteration" : "";
    result.check += exact ? "" : ", round-off";
    result.check +=
        state_.test == MersenneTest::ll && jacobi_passed_ && jacobi_passed_->iteration > 0 ? ", Jacobi" : "";
    result.outcome = state_.always_checked ? Outcome::passed : Outcome::inconclusive;
    if (!state_.always_checked) {
      result.warnings.emplace_back("the checkpoint holds iterations that ran with checks off, or in another program");
    }
  }
  if (!comparison_.is_empty()) {
    result.check += fmt::format(", {} residues of {}", comparison_.agreements(), options_.compare_with.string());
    if (comparison_.agreements() == 0) {
      result.warnings.push_back(
          fmt::format("{} has no residue for the iterations that ran", options_.compare_with.string()));
    }
  }
  return result;
}

void Run::warn(const std::string& text) {
  if (warnings_.size() < max_warnings) {
    warnings_.push_back(text);
  }
  tell(options_, "warning: " + text);
}

}  // namespace certa::mersenne

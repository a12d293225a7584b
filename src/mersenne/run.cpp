#include "mersenne/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "mersenne/lengths.hpp"

namespace certa::mersenne {
namespace {

/// Verifying costs a few transfers, so a segment is long; a fault costs a segment, so it is not longer.
constexpr double segment_seconds = 30;
constexpr std::size_t tries_per_length = 3;
constexpr std::size_t most_warnings = 100;

std::int64_t random_shift(std::int64_t exponent) {
  std::random_device entropy;
  return std::uniform_int_distribution<std::int64_t>(1, exponent - 1)(entropy);
}

}  // namespace

Run::Run(core::Executor& executor, std::int64_t exponent, const MersenneOptions& options)
    : executor_(executor),
      options_(options),
      checks_(executor.options().check != Check::off),
      state_(State::start(exponent, options.test, options.shift ? *options.shift : random_shift(exponent))),
      target_(std::min(options.iterations.value_or(exponent), state_.total_iterations())),
      stride_limit_(exponent),
      report_every_(options.report_every),
      jacobi_passed_(state_) {
  if (options.directory.empty()) {
    return;
  }
  store_.emplace(options.directory, exponent, options.test);
  // A long run must learn now, not hours in, that it cannot save.
  if (options.keep_after_seconds == 0 || (exponent > 1'000'000 && target_ == state_.total_iterations())) {
    store_->claim();
  }
  const std::optional<State> saved = store_->load([this](const std::string& problem) { warn(problem); });
  if (saved && saved->iteration > target_) {
    warn(fmt::format("{} is at iteration {}, past {}. It is left as it is; this run starts from 0 and saves nothing",
                     store_->path().string(), saved->iteration, target_));
    store_.reset();
  } else if (saved) {
    state_ = *saved;
    saved_iteration_ = state_.iteration;
    jacobi_passed_.reset();
    notice(fmt::format("resuming M{} at iteration {} from {}", exponent, state_.iteration, options.directory.string()));
  }
}

core::Verdict Run::attempt(const Backend& backend) {
  // The stepper holds the device, which must be let go of before the caller goes on.
  const std::shared_ptr<void> release(nullptr, [this](void*) { stepper_.reset(); });
  const bool exact = state_.exponent < least_transform_exponent;
  lengths_ =
      exact ? std::vector<std::int64_t>{0} : choose_lengths(backend.lengths, state_.exponent, options_.fft_length);
  signatures_.clear();
  try {
    use_length(backend, lengths_.front());
    while (state_.iteration < target_ || !jacobi_.is_idle()) {
      cancelled_ = cancelled_ || executor_.take_cancellation();
      if (cancelled_) {
        break;
      }
      try {
        advance();
        watch_jacobi();
      } catch (const Fault& fault) {
        recover(fault, backend);
      }
      save(false);
    }
  } catch (const Error&) {
    save(true);
    finish_saving();
    throw;
  }
  const bool interrupted = cancelled_ && state_.iteration < target_;
  if (interrupted || saved_iteration_ || since_start_.seconds() >= options_.keep_after_seconds) {
    save(true);
  }
  const std::optional<Error> failure = store_ ? store_->finish() : std::nullopt;
  if (failure && !state_.is_finished()) {
    throw Error(failure->code(), fmt::format("iteration {} was not saved: {}", state_.iteration, failure->message()),
                failure->remedy());
  }
  if (failure) {
    warn(failure->message());
  }
  if (interrupted) {
    const bool saved = saved_iteration_.has_value();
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
  if (length == 0) {
    stepper_.emplace(make_exact_arithmetic(state_.exponent), checks_);
    return;
  }
  const Layout layout(state_.exponent, length);
  stepper_.emplace(
      make_transform_arithmetic(layout, backend.make_passes(layout, Stepper::registers_for(state_.test, checks_)),
                                checks_ && state_.test == MersenneTest::ll),
      checks_);
}

std::int64_t Run::next_stop() const {
  // The first segment is short: it measures the pace, and shows early whether the device works.
  const double pace = stepper_->seconds_per_iteration();
  const double seconds = std::min(segment_seconds, options_.checkpoint_seconds);
  std::int64_t stop = std::min(target_, state_.iteration + stride_limit_);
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
  const core::Stopwatch watch;
  const std::int64_t stop = next_stop();
  fault_reach_ = stop - state_.iteration;
  const State reached = stepper_->advance(state_, stop - state_.iteration, [&](std::int64_t iteration) {
    executor_.report_progress("mersenne", iteration, target_);
    cancelled_ = cancelled_ || executor_.take_cancellation();
    return cancelled_;
  });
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
  report(state_.iteration == target_ || cancelled_);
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
  if ((due || forced) && options_.on_report) {
    MersenneStatus now = status();
    now.seconds_per_iteration = std::exchange(since_report_, {}).per_iteration();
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
    const std::string path = store_->path().string();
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

MersenneStatus Run::status() const {
  MersenneStatus now = state_.status();
  now.fft_length = lengths_.front();
  now.seconds_per_iteration = overall_.per_iteration();
  return now;
}

core::Verdict Run::verdict() const {
  core::Verdict result{stepper_->arithmetic().method(), "", Outcome::off, state_.roundoff, roundoff_limit, warnings_};
  if (checks_) {
    const bool exact = lengths_.front() == 0;
    result.check = state_.test == MersenneTest::prp ? "Gerbicz" : "stuck values";
    result.check += state_.test == MersenneTest::ll && !exact ? ", exact checksum of every iteration" : "";
    result.check += exact ? "" : ", round-off";
    result.check +=
        state_.test == MersenneTest::ll && jacobi_passed_ && jacobi_passed_->iteration > 0 ? ", Jacobi" : "";
    result.outcome = state_.always_checked ? Outcome::passed : Outcome::inconclusive;
    if (!state_.always_checked) {
      result.warnings.emplace_back("the checkpoint holds iterations that ran with checks off");
    }
  }
  return result;
}

void Run::notice(const std::string& text) const {
  if (options_.on_notice) {
    options_.on_notice(text);
  }
}

void Run::warn(const std::string& text) {
  if (warnings_.size() < most_warnings) {
    warnings_.push_back(text);
  }
  notice("warning: " + text);
}

}  // namespace certa::mersenne

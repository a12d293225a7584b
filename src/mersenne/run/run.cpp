// A run's main loop: how long each segment is, when to stop, and what to report. A segment is the iterations between
// two verified states, and a snapshot is a state within one that a proof needs (stepper.hpp).
#include "mersenne/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mersenne/arithmetic/lengths.hpp"
#include "mersenne/arithmetic/numbers.hpp"
#include "platform/signals.hpp"

namespace certa::mersenne {
namespace {

/// This balances the few transfers that verifying a segment costs against the whole segment that a fault loses.
constexpr double segment_seconds = 30;
/// The first segment is short, because it measures the pace and shows early whether the device works.
constexpr std::int64_t first_segment_size = 100;
/// A request to stop is seen within a slice of 0.05 s, and must take effect within 0.2 s.
constexpr double max_seconds_to_stop = 0.15;
/// Snapshots wait in memory until their segment is verified.
constexpr std::size_t max_snapshots = 64;
constexpr std::size_t max_warnings = 100;

}  // namespace

bool take_stop_request(runtime::Executor& executor) { return executor.take_cancellation() || platform::interrupted(); }

Run::Run(runtime::Executor& executor, State start, const MersenneOptions& options, Assignment assignment)
    : executor_(executor),
      options_(options),
      assignment_(std::move(assignment)),
      checks_(executor.options().check != Check::off),
      state_(std::move(start)),
      target_(std::min(options.iterations.value_or(state_.exponent), state_.total_iterations())),
      max_segment_size_(state_.exponent),
      report_every_(options.report_every),
      jacobi_passed_(state_) {}

runtime::AttemptReport Run::attempt(const Backend& backend) {
  // The stepper uses the back end's queue, so it must be destroyed however this call ends.
  const std::shared_ptr<void> release_stepper(nullptr, [this](void*) { stepper_.reset(); });
  lengths_ = backend.lengths_for(state_.exponent, options_.fft_length);
  fault_signatures_.clear();
  try {
    run_segments(backend);
  } catch (...) {
    // A caller's callback may throw anything, as when its output fails.
    save_now();
    finish_saving();
    throw;
  }
  save_at_end();
  if (is_cancelled_) {
    throw stopped_error();
  }
  return attempt_report();
}

void Run::run_segments(const Backend& backend) {
  make_stepper(backend);
  // An earlier run may have stopped after its last iteration, and before the Jacobi check of that.
  bool must_check_end = state_.is_finished();
  while ((state_.iteration < target_ || !jacobi_.is_idle() || must_check_end) && !difference() && !must_stop()) {
    must_check_end = false;
    try {
      if (state_.iteration < target_) {
        run_one_segment();
      }
      watch_jacobi();
    } catch (const Fault& fault) {
      recover(fault, backend);
    }
    save_if_due();
  }
}

bool Run::must_stop() {
  is_cancelled_ =
      is_cancelled_ || take_stop_request(executor_) || (assignment_.is_withdrawn && assignment_.is_withdrawn());
  return is_cancelled_;
}

void Run::make_stepper(const Backend& backend) {
  drift_ = {};
  stepper_.emplace(backend, state_.exponent, lengths_.front(), state_.test, checks_);
}

std::span<const std::int64_t> Run::snapshots_to_come() const {
  return {std::ranges::upper_bound(snapshot_sink.iterations, state_.iteration), snapshot_sink.iterations.end()};
}

/// A segment ends at the first iteration at which anything needs a verified state.
std::int64_t Run::end_of_next_segment() const {
  std::int64_t end =
      std::min({target_, state_.iteration + max_segment_size_, comparison_.next_after(state_.iteration)});
  const auto end_at_multiple_of = [&](std::int64_t interval) {
    if (interval > 0) {
      end = std::min(end, (state_.iteration / interval + 1) * interval);
    }
  };
  const double pace = stepper_->seconds_per_iteration();
  end_at_multiple_of(pace > 0 ? round_count(std::min(segment_seconds, options_.checkpoint_seconds), pace)
                              : first_segment_size);
  end_at_multiple_of(report_every_);
  if (store_) {
    end_at_multiple_of(options_.checkpoint_every);
  }
  if (const std::span<const std::int64_t> to_come = snapshots_to_come(); to_come.size() > max_snapshots) {
    end = std::min(end, to_come[max_snapshots - 1]);
  }
  return end;
}

void Run::run_one_segment() {
  const base::Stopwatch watch;
  segment_size_ = end_of_next_segment() - state_.iteration;
  const SegmentControl control{
      .on_progress = [this](std::int64_t iteration) { executor_.report_progress("mersenne", iteration, target_); },
      .should_stop = [this] { return must_stop(); },
      .max_seconds_to_stop = max_seconds_to_stop};
  Snapshots snapshots{.wanted = snapshots_to_come()};
  const std::optional<State> reached = stepper_->advance(state_, segment_size_, control, &snapshots);
  if (!reached) {
    // The run stops at the end of the previous segment, which may not have been reported yet.
    if (since_report_.iterations > 0) {
      report(/*is_forced=*/true);
    }
    return;
  }
  if (!snapshots.taken.empty()) {
    snapshot_sink.store(std::move(snapshots.taken));
  }
  const Pace pace{.iterations = reached->iteration - state_.iteration, .seconds = watch.seconds()};
  state_ = *reached;
  fault_signatures_.clear();
  max_segment_size_ = std::min(2 * max_segment_size_, state_.exponent);
  overall_.add(pace);
  since_report_.add(pace);
  if (const auto warning = drift_.observe(pace.iterations, pace.seconds)) {
    warn(*warning);
  }
  comparison_.observe(state_);
  report(/*is_forced=*/state_.iteration == target_ || is_cancelled_ || difference());
}

void Run::report(bool is_forced) {
  const bool is_due = report_every_ > 0 && state_.iteration % report_every_ == 0;
  // If the caller chose no interval, it follows the pace. It changes only at a report, so that none is skipped.
  if (options_.report_every == 0 && (is_due || report_every_ == 0) && stepper_->seconds_per_iteration() > 0) {
    report_every_ = round_count(segment_seconds, stepper_->seconds_per_iteration());
  }
  if (!(is_due || is_forced) || (!options_.on_report && options_.log.empty())) {
    return;
  }
  MersenneStatus now = status();
  now.seconds_per_iteration = std::exchange(since_report_, {}).seconds_per_iteration();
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

MersenneStatus Run::status() {
  if (state_.is_finished() && !options_.known_factors.empty() && !cofactor_status_) {
    const mpz_class factors = product_of_factors(options_.known_factors, state_.exponent);
    cofactor_status_ = run_cancellably([state = state_, factors] { return state.status(factors); },
                                       [this] {
                                         if (must_stop()) {
                                           throw stopped_error();
                                         }
                                       });
  }
  MersenneStatus now = cofactor_status_ ? *cofactor_status_ : state_.status();
  now.fft_length = lengths_.front();
  now.seconds_per_iteration = overall_.seconds_per_iteration();
  return now;
}

void Run::warn(const std::string& text) {
  if (warnings_.size() < max_warnings) {
    warnings_.push_back(text);
  }
  notify(options_, "warning: " + text);
}

Error Run::stopped_error() const {
  const std::string message =
      fmt::format("mersenne: stopped at iteration {} of {}", state_.iteration, state_.total_iterations());
  if (store_ && state_.iteration > 0) {
    return {ErrorCode::cancelled, fmt::format("{}, saved in {}", message, store_->path().string()),
            "Run the same command to go on from there."};
  }
  return {ErrorCode::cancelled, message, "Run it again to start afresh."};
}

std::string Run::checks_text() const {
  const bool is_ll = state_.test == MersenneTest::ll;
  const bool uses_transform = lengths_.front() != no_transform;
  std::string text = is_ll ? "stuck values" : "Gerbicz";
  if (is_ll && uses_transform) {
    text += ", exact checksum of every iteration";
  }
  if (uses_transform) {
    text += ", round-off";
  }
  if (is_ll && jacobi_passed_ && jacobi_passed_->iteration > 0) {
    text += ", Jacobi";
  }
  return text;
}

runtime::AttemptReport Run::attempt_report() const {
  runtime::AttemptReport result{.method = stepper_->method(),
                                .check = checks_ ? checks_text() : "",
                                .outcome = checks_ ? Outcome::passed : Outcome::off,
                                .residual = state_.roundoff,
                                .bound = roundoff_limit,
                                .warnings = warnings_};
  if (checks_ && !state_.always_checked) {
    result.outcome = Outcome::inconclusive;
    result.warnings.emplace_back("the checkpoint holds iterations that ran with checks off, or in another program");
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

}  // namespace certa::mersenne

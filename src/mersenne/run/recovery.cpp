// What a run (run.hpp) does about a fault, and when it applies the Jacobi check (state.hpp). A fault is a failed check
// within a segment, the iterations between two verified states. Its signature is a hash of the wrong values.
#include <fmt/core.h>

#include <algorithm>

#include "mersenne/arithmetic/numbers.hpp"
#include "mersenne/names.hpp"
#include "mersenne/run/run.hpp"

namespace certa::mersenne {
namespace {

/// A run gives up once this many faults in a row have all differed.
constexpr std::size_t max_differing_faults = 7;
constexpr std::int64_t segment_shrink_factor = 4;
constexpr std::size_t max_jacobi_failures = 3;
/// This keeps the Jacobi check's thread busy for at most a twentieth of the time.
constexpr double min_jacobi_interval_in_checks = 20;

}  // namespace

/// The first retry repeats the segment exactly, which shows whether the fault repeats too. If it does, the likely cause
/// is round-off, and a longer transform is tried. If it does not, the segments get shorter, so that a device which
/// fails often still makes progress.
void Run::recover(const Fault& fault, const Backend& backend) {
  ++(state_.faults.*fault.counter);
  const bool repeats = !fault_signatures_.empty() && fault_signatures_.back() == fault.signature;
  fault_signatures_.push_back(fault.signature);
  warn(fmt::format("fault {}: {}; going back to iteration {}", state_.faults.total(), fault.description,
                   state_.iteration));
  const std::string problem = fmt::format("mersenne: M{} cannot get past iteration {}: {}", state_.exponent,
                                          state_.iteration, fault.description);
  if (repeats && lengths_.size() > 1) {
    lengths_.erase(lengths_.begin());
    warn(fmt::format("the fault repeats exactly, so the transform grows to {} words", length_text(lengths_.front())));
    fault_signatures_.clear();
    make_stepper(backend);
  } else if (repeats) {
    throw Error(ErrorCode::check_failed,
                problem + ". The wrong values repeat exactly, even with the longest transform tried",
                "That points to software or a stuck part: update the driver, run `certa doctor`, or go on with another "
                "device.");
  } else if (fault_signatures_.size() >= max_differing_faults) {
    throw Error(ErrorCode::check_failed, problem + ". The wrong values differ from try to try",
                "That points to unstable hardware: undo any overclocking, check cooling and power, or go on with "
                "another device.");
  } else if (fault_signatures_.size() > 1) {
    max_segment_size_ = std::max<std::int64_t>(segment_size_ / segment_shrink_factor, 1);
  }
}

/// Collects a finished check and starts the next. Only the end of a whole test waits for one.
void Run::watch_jacobi() {
  if (!checks_ || state_.test != MersenneTest::ll) {
    return;
  }
  const bool must_wait = state_.is_finished();
  if (const auto checked = jacobi_.poll(must_wait ? poll_interval : std::chrono::milliseconds(0))) {
    act_on_jacobi(*checked);
  }
  const bool is_unchecked = !jacobi_passed_ || jacobi_passed_->iteration < state_.iteration;
  const bool is_due = must_wait || since_jacobi_.seconds() >= jacobi_interval_seconds;
  if (state_.iteration == target_ && !must_wait) {
    jacobi_ = {};
  } else if (jacobi_.is_idle() && is_unchecked && is_due) {
    jacobi_.start(state_);
  }
}

/// After a failure, the run goes back to the last state that passed, which may be many segments ago.
void Run::act_on_jacobi(const JacobiWatch::CheckedState& checked) {
  since_jacobi_ = {};
  if (jacobi_interval_seconds > 0) {
    jacobi_interval_seconds = std::max(jacobi_interval_seconds, min_jacobi_interval_in_checks * checked.seconds);
  }
  if (checked.passed) {
    jacobi_passed_ = checked.state;
    jacobi_failures_ = 0;
    return;
  }
  const std::string problem = fmt::format("the Jacobi check failed at iteration {}", checked.state.iteration);
  if (!jacobi_passed_) {
    // Nothing more may be saved. An earlier attempt may have dropped the store already, so the path comes from a new
    // one.
    store_.reset();
    const std::string path = CheckpointStore(options_.directory, state_.exponent, state_.test).path().string();
    throw Error(
        ErrorCode::check_failed, fmt::format("mersenne: {}, and no earlier state is known to pass it", problem),
        fmt::format("The residue in {} is corrupted. Restore an earlier checkpoint, or delete it and start again.",
                    path));
  }
  const MersenneFaults faults = state_.faults;
  state_ = *jacobi_passed_;
  state_.faults = faults;
  if (state_.iteration > 0) {
    save_now();
  } else if (store_ && saved_iteration_) {
    // The start of a test is never saved, so the corrupted checkpoints must go instead.
    finish_saving();
    store_->discard();
    saved_iteration_.reset();
  }
  if (++jacobi_failures_ > max_jacobi_failures) {
    throw Error(
        ErrorCode::check_failed,
        fmt::format("mersenne: {}, after {} tries from iteration {}", problem, jacobi_failures_, state_.iteration),
        "The device passes the checksum and yet computes wrongly. Go on with another device.");
  }
  throw Fault{
      .counter = &MersenneFaults::jacobi, .description = problem, .signature = fingerprint(*checked.state.shifted)};
}

}  // namespace certa::mersenne

// One primality test, from its start or its checkpoint to its end.
//
// A run holds the last state (state.hpp) that has passed its checks, and a Stepper takes that forward by one segment of
// iterations at a time. Only such a state is ever reported or saved, and after a fault the run goes on from it.
#pragma once

#include "base/stopwatch.hpp"
#include "mersenne/run/checked_call.hpp"
#include "mersenne/run/checkpoint_store.hpp"
#include "mersenne/run/comparison.hpp"
#include "mersenne/run/double_check.hpp"
#include "mersenne/run/jacobi_watch.hpp"
#include "mersenne/run/pace.hpp"
#include "mersenne/run/stepper.hpp"

namespace certa::mersenne {

/// Receives the verified states at some iterations, in rising order.
struct SnapshotSink {
  std::span<const std::int64_t> iterations{};
  std::function<void(std::vector<State>)> store{};
};

/// Whether the context was cancelled, or a signal asks the process to stop. It uses up a pending Context::cancel.
bool take_stop_request(runtime::Executor& executor);

class Run {
 public:
  /// Resumes from a checkpoint, if there is one and it is not an earlier run's.
  Run(runtime::Executor& executor, std::int64_t exponent, const MersenneOptions& options, Assignment assignment = {});
  /// Starts from a given state, and keeps no checkpoints.
  Run(runtime::Executor& executor, State start, const MersenneOptions& options, Assignment assignment = {});

  /// Goes on from the last verified state, so it can be called again after a failure, even with another back end.
  /// However it ends, it saves first.
  runtime::AttemptReport attempt(const Backend& backend);

  /// At the end of a test with known factors the first call is slow, and may throw `cancelled`.
  MersenneStatus status();
  const State& state() const { return state_; }
  bool keeps_checkpoints() const { return store_.has_value(); }
  /// The first difference from the log that the run is compared with. `attempt` ends early if there is one.
  const std::optional<Error>& difference() const { return comparison_.difference(); }
  /// If the test has finished, its checkpoint counts from now on as an earlier run's.
  void note_result_is_reported();

  SnapshotSink snapshot_sink;
  /// The least time between two Jacobi checks. It grows if they are slow, unless it is 0.
  double jacobi_interval_seconds = 120;

 private:
  // run.cpp has the main loop and the reports.
  void run_segments(const Backend& backend);
  bool must_stop();
  void make_stepper(const Backend& backend);
  std::span<const std::int64_t> snapshots_to_come() const;
  std::int64_t end_of_next_segment() const;
  void run_one_segment();
  void report(bool is_forced);
  void warn(const std::string& text);
  Error stopped_error() const;
  std::string checks_text() const;
  runtime::AttemptReport attempt_report() const;

  // resume.cpp finds where to start.
  void start_afresh(std::int64_t shift_set_aside = 0);
  void resume();
  std::optional<State> load_own_checkpoint();
  std::optional<State> load_cudalucas_checkpoint(std::int64_t beyond);
  void announce_resuming(const std::string& source) const;

  // recovery.cpp deals with faults, and with the Jacobi check.
  void recover(const Fault& fault, const Backend& backend);
  void watch_jacobi();
  void act_on_jacobi(const JacobiWatch::CheckedState& checked);

  // saving.cpp decides when to write a checkpoint.
  void save_if_due();
  void save_now();
  void start_saving();
  void finish_saving();
  void save_at_end();
  std::optional<Error> retry_last_save(const Error& first_failure);

  runtime::Executor& executor_;
  const MersenneOptions& options_;
  Assignment assignment_;
  bool checks_;
  /// The last verified state, and the iteration at which to end.
  State state_;
  std::int64_t target_;
  bool is_cancelled_ = false;
  std::vector<std::string> warnings_;
  Comparison comparison_;
  EarlierRuns earlier_runs_{options_, assignment_, comparison_.log()};
  /// The status at the end of a test with known factors, once it has been computed.
  std::optional<MersenneStatus> cofactor_status_;

  /// The transform length in use, followed by the longer ones to move to if a fault repeats.
  std::vector<std::int64_t> lengths_;
  std::optional<Stepper> stepper_;
  /// The signatures (hashes of the wrong values) of the faults since the last segment that passed.
  std::vector<std::uint64_t> fault_signatures_;
  /// The iterations in the latest segment, and a limit on those in the next, which faults lower.
  std::int64_t segment_size_ = 0;
  std::int64_t max_segment_size_;

  std::optional<CheckpointStore> store_;
  /// The iteration of the last checkpoint that was loaded or begun. It is empty if there was none.
  std::optional<std::int64_t> saved_iteration_;
  base::Stopwatch since_start_;
  base::Stopwatch since_save_;

  Pace overall_;
  Pace since_report_;
  std::int64_t report_every_;
  bool log_names_this_run_ = false;
  DriftWatch drift_;

  JacobiWatch jacobi_;
  base::Stopwatch since_jacobi_;
  std::size_t jacobi_failures_ = 0;
  /// The latest state that is known to pass the Jacobi check. After resuming, there is none until a check has passed.
  std::optional<State> jacobi_passed_;
};

}  // namespace certa::mersenne

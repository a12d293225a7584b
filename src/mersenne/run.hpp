// A test from start to end: what to do next, what to do about a fault, when to report and to save.
#pragma once

#include "base/stopwatch.hpp"
#include "mersenne/checkpoint.hpp"
#include "mersenne/comparison.hpp"
#include "mersenne/double_check.hpp"
#include "mersenne/front.hpp"
#include "mersenne/jacobi_watch.hpp"
#include "mersenne/pace.hpp"
#include "mersenne/segment.hpp"

namespace certa::mersenne {

/// Takes the verified states at some iterations, in order.
struct Keeper {
  std::span<const std::int64_t> iterations{};
  std::function<void(std::vector<State>)> keep{};
};

class Run {
 public:
  /// Resumes from a checkpoint, if there is one and it is not an earlier run's.
  Run(runtime::Executor& executor, std::int64_t exponent, const MersenneOptions& options, Assignment assignment = {});
  /// From a given state, with no checkpoints.
  Run(runtime::Executor& executor, State start, const MersenneOptions& options, Assignment assignment = {});

  /// Goes on from the last verified state, so it can be called again, or with another back end.
  runtime::AttemptReport attempt(const Backend& backend);
  MersenneStatus status() const;
  const State& state() const { return state_; }
  bool keeps_checkpoints() const { return store_.has_value(); }
  /// From the log that it is compared with. `attempt` ends early at one.
  const std::optional<Error>& difference() const { return comparison_.difference(); }
  /// If the test has finished, its checkpoint counts from now on as an earlier run's.
  void note_result_is_reported();

  Keeper keeper;
  /// The least time between Jacobi checks.
  double jacobi_seconds = 120;

 private:
  void start_afresh(std::int64_t shift_set_aside = 0);
  void resume();
  std::optional<State> load_own_checkpoint();
  std::optional<State> load_cudalucas_checkpoint(std::int64_t beyond);
  void tell_of_resuming(const std::string& source) const;
  bool must_stop();
  std::span<const std::int64_t> still_to_keep() const;
  void use_length(const Backend& backend, std::int64_t length);
  std::int64_t next_stop() const;
  void advance();
  void recover(const Fault& fault, const Backend& backend);
  void report(bool forced);
  void save(bool forced);
  void finish_saving();
  std::optional<Error> retry_last_save(const Error& first_failure);
  void watch_jacobi();
  void judge(const JacobiWatch::Verdict& verdict);
  void warn(const std::string& text);
  runtime::AttemptReport verdict() const;

  runtime::Executor& executor_;
  const MersenneOptions& options_;
  Assignment assignment_;
  bool checks_;
  State state_;
  std::int64_t target_;
  std::vector<std::string> warnings_;
  Comparison comparison_;
  EarlierRuns earlier_runs_{options_, assignment_, comparison_.log()};
  bool log_names_this_run_ = false;

  /// The length in use, and those to move to.
  std::vector<std::int64_t> lengths_;
  std::optional<Stepper> stepper_;
  /// Since the last progress: the faults' signatures, and how many iterations to risk at a time.
  std::vector<std::uint64_t> signatures_;
  std::int64_t fault_reach_ = 0;
  std::int64_t stride_limit_;
  bool cancelled_ = false;

  std::optional<CheckpointStore> store_;
  std::optional<std::int64_t> saved_iteration_;
  base::Stopwatch since_start_;
  base::Stopwatch since_save_;

  struct Pace {
    std::int64_t iterations = 0;
    double seconds = 0;

    double per_iteration() const { return iterations > 0 ? seconds / static_cast<double>(iterations) : 0; }
  };
  Pace overall_;
  Pace since_report_;
  std::int64_t report_every_;
  DriftWatch drift_;

  JacobiWatch jacobi_;
  base::Stopwatch since_jacobi_;
  std::size_t jacobi_failures_ = 0;
  /// The latest state known to pass; none after resuming, until one does.
  std::optional<State> jacobi_passed_;
};

}  // namespace certa::mersenne

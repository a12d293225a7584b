// Keeps a double-check independent of the run that it checks.
//
// A run holds its residue times 2^shift (state.hpp). Each squaring doubles the shift modulo p, so every checkpoint and
// every result gives the shift that its run started with. That number identifies the run.
#pragma once

#include "mersenne/run/assignment.hpp"
#include "mersenne/run/checkpoint_store.hpp"
#include "mersenne/run/residue_log.hpp"

namespace certa::mersenne {

/// What a test knows of the runs of its number that came before it.
class EarlierRuns {
 public:
  /// `compared` is the log that the options name, or an empty one. All three must outlive this object.
  EarlierRuns(const MersenneOptions& options, const Assignment& assignment, const RunLog& compared)
      : options_(options), assignment_(assignment), compared_(compared) {}

  bool is_double_check() const { return assignment_.is_double_check || !options_.compare_with.empty(); }
  Purpose purpose() const;

  /// If going on from `saved` to iteration `target` would only repeat an earlier run's answer, this returns why.
  std::optional<std::string> why_replay(const State& saved, std::int64_t target, const CheckpointStore& store) const;

  /// A random starting shift that differs from those of the earlier runs, and from that of a run just set aside.
  std::int64_t fresh_shift(std::int64_t exponent, std::int64_t set_aside = 0) const;

 private:
  bool has_finished(const State& saved) const;
  bool may_be_the_compared_run(const State& saved) const;

  const MersenneOptions& options_;
  const Assignment& assignment_;
  const RunLog& compared_;
};

}  // namespace certa::mersenne

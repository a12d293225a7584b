// Decides whether a checkpoint comes from an earlier run, from which a double-check must not resume, and picks a shift
// that no earlier run used. state.hpp defines the shift, and double_check.hpp how it identifies a run.
#include "mersenne/run/double_check.hpp"

#include <fmt/core.h>

#include <random>

#include "mersenne/names.hpp"

namespace certa::mersenne {

Purpose EarlierRuns::purpose() const {
  if (is_double_check()) {
    return Purpose::double_check;
  }
  return assignment_.is_recorded_later ? Purpose::work_line : Purpose::plain_test;
}

std::optional<std::string> EarlierRuns::why_replay(const State& saved, std::int64_t target,
                                                   const CheckpointStore& store) const {
  const std::int64_t shift = saved.starting_shift();
  const bool is_this_double_check = store.is_unreported(saved, Purpose::double_check);
  // A shift that the caller chose may well have been chosen for the earlier run too.
  if (options_.shift == shift && (is_this_double_check || !is_double_check())) {
    return std::nullopt;
  }
  if (assignment_.recorded_shifts.contains(shift)) {
    return "the results file already has the result of its run";
  }
  if (compared_.starting_shifts.contains(shift)) {
    return fmt::format("it is from the run that wrote {}", options_.compare_with.string());
  }
  if (options_.shift && options_.shift != shift && saved.iteration == target) {
    return fmt::format("it is the end of a run with the shift {}, not {}", shift, *options_.shift);
  }
  if (is_this_double_check || !is_double_check()) {
    return std::nullopt;
  }
  // AutoPrimeNet, which fetches GIMPS assignments, may turn a work line into a double-check while its test runs.
  const bool is_this_line = options_.compare_with.empty() && store.is_unreported(saved, Purpose::work_line);
  if (!is_this_line && has_finished(saved)) {
    return "it is from a run that has finished, and this is a double-check";
  }
  if (may_be_the_compared_run(saved)) {
    return fmt::format("it may be from the run that wrote {}", options_.compare_with.string());
  }
  return std::nullopt;
}

/// An older checkpoint of a finished run does not show that itself, but the folder's log does.
bool EarlierRuns::has_finished(const State& saved) const {
  if (saved.is_finished()) {
    return true;
  }
  try {
    const std::filesystem::path log = default_log_path(options_.directory, saved.exponent, saved.test);
    return read_run_log(log, saved.exponent, saved.test).finished_shifts.contains(saved.starting_shift());
  } catch (const Error&) {
    return false;  // A test needs no log.
  }
}

/// This is for a log that names no shift, such as screen output. An unfinished checkpoint is suspect if the log is of
/// an unfinished run too, or was written in this folder.
bool EarlierRuns::may_be_the_compared_run(const State& saved) const {
  if (compared_.residues.empty() || !compared_.starting_shifts.empty()) {
    return false;
  }
  const bool is_unfinished = !compared_.residues.contains(saved.total_iterations());
  std::error_code absent;
  return is_unfinished ||
         std::filesystem::equivalent(options_.compare_with,
                                     default_log_path(options_.directory, saved.exponent, saved.test), absent);
}

std::int64_t EarlierRuns::fresh_shift(std::int64_t exponent, std::int64_t set_aside) const {
  std::random_device entropy;
  const std::int64_t first = std::uniform_int_distribution<std::int64_t>(0, exponent - 2)(entropy);
  for (std::int64_t step = 0; step < exponent - 1; ++step) {
    const std::int64_t shift = 1 + (first + step) % (exponent - 1);
    if (shift != set_aside && !assignment_.recorded_shifts.contains(shift) &&
        !compared_.starting_shifts.contains(shift)) {
      return shift;
    }
  }
  return 1 + first;  // A tiny exponent has used them all.
}

}  // namespace certa::mersenne

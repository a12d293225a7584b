// What the GIMPS work loop tells a test. double_check.hpp explains how a starting shift identifies a run.
#pragma once

#include <cstdint>
#include <functional>
#include <set>

namespace certa::mersenne {

/// What a GIMPS work folder knows about a test, beyond its options. A test that comes from no such folder has the
/// defaults.
struct Assignment {
  /// Whether the result is still to be written to a results file when the test returns.
  bool is_recorded_later = false;
  bool is_double_check = false;
  /// The starting shifts of the runs that the results file already has.
  std::set<std::int64_t> recorded_shifts{};
  /// Whether the test's line has left the work file. The test polls this between slices of work, and once it is true,
  /// saves and throws `cancelled`.
  std::function<bool()> is_withdrawn{};
};

}  // namespace certa::mersenne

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
  /// It is polled between slices of work. Once it returns true, the test saves and throws `cancelled`.
  std::function<bool()> is_withdrawn{};
};

}  // namespace certa::mersenne

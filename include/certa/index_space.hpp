/// @file
/// The calls that certa makes of a functor, and how they are divided in time.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace certa {

/// All pairs of an item and a path, each counted from 0. A negative count is an error.
struct IndexSpace {
  /// The number of separate things to compute, such as options.
  std::int64_t items = 0;
  /// The number of calls of the functor for each item.
  std::int64_t paths = 0;
};

/// How long work may run between two chances to report progress and to be cancelled, and whether it may be repeated.
struct SliceOptions {
  /// Once a slice has run for this long, it starts no further calls of the functor.
  double slice_seconds = 0.05;
  /// Whether the functor always gives the same value for the same arguments, and changes nothing. certa then checks it
  /// by making some calls twice. Set this to false for a functor that writes to memory, counts its calls or reads a
  /// clock.
  bool is_pure = true;
};

/// How the work of one call was divided in time.
struct Slices {
  /// The number of slices that ran.
  std::int64_t count = 0;
  /// The duration of the longest slice. It can exceed `slice_seconds`, because a call of the functor cannot be
  /// interrupted.
  double longest_seconds = 0;
};

}  // namespace certa
#pragma GCC visibility pop

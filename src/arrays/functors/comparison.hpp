// Compares the values that two evaluations of a user's functor gave. certa/detail/sweep.hpp defines the terms.
#pragma once

#include "certa/detail/sweep.hpp"
#include "runtime/task.hpp"

namespace certa::arrays::functors {

/// An item is one byte of the values.
struct CompareValues {
  const std::uint8_t* first;
  const std::uint8_t* second;
  /// The bits of a value that are not padding.
  const std::uint8_t* mask;
  std::int64_t value_bytes;
  /// Nothing is compared until this has counted `total_calls`. It gets the verdict.
  detail::SweepCounters* counters;
  std::int64_t total_calls;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int difference = first[item] ^ second[item];
    if (difference != 0 && static_cast<std::int64_t>(counters->calls) == total_calls &&
        (mask == nullptr || (difference & mask[item % value_bytes]) != 0)) {
      detail::add_atomically(&counters->differences, 1);
    }
  }
};

}  // namespace certa::arrays::functors

// Paces a long sequence of squarings and products, so that it can be stopped promptly.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/stopwatch.hpp"
#include "mersenne/arithmetic/arithmetic.hpp"
#include "runtime/queue.hpp"

namespace certa::mersenne {

/// Cuts a sequence of operations into slices of about 50 ms, between which the caller can look for a request to stop.
/// Unlike Queue::for_slices it waits through the Arithmetic, which checks each slice, and leaves stopping to the
/// caller.
class SliceTimer {
 public:
  /// Call this after each operation. If the operation ends a slice, this synchronises and returns true.
  bool ends_slice(Arithmetic& arithmetic) {
    if (++operations_ < slice_size_) {
      return false;
    }
    arithmetic.synchronize();
    seconds_per_operation_ = std::exchange(since_slice_began_, {}).seconds() / static_cast<double>(operations_);
    slice_size_ = std::clamp<std::int64_t>(std::llround(runtime::Queue::slice_seconds / seconds_per_operation_), 1,
                                           max_growth * slice_size_);
    operations_ = 0;
    return true;
  }

  /// The mean over the last slice.
  double seconds_per_operation() const { return seconds_per_operation_; }

 private:
  static constexpr std::int64_t max_growth = 8;

  std::int64_t slice_size_ = 1;
  std::int64_t operations_ = 0;
  double seconds_per_operation_ = 0;
  base::Stopwatch since_slice_began_;
};

}  // namespace certa::mersenne

// Cancellation, timing and progress for a sweep (certa/detail/sweep.hpp), which makes the calls of a user's functor in
// slices of a set duration.
#pragma once

#include <algorithm>

#include "base/stopwatch.hpp"
#include "certa/detail/sweep.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::functors {

/// Does what both devices do between the slices of a sweep. Queue::for_slices cannot serve here, because the user
/// chooses the length of a slice, and a GPU's slice decides for itself how many calls it makes.
class SliceLog {
 public:
  SliceLog(const runtime::Queue& queue, std::int64_t total_calls) : queue_(queue), total_calls_(total_calls) {}

  /// Throws if the operation has been cancelled.
  void begin_slice() {
    queue_.executor().throw_if_cancelled(queue_.operation());
    watch_ = {};
  }

  /// Reports the progress, and returns the seconds that the slice took.
  double end_slice(std::int64_t calls_so_far) {
    const double seconds = watch_.seconds();
    ++slices_.count;
    slices_.longest_seconds = std::max(slices_.longest_seconds, seconds);
    queue_.executor().report_progress(queue_.operation(), calls_so_far, total_calls_);
    return seconds;
  }

  const Slices& slices() const { return slices_; }

 private:
  const runtime::Queue& queue_;
  std::int64_t total_calls_;
  base::Stopwatch watch_;
  Slices slices_;
};

}  // namespace certa::arrays::functors

// One pass of a parallel counting sort, which the radix sort and the sample sort share. It groups items by bucket: the
// value of a digit in the first, and a range of keys in the second.
//
// The items are cut into contiguous pieces, each one thread's work at a time, and each piece has a counter for each
// bucket. The pieces first count their items. A prefix sum, bucket by bucket and within a bucket piece by piece, then
// turns each count into the place where that piece's first item of that bucket belongs. Lastly the pieces scatter their
// items. Those of one bucket keep their order.
#pragma once

#include <vector>

#include "runtime/queue.hpp"

namespace certa::arrays::sorting {

class Distribution {
 public:
  /// One more thread is used for each `items_per_thread` items.
  Distribution(const runtime::Queue& queue, std::int64_t items, std::int64_t buckets, std::int64_t items_per_thread);

  /// Calls `visit(i, counters)` for each item, with the counters of its piece. To count, `visit` increments the counter
  /// of the item's bucket. To scatter, it stores the item at the place which that counter holds, and increments it.
  template <class Visit>
  void for_each_item(const Visit& visit) {
    queue_.parallel_for(pieces_, [&](std::int64_t piece) {
      // The compiler can keep local copies in registers, since the stores of `visit` cannot change them.
      const Visit local_visit = visit;
      std::int64_t* const counters = counters_.data() + piece * pitch_;
      const std::int64_t end = items_ * (piece + 1) / pieces_;
      for (std::int64_t i = items_ * piece / pieces_; i < end; ++i) {
        local_visit(i, counters);
      }
    });
  }

  /// Turns the counts into places. Returns where each bucket starts, and then the number of items.
  std::vector<std::int64_t> assign_places();

  /// Has the system map the pages of a large output before the scatter, and may overwrite any of its bytes. Otherwise
  /// the first piece would wait for a fresh huge page for every bucket, and could not be cancelled meanwhile.
  void touch_pages(void* output, std::int64_t item_bytes) const;

 private:
  const runtime::Queue& queue_;
  std::int64_t items_;
  std::int64_t buckets_;
  std::int64_t pieces_;
  /// The distance from one piece's counters to the next one's.
  std::int64_t pitch_;
  std::vector<std::int64_t> counters_;
};

}  // namespace certa::arrays::sorting

// A hash set of numbered items, which several threads can fill at once.
#pragma once

#include <atomic>
#include <bit>

#include "xva/host_loops.hpp"
#include "xva/table_checks.hpp"

namespace certa::xva {

/// It holds only the items' numbers, by linear probing, with -1 in an empty slot. The caller gives each item's hash,
/// and `equals(other)`, which tells whether item `other` equals it. The table never grows, and stays under half full.
class ConcurrentHashSet {
 public:
  ConcurrentHashSet(std::int64_t max_items, const runtime::Queue& host)
      : size_(std::bit_ceil<std::uint64_t>(2 * max_items + 1)), slots_(host_array<int>(size_)) {
    host.for_ranges(size_, 1,
                    [&](std::int64_t begin, std::int64_t end) { std::fill_n(&slots_[begin], end - begin, -1); });
    require_in_range({slots_.get(), static_cast<std::size_t>(size_)}, -1, 0, host);
  }

  /// Returns an equal item that was inserted before, or else inserts and returns `item`.
  template <class Equals>
  int insert(int item, std::uint64_t hash, const Equals& equals) {
    for (;; ++hash) {
      const std::atomic_ref slot(slot_of(hash));
      int held = slot.load(std::memory_order_acquire);
      if (held < 0 && slot.compare_exchange_strong(held, item)) {
        return item;
      }
      if (equals(held)) {
        return held;
      }
    }
  }

  /// Returns -1 if no item is equal. No thread may be inserting.
  template <class Equals>
  int find(std::uint64_t hash, const Equals& equals) const {
    while (slot_of(hash) >= 0 && !equals(slot_of(hash))) {
      ++hash;
    }
    return slot_of(hash);
  }

  /// Starts to load the slot for an insertion that will come soon.
  void prefetch(std::uint64_t hash) const { __builtin_prefetch(&slot_of(hash), 1); }

 private:
  int& slot_of(std::uint64_t hash) const { return slots_[static_cast<std::int64_t>(hash) & (size_ - 1)]; }

  std::int64_t size_;
  std::shared_ptr<int[]> slots_;
};

}  // namespace certa::xva

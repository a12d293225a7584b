// A quicksort that can be cancelled, for the buckets (ranges of keys) of sample_sort.cpp. It works in slices, which are
// steps of some tens of milliseconds between which the queue looks for a cancellation.
//
// A call of Highway's quicksort cannot be interrupted, so it gets only ranges that it sorts within one slice. A longer
// range is first partitioned here, one slice at a time. That is rare: the sample sort leaves such a range only if the
// array has hundreds of millions of numbers, or if many of them are equal or very close.
#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <array>
#include <vector>

#include "arrays/sorting/cpu/signed_keys.hpp"
#include "math/hash.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sorting {

/// Highway sorts this many keys in some tens of milliseconds.
inline constexpr std::int64_t max_keys_per_slice = 1 << 22;

/// A range of signed keys that is still to be sorted, and how far that work has come.
template <class Key>
class UnsortedRange {
 public:
  UnsortedRange(Key* begin, Key* end) : begin_(begin), end_(end), next_(begin), boundary_(begin) {}

  /// Does one slice of the work. Keys that reach their final place are decoded at once, while they are in the cache.
  void advance(KeyCode<std::make_unsigned_t<Key>> code) {
    if (is_short()) {
      hwy::Sorter()(begin_, end_ - begin_, hwy::SortAscending());
      decode_signed(code, {begin_, end_});
    } else if (has_pivot_) {
      partition_slice();
    } else {
      look_for_pivot();
    }
  }

  /// Appends the work that is left after `advance`.
  void append_remainder(std::vector<UnsortedRange>& ranges) const {
    if (is_short()) {
      return;
    }
    if (next_ < end_) {
      ranges.push_back(*this);
    } else if (has_pivot_) {
      ranges.emplace_back(begin_, boundary_);
      ranges.emplace_back(boundary_, end_);
    } else {
      // All the keys are equal, so the range can be cut anywhere.
      for (Key* first = begin_; first < end_; first = slice_end(first)) {
        ranges.emplace_back(first, slice_end(first));
      }
    }
  }

 private:
  bool is_short() const { return end_ - begin_ <= max_keys_per_slice; }
  Key* slice_end(Key* first) const { return first + std::min<std::int64_t>(end_ - first, max_keys_per_slice); }

  /// A pivot must leave keys on both sides, so this first looks for two keys that differ.
  void look_for_pivot() {
    Key* const last = slice_end(next_);
    next_ = std::find_if(next_, last, [first_key = *begin_](Key key) { return key != first_key; });
    if (next_ == last) {
      return;
    }
    const Key lesser = std::min(*begin_, *next_);
    const Key median = sample_median();
    // Keys below the pivot go left. Either `lesser` goes left and the median right, or the median goes left and the
    // greater of the two keys right.
    pivot_ = median > lesser ? median : median + 1;
    has_pivot_ = true;
    next_ = begin_;
  }

  Key sample_median() const {
    std::array<Key, 127> sample{};
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[i] = begin_[math::random_word(end_ - begin_, i) % (end_ - begin_)];
    }
    std::ranges::sort(sample);
    return sample[sample.size() / 2];
  }

  /// Lomuto's partition, in the form that always swaps and so has no branch to mispredict.
  void partition_slice() {
    const Key pivot = pivot_;
    Key* const last = slice_end(next_);
    Key* boundary = boundary_;
    for (Key* next = next_; next < last; ++next) {
      const Key key = *next;
      *next = *boundary;
      *boundary = key;
      boundary += key < pivot ? 1 : 0;
    }
    boundary_ = boundary;
    next_ = last;
  }

  Key* begin_;
  Key* end_;
  /// The first key that the search for a pivot, or the partition, has not yet seen.
  Key* next_;
  /// The keys before this one are below the pivot, and those from here up to `next_` are not.
  Key* boundary_;
  Key pivot_ = 0;
  bool has_pivot_ = false;
};

/// Sorts the keys between each two neighbours of `starts`, and turns them back into numbers.
template <class Key>
void sort_and_decode_buckets(const runtime::Queue& queue, KeyCode<std::make_unsigned_t<Key>> code, Key* keys,
                             const std::vector<std::int64_t>& starts) {
  std::vector<UnsortedRange<Key>> ranges;
  ranges.reserve(starts.size() - 1);
  for (std::size_t bucket = 0; bucket + 1 < starts.size(); ++bucket) {
    ranges.emplace_back(keys + starts[bucket], keys + starts[bucket + 1]);
  }
  while (!ranges.empty()) {
    queue.parallel_for(std::ssize(ranges), [&](std::int64_t i) { ranges[i].advance(code); });
    std::vector<UnsortedRange<Key>> remaining;
    for (const UnsortedRange<Key>& range : ranges) {
      range.append_remainder(remaining);
    }
    ranges = std::move(remaining);
  }
}

}  // namespace certa::arrays::sorting

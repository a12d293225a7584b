// The tasks that examine a caller's indices and offsets. None of them uses an unvalidated index as an address.
//
// A "segment" here is the run of entries between two neighbouring offsets, such as a row of CSR.
#pragma once

#include "arrays/sparse/format/search.hpp"
#include "arrays/sparse/format/triplet_view.hpp"

namespace certa::arrays::sparse {

/// The value of a reduction that finds the first position at which a condition holds.
struct FirstPosition {
  /// The position's bitwise complement. The first position then has the largest value, and 0 means that there is none.
  std::uint64_t complement;

  CERTA_INLINE static FirstPosition where(bool holds, std::int64_t position) {
    return {.complement = holds ? ~static_cast<std::uint64_t>(position) : 0};
  }
  CERTA_INLINE void merge(const FirstPosition& other) {
    complement = other.complement > complement ? other.complement : complement;
  }
  bool found() const { return complement != 0; }
  std::int64_t position() const { return static_cast<std::int64_t>(~complement); }
};

struct FindEntryOutsideShape {
  using Value = FirstPosition;
  TripletView entries;

  /// In unsigned arithmetic an index below the base wraps to a huge one, so one comparison tests both ends.
  CERTA_INLINE static bool is_outside(const IndexView& indices, std::int64_t k, std::int64_t length) {
    return static_cast<std::uint64_t>(indices.raw(k)) - indices.base >= static_cast<std::uint64_t>(length);
  }
  CERTA_INLINE FirstPosition operator()(std::int64_t k) const {
    const bool row_is_outside = is_outside(entries.row_indices, k, entries.rows);
    return FirstPosition::where(is_outside(entries.column_indices, k, entries.columns) || row_is_outside, k);
  }
};

struct FindDecreasingOffset {
  using Value = FirstPosition;
  IndexView offsets;

  CERTA_INLINE FirstPosition operator()(std::int64_t i) const {
    return FirstPosition::where(offsets.raw(i + 1) < offsets.raw(i), i + 1);
  }
};

/// Writes the number of the segment that holds each entry. One task covers `entries_per_task` neighbouring entries.
struct ExpandOffsets {
  IndexView offsets;
  std::int64_t segments;
  std::int64_t entries;
  std::int64_t entries_per_task;
  std::int32_t* segment_of_entry;

  CERTA_INLINE void operator()(std::int64_t task) const {
    std::int64_t segment = 0;
    for (std::int64_t k = task * entries_per_task; k < smaller((task + 1) * entries_per_task, entries); ++k) {
      segment = galloping_search(segment, segments, [&](std::int64_t s) { return offsets[s + 1] > k; });
      segment_of_entry[k] = static_cast<std::int32_t>(segment + offsets.base);
    }
  }
};

/// Verifies the output of ExpandOffsets. The checksum is made from that output, so it would not reveal a fault there.
struct FindMisplacedEntry {
  using Value = FirstPosition;
  ExpandOffsets expansion;

  CERTA_INLINE FirstPosition operator()(std::int64_t k) const {
    const IndexView& offsets = expansion.offsets;
    const std::int64_t s = std::int64_t{expansion.segment_of_entry[k]} - offsets.base;
    return FirstPosition::where(s < 0 || s >= expansion.segments || k < offsets[s] || k >= offsets[s + 1], k);
  }
};

}  // namespace certa::arrays::sparse

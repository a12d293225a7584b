// Kernels that examine a caller's indices. They use none as an address.
#pragma once

#include "arrays/sparse/layout.hpp"

namespace certa::arrays::sparse {

/// The earliest of the positions that were noted.
struct Earliest {
  /// 0 for none.
  std::uint64_t inverted;

  CERTA_INLINE static Earliest at(bool noted, std::int64_t k) { return {noted ? ~static_cast<std::uint64_t>(k) : 0}; }
  CERTA_INLINE void merge(const Earliest& other) { inverted = other.inverted > inverted ? other.inverted : inverted; }
  bool found() const { return inverted != 0; }
  std::int64_t position() const { return static_cast<std::int64_t>(~inverted); }
};

struct FindStray {
  using Value = Earliest;
  Entries entries;

  CERTA_INLINE static bool is_outside(const Indices& indices, std::int64_t k, std::int64_t length) {
    return static_cast<std::uint64_t>(indices.given(k)) - indices.base >= static_cast<std::uint64_t>(length);
  }
  CERTA_INLINE Earliest operator()(std::int64_t k) const {
    const bool row_strays = is_outside(entries.row_indices, k, entries.rows);
    return Earliest::at(is_outside(entries.column_indices, k, entries.columns) || row_strays, k);
  }
};

struct FindFall {
  using Value = Earliest;
  Indices offsets;

  CERTA_INLINE Earliest operator()(std::int64_t i) const {
    return Earliest::at(offsets.given(i + 1) < offsets.given(i), i + 1);
  }
};

/// Gives each entry the number of the segment that holds it, for `run` entries to an index.
struct ExpandOffsets {
  Indices offsets;
  std::int64_t segments;
  std::int64_t count;
  std::int64_t run;
  std::int32_t* owners;

  CERTA_INLINE void operator()(std::int64_t index) const {
    std::int64_t segment = 0;
    for (std::int64_t k = index * run; k < smaller((index + 1) * run, count); ++k) {
      segment = first_past(segment, segments, [&](std::int64_t s) { return offsets[s + 1] > k; });
      owners[k] = static_cast<std::int32_t>(segment + offsets.base);
    }
  }
};

struct FindMisplaced {
  using Value = Earliest;
  ExpandOffsets done;

  CERTA_INLINE Earliest operator()(std::int64_t k) const {
    const std::int64_t s = std::int64_t{done.owners[k]} - done.offsets.base;
    return Earliest::at(s < 0 || s >= done.segments || k < done.offsets[s] || k >= done.offsets[s + 1], k);
  }
};

}  // namespace certa::arrays::sparse

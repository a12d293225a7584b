// The GPU's share-out. Each warp takes a chunk of entries, wherever the segments begin and end.
#pragma once

#include "arrays/sparse/layout.hpp"

namespace certa::arrays::sparse {

/// A block of a panelled product shares one copy of its part of x, so it has more warps.
CERTA_INLINE constexpr int warps_per_block(bool is_panelled) { return is_panelled ? 16 : 8; }

struct Chunk {
  /// Its entries run to the next chunk's `begin`.
  std::int64_t begin;
  std::int32_t panel;
  /// How many segments end before it. Empty ones never end.
  std::int32_t ended;
  /// The segment that its first entry is in, if that ends in it, or else -1; and the chunk where that one began.
  std::int32_t closes;
  std::int32_t opener;
};

struct Schedule {
  const Chunk* chunks;
  std::int64_t count;
  /// The segments that are not empty, or null if none is.
  const std::int32_t* filled;
};

struct MarkFilled {
  Layout layout;
  std::int64_t* marks;

  CERTA_INLINE void operator()(std::int64_t s) const {
    marks[s] = s < layout.segments() && layout.offsets[s + 1] > layout.offsets[s] ? 1 : 0;
  }
};

struct ListFilled {
  const std::int64_t* ranks;
  std::int32_t* filled;

  CERTA_INLINE void operator()(std::int64_t s) const {
    if (ranks[s + 1] > ranks[s]) {
      filled[ranks[s]] = static_cast<std::int32_t>(s);
    }
  }
};

/// Fills in what follows from `begin`.
struct DescribeChunk {
  Layout layout;
  const std::int64_t* ranks;
  Chunk* chunks;

  CERTA_INLINE void operator()(std::int64_t c) const {
    const std::int64_t begin = chunks[c].begin;
    const std::int64_t s =
        first_past(0, layout.segments(), [&](std::int64_t i) { return layout.offsets[i + 1] > begin; });
    const bool closes = s < layout.segments() && layout.offsets[s + 1] <= chunks[c + 1].begin;
    chunks[c].ended = static_cast<std::int32_t>(ranks[s]);
    chunks[c].closes = closes ? static_cast<std::int32_t>(s) : -1;
    chunks[c].opener = static_cast<std::int32_t>(
        first_past(0, c, [&](std::int64_t i) { return chunks[i + 1].begin > layout.offsets[s]; }));
  }
};

}  // namespace certa::arrays::sparse

// How a GPU's warps share a product, and the tasks that work this out when the matrix is built. Panels, segments and
// the marks that end them are defined in format/panel_csr.hpp.
//
// The entries are cut into chunks of about equal length, wherever segments begin and end, and each warp takes one
// chunk. The load is then balanced whatever the lengths of the rows are.
//
// The product finds the ends of segments by the marks in the indices, so it never sees an empty segment. It knows a
// segment by its rank, which is its number among those that are not empty.
#pragma once

#include "arrays/sparse/format/panel_csr.hpp"
#include "arrays/sparse/format/search.hpp"

namespace certa::arrays::sparse {

inline constexpr int warp_size = 32;

/// A block of a panelled product shares one copy of its part of x, so it has more warps.
CERTA_INLINE constexpr int warps_per_block(bool is_panelled) { return is_panelled ? 16 : 8; }

/// A chunk's "first segment" is the one that holds its first entry.
struct Chunk {
  /// Its entries run from here up to the next chunk's `begin`.
  std::int64_t begin;
  std::int32_t panel;
  std::int32_t first_rank;
  /// The number of its first segment if that ends in this chunk, and otherwise -1.
  std::int32_t first_segment_if_ended;
  /// The chunk in which its first segment begins.
  std::int32_t first_segment_origin;
};

struct Schedule {
  /// One more chunk after the last holds only its `begin`.
  const Chunk* chunks;
  std::int64_t count;
  /// The segment of each rank, or null if no segment is empty.
  const std::int32_t* nonempty_segments;
};

/// An exclusive prefix sum of these flags gives each segment's rank, and then the number that are not empty.
struct FlagNonemptySegments {
  PanelCsr matrix;
  std::int64_t* flags;

  CERTA_INLINE void operator()(std::int64_t s) const {
    flags[s] = s < matrix.segments() && matrix.offsets[s + 1] > matrix.offsets[s] ? 1 : 0;
  }
};

struct ListNonemptySegments {
  const std::int64_t* ranks;
  std::int32_t* nonempty_segments;

  CERTA_INLINE void operator()(std::int64_t s) const {
    if (ranks[s + 1] > ranks[s]) {
      nonempty_segments[ranks[s]] = static_cast<std::int32_t>(s);
    }
  }
};

/// Fills in the fields of chunk c that describe its first segment.
struct LocateFirstSegment {
  PanelCsr matrix;
  const std::int64_t* ranks;
  Chunk* chunks;

  CERTA_INLINE void operator()(std::int64_t c) const {
    const std::int64_t begin = chunks[c].begin;
    const std::int64_t segment =
        galloping_search(0, matrix.segments(), [&](std::int64_t s) { return matrix.offsets[s + 1] > begin; });
    const bool ends_here = segment < matrix.segments() && matrix.offsets[segment + 1] <= chunks[c + 1].begin;
    chunks[c].first_rank = static_cast<std::int32_t>(ranks[segment]);
    chunks[c].first_segment_if_ended = ends_here ? static_cast<std::int32_t>(segment) : -1;
    chunks[c].first_segment_origin = static_cast<std::int32_t>(
        galloping_search(0, c, [&](std::int64_t i) { return chunks[i + 1].begin > matrix.offsets[segment]; }));
  }
};

}  // namespace certa::arrays::sparse

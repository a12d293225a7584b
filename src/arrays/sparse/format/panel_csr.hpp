// The format in which both devices store a matrix: compressed sparse rows (CSR), blocked by columns.
//
// The columns are cut into panels, so that the part of x that one panel multiplies stays in fast memory. A segment is
// the part of one row that lies in one panel, and its number is panel * rows + row. The segments are stored in that
// order, as the rows of a CSR matrix would be:
//
//               panel 0   panel 1      values   a b | c || d | e f
//       row 0   a . b .   . d . .      indices  0 2'| 1'|| 1'| 0 3'
//       row 1   . c . .   e . . f      offsets  0     2    3   4     6
//
// An index counts from its panel's first column. Its top bit (shown as ') marks the last entry of a segment, so the
// GPU's product reads no offsets. A matrix with short rows gains nothing from panels. It is stored as a single one,
// which is plain CSR with a segment for each row.
#pragma once

#include "runtime/task.hpp"

namespace certa::arrays::sparse {

using namespace math;

/// The size of the part of x that one panel multiplies. It fits in any GPU's shared memory and any CPU's L1 cache.
inline constexpr int panel_bytes = 32 << 10;

/// The bit of a stored index that marks the last entry of a segment.
template <class Index>
inline constexpr unsigned end_mark = 1U << (8 * sizeof(Index) - 1);

/// A stored matrix as kernels see it. It owns no memory.
struct PanelCsr {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  std::int64_t panels = 1;
  /// A panel is 2^column_bits columns wide.
  int column_bits = 0;
  /// The indices are uint16 if this is true. Otherwise there is one panel, and they are uint32.
  bool is_panelled = false;
  /// Segment s holds the entries from offsets[s] up to offsets[s + 1].
  const std::int64_t* offsets = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;

  CERTA_INLINE std::int64_t segments() const { return panels * rows; }
  /// An offset, forced into range. A corrupted one then gives a product that fails its check, and not a crash.
  CERTA_INLINE std::int64_t bounded_offset(std::int64_t segment) const {
    const auto offset = static_cast<std::uint64_t>(offsets[segment]);
    return offset < static_cast<std::uint64_t>(entries) ? static_cast<std::int64_t>(offset) : entries;
  }
  CERTA_INLINE std::int64_t column_in_panel(std::int64_t k) const {
    return is_panelled ? static_cast<const std::uint16_t*>(indices)[k] & (end_mark<std::uint16_t> - 1)
                       : static_cast<const std::uint32_t*>(indices)[k] & (end_mark<std::uint32_t> - 1);
  }
};

}  // namespace certa::arrays::sparse

// Sparse entries as kernels see them: as they arrive, and as they are stored.
#pragma once

#include "runtime/task.hpp"

namespace certa::arrays::sparse {

using namespace math;

/// A vector of int32 or int64, read as if counted from 0.
struct Indices {
  const void* data = nullptr;
  bool is_wide = false;
  int base = 0;

  CERTA_INLINE std::int64_t given(std::int64_t k) const {
    return is_wide ? static_cast<const std::int64_t*>(data)[k] : static_cast<const std::int32_t*>(data)[k];
  }
  /// Only once it is validated.
  CERTA_INLINE std::int64_t operator[](std::int64_t k) const { return given(k) - base; }
};

/// Triplets. With no indices they are all the elements of a row-major matrix.
struct Entries {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t count = 0;
  Indices row_indices;
  Indices column_indices;
  const void* values = nullptr;

  CERTA_INLINE std::int64_t row(std::int64_t k) const {
    return row_indices.data != nullptr ? row_indices[k] : k / columns;
  }
  CERTA_INLINE std::int64_t column(std::int64_t k) const {
    return row_indices.data != nullptr ? column_indices[k] : k % columns;
  }
};

/// The part of x that one panel of columns needs. It fits in any GPU's shared memory and any CPU's first cache.
inline constexpr int panel_bytes = 32 << 10;

/// The columns are cut into panels of 2^shift. A segment is one row of one panel, and the segments are stored in
/// CSR form, panel after panel. An index counts from its panel's first column, and its top bit marks the end of
/// its segment, so that the GPU's product needs no offsets. A plain layout is one panel with 32-bit indices.
struct Layout {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  std::int64_t panels = 1;
  int shift = 0;
  /// With 16-bit indices.
  bool is_panelled = false;
  const std::int64_t* offsets = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;

  CERTA_INLINE std::int64_t segments() const { return panels * rows; }
  CERTA_INLINE std::int64_t column_in_panel(std::int64_t k) const {
    return is_panelled ? static_cast<const std::uint16_t*>(indices)[k] & 0x7fff
                       : static_cast<const std::uint32_t*>(indices)[k] & 0x7fffffff;
  }
};

template <class Index>
inline constexpr unsigned end_mark = 1U << (8 * sizeof(Index) - 1);

/// The first index in [from, end) that `is_past` holds for, or `end`. It is quick when that lies near `from`.
template <class Predicate>
CERTA_INLINE std::int64_t first_past(std::int64_t from, std::int64_t end, const Predicate& is_past) {
  for (std::int64_t step = 1; from < end; step *= 4) {
    const std::int64_t probe = from + step < end ? from + step - 1 : end - 1;
    if (is_past(probe)) {
      end = probe;
      break;
    }
    from = probe + 1;
  }
  while (from < end) {
    const std::int64_t middle = from + (end - from) / 2;
    is_past(middle) ? end = middle : from = middle + 1;
  }
  return from;
}

CERTA_INLINE std::int64_t larger(std::int64_t a, std::int64_t b) { return a > b ? a : b; }
CERTA_INLINE std::int64_t smaller(std::int64_t a, std::int64_t b) { return a < b ? a : b; }

}  // namespace certa::arrays::sparse

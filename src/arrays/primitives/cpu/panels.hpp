// How the CPU cuts up the lowest level of a reduction (reduce/tree.hpp).
//
// The lines that differ only in their inner index lie side by side. So the same chunk of each of them forms one matrix
// in memory, whose contiguous rows hold `accumulators * inner` elements, and in which each column belongs to one
// accumulator of one line. A panel is up to `max_panel_columns` of those columns. They are accumulated together, row by
// row, which reads memory in order and lets the compiler vectorise across the columns.
#pragma once

#include "arrays/primitives/reduce/tree.hpp"

namespace certa::arrays::primitives {

/// A row of this many columns is long enough for the processor's prefetcher, and their partial results fit in the
/// second-level cache. Lines have 32 accumulators only if `inner` is below 8 (LevelShape::with_rows), so one panel then
/// holds all their columns.
inline constexpr int max_panel_columns = 2048;

inline std::int64_t panels_side_by_side(const LevelShape& shape) {
  return (shape.layout.inner + max_panel_columns - 1) / max_panel_columns;
}

/// Panels are numbered in the row-major order of (outer, chunks_per_line, panels_side_by_side).
inline std::int64_t panel_count(const LevelShape& shape) {
  return shape.layout.outer * shape.chunks_per_line * panels_side_by_side(shape);
}

inline std::int64_t elements_per_panel(const LevelShape& shape) {
  return shape.terms_per_chunk() * std::min<std::int64_t>(shape.layout.inner, max_panel_columns);
}

}  // namespace certa::arrays::primitives

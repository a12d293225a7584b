// The transforms that a block can do, and how its threads share one. The tuning is all here.
#pragma once

#include "math/portable.hpp"

namespace certa::mersenne {

/// An outer stage, with a thread for each butterfly, cuts a transform into `outer` parts. A team of
/// threads then takes two parts that mirror each other through the inner stages, within a warp where
/// it can. In the row pass the two come from a row and its mirror; in the column pass, from one column.
struct BlockShape {
  /// Neighbouring columns that a block takes, or 0 in the row pass.
  int columns;
  int outer;
  /// The inner radices; 1 is none.
  int inner[3];
  /// Complex values that a thread holds in an inner stage.
  int points;
  /// Blocks that should fit a multiprocessor together.
  int blocks;

  CERTA_INLINE constexpr int stages() const { return inner[2] > 1 ? 3 : 1 + static_cast<int>(inner[1] > 1); }
  CERTA_INLINE constexpr int last() const { return inner[stages() - 1]; }
  /// The length of the transforms that inner stage `stage` starts.
  CERTA_INLINE constexpr int span(int stage) const {
    return (stage < 1 ? inner[0] : 1) * (stage < 2 ? inner[1] : 1) * inner[2];
  }
  CERTA_INLINE constexpr int part() const { return span(0); }
  CERTA_INLINE constexpr int length() const { return outer * part(); }
  CERTA_INLINE constexpr int breadth() const { return columns > 0 ? columns : 1; }
  CERTA_INLINE constexpr int teams() const { return columns > 0 ? (outer + 1) / 2 : outer; }
  CERTA_INLINE constexpr int team() const { return 2 * part() * breadth() / points; }
  CERTA_INLINE constexpr int outer_threads() const { return part() * (columns > 0 ? columns : 2); }
  CERTA_INLINE constexpr int inner_threads() const { return teams() * team(); }
  CERTA_INLINE constexpr int threads() const {
    return ((outer_threads() > inner_threads() ? outer_threads() : inner_threads()) + 31) / 32 * 32;
  }
  /// A part in shared memory. A gap after each last-stage butterfly, and a size of 4 modulo 8, keep
  /// every quarter of a warp on different banks.
  CERTA_INLINE constexpr int slot_size() const { return ((part() + part() / last()) * breadth() + 3) / 8 * 8 + 4; }
  CERTA_INLINE constexpr int data_size() const { return 2 * teams() * slot_size(); }

  /// Where an inner stage's roots start among those of all inner stages.
  CERTA_INLINE constexpr int roots_offset(int stage) const {
    return (stage > 0 ? span(0) : 0) + (stage > 1 ? span(1) : 0);
  }
  CERTA_INLINE constexpr int inner_roots() const { return roots_offset(stages() - 1); }
  /// The parts, the inner roots, and room for a row's own roots.
  CERTA_INLINE constexpr int shared_bytes() const { return (data_size() + inner_roots() + outer + 1) * 16; }

  /// The lowest frequency of a last-stage butterfly. Its others follow at steps of length / last.
  CERTA_INLINE constexpr int frequency(int part_index, int butterfly) const {
    return part_index + outer * (stages() == 3 ? butterfly / inner[1] + inner[0] * (butterfly % inner[1]) : butterfly);
  }
};

/// Columns come in families whose outer radix runs from 9 to 16, which gives eight lengths an octave.
/// The first family has only the powers of two up to 16, for short transforms.
inline constexpr int column_families = 6;

CERTA_INLINE constexpr int column_outer(int family, int member) { return family == 0 ? 4 << member : 9 + member; }
CERTA_INLINE constexpr int column_members(int family) { return family == 0 ? 3 : 8; }

CERTA_INLINE constexpr BlockShape column_shape(int family, int member) {
  BlockShape shape[column_families] = {
      {4, 0, {8, 1, 1}, 8, 4},     // Heights 32 to 128.
      {2, 0, {8, 4, 1}, 8, 4},     // 288 to 512.
      {4, 0, {8, 8, 1}, 16, 2},    // 576 to 1024, in whole lines of memory.
      {2, 0, {16, 8, 1}, 16, 2},   // 1152 to 2048.
      {2, 0, {16, 16, 1}, 16, 1},  // 2304 to 4096.
      {2, 0, {8, 8, 1}, 8, 2},     // 576 to 1024, in more and smaller blocks.
  };
  shape[family].outer = column_outer(family, member);
  return shape[family];
}

/// A row and its mirror, which meet in one thread in the last stage.
inline constexpr int row_shapes = 7;

CERTA_INLINE constexpr BlockShape row_shape(int index) {
  const BlockShape shapes[row_shapes] = {
      {0, 2, {4, 2, 1}, 4, 4},     // Width 16.
      {0, 4, {4, 4, 1}, 8, 4},     // 64.
      {0, 8, {8, 4, 1}, 8, 4},     // 256.
      {0, 8, {4, 4, 4}, 8, 4},     // 512.
      {0, 16, {8, 8, 1}, 16, 4},   // 1024.
      {0, 16, {16, 8, 1}, 16, 2},  // 2048.
      {0, 16, {8, 4, 8}, 16, 1},   // 4096.
  };
  return shapes[index];
}

}  // namespace certa::mersenne

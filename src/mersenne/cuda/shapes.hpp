// The FFTs that a thread block can do in the row and column passes (arithmetic/passes.hpp), and how its threads share
// one. plan.cpp chooses among these shapes. The mirror of frequency k is the conjugate of frequency -k
// (arithmetic/spectrum.hpp), and a root is a twiddle factor.
#pragma once

#include "math/portable.hpp"

namespace certa::mersenne {

/// A block's FFT has an outer stage and up to three inner stages. The outer stage has a thread for each butterfly, and
/// cuts the FFT into `outer_radix` shorter ones, called parts. A group of threads then takes two parts that mirror each
/// other through the inner stages, and synchronises only within itself. Where it can, a group lies within one warp. In
/// the row pass the two parts come from a row and its mirror, and in the column pass from one column.
struct BlockShape {
  /// Neighbouring columns that a block takes, or 0 in the row pass.
  int columns;
  int outer_radix;
  /// The radices of the inner stages. A stage that is left out has 1.
  int inner_radices[3];
  /// Complex values that a thread holds in an inner stage.
  int values_per_thread;
  /// Blocks that should fit a multiprocessor together.
  int min_blocks;

  CERTA_INLINE constexpr int stages() const {
    return inner_radices[2] > 1 ? 3 : 1 + static_cast<int>(inner_radices[1] > 1);
  }
  CERTA_INLINE constexpr int last_radix() const { return inner_radices[stages() - 1]; }
  /// The length of the sub-transforms that an inner stage begins.
  CERTA_INLINE constexpr int span(int stage) const {
    return (stage < 1 ? inner_radices[0] : 1) * (stage < 2 ? inner_radices[1] : 1) * inner_radices[2];
  }
  CERTA_INLINE constexpr int part_length() const { return span(0); }
  CERTA_INLINE constexpr int length() const { return outer_radix * part_length(); }
  CERTA_INLINE constexpr int block_columns() const { return columns > 0 ? columns : 1; }
  CERTA_INLINE constexpr int groups() const { return columns > 0 ? (outer_radix + 1) / 2 : outer_radix; }
  CERTA_INLINE constexpr int group_size() const { return 2 * part_length() * block_columns() / values_per_thread; }
  CERTA_INLINE constexpr int outer_threads() const { return part_length() * (columns > 0 ? columns : 2); }
  CERTA_INLINE constexpr int inner_threads() const { return groups() * group_size(); }
  CERTA_INLINE constexpr int threads() const {
    return ((outer_threads() > inner_threads() ? outer_threads() : inner_threads()) + 31) / 32 * 32;
  }
  /// The values that a part takes up in shared memory. A gap after each last-stage butterfly, and a size of 4 modulo 8,
  /// keep every quarter of a warp on different banks.
  CERTA_INLINE constexpr int slot_size() const {
    return ((part_length() + part_length() / last_radix()) * block_columns() + 3) / 8 * 8 + 4;
  }
  CERTA_INLINE constexpr int data_size() const { return 2 * groups() * slot_size(); }

  /// Where an inner stage's roots start among those of all inner stages.
  CERTA_INLINE constexpr int roots_offset(int stage) const {
    return (stage > 0 ? span(0) : 0) + (stage > 1 ? span(1) : 0);
  }
  CERTA_INLINE constexpr int inner_roots() const { return roots_offset(stages() - 1); }
  /// Shared memory holds the parts, the inner stages' roots and a row's four-step roots, at 16 bytes each.
  CERTA_INLINE constexpr int shared_bytes() const { return (data_size() + inner_roots() + outer_radix + 1) * 16; }

  /// The lowest frequency among the outputs of a last-stage butterfly. The others follow at equal steps.
  CERTA_INLINE constexpr int frequency(int part_index, int butterfly) const {
    // With three stages, the butterfly's two digits are reversed.
    const int reversed = butterfly / inner_radices[1] + inner_radices[0] * (butterfly % inner_radices[1]);
    return part_index + outer_radix * (stages() == 3 ? reversed : butterfly);
  }
};

/// The column shapes come in families. The members of one differ in the outer radix, which runs from 9 to 16 and so
/// gives eight lengths for each doubling. The first family has only the radices 4, 8 and 16, for short transforms.
inline constexpr int column_families = 6;

CERTA_INLINE constexpr int column_outer(int family, int member) { return family == 0 ? 4 << member : 9 + member; }
CERTA_INLINE constexpr int column_members(int family) { return family == 0 ? 3 : 8; }

CERTA_INLINE constexpr BlockShape column_shape(int family, int member) {
  const int outer = column_outer(family, member);
  const BlockShape shapes[column_families] = {
      // Heights 32 to 128.
      {.columns = 4, .outer_radix = outer, .inner_radices = {8, 1, 1}, .values_per_thread = 8, .min_blocks = 4},
      // 288 to 512.
      {.columns = 2, .outer_radix = outer, .inner_radices = {8, 4, 1}, .values_per_thread = 8, .min_blocks = 4},
      // 576 to 1024, in whole cache lines.
      {.columns = 4, .outer_radix = outer, .inner_radices = {8, 8, 1}, .values_per_thread = 16, .min_blocks = 2},
      // 1152 to 2048.
      {.columns = 2, .outer_radix = outer, .inner_radices = {16, 8, 1}, .values_per_thread = 16, .min_blocks = 2},
      // 2304 to 4096.
      {.columns = 2, .outer_radix = outer, .inner_radices = {16, 16, 1}, .values_per_thread = 16, .min_blocks = 1},
      // 576 to 1024, in more and smaller blocks.
      {.columns = 2, .outer_radix = outer, .inner_radices = {8, 8, 1}, .values_per_thread = 8, .min_blocks = 2},
  };
  return shapes[family];
}

/// A block takes a row and its mirror. In the last stage a thread holds a butterfly of each, for the pointwise product.
inline constexpr int row_shapes = 7;

CERTA_INLINE constexpr BlockShape row_shape(int index) {
  // The widths are 16, 64, 256, 512, 1024, 2048 and 4096.
  const BlockShape shapes[row_shapes] = {
      {.columns = 0, .outer_radix = 2, .inner_radices = {4, 2, 1}, .values_per_thread = 4, .min_blocks = 4},
      {.columns = 0, .outer_radix = 4, .inner_radices = {4, 4, 1}, .values_per_thread = 8, .min_blocks = 4},
      {.columns = 0, .outer_radix = 8, .inner_radices = {8, 4, 1}, .values_per_thread = 8, .min_blocks = 4},
      {.columns = 0, .outer_radix = 8, .inner_radices = {4, 4, 4}, .values_per_thread = 8, .min_blocks = 4},
      {.columns = 0, .outer_radix = 16, .inner_radices = {8, 8, 1}, .values_per_thread = 16, .min_blocks = 4},
      {.columns = 0, .outer_radix = 16, .inner_radices = {16, 8, 1}, .values_per_thread = 16, .min_blocks = 2},
      {.columns = 0, .outer_radix = 16, .inner_radices = {8, 4, 8}, .values_per_thread = 16, .min_blocks = 1},
  };
  return shapes[index];
}

}  // namespace certa::mersenne

// The tree in which a reduction merges its terms. It depends on the array's shape alone, so floating-point results have
// the same bits on every device and on any number of threads. A line is the elements along the reduced axis, which give
// one result (common/axis_layout.hpp).
//
// Each line is cut into chunks, and a chunk is read as rows of 32 terms. It has one accumulator for each of those 32
// columns, which merges its terms from the first row to the last. The accumulators are then merged by halves: the
// second 16 into the first 16, then 8 into 8, and so on. On a GPU a chunk is a warp's work, and each accumulator a
// lane's. Lines that are short, or that lie side by side with many others, have chunks of one column instead.
//
// The chunks' partial results form the lines of the next level, until one is left for each line.
#pragma once

#include <algorithm>

#include "arrays/primitives/reduce/operator.hpp"

namespace certa::arrays::primitives {

/// A chunk has at most one accumulator for each lane of a warp.
inline constexpr int max_accumulators = 32;

/// A partial result with a count of its terms. Each term adds not 1 but the tag, a random odd number that is drawn for
/// each pass over the array. So the count shows that no term was lost or repeated, and also that no partial result is
/// left over from an earlier pass.
template <class State>
struct Counted {
  State state;
  std::uint64_t tag_sum;

  CERTA_INLINE void merge(const Counted& other) {
    state.merge(other.state);
    tag_sum += other.tag_sum;
  }
};

/// The terms that one accumulator merges.
struct AccumulatorTerms {
  /// Where the first of them is, in the level's input and in its line.
  std::int64_t first_index;
  std::int64_t first_position;
  int count;
  /// The difference between the indices of two successive terms.
  std::int64_t stride;
};

/// How one level of the tree cuts up its input.
struct LevelShape {
  AxisLayout layout;
  /// A chunk has this many accumulators, which is 1 or `max_accumulators`, and up to this many rows.
  int accumulators;
  int rows;
  std::int64_t chunks_per_line;

  /// The lowest level, whose terms are the elements.
  static LevelShape first(const AxisLayout& layout) {
    constexpr int rows_of_elements = 128;
    return with_rows(layout, rows_of_elements);
  }

  /// The level above this one. It has far fewer terms, so its chunks are shorter to keep a GPU's threads busy.
  LevelShape next() const {
    constexpr int rows_of_partials = 16;
    return with_rows(layout.with_length(chunks_per_line), rows_of_partials);
  }

  static LevelShape with_rows(const AxisLayout& layout, int rows) {
    // With this many lines side by side, adjacent threads that take one line each read adjacent memory well enough.
    constexpr std::int64_t many_adjacent_lines = 8;
    const bool fills_warp = layout.inner < many_adjacent_lines && layout.length >= 2 * max_accumulators;
    const int accumulators = fills_warp ? max_accumulators : 1;
    // Division truncates towards zero, so an empty line has one chunk too.
    const std::int64_t chunks_per_line = (layout.length - 1) / (accumulators * rows) + 1;
    return {.layout = layout, .accumulators = accumulators, .rows = rows, .chunks_per_line = chunks_per_line};
  }

  bool is_last() const { return chunks_per_line == 1; }
  std::int64_t terms_per_chunk() const { return std::min<std::int64_t>(accumulators * rows, layout.length); }

  /// Chunks are numbered in the row-major order of (outer, chunks_per_line, inner), which is the next level's layout.
  CERTA_INLINE std::int64_t chunks() const { return layout.lines() * chunks_per_line; }

  CERTA_INLINE AccumulatorTerms terms_of(std::int64_t chunk, int accumulator) const {
    const std::int64_t outer_and_chunk = chunk / layout.inner;
    const std::int64_t position = outer_and_chunk % chunks_per_line * accumulators * rows + accumulator;
    const std::int64_t index =
        (outer_and_chunk / chunks_per_line * layout.length + position) * layout.inner + chunk % layout.inner;
    const std::int64_t rows_left = (layout.length - position + accumulators - 1) / accumulators;
    return {.first_index = index,
            .first_position = position,
            .count = static_cast<int>(rows_left < rows ? rows_left : rows),
            .stride = accumulators * layout.inner};
  }
};

/// One accumulator's total on an upper level.
template <class Partial>
CERTA_INLINE Partial merge_partials(const Partial* partials, const AccumulatorTerms& terms) {
  Partial total{};
  CERTA_UNROLL_ON_GPU(4)
  for (int row = 0; row < terms.count; ++row) {
    total.merge(partials[terms.first_index + row * terms.stride]);
  }
  return total;
}

/// The work of one level, which the backend runs. See operator.hpp for operators.
template <class Operator>
struct ReduceLevel {
  using Partial = Counted<typename Operator::State>;

  Operator op;
  std::uint64_t tag;
  LevelShape shape;
  /// The partial results of the level below, or null if the terms are the elements.
  const Partial* below;
  /// The partial result of each chunk is stored here.
  Partial* partials;

  CERTA_INLINE Partial counted_term(std::int64_t index, std::int64_t position) const {
    return {.state = op.term(index, position), .tag_sum = tag};
  }

  CERTA_INLINE Partial accumulator_total(std::int64_t chunk, int accumulator) const {
    const AccumulatorTerms terms = shape.terms_of(chunk, accumulator);
    if (below != nullptr) {
      return merge_partials(below, terms);
    }
    Partial total{};
    CERTA_UNROLL_ON_GPU(8)
    for (int row = 0; row < terms.count; ++row) {
      total.merge(
          counted_term(terms.first_index + row * terms.stride, terms.first_position + row * shape.accumulators));
    }
    return total;
  }
};

/// The task that turns the last level's partial result for a line into its result, and checks it.
template <class Operator>
struct FinishLines {
  using Value = FlaggedCheck;
  using Output = LineOutput<typename Operator::Output>;

  Operator op;
  std::uint64_t tag;
  AxisLayout layout;
  const Counted<typename Operator::State>* totals;
  Output output;

  CERTA_INLINE FlaggedCheck operator()(std::int64_t line) const {
    if (totals[line].tag_sum != tag * layout.length) {
      return FlaggedCheck::of(Flag::miscounted_terms);
    }
    Output line_output = output;
    const FlaggedCheck found = op.finish(totals[line].state, layout, line, line_output);
    return line_output.differs ? FlaggedCheck::exact(false) : found;
  }
};

/// The same task without its check, which the compiler then leaves out.
template <class Operator>
struct StoreLines {
  FinishLines<Operator> finish;

  CERTA_INLINE void operator()(std::int64_t line) const { finish(line); }
};

}  // namespace certa::arrays::primitives

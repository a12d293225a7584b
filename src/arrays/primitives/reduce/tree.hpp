// The levels of a reduction, in the fixed tree that math/reduction_tree.hpp defines, and the check of its results.
#pragma once

#include "arrays/primitives/reduce/operator.hpp"
#include "math/checksum.hpp"
#include "math/reduction_tree.hpp"

namespace certa::arrays::primitives {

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

  /// In memory the count also holds the state's checksum, so a change to the state shows as a wrong count.
  CERTA_INLINE Counted as_stored() const {
    return {.state = state, .tag_sum = tag_sum + math::checksum_term(state, 0)};
  }
  CERTA_INLINE Counted as_loaded() const {
    return {.state = state, .tag_sum = tag_sum - math::checksum_term(state, 0)};
  }
};

/// One accumulator's total on an upper level.
template <class Partial>
CERTA_INLINE Partial merge_partials(const Partial* partials, const AccumulatorTerms& terms) {
  Partial total{};
  CERTA_UNROLL_ON_GPU(8)
  for (int row = 0; row < terms.count; ++row) {
    total.merge(partials[terms.first_index + row * terms.stride].as_loaded());
  }
  return total;
}

/// Where the lowest level adds the checksums of the elements that it loads, of x and of a dot product's y.
struct OperandSums {
  math::SharedSum x, y;
};

/// The work of one level, which the backend runs. See operator.hpp for operators.
template <class Operator>
struct ReduceLevel {
  using Partial = Counted<typename Operator::State>;
  static constexpr bool may_start_early = true;

  Operator op;
  std::uint64_t tag;
  LevelShape shape;
  /// The partial results of the level below, or null if the terms are the elements.
  const Partial* below;
  /// The partial result of each chunk is stored here.
  Partial* partials;
  OperandSums loaded{};

  CERTA_INLINE Partial counted_term(std::int64_t index, std::int64_t position) const {
    return {.state = op.term(index, position), .tag_sum = tag};
  }

  CERTA_INLINE Partial accumulator_total(std::int64_t chunk, int accumulator) const {
    const AccumulatorTerms terms = shape.terms_of(chunk, accumulator);
    if (below != nullptr) {
      return merge_partials(below, terms);
    }
    Partial total{};
    std::uint64_t x_checksum = 0;
    std::uint64_t y_checksum = 0;
    int first_row = 0;
    if constexpr (requires { op.search_quickly(shape, terms, total.state, x_checksum); }) {
      first_row = op.search_quickly(shape, terms, total.state, x_checksum);
      total.tag_sum = tag * first_row;
    }
    CERTA_UNROLL_ON_GPU(8)
    for (int row = first_row; row < terms.count; ++row) {
      const std::int64_t index = terms.first_index + row * terms.stride;
      total.merge(counted_term(index, terms.first_position + row * shape.accumulators));
      if constexpr (requires { op.x; }) {
        x_checksum += math::checksum_term(typename Operator::Element(op.x[index]), index);
      }
      if constexpr (requires { requires Operator::is_dot; }) {
        y_checksum += math::checksum_term(typename Operator::Element(op.y[index]), index);
      }
    }
    loaded.x.add(x_checksum);
    loaded.y.add(y_checksum);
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
  /// The pass that compares the results adds them to their seal.
  math::SharedSum result_sum{};

  CERTA_INLINE FlaggedCheck operator()(std::int64_t line) const {
    const auto total = totals[line].as_loaded();
    if (total.tag_sum != tag * layout.length) {
      return FlaggedCheck::of(Flag::miscounted_terms);
    }
    Output line_output = output;
    const FlaggedCheck found = op.finish(total.state, layout, line, line_output);
    if (output.compares) {
      result_sum.add(math::checksum_term(typename Operator::Output(output.results[line]), line));
    }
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

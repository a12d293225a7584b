// The reduction operator (operator.hpp) for a line's minimum or maximum and its position. A line is the elements along
// the chosen axis (math/axis_layout.hpp).
//
// As in NumPy, NaN beats every number, and the first of equal elements wins. The search is made twice in the same pass,
// and both must find the same element.
#pragma once

#include <algorithm>
#include <limits>

#include "arrays/primitives/reduce/operator.hpp"
#include "math/checksum_from.hpp"
#include "math/reduction_tree.hpp"

namespace certa::arrays::primitives {

/// The best element so far.
struct Candidate {
  /// Its `order_key`, which is reversed for a minimum, so that the highest key always wins.
  std::uint64_t key = 0;
  std::int64_t position = INT64_MAX;

  CERTA_INLINE void merge(const Candidate& other) {
    const bool other_wins = other.key > key || (other.key == key && other.position < position);
    *this = other_wins ? other : *this;
  }
};

struct ExtremeState {
  Candidate first_search;
  Candidate second_search;

  CERTA_INLINE void merge(const ExtremeState& other) {
    first_search.merge(other.first_search);
    second_search.merge(other.second_search);
  }
};

/// The results are the extreme values. Their positions are stored as well.
template <class T>
struct Extreme {
  using Element = T;
  using Output = T;
  using State = ExtremeState;

  const T* x;
  bool is_minimum;
  std::int64_t* positions;
  /// The seal of the positions, if they are the result.
  math::SharedSum position_sum{};
  /// It is 0, which the compiler cannot know (see math::disguised).
  std::uint32_t zero = 0;

  CERTA_INLINE State term(std::int64_t index, std::int64_t position) const {
    return {.first_search = {.key = order_key(x[index], is_minimum), .position = position},
            .second_search = {.key = order_key(disguised(x[index], zero), is_minimum), .position = position ^ zero}};
  }

  // The order of a search does not matter. So in the quick one an accumulator does not take a column of its chunk, but
  // runs of adjacent elements that one instruction can load. It loads a batch of elements before it compares any.
  static constexpr int adjacent = 16 / sizeof(T);
  static constexpr int batch = 8 * adjacent;

  /// The distance of an accumulator's element k from its first.
  CERTA_INLINE static int offset_of(int k) { return k / adjacent * adjacent * max_accumulators + k % adjacent; }

  CERTA_INLINE static void load_batch(const T* first, T (&elements)[batch]) {
    struct alignas(adjacent * sizeof(T)) Run {
      T elements[adjacent];
    };
    if (reinterpret_cast<std::uintptr_t>(first) % alignof(Run) == 0) {
      CERTA_UNROLL
      for (int k = 0; k < batch; k += adjacent) {
        const Run run = *reinterpret_cast<const Run*>(first + offset_of(k));
        std::memcpy(elements + k, &run, sizeof(Run));
      }
    } else {
      CERTA_UNROLL
      for (int k = 0; k < batch; ++k) {
        elements[k] = first[offset_of(k)];
      }
    }
  }

  /// Searches a chunk's first rows in far fewer instructions than merging States takes, and sets `state` and `checksum`
  /// from this accumulator's share of them. Returns the number of rows, which is 0 if the line is not contiguous.
  CERTA_INLINE int search_quickly(const LevelShape& shape, const AccumulatorTerms& terms, State& state,
                                  std::uint64_t& checksum) const {
    constexpr T lowest = std::is_integral_v<T> ? std::numeric_limits<T>::lowest() : -std::numeric_limits<T>::infinity();
    const int lane = static_cast<int>(terms.first_position % max_accumulators);
    const std::int64_t full_rows = (shape.layout.length - terms.first_position + lane) / max_accumulators;
    const bool is_contiguous = shape.accumulators == max_accumulators && shape.layout.inner == 1;
    const int rows =
        is_contiguous ? static_cast<int>(std::min<std::int64_t>(full_rows, shape.rows)) / batch * batch : 0;
    if (rows == 0) {
      return 0;
    }
    const std::int64_t first_index = terms.first_index + lane * (adjacent - 1);
    const std::int64_t first_position = terms.first_position + lane * (adjacent - 1);
    // Negating a float, or inverting an integer, turns the minimum into the maximum.
    const T turn = is_minimum ? -1 : std::is_integral_v<T> ? 0 : 1;
    const T turns[2] = {turn, disguised(turn, zero)};
    T best[2] = {lowest, lowest};
    int best_k[2] = {0, 0};
    bool has_nan = false;
    std::uint64_t sum = 0;
    CERTA_UNROLL_ON_GPU(1)
    for (int first = 0; first < rows; first += batch) {
      const std::int64_t index = first_index + std::int64_t{first} * max_accumulators;
      T elements[batch];
      load_batch(x + index, elements);
      ChecksumFrom<T> batch_checksum(index, sum);
      CERTA_UNROLL
      for (int k = 0; k < batch; ++k) {
        batch_checksum.add(elements[k], offset_of(k));
        has_nan |= is_nan(elements[k]);
        for (int search = 0; search < 2; ++search) {
          const T value = turned(elements[k], turns[search]);
          best_k[search] = value > best[search] ? first + k : best_k[search];
          best[search] = value > best[search] ? value : best[search];
        }
      }
      sum = batch_checksum.sum();
    }
    const auto found = [&](int search) {
      return Candidate{.key = order_key(turned(best[search], turn), is_minimum),
                       .position = first_position + offset_of(best_k[search])};
    };
    state = {found(0), found(1)};
    // Those comparisons pass over NaN, which must win.
    CERTA_UNROLL_ON_GPU(1)
    for (int k = 0; has_nan && k < rows; ++k) {
      state.merge(term(first_index + offset_of(k), first_position + offset_of(k)));
    }
    checksum = sum;
    return rows;
  }

  CERTA_INLINE static T turned(T element, T turn) {
    if constexpr (std::is_integral_v<T>) {
      return element ^ turn;
    } else {
      return element * turn;
    }
  }

  CERTA_INLINE FlaggedCheck finish(const State& state, const AxisLayout& layout, std::int64_t line,
                                   LineOutput<Output>& output) const {
    const std::int64_t position = state.first_search.position;
    // Only a fault can give such a position, and it must not be used as an address.
    if (position < 0 || position >= layout.length) {
      return FlaggedCheck::exact(false);
    }
    if (!output.compares) {
      positions[line] = position;
    }
    output.store(line, x[layout.index_of(line, position)]);
    const std::int64_t stored = positions[line];
    if (output.compares) {
      position_sum.add(math::checksum_term(stored, line));
    }
    return FlaggedCheck::exact(stored == state.second_search.position &&
                               state.first_search.key == state.second_search.key);
  }
};

}  // namespace certa::arrays::primitives

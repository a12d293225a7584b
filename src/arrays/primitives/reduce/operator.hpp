// What the reduction operators share. An operator reduces each line, which is the elements along the chosen axis
// (math/axis_layout.hpp), in the order of tree.hpp.
//
// An operator is a struct that holds its operands, and has these members:
//
//   Element, Output   The types of the array's elements and of the results.
//   State             A partial result. `State{}` is that of no terms, and `merge(other)` takes in later terms.
//   term(index, position)
//                     Returns the State of one element, given its index in the array and its position in its line.
//   finish(state, layout, line, output)
//                     Stores a line's result from the State of all its terms, and returns the check of it.
//   search_quickly    If it exists, a quicker way than `term` and `merge` to take in a chunk's first rows.
//
// Sums, norms and products check themselves by algorithm-based fault tolerance (ABFT). Beside the result they
// accumulate a checksum from terms that carry a random weight, and at the end it must equal the weight times the
// result.
#pragma once

#include "arrays/primitives/common/checks.hpp"
#include "arrays/primitives/common/numbers.hpp"
#include "math/axis_layout.hpp"
#include "math/checksum.hpp"

namespace certa::arrays::primitives {

/// The weight of a checksum. Each pass draws a new one, so that a repeating fault does not meet the same weight.
struct CheckWeight {
  /// The weight for integers. It is odd, so that multiplying by it modulo 2^64 loses no bit.
  std::uint64_t odd;
  /// A term that is a product is formed a second time, with this as a further factor. A kernel cannot know that it is
  /// 1, and so cannot reuse the first product.
  double one = 1;

  /// The weight for floating-point numbers. It lies in [0.5, 1), so that weighting a term cannot overflow.
  CERTA_INLINE double real() const {
    constexpr std::uint64_t bits_of_one_half = 0x3fe0000000000000;
    constexpr int sign_and_exponent_bits = 12;
    return same_bits<double>((odd >> sign_and_exponent_bits) | bits_of_one_half);
  }
};

/// Where an operator's `finish` stores results. A checked reduction finishes twice, and the second time it compares
/// each result with what is in memory instead of storing it.
template <class T>
struct LineOutput {
  T* results;
  bool compares = false;
  /// Whether the last comparison found a difference.
  bool differs = false;

  template <class Number>
  CERTA_INLINE void store(std::int64_t line, Number result) {
    if (compares) {
      differs = !is_same_value(results[line], cast<T>(result));
    } else {
      results[line] = canonical(cast<T>(result));
    }
  }
};

}  // namespace certa::arrays::primitives

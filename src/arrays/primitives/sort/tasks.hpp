// The tasks around the sorts of arrays/sorting: they make its keys, apply the order that it finds, and check both. A
// line is the elements along the sorted axis. A position counts within a line, and an index within the whole array
// (math/axis_layout.hpp).
//
// The checks compare the elements' values, so they share nothing with the keys that were sorted.
#pragma once

#include "arrays/primitives/common/checks.hpp"
#include "arrays/primitives/common/numbers.hpp"
#include "math/axis_layout.hpp"
#include "math/checksum.hpp"
#include "math/hash.hpp"

namespace certa::arrays::primitives {

/// The strict order of a sort, in which NaN comes last in either direction.
template <class T>
CERTA_INLINE bool comes_before(T a, T b, bool descending) {
  const bool is_in_order = descending ? a > b : a < b;
  return is_nan(b) ? !is_nan(a) : is_in_order;
}

struct SortFindings {
  ChecksumDifference hashes;
  Violations descents;
  std::uint64_t x_checksum;
  std::uint64_t y_checksum;

  CERTA_INLINE void merge(const SortFindings& other) {
    hashes.merge(other.hashes);
    descents.merge(other.descents);
    x_checksum += other.x_checksum;
    y_checksum += other.y_checksum;
  }
  CheckResult as_check() const { return CheckResult::exact(hashes.value == 0 && descents.count == 0); }
};

/// Checks that `y` is `x` in ascending order. Neighbours must be in order, and the sums of a seeded hash of each
/// element must agree, which shows that both arrays hold the same multiset. The same pass takes the arrays'
/// checksums (runtime/seal.hpp).
template <class T>
struct CheckSorted {
  using Value = SortFindings;

  const T* x;
  const T* y;
  std::uint64_t seed;
  math::SharedSum x_sum{};
  math::SharedSum y_sum{};

  CERTA_INLINE std::uint64_t hash(T element) const { return math::mix(seed + same_bits<Bits<T>>(element)); }

  CERTA_INLINE Value operator()(std::int64_t i) const {
    const std::int64_t previous = i > 0 ? i - 1 : 0;
    return {.hashes = {.value = hash(x[i]) - hash(y[i])},
            .descents = Violations::unless(!comes_before(y[i], y[previous], /*descending=*/false)),
            .x_checksum = math::checksum_term(T(x[i]), i),
            .y_checksum = math::checksum_term(T(y[i]), i)};
  }
  CERTA_INLINE void deposit(const Value& part) const {
    x_sum.add(part.x_checksum);
    y_sum.add(part.y_checksum);
  }
};

/// Pairs each element's key with its index in the array.
template <class T>
struct MakeSortKeys {
  const T* x;
  bool descending;
  Bits<T>* keys;
  std::int64_t* indices;

  CERTA_INLINE void operator()(std::int64_t i) const {
    keys[i] = order_key(x[i], descending);
    indices[i] = i;
  }
};

/// Gives each index the number of its line as its key.
struct MakeLineKeys {
  AxisLayout layout;
  const std::int64_t* indices;
  std::int64_t* keys;

  CERTA_INLINE void operator()(std::int64_t i) const { keys[i] = layout.line_of(indices[i]); }
};

/// Turns sorted indices, which lie line after line, into positions within the lines, laid out as the array is.
struct IndicesToPositions {
  AxisLayout layout;
  const std::int64_t* indices;
  std::int64_t* positions;

  CERTA_INLINE void operator()(std::int64_t i) const {
    positions[i] = layout.position_of(indices[layout.line_of(i) * layout.length + layout.position_of(i)]);
  }
};

/// The result of `argsort`: for each element of a sorted array, the position in its line that it comes from.
struct Permutation {
  AxisLayout layout;
  const std::int64_t* positions;

  /// Only a fault can put a position outside its line, but such a position must not be used as an address.
  CERTA_INLINE bool is_valid_at(std::int64_t i) const { return positions[i] >= 0 && positions[i] < layout.length; }

  /// The index of the element that moves to the index `i`.
  CERTA_INLINE std::int64_t source_of(std::int64_t i) const {
    return i + (positions[i] - layout.position_of(i)) * layout.inner;
  }
};

/// Checks that the pairs of an element and its position rise strictly along each line. They are then all different, so
/// the positions are a permutation, and it is the stable one.
template <class T>
struct CheckPermutation {
  using Value = Violations;

  Permutation permutation;
  const T* x;
  bool descending;

  CERTA_INLINE Violations operator()(std::int64_t i) const {
    // The first element of a line is its own predecessor, and needs only to be valid.
    const std::int64_t previous = permutation.layout.position_of(i) == 0 ? i : i - permutation.layout.inner;
    if (!permutation.is_valid_at(i) || !permutation.is_valid_at(previous) || previous == i) {
      return Violations::unless(permutation.is_valid_at(i) && previous == i);
    }
    const T a = x[permutation.source_of(previous)];
    const T b = x[permutation.source_of(i)];
    return Violations::unless(is_same_value(a, b) ? permutation.positions[previous] < permutation.positions[i]
                                                  : comes_before(a, b, descending));
  }
};

/// Gathers elements of any type by a permutation. Its check is the same pass again, with `compares` set.
struct Gather {
  using Value = Violations;

  Permutation permutation;
  const void* from;
  void* to;
  int item_bytes;
  /// Whether the pass only compares each element of `to` with its source.
  bool compares;

  /// Returns false if a comparison finds a difference.
  template <class Word>
  CERTA_INLINE bool copy_or_compare(std::int64_t source, std::int64_t target) const {
    const Word word = static_cast<const Word*>(from)[source];
    if (!compares) {
      static_cast<Word*>(to)[target] = word;
    }
    return !compares || static_cast<const Word*>(to)[target] == word;
  }

  CERTA_INLINE Violations operator()(std::int64_t i) const {
    if (!permutation.is_valid_at(i)) {
      return Violations::unless(false);
    }
    const std::int64_t source = permutation.source_of(i);
    switch (item_bytes) {
      case 1: return Violations::unless(copy_or_compare<std::uint8_t>(source, i));
      case 2: return Violations::unless(copy_or_compare<std::uint16_t>(source, i));
      case 4: return Violations::unless(copy_or_compare<std::uint32_t>(source, i));
      case 8: return Violations::unless(copy_or_compare<std::uint64_t>(source, i));
      default:
        // A complex128 moves as two words.
        return Violations::unless(copy_or_compare<std::uint64_t>(2 * source, 2 * i) &&
                                  copy_or_compare<std::uint64_t>(2 * source + 1, 2 * i + 1));
    }
  }
};

}  // namespace certa::arrays::primitives

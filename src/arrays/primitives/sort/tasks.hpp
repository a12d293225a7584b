// The checks of the sorts of arrays/sorting. Each line of `length` elements is a row of its array. A position counts
// within a line, and an index within the whole array.
//
// A check shows that elements were only moved by comparing sums of a seeded hash of them (Blum and Kannan 1995). It
// compares the elements' values, so it shares nothing with the keys that were sorted. The same pass takes the checksums
// of the operand and the result (runtime/seal.hpp).
#pragma once

#include "arrays/primitives/common/checks.hpp"
#include "arrays/primitives/common/numbers.hpp"
#include "arrays/sorting/gather.hpp"
#include "math/checksum.hpp"
#include "math/hash.hpp"

namespace certa::arrays::primitives {

/// The strict order of a sort, in which NaN comes last in either direction.
template <class T>
CERTA_INLINE bool comes_before(T a, T b, bool descending) {
  // A comparison with NaN is false. There is no branch, so that the CPU's check is vectorised.
  const bool may_follow = descending ? a <= b : a >= b;
  return !may_follow & !is_nan(a);
}

struct SortFindings {
  ChecksumDifference hashes;
  Violations violations;
  std::uint64_t operand_checksum;
  std::uint64_t result_checksum;

  CERTA_INLINE void merge(const SortFindings& other) {
    hashes.merge(other.hashes);
    violations.merge(other.violations);
    operand_checksum += other.operand_checksum;
    result_checksum += other.result_checksum;
  }
  CheckResult as_check() const { return CheckResult::exact(hashes.value == 0 && violations.count == 0); }
};

/// What the three checks share.
struct SortCheck {
  using Value = SortFindings;

  std::uint64_t seed;
  math::SharedSum operand_sum{};
  math::SharedSum result_sum{};

  /// The hash of an element's bits together with the place that it belongs to.
  CERTA_INLINE std::uint64_t hash(std::uint64_t bits, std::int64_t place) const {
    return math::mix(bits + (2 * static_cast<std::uint64_t>(place) + 1) * (seed | 1));
  }
  CERTA_INLINE void deposit(const Value& part) const {
    operand_sum.add(part.operand_checksum);
    result_sum.add(part.result_checksum);
  }
};

/// Checks that each line of `y` is that of `x` in order. Neighbours must be in order, and both must hold the same
/// multiset.
template <class T>
struct CheckSorted : SortCheck {
  const T* x;
  const T* y;
  std::int64_t size;
  std::int64_t length;
  bool descending = false;

  CERTA_INLINE std::uint64_t hash_difference(std::int64_t i, std::int64_t line_start) const {
    return hash(same_bits<Bits<T>>(x[i]), line_start) - hash(same_bits<Bits<T>>(y[i]), line_start);
  }

  CERTA_INLINE Value operator()(std::int64_t i) const {
    const std::int64_t line_start = sorting::line_start(i, size, length);
    const std::int64_t previous = i > line_start ? i - 1 : i;
    return {.hashes = {.value = hash_difference(i, line_start)},
            .violations = Violations::unless(!comes_before(y[i], y[previous], descending)),
            .operand_checksum = math::checksum_term(T(x[i]), i),
            .result_checksum = math::checksum_term(T(y[i]), i)};
  }
};

/// Checks the positions of a stable sort by the sorted values `y` that came with them. The pairs of a value and its
/// position must be those of `x`, and must rise strictly along each line.
template <class T>
struct CheckPositions : SortCheck {
  sorting::Permutation permutation;
  const T* x;
  const T* y;
  bool descending = false;

  CERTA_INLINE Value operator()(std::int64_t i) const {
    const std::int64_t line_start = sorting::line_start(i, permutation.size, permutation.length);
    const std::int64_t previous = i > line_start ? i - 1 : i;
    const T given = x[i];
    const T value = y[i];
    const T previous_value = y[previous];
    const std::int64_t position = permutation.positions[i];
    const std::int64_t previous_position = permutation.positions[previous];
    const bool rises = is_same_value(previous_value, value) ? previous_position < position
                                                            : comes_before(previous_value, value, descending);
    const T representative = given == 0 ? T{0} : canonical(given);
    return {.hashes = {.value = hash(same_bits<Bits<T>>(representative), i) -
                                hash(same_bits<Bits<T>>(value), line_start + position)},
            .violations = Violations::unless((rises || previous == i) && permutation.is_valid_at(i)),
            .operand_checksum = math::checksum_term(given, i),
            .result_checksum = math::checksum_term(position, i)};
  }
};

/// Checks a gather by a permutation that has passed its own check. The pairs of an element of `to` and the index of its
/// source must be those of an element of `from` and its own index.
struct CheckGathered : SortCheck {
  sorting::Gather gather;

  CERTA_INLINE Value operator()(std::int64_t i) const {
    const std::int64_t source = gather.permutation.source_of(i);
    Value found{};
    sorting::visit_words(gather.item_bytes, [&]<class Word>(Word, int words) {
      for (int k = 0; k < words; ++k) {
        const std::int64_t at = i * words + k;
        const Word given = static_cast<const Word*>(gather.from)[at];
        const Word moved = static_cast<const Word*>(gather.to)[at];
        found.hashes.value += hash(given, at) - hash(moved, source * words + k);
        found.operand_checksum += math::checksum_term(given, at);
        found.result_checksum += math::checksum_term(moved, at);
      }
    });
    return found;
  }
};

}  // namespace certa::arrays::primitives

// The reductions that can end a fused expression: sums and maxima. graph/reductions.cpp records the others as these.
//
// They merge their terms in the tree of math/reduction_tree.hpp, so a sum has the bits that certa::sum gives. Each
// keeps a second accumulator of terms that are scaled by a random weight, and a count of its terms. A line's two
// results must agree, so the check covers every term.
#pragma once

#include "arrays/lazy/program/domain.hpp"
#include "math/checksum.hpp"
#include "math/reduction_tree.hpp"

namespace certa::arrays::lazy {

enum class Reducer { real_sum, signed_sum, unsigned_sum, real_maximum, signed_maximum };

/// The random numbers of one reduction's check. A kernel cannot know them, so it cannot merge its two accumulators.
struct CheckWeights {
  /// Each term adds this odd number to the count, so a partial result of another pass is noticed too.
  Unsigned tag;
  /// It is in [0.5, 1).
  double real;
  /// These two are constants.
  double minus_one;
  Signed all_ones;
};

/// A term that is still to be multiplied out.
struct Factors {
  double first, second;
};

/// With n terms t and the weight w, the check is |sum(w t) - w sum(t)| <= 1024 eps sum(|t|) + n 2^-1022. That is the
/// usual bound on recursive summation, as no term meets more than 512 additions, with an allowance for underflow.
struct RealSum {
  using Term = double;
  double sum, checksum, magnitudes;

  CERTA_INLINE static RealSum neutral() { return {}; }
  CERTA_INLINE static RealSum of(double term, const CheckWeights& weights) {
    return {.sum = term, .checksum = term * weights.real, .magnitudes = std::fabs(term)};
  }
  /// Each of the two sums gets a product of its own, so that the check covers the multiplication.
  CERTA_INLINE static RealSum of(Factors term, const CheckWeights& weights) {
    const double product = term.first * term.second;
    return {.sum = product,
            .checksum = term.first * (term.second * weights.minus_one) * -weights.real,
            .magnitudes = std::fabs(product)};
  }
  CERTA_INLINE void merge(const RealSum& other) {
    sum += other.sum;
    checksum += other.checksum;
    magnitudes += other.magnitudes;
  }
  CERTA_INLINE double result(bool& /*fault*/) const { return sum; }
  /// A sum whose terms reach the end of the range has no bound, and only its count is checked.
  CERTA_INLINE bool agrees(const CheckWeights& weights, Signed terms) const {
    const double bound = 1024 * math::epsilon * magnitudes + static_cast<double>(terms) * 0x1p-1022;
    return !(magnitudes < 0x1p1023) || std::fabs(checksum - sum * weights.real) <= bound;
  }
};

/// The sum is exact in 128 bits, so only a total that does not fit is a fault. The checksum must agree modulo 2^64.
template <class T>
struct IntegerSum {
  using Term = T;
  __int128 sum;
  Unsigned checksum;
  /// Every byte of a state counts in its checksum, so none may be padding.
  Unsigned unused = 0;

  CERTA_INLINE static IntegerSum neutral() { return {}; }
  CERTA_INLINE static IntegerSum of(T term, const CheckWeights& weights) {
    return {.sum = term, .checksum = static_cast<Unsigned>(term) * weights.tag};
  }
  CERTA_INLINE void merge(const IntegerSum& other) {
    sum += other.sum;
    checksum += other.checksum;
  }
  CERTA_INLINE T result(bool& fault) const {
    fault |= sum != static_cast<T>(sum);
    return static_cast<T>(sum);
  }
  CERTA_INLINE bool agrees(const CheckWeights& weights, Signed /*terms*/) const {
    return static_cast<Unsigned>(sum) * weights.tag == checksum;
  }
};

/// The second accumulator is the minimum of the terms' mirror images. A NaN among the terms is the result.
template <class T>
struct Maximum {
  using Term = T;
  T largest, least_image;

  CERTA_INLINE static T image_of(T term, const CheckWeights& weights) {
    if constexpr (std::is_integral_v<T>) {
      return term ^ weights.all_ones;
    } else {
      return term * weights.minus_one;
    }
  }
  CERTA_INLINE static Maximum neutral() {
    if constexpr (std::is_integral_v<T>) {
      constexpr T highest = ~Unsigned{0} >> 1;
      return {.largest = ~highest, .least_image = highest};
    } else {
      return {.largest = -HUGE_VAL, .least_image = HUGE_VAL};
    }
  }
  CERTA_INLINE static Maximum of(T term, const CheckWeights& weights) {
    return {.largest = term, .least_image = image_of(term, weights)};
  }
  CERTA_INLINE void merge(const Maximum& other) {
    largest = ((other.largest > largest) | math::is_nan(other.largest)) ? other.largest : largest;
    least_image =
        ((other.least_image < least_image) | math::is_nan(other.least_image)) ? other.least_image : least_image;
  }
  CERTA_INLINE T result(bool& /*fault*/) const { return largest; }
  CERTA_INLINE bool agrees(const CheckWeights& weights, Signed /*terms*/) const {
    return math::is_same_value(image_of(largest, weights), least_image);
  }
};

template <class Visit>
CERTA_INLINE auto visit_reducer(Reducer reducer, const Visit& visit) {
  switch (reducer) {
    case Reducer::real_sum: return visit(RealSum{});
    case Reducer::signed_sum: return visit(IntegerSum<Signed>{});
    case Reducer::unsigned_sum: return visit(IntegerSum<Unsigned>{});
    case Reducer::real_maximum: return visit(Maximum<double>{});
    default: return visit(Maximum<Signed>{});
  }
}

/// A chunk's total, with its count.
template <class State>
struct Partial {
  State state;
  Unsigned tag_sum;

  CERTA_INLINE static Partial neutral() { return {.state = State::neutral(), .tag_sum = 0}; }
  CERTA_INLINE void merge(const Partial& other) {
    state.merge(other.state);
    tag_sum += other.tag_sum;
  }

  /// In memory the count also holds the state's checksum, so a change to the state shows as a wrong count.
  CERTA_INLINE Partial as_stored() const {
    return {.state = state, .tag_sum = tag_sum + math::checksum_term(state, 0)};
  }
  CERTA_INLINE Partial as_loaded() const {
    return {.state = state, .tag_sum = tag_sum - math::checksum_term(state, 0)};
  }
};

/// One level of the tree. The first level's terms come from the program, and the others' from the level below.
struct ReductionLevel {
  Reducer reducer;
  math::LevelShape shape;
  CheckWeights weights;
  /// The terms in each line of the first level.
  Signed line_length;
  /// Whether a total that does not fit is an error.
  bool reports_faults;
  /// The Partials of the level below, or null.
  const void* below;
  /// The Partial of each chunk goes here or, on the last level, the result of each line.
  void* output;
  /// The checksum of the results.
  math::SharedSum checksum{};

  /// Returns what the caller must add to that checksum.
  template <class State>
  CERTA_INLINE std::uint64_t finish_chunk(Signed chunk, const Partial<State>& total, Findings& found) const {
    if (shape.chunks_per_line > 1) {
      static_cast<Partial<State>*>(output)[chunk] = total.as_stored();
      return 0;
    }
    bool fault = false;
    const typename State::Term result = total.state.result(fault);
    static_cast<typename State::Term*>(output)[chunk] = result;
    // The last instruction is the term, which stands for the reduction.
    found.note_fault(fault && reports_faults, 1);
    found.has_non_finite |= is_finite_number(result) ? 0 : 1;
    found.has_failed |= total.state.agrees(weights, line_length) && total.tag_sum == weights.tag * line_length ? 0 : 1;
    return math::checksum_term(result, chunk);
  }
};

}  // namespace certa::arrays::lazy

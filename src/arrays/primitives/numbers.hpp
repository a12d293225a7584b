// What the primitives' kernels share.
#pragma once

#include "math/any_array.hpp"
#include "runtime/check_result.hpp"
#include "runtime/task.hpp"

namespace certa::arrays::primitives {

using namespace math;

/// The stamps add up to a known total only if every term was counted.
template <class Value>
struct Stamped {
  Value value;
  std::uint64_t stamp;

  CERTA_INLINE void merge(const Stamped& other) {
    value.merge(other.value);
    stamp += other.stamp;
  }
};
using math::AnyArray;
using math::visit_numeric;

/// Equality, with NaN equal to itself.
template <class Number>
CERTA_INLINE bool is_same(Number a, Number b) {
  if constexpr (is_complex_type<Number>) {
    return is_same(a.re, b.re) && is_same(a.im, b.im);
  } else {
    return a == b || (is_nan(a) && is_nan(b));
  }
}

template <class Number>
CERTA_INLINE bool is_finite(Number x) {
  if constexpr (is_complex_type<Number>) {
    return is_finite(x.re) && is_finite(x.im);
  } else {
    return std::isfinite(x);
  }
}

/// Whether a finite `value` became infinite when it was rounded to `result`, and that to the type T.
template <class T, class Number, class Rounded>
CERTA_INLINE bool overflows_as(Number value, Rounded result) {
  return is_finite(value) && !is_finite(cast<T>(result));
}

template <class T>
inline constexpr bool is_double_precision = std::is_same_v<T, double> || std::is_same_v<T, StoredComplex<double>>;

/// An unsigned number that rises with `x`, or falls. The zeros are equal, and NaN is above all.
template <class T>
CERTA_INLINE Bits<T> order_key(T x, bool falls) {
  constexpr Bits<T> sign = Bits<T>{1} << (8 * sizeof(T) - 1);
  const auto bits = same_bits<Bits<T>>(x == 0 ? T{0} : x);
  const Bits<T> rising = std::is_floating_point_v<T> && bits >= sign ? ~bits : bits ^ sign;
  return is_nan(x) ? ~Bits<T>{0} : falls ? ~rising : rising;
}

CERTA_INLINE bool fits_int64(__int128 x) { return x == static_cast<std::int64_t>(x); }

/// An array seen as (outer, length, inner). A line runs along its middle dimension.
struct Lines {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;

  CERTA_INLINE std::int64_t count() const { return outer * inner; }
  CERTA_INLINE std::int64_t size() const { return count() * length; }
  CERTA_INLINE std::int64_t element(std::int64_t line, std::int64_t position) const {
    return inner == 1 ? line * length + position : (line / inner * length + position) * inner + line % inner;
  }
  CERTA_INLINE std::int64_t line_of(std::int64_t element) const {
    return count() == 1 ? 0 : element / (length * inner) * inner + element % inner;
  }
  CERTA_INLINE std::int64_t position_of(std::int64_t element) const {
    return count() == 1 ? element : element / inner % length;
  }
};

/// What a kernel found. It is a reduction's value.
struct Judgement {
  /// The largest residual over its bound.
  double worst;
  /// A bit for each of these that was seen.
  enum Flag : std::uint64_t {
    inconclusive = 1,
    /// An integer result does not fit its type.
    overflow = 2,
    /// Intermediate results may have left the range of doubles, so another pass must replace the results.
    too_large = 4,
    too_small = 8,
    incomplete = 16,
    /// Finite elements have a result that is too large for its floating-point type.
    out_of_range = 32
  };
  std::uint64_t flags;

  CERTA_INLINE static Judgement exact(bool holds) { return {holds ? 0 : HUGE_VAL, 0}; }
  /// A residual that is not a number fails.
  CERTA_INLINE static Judgement within(double residual, double bound) {
    return {residual <= bound ? (residual > 0 ? residual / bound : 0) : HUGE_VAL, 0};
  }
  CERTA_INLINE void merge(const Judgement& other) {
    worst = other.worst > worst ? other.worst : worst, flags |= other.flags;
  }
};

}  // namespace certa::arrays::primitives

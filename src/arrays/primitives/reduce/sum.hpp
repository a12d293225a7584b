// The reduction operators for the sum of x and for the dot product, which is the sum of x y.
//
// operator.hpp describes operators. Floating-point terms are added in double precision. For n terms t, a random weight
// w in [0.5, 1) and eps = 2^-52, the check is
//
//   |sum(w t) - w sum(t)| <= 1024 eps sum(|t|) + n 2^-1022,
//
// which is the usual bound on recursive summation, with an allowance for terms that underflow when they are weighted.
// Integers are added exactly in 128 bits, and their checksum must agree modulo 2^64.
#pragma once

#include "arrays/primitives/reduce/operator.hpp"

namespace certa::arrays::primitives {

/// A bound on the check's residual, as a fraction of the sum of the terms' magnitudes. In the tree of tree.hpp no term
/// meets more than 512 additions, in the sum or in its checksum.
inline constexpr double sum_error_factor = 1024 * epsilon;

template <class Number>
struct SumState {
  Number sum{};
  /// The sum of the weighted terms.
  Number checksum{};
  /// The sum of the terms' magnitudes.
  double magnitudes = 0;

  /// `again` is a second evaluation of the term, if it took any arithmetic.
  CERTA_INLINE static SumState of(Number term, Number again, double weight) {
    return {.sum = term, .checksum = again * weight, .magnitudes = magnitude(term)};
  }

  CERTA_INLINE void merge(const SumState& other) {
    sum = sum + other.sum;
    checksum = checksum + other.checksum;
    magnitudes += other.magnitudes;
  }

  /// The operators send finite terms that overflow to another pass. So if the magnitudes are out of range here, an
  /// element was NaN or infinite.
  CERTA_INLINE CheckResult check(double weight, std::int64_t terms) const {
    constexpr Precision precision = precision_of<double>();
    const double bound = sum_error_factor * magnitudes + static_cast<double>(terms) * precision.smallest_normal;
    if (magnitudes < precision.largest) {
      return CheckResult::of(magnitude(checksum - sum * weight), bound);
    }
    return CheckResult::in_doubt(Doubt::non_finite_input);
  }
};

struct IntegerSumState {
  /// The sum modulo 2^128.
  unsigned __int128 sum = 0;
  /// The sum of the weighted terms, modulo 2^64.
  std::uint64_t checksum = 0;
  /// The sum of the magnitudes of a dot product's terms. Those of a plain sum are too small to need it.
  double magnitudes = 0;

  CERTA_INLINE void merge(const IntegerSumState& other) {
    sum += other.sum;
    checksum += other.checksum;
    magnitudes += other.magnitudes;
  }

  CERTA_INLINE bool overflows_int64() const {
    // Below this, `sum` cannot have wrapped round.
    constexpr double max_magnitudes = 0x1p126;
    return !(fits_int64(static_cast<__int128>(sum)) && magnitudes < max_magnitudes);
  }
};

template <class T, bool IsDot>
struct Summation {
  static constexpr bool is_dot = IsDot;
  using Element = T;
  using Output = TotalType<T>;
  using State = std::conditional_t<std::is_integral_v<T>, IntegerSumState, SumState<Wide<T>>>;

  const T* x;
  /// The second factor of a dot product's terms.
  const T* y;
  CheckWeight weight;

  CERTA_INLINE State term(std::int64_t index, std::int64_t /*position*/) const {
    if constexpr (std::is_integral_v<T>) {
      const __int128 value = IsDot ? __int128{x[index]} * y[index] : x[index];
      return {.sum = static_cast<unsigned __int128>(value),
              .checksum = static_cast<std::uint64_t>(value) * weight.odd,
              .magnitudes = IsDot ? fabs(static_cast<double>(x[index]) * static_cast<double>(y[index])) : 0};
    } else {
      const Wide<T> value = widen(x[index]);
      return IsDot ? State::of(value * widen(y[index]), value * weight.one * widen(y[index]), weight.real())
                   : State::of(value, value, weight.real());
    }
  }

  CERTA_INLINE FlaggedCheck finish(const State& state, const AxisLayout& layout, std::int64_t line,
                                   LineOutput<Output>& output) const {
    if constexpr (std::is_integral_v<T>) {
      output.store(line, static_cast<std::int64_t>(state.sum));
      const bool agrees = static_cast<std::uint64_t>(state.sum) * weight.odd == state.checksum;
      FlaggedCheck found = FlaggedCheck::exact(agrees);
      found.raise_if(state.overflows_int64(), Flag::integer_overflow);
      return found;
    } else {
      output.store(line, state.sum);
      if (is_double_precision<T> && state.magnitudes >= precision_of<T>().largest) {
        return FlaggedCheck::of(Flag::needs_wider_range);
      }
      FlaggedCheck found = FlaggedCheck::of(state.check(weight.real(), layout.length));
      found.raise_if(overflows_as<T>(state.sum, state.sum), Flag::result_overflow);
      return found;
    }
  }
};

template <class T>
using Sum = Summation<T, false>;
template <class T>
using Dot = Summation<T, true>;

}  // namespace certa::arrays::primitives

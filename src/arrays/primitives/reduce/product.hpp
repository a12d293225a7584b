// The reduction operator (operator.hpp) for the product of x.
//
// A floating-point product keeps a binary exponent of its own, so that no order of multiplication overflows on the way.
// Its checksum is a second product, whose first factor carries a random weight w. For n factors and eps = 2^-52, the
// check is
//
//   |checksum - w product| <= 16 n eps |product|.
//
// Integers are multiplied modulo 2^64, and compared with an estimate in floating point that also shows an overflow.
#pragma once

#include "arrays/primitives/reduce/operator.hpp"

namespace certa::arrays::primitives {

/// Returns x 2^power.
template <class Number>
CERTA_INLINE Number times_power_of_two(Number x, std::int64_t power) {
  // Past this power every double overflows or becomes zero, and ldexp takes only an int.
  constexpr std::int64_t max_power = 4000;
  const std::int64_t capped = power > max_power ? max_power : power;
  const int bounded = static_cast<int>(power < -max_power ? -max_power : capped);
  const Complex<double> z = to_complex(x);
  return cast<Number>(Complex<double>{std::ldexp(z.re, bounded), std::ldexp(z.im, bounded)});
}

/// The product and its checksum are each to be multiplied by 2^exponent.
template <class Number>
struct ProductState {
  Number product = cast<Number>(1.0);
  Number checksum = cast<Number>(1.0);
  std::int64_t exponent = 0;

  /// Keeps a finite product that is not zero within limits at which the next multiplication stays in range.
  CERTA_INLINE void normalise() {
    constexpr double min_size = 0x1p-400;
    constexpr double max_size = 0x1p400;
    const Complex<double> z = to_complex(product);
    const double size = fmax(fabs(z.re), fabs(z.im));
    if ((size > max_size && size < HUGE_VAL) || (size < min_size && size > 0)) {
      const int power = std::ilogb(size);
      product = times_power_of_two(product, -power);
      checksum = times_power_of_two(checksum, -power);
      exponent += power;
    }
  }

  CERTA_INLINE void merge(const ProductState& other) {
    product = product * other.product;
    checksum = checksum * other.checksum;
    exponent += other.exponent;
    normalise();
  }
};

struct IntegerProductState {
  /// The product modulo 2^64.
  std::uint64_t product = 1;
  double estimate = 1;

  CERTA_INLINE void merge(const IntegerProductState& other) {
    // The estimate stops far above any int64 but short of infinity, so that a later factor of zero still gives zero.
    constexpr double max_estimate = 0x1p100;
    product *= other.product;
    estimate = clamp(estimate * other.estimate, -max_estimate, max_estimate);
  }

  /// Whether the true product lies outside int64. Close to 2^63 the estimate is too inexact to tell, and there the
  /// product has wrapped round if its sign is not the estimate's.
  CERTA_INLINE bool overflows_int64() const {
    constexpr double surely_too_large = 0x1.1p63;
    constexpr double surely_fits = 0x1p62;
    const double size = fabs(estimate);
    const bool has_wrong_sign = (static_cast<std::int64_t>(product) < 0) != (estimate < 0);
    return size > surely_too_large || (size > surely_fits && has_wrong_sign);
  }
};

template <class T>
struct Product {
  using Element = T;
  using Output = TotalType<T>;
  using State = std::conditional_t<std::is_integral_v<T>, IntegerProductState, ProductState<Wide<T>>>;

  const T* x;
  CheckWeight weight;

  CERTA_INLINE State term(std::int64_t index, std::int64_t position) const {
    const T factor = x[index];
    if constexpr (std::is_integral_v<T>) {
      return {.product = static_cast<std::uint64_t>(factor), .estimate = static_cast<double>(factor)};
    } else {
      State state{.product = widen(factor), .checksum = widen(factor), .exponent = 0};
      state.normalise();
      state.checksum = position == 0 ? state.checksum * weight.real() : state.checksum;
      return state;
    }
  }

  CERTA_INLINE FlaggedCheck finish(const State& state, const AxisLayout& layout, std::int64_t line,
                                   LineOutput<Output>& output) const {
    if constexpr (std::is_integral_v<T>) {
      const auto result = static_cast<std::int64_t>(state.product);
      output.store(line, result);
      if (state.overflows_int64()) {
        return FlaggedCheck::of(Flag::integer_overflow);
      }
      // A product that fits has at most 63 factors other than 1 and -1, and only those can round the estimate.
      constexpr double relative_bound = 256 * epsilon;
      const double residual = fabs(static_cast<double>(result) - state.estimate);
      return FlaggedCheck::of(CheckResult::of(residual, relative_bound * fabs(state.estimate)));
    } else {
      const Wide<T> result = times_power_of_two(state.product, state.exponent);
      output.store(line, result);
      const double size = magnitude(state.product);
      if (!is_finite(size)) {
        return FlaggedCheck::of(CheckResult::in_doubt(Doubt::non_finite_input));
      }
      constexpr double epsilons_per_factor = 16;
      // An empty line has no first factor to carry the weight.
      const double applied_weight = layout.length > 0 ? weight.real() : 1;
      const double residual = magnitude(state.checksum - state.product * applied_weight);
      const double bound = epsilons_per_factor * static_cast<double>(layout.length) * epsilon * size;
      FlaggedCheck found = FlaggedCheck::of(CheckResult::of(residual, bound));
      found.raise_if(overflows_as<T>(state.product, result), Flag::result_overflow);
      return found;
    }
  }
};

}  // namespace certa::arrays::primitives

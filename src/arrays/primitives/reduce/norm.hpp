// The reduction operator (operator.hpp) for the Euclidean norm of each line, which is the elements along the chosen
// axis. It computes sqrt(sum(|s x|^2)) / s for a scale s, and the sum is checked as in sum.hpp.
//
// The first pass has s = 1. It raises a flag if any line's squares may have overflowed or underflowed, and a further
// pass, with a power of two as its scale, replaces the results of only those lines.
#pragma once

#include "arrays/primitives/reduce/sum.hpp"

namespace certa::arrays::primitives {

/// An unscaled norm between these limits is accurate: its square is far from overflow, and any square that underflowed
/// is less than a rounding error of the sum.
inline constexpr double max_unscaled_norm = 0x1p500;
inline constexpr double min_unscaled_norm = 0x1p-450;

/// These scales bring the squares of any line that is beyond a limit well within the range of doubles.
inline constexpr double scale_for_large_norms = 0x1p-600;
inline constexpr double scale_for_small_norms = 0x1p600;

template <class T>
struct Norm {
  using Element = T;
  using Output = std::conditional_t<std::is_same_v<T, float> || std::is_same_v<T, Complex64>, float, double>;
  using State = SumState<double>;

  const T* x;
  CheckWeight weight;
  double scale;

  CERTA_INLINE State term(std::int64_t index, std::int64_t /*position*/) const {
    const auto square = [&](double factor) {
      const Complex<double> z = cast<Complex<double>>(x[index]) * factor;
      return is_complex_type<T> ? z.re * z.re + z.im * z.im : z.re * z.re;
    };
    return State::of(square(scale), square(scale * weight.one), weight.real());
  }

  /// Whether a line with this norm is beyond the limit that this scaled pass is meant for.
  CERTA_INLINE bool is_beyond_limit(double norm, double relative_error = 0) const {
    return scale < 1 ? norm > max_unscaled_norm * (1 - relative_error)
                     : norm < min_unscaled_norm * (1 + relative_error);
  }

  CERTA_INLINE FlaggedCheck finish(const State& state, const AxisLayout& layout, std::int64_t line,
                                   LineOutput<Output>& output) const {
    if (scale != 1 && !is_beyond_limit(output.results[line])) {
      return {};
    }
    const double root = sqrt(state.sum) / scale;
    // A fault can make the first pass overflow on an ordinary line, whose scaled squares then vanish.
    if (scale != 1 && !is_beyond_limit(root, sum_error_factor)) {
      return FlaggedCheck::exact(false);
    }
    output.store(line, root);
    FlaggedCheck found = FlaggedCheck::of(state.check(weight.real(), layout.length));
    // A sum that only a fault has put out of range must not be taken for one that needs scaling.
    if (is_double_precision<T> && scale == 1 && !found.check.failed()) {
      if (root > max_unscaled_norm) {
        return FlaggedCheck::of(Flag::needs_wider_range);
      }
      if (root < min_unscaled_norm) {
        return FlaggedCheck::of(Flag::intermediate_underflow);
      }
    }
    found.raise_if(overflows_as<Output>(state.sum, root), Flag::result_overflow);
    return found;
  }
};

}  // namespace certa::arrays::primitives

// The reductions. Each has a State that merges, a `term` for one element, and a `finish` that stores and judges
// a line's result.
#pragma once

#include "arrays/primitives/numbers.hpp"

namespace certa::arrays::primitives {

/// Where `finish` puts results. A checked run finishes twice, and the second time compares with what is there.
struct Results {
  AnyArray array;
  bool compares = false;
  bool differs = false;

  template <class Number>
  CERTA_INLINE void store(std::int64_t line, Number x) {
    if (!compares) {
      return array.store(line, x);
    }
    differs = visit_numeric(array.dtype, [&]<class T>(T) { return !is_same(array.load<T>(line), cast<T>(x)); });
  }
};

/// A sum's rounding error over its terms' magnitudes. No term meets more than 512 additions in the sum or in its echo.
inline constexpr double sum_error_factor = 1024 * epsilon;

/// The echo is a second sum, of the terms times a fresh weight.
template <class Number>
struct SumState {
  Number sum{};
  Number echo{};
  double size = 0;

  CERTA_INLINE static SumState of(Number term, double weight) { return {term, term * weight, magnitude(term)}; }
  CERTA_INLINE void merge(const SumState& other) {
    sum = sum + other.sum, echo = echo + other.echo, size += other.size;
  }
  CERTA_INLINE Judgement judge(double weight, std::int64_t terms) const {
    const double bound = sum_error_factor * size + static_cast<double>(terms) * 0x1p-1022;
    return size < 0x1p1023 ? Judgement::within(magnitude(echo - sum * weight), bound)
                           : Judgement{0, Judgement::inconclusive};
  }
};

/// The sum is exact while `size` is below 2^126. The echo wraps.
struct WholeSumState {
  unsigned __int128 sum = 0;
  std::uint64_t echo = 0;
  double size = 0;

  CERTA_INLINE void merge(const WholeSumState& other) { sum += other.sum, echo += other.echo, size += other.size; }
};

template <class T, bool IsDot>
struct Sum {
  using State = std::conditional_t<std::is_integral_v<T>, WholeSumState, SumState<Wide<T>>>;
  const T* x;
  const T* other;
  /// Odd.
  std::uint64_t seed;

  /// From [0.5, 1).
  CERTA_INLINE double weight() const { return same_bits<double>(seed >> 12 | 0x3fe0000000000000); }

  CERTA_INLINE State term(std::int64_t element, std::int64_t /*position*/) const {
    if constexpr (std::is_integral_v<T>) {
      const __int128 whole = IsDot ? __int128{x[element]} * other[element] : x[element];
      return {static_cast<unsigned __int128>(whole), static_cast<std::uint64_t>(whole) * seed,
              IsDot ? fabs(static_cast<double>(x[element]) * static_cast<double>(other[element])) : 0};
    } else {
      return State::of(IsDot ? widen(x[element]) * widen(other[element]) : widen(x[element]), weight());
    }
  }

  CERTA_INLINE Judgement finish(const State& state, const Lines& lines, std::int64_t line, Results& y) const {
    if constexpr (std::is_integral_v<T>) {
      y.store(line, static_cast<std::int64_t>(state.sum));
      Judgement judgement = Judgement::exact(static_cast<std::uint64_t>(state.sum) * seed == state.echo);
      judgement.flags = fits_int64(static_cast<__int128>(state.sum)) && state.size < 0x1p126 ? 0 : +Judgement::overflow;
      return judgement;
    } else {
      y.store(line, state.sum);
      if (is_double_precision<T> && state.size >= precision_of<T>().largest) {
        return {0, Judgement::too_large};
      }
      Judgement judgement = state.judge(weight(), lines.length);
      judgement.flags |= overflows_as<T>(state.sum, state.sum) ? +Judgement::out_of_range : 0;
      return judgement;
    }
  }
};

template <class T>
using PlainSum = Sum<T, false>;
template <class T>
using Dot = Sum<T, true>;

/// Lines whose squares overflow or underflow are flagged, and a pass with another `scale` replaces their results.
template <class T>
struct Norm {
  using State = SumState<double>;
  PlainSum<T> plain;
  double scale;

  CERTA_INLINE State term(std::int64_t element, std::int64_t /*position*/) const {
    const Complex<double> z = cast<Complex<double>>(plain.x[element]) * scale;
    return State::of(is_complex_type<T> ? z.re * z.re + z.im * z.im : z.re * z.re, plain.weight());
  }

  CERTA_INLINE Judgement finish(const State& state, const Lines& lines, std::int64_t line, Results& y) const {
    if (scale != 1 && !(scale < 1 ? y.array.load<double>(line) > 0x1p500 : y.array.load<double>(line) < 0x1p-450)) {
      return {};
    }
    const double root = sqrt(state.sum) / scale;
    y.store(line, root);
    if (is_double_precision<T> && scale == 1 && (root > 0x1p500 || root < 0x1p-450)) {
      return {0, root > 1 ? Judgement::too_large : Judgement::too_small};
    }
    Judgement judgement = state.judge(plain.weight(), lines.length);
    if constexpr (!std::is_integral_v<T>) {
      judgement.flags |= overflows_as<T>(state.sum, root) ? +Judgement::out_of_range : 0;
    }
    return judgement;
  }
};

/// Exponents are kept apart, so that no order of multiplication overflows. The echo has one factor weighted.
template <class Number>
struct ProductState {
  Number product = cast<Number>(1.0);
  Number echo = cast<Number>(1.0);
  std::int64_t exponent = 0;

  CERTA_INLINE static Number shifted(Number x, std::int64_t by) {
    const int bounded = static_cast<int>(by < -4000 ? -4000 : by > 4000 ? 4000 : by);
    const Complex<double> z = to_complex(x);
    return cast<Number>(Complex<double>{std::ldexp(z.re, bounded), std::ldexp(z.im, bounded)});
  }
  CERTA_INLINE void rescale() {
    const Complex<double> z = to_complex(product);
    if (const double size = fmax(fabs(z.re), fabs(z.im));
        (size > 0x1p400 && size < HUGE_VAL) || (size < 0x1p-400 && size > 0)) {
      const int by = std::ilogb(size);
      product = shifted(product, -by), echo = shifted(echo, -by), exponent += by;
    }
  }
  CERTA_INLINE void merge(const ProductState& other) {
    product = product * other.product, echo = echo * other.echo, exponent += other.exponent;
    rescale();
  }
};

/// The estimate tells whether the wrapped product is the true one.
struct WholeProductState {
  std::uint64_t product = 1;
  double estimate = 1;

  CERTA_INLINE void merge(const WholeProductState& other) {
    product *= other.product, estimate = clamp(estimate * other.estimate, -0x1p100, 0x1p100);
  }
};

template <class T>
struct Product {
  using State = std::conditional_t<std::is_integral_v<T>, WholeProductState, ProductState<Wide<T>>>;
  PlainSum<T> plain;

  CERTA_INLINE State term(std::int64_t element, std::int64_t position) const {
    const T x = plain.x[element];
    if constexpr (std::is_integral_v<T>) {
      return {static_cast<std::uint64_t>(x), static_cast<double>(x)};
    } else {
      State state{widen(x), widen(x), 0};
      state.rescale();
      state.echo = position == 0 ? state.echo * plain.weight() : state.echo;
      return state;
    }
  }

  CERTA_INLINE Judgement finish(const State& state, const Lines& lines, std::int64_t line, Results& y) const {
    if constexpr (std::is_integral_v<T>) {
      const auto whole = static_cast<std::int64_t>(state.product);
      y.store(line, whole);
      const double size = fabs(state.estimate);
      const bool wraps = size > 0x1.1p63 || (size > 0x1p62 && (whole < 0) != (state.estimate < 0));
      return wraps ? Judgement{0, Judgement::overflow}
                   : Judgement::within(fabs(static_cast<double>(whole) - state.estimate), 256 * epsilon * size);
    } else {
      const Wide<T> result = State::shifted(state.product, state.exponent);
      y.store(line, result);
      const double size = magnitude(state.product);
      if (!is_finite(size)) {
        return {0, Judgement::inconclusive};
      }
      Judgement judgement =
          Judgement::within(magnitude(state.echo - state.product * (lines.length > 0 ? plain.weight() : 1)),
                            16 * static_cast<double>(lines.length) * epsilon * size);
      judgement.flags = overflows_as<T>(state.product, result) ? +Judgement::out_of_range : 0;
      return judgement;
    }
  }
};

struct Leader {
  std::uint64_t key = 0;
  std::int64_t position = INT64_MAX;

  CERTA_INLINE void merge(const Leader& other) {
    *this = other.key > key || (other.key == key && other.position < position) ? other : *this;
  }
};

/// Stores each line's extreme value, and its position.
template <class T>
struct Extreme {
  using State = Leader;
  const T* x;
  bool is_least;
  std::int64_t* positions;

  CERTA_INLINE State term(std::int64_t element, std::int64_t position) const {
    return {order_key(x[element], is_least), position};
  }

  CERTA_INLINE Judgement finish(const State& state, const Lines& lines, std::int64_t line, Results& y) const {
    if (state.position < 0 || state.position >= lines.length) {
      return Judgement::exact(false);
    }
    positions[line] = state.position;
    y.store(line, x[lines.element(line, state.position)]);
    return {};
  }
};

/// The value is at its position, none beats it, and none before it is its equal.
template <class T>
struct CheckExtreme {
  using Value = Judgement;
  Extreme<T> done;
  Lines lines;
  const T* values;

  CERTA_INLINE Judgement operator()(std::int64_t element) const {
    const std::int64_t line = lines.line_of(element);
    const std::int64_t ahead = done.positions[line] - lines.position_of(element);
    const T x = done.x[element];
    const T best = values[line];
    const bool loses = !is_nan(x) && (is_nan(best) || (done.is_least ? x > best : x < best));
    return Judgement::exact(is_same(x, best) ? ahead <= 0 : loses && ahead != 0);
  }
};

}  // namespace certa::arrays::primitives

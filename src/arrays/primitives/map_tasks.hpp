#pragma once

#include "arrays/primitives/complex_functions.hpp"
#include "arrays/primitives/numbers.hpp"
#include "certa/primitives.hpp"
#include "math/hash.hpp"

namespace certa::arrays::primitives {

template <class Real>
CERTA_MAY_INLINE Real evaluate(Function function, Real x) {
  switch (function) {
    case Function::negative: return -x;
    case Function::abs: return std::fabs(x);
    case Function::ceil: return std::ceil(x);
    case Function::floor: return std::floor(x);
    case Function::sqrt: return std::sqrt(x);
    case Function::exp: return std::exp(x);
    case Function::log: return std::log(x);
    case Function::log10: return std::log10(x);
    case Function::sin: return std::sin(x);
    case Function::cos: return std::cos(x);
    case Function::tan: return std::tan(x);
    case Function::arcsin: return std::asin(x);
    case Function::arccos: return std::acos(x);
    case Function::arctan: return std::atan(x);
    case Function::sinh: return std::sinh(x);
    case Function::cosh: return std::cosh(x);
    default: return std::tanh(x);
  }
}

CERTA_MAY_INLINE __int128 evaluate(Function function, __int128 x) {
  return function == Function::negative || (function == Function::abs && x < 0) ? -x : x;
}

CERTA_MAY_INLINE Complex<double> evaluate(Function function, Complex<double> z) {
  // Each circular function is a hyperbolic one, turned by a right angle.
  const bool turns = function == Function::sin || function == Function::tan || function == Function::arctan;
  z = turns || function == Function::cos ? complex::times_i(z) : z;
  switch (function) {
    case Function::negative: return {-z.re, -z.im};
    case Function::abs: return {std::hypot(z.re, z.im), 0};
    case Function::sqrt: return complex::sqrt(z);
    case Function::exp: return complex::exp(z);
    case Function::log:
    case Function::log10: return complex::log(z) * (function == Function::log ? 1 : 0.43429448190325182765);
    case Function::arcsin:
    case Function::arccos: return complex::arcsin(z, function == Function::arccos);
    case Function::cos:
    case Function::cosh: return complex::cosh(z);
    case Function::sin:
    case Function::sinh: z = complex::sinh(z); break;
    case Function::arctan: z = complex::arctanh(z); break;
    default: z = complex::tanh(z);
  }
  return turns ? complex::over_i(z) : z;
}

template <class Number>
CERTA_INLINE Number evaluate(Arithmetic operation, Number a, Number b) {
  switch (operation) {
    case Arithmetic::add: return a + b;
    case Arithmetic::subtract: return a - b;
    default: break;
  }
  if constexpr (is_complex_type<Number>) {
    return operation == Arithmetic::multiply ? complex::multiply(a, b) : complex::divide(a, b);
  } else {
    if (operation == Arithmetic::multiply) {
      return a * b;
    }
    if constexpr (std::is_floating_point_v<Number>) {
      if (operation == Arithmetic::divide) {
        return a / b;
      }
    }
    return is_nan(b) || (operation == Arithmetic::minimum ? b < a : b > a) ? b : a;
  }
}

/// An array, or with a step of 0 one number.
struct Operand {
  AnyArray array;
  std::int64_t step;
};

/// T is the type computed in. It is a function of `a` alone if `b` has no data.
template <class T>
struct Map {
  using Number = std::conditional_t<is_complex_type<T>, Complex<double>, T>;
  using Exact = std::conditional_t<std::is_integral_v<T>, __int128, Number>;
  Function function;
  Arithmetic operation;
  Operand a;
  Operand b;
  AnyArray y;
  std::uint64_t* overflows;

  CERTA_INLINE auto apply(Number first, Number second) const {
    return b.array.data == nullptr ? evaluate(function, Exact(first)) : evaluate<Exact>(operation, first, second);
  }
  CERTA_INLINE static Number load(const Operand& operand, std::int64_t i) {
    return operand.array.data == nullptr ? Number{} : operand.array.load<Number>(i * operand.step);
  }

  CERTA_INLINE void note_overflow(Exact result) const {
    if constexpr (std::is_integral_v<T>) {
      if (!fits_int64(result) || (y.dtype == DType::int32 && result != static_cast<std::int32_t>(result))) {
        math::atomic_increment(*overflows);
      }
    }
  }

  CERTA_INLINE void operator()(std::int64_t i) const {
    const auto result = apply(load(a, i), load(b, i));
    note_overflow(result);
    y.store(i, static_cast<Number>(result));
  }
};

/// Takes the operands and the result at some places, for the host to compute again.
template <class T>
struct SampleMap {
  struct Sample {
    typename Map<T>::Number a, b, y;
    std::uint64_t stamp;
  };
  Map<T> map;
  std::int64_t size;
  std::uint64_t seed;
  Sample* samples;

  CERTA_INLINE void operator()(std::int64_t k) const {
    const std::int64_t i = k == 0 ? size - 1 : static_cast<std::int64_t>(math::random_word(seed, k) % size);
    samples[k] = {map.load(map.a, i), map.load(map.b, i), map.load({map.y, 1}, i), seed};
  }
};

}  // namespace certa::arrays::primitives

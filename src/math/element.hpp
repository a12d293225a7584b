// The element types of arrays as kernels see them. Checks and sums widen an element to 64 bits, compute in that type,
// and narrow the result again.
#pragma once

#include <cstring>
#include <type_traits>

#include "certa/dtype.hpp"
#include "math/complex.hpp"

// This alignment lets a GPU load a complex number with one instruction. On the host, std::complex promises only the
// alignment of its parts.
#ifdef __CUDA_ARCH__
#define CERTA_DEVICE_ALIGNED(bytes) alignas(bytes)
#else
#define CERTA_DEVICE_ALIGNED(bytes)
#endif

namespace certa::math {

/// A complex number as it lies in an array. Arithmetic is done on math::Complex.
template <class Real>
struct CERTA_DEVICE_ALIGNED(2 * sizeof(Real)) StoredComplex {
  Real re;
  Real im;
};

template <class T>
inline constexpr bool is_complex_type = std::is_class_v<T>;

/// The unsigned integer of the same size as T.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// As std::bit_cast, which device code cannot call.
template <class To, class From>
CERTA_INLINE To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

/// Returns `value`, in a way that the compiler cannot see through, since it does not know that `zero` is 0. So it
/// cannot merge a second evaluation with the first.
template <class T>
CERTA_INLINE T disguised(T value, std::uint32_t zero) {
  if constexpr (is_complex_type<T>) {
    return {disguised(value.re, zero), disguised(value.im, zero)};
  } else {
    return same_bits<T>(static_cast<Bits<T>>(same_bits<Bits<T>>(value) ^ zero));
  }
}

template <class T>
CERTA_INLINE bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x);
  } else {
    return false;
  }
}

/// Equality, except that NaN equals NaN.
template <class Number>
CERTA_INLINE bool is_same_value(Number a, Number b) {
  if constexpr (is_complex_type<Number>) {
    return is_same_value(a.re, b.re) && is_same_value(a.im, b.im);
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

/// Converts between any two element types. A real type drops the imaginary part.
template <class Number, class From>
CERTA_INLINE Number cast(From x) {
  if constexpr (is_complex_type<Number> && is_complex_type<From>) {
    return {static_cast<decltype(Number::re)>(x.re), static_cast<decltype(Number::re)>(x.im)};
  } else if constexpr (is_complex_type<Number>) {
    return {static_cast<decltype(Number::re)>(x), 0};
  } else if constexpr (is_complex_type<From>) {
    return static_cast<Number>(x.re);
  } else {
    return static_cast<Number>(x);
  }
}

CERTA_INLINE std::int64_t widen(std::int32_t x) { return x; }
CERTA_INLINE std::int64_t widen(std::int64_t x) { return x; }
CERTA_INLINE double widen(float x) { return x; }
CERTA_INLINE double widen(double x) { return x; }
template <class Real>
CERTA_INLINE Complex<double> widen(StoredComplex<Real> z) {
  return {z.re, z.im};
}

template <class T>
using Wide = decltype(widen(T{}));

template <class T>
CERTA_INLINE T narrow(Wide<T> x) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(x);
  } else {
    return {static_cast<decltype(T::re)>(x.re), static_cast<decltype(T::re)>(x.im)};
  }
}

/// A real type drops the imaginary part.
template <class Number>
CERTA_INLINE Number from_complex(Complex<double> z) {
  if constexpr (std::is_floating_point_v<Number>) {
    return z.re;
  } else {
    return z;
  }
}

CERTA_INLINE Complex<double> to_complex(double x) { return {x, 0}; }
CERTA_INLINE Complex<double> to_complex(Complex<double> z) { return z; }
CERTA_INLINE double conj(double x) { return x; }
/// |re| + |im|, which is between the modulus and sqrt(2) times that. It has no squares to overflow or underflow.
CERTA_INLINE double magnitude(double x) { return fabs(x); }
CERTA_INLINE double magnitude(Complex<double> z) { return fabs(z.re) + fabs(z.im); }

/// Calls `visit(T{})` with the type in which `dtype` is stored.
template <class Visit>
CERTA_INLINE auto visit_any(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::boolean: return visit(bool{});
    case DType::int8: return visit(std::int8_t{});
    case DType::int16: return visit(std::int16_t{});
    case DType::int32: return visit(std::int32_t{});
    case DType::int64: return visit(std::int64_t{});
    case DType::uint8: return visit(std::uint8_t{});
    case DType::uint16: return visit(std::uint16_t{});
    case DType::uint32: return visit(std::uint32_t{});
    case DType::uint64: return visit(std::uint64_t{});
    case DType::float32: return visit(float{});
    case DType::float64: return visit(double{});
    case DType::complex64: return visit(StoredComplex<float>{});
    default: return visit(StoredComplex<double>{});
  }
}

/// The letter that BLAS gives the type, or i or l for an integer.
template <class T>
inline constexpr char type_letter = std::is_integral_v<T>         ? (sizeof(T) == 4 ? 'i' : 'l')
                                    : std::is_floating_point_v<T> ? (sizeof(T) == 4 ? 's' : 'd')
                                                                  : (sizeof(T) == 8 ? 'c' : 'z');

/// The limits of a floating-point type that error bounds need. `largest` is the largest power of two.
struct Precision {
  double unit_roundoff;
  double smallest_normal;
  double largest;
};

template <class T>
CERTA_INLINE constexpr Precision precision_of() {
  if (type_letter<T> == 's' || type_letter<T> == 'c') {
    return {.unit_roundoff = 0x1p-24, .smallest_normal = 0x1p-126, .largest = 0x1p127};
  }
  return {.unit_roundoff = 0x1p-53, .smallest_normal = 0x1p-1022, .largest = 0x1p1023};
}

}  // namespace certa::math

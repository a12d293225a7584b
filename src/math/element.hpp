// The element types of arrays as kernels see them. Checks and sums widen an element to 64 bits, compute in that type,
// and narrow the result again.
#pragma once

#include <type_traits>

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

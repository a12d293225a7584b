// The four floating-point types as kernels see them, widened to double precision for checking.
#pragma once

#include <type_traits>

#include "math/complex.hpp"

// One load on the GPU. On the host, std::complex promises only the alignment of its parts.
#ifdef __CUDA_ARCH__
#define CERTA_DEVICE_ALIGNED(bytes) alignas(bytes)
#else
#define CERTA_DEVICE_ALIGNED(bytes)
#endif

namespace certa::math {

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
/// Within a factor of root 2 above the modulus, and free of overflow and underflow.
CERTA_INLINE double magnitude(double x) { return fabs(x); }
CERTA_INLINE double magnitude(Complex<double> z) { return fabs(z.re) + fabs(z.im); }

/// The letter that BLAS gives the type, or i or l for an integer. It ends the names of kernels.
template <class T>
inline constexpr char type_letter = std::is_integral_v<T>         ? (sizeof(T) == 4 ? 'i' : 'l')
                                    : std::is_floating_point_v<T> ? (sizeof(T) == 4 ? 's' : 'd')
                                                                  : (sizeof(T) == 8 ? 'c' : 'z');

struct Precision {
  double unit_roundoff;
  double smallest_normal;
  double largest;
};

template <class T>
CERTA_INLINE constexpr Precision precision_of() {
  return type_letter<T> == 's' || type_letter<T> == 'c' ? Precision{0x1p-24, 0x1p-126, 0x1p127}
                                                        : Precision{0x1p-53, 0x1p-1022, 0x1p1023};
}

}  // namespace certa::math

// Conversions between the element types, and dispatch on a DType that is known only at run time.
#pragma once

#include <cstring>

#include "certa/array.hpp"
#include "math/element.hpp"

namespace certa::math {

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

/// An element's bits as an integer. The sum of these over an array changes if any one bit flips.
template <class T>
CERTA_INLINE std::uint64_t checksum_of(T value) {
  if constexpr (is_complex_type<T>) {
    return checksum_of(value.re) + checksum_of(value.im);
  } else {
    return same_bits<Bits<T>>(value);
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

/// Replaces any NaN by the positive quiet NaN with no payload, because processors differ in the NaN that they make.
template <class T>
CERTA_INLINE T canonical(T x) {
  if constexpr (is_complex_type<T>) {
    return {canonical(x.re), canonical(x.im)};
  } else if constexpr (std::is_floating_point_v<T>) {
    return is_nan(x) ? same_bits<T>(static_cast<Bits<T>>(sizeof(T) == 4 ? 0x7fc00000 : 0x7ff8000000000000)) : x;
  } else {
    return x;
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

/// Calls `visit(T{})` with the element type. `dtype` must not be uint8, which would be taken for complex128.
template <class Visit>
CERTA_INLINE auto visit_numeric(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::int32: return visit(std::int32_t{});
    case DType::int64: return visit(std::int64_t{});
    case DType::float32: return visit(float{});
    case DType::float64: return visit(double{});
    case DType::complex64: return visit(StoredComplex<float>{});
    default: return visit(StoredComplex<double>{});
  }
}

/// The same for a `dtype` that is one of the four floating-point types.
template <class Visit>
auto visit_floating(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::float32: return visit(float{});
    case DType::float64: return visit(double{});
    case DType::complex64: return visit(StoredComplex<float>{});
    default: return visit(StoredComplex<double>{});
  }
}

/// Contiguous elements whose type is known only at run time. Loads and stores convert.
struct AnyArray {
  void* data;
  DType dtype;

  template <class Number>
  CERTA_INLINE Number load(std::int64_t i) const {
    return visit_numeric(dtype, [&]<class T>(T) { return cast<Number>(static_cast<const T*>(data)[i]); });
  }
  template <class Number>
  CERTA_INLINE void store(std::int64_t i, Number x) const {
    visit_numeric(dtype, [&]<class T>(T) { static_cast<T*>(data)[i] = canonical(cast<T>(x)); });
  }
};

}  // namespace certa::math

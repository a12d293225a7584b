// Conversions between the element types, and dispatch on a DType that is known only at run time.
#pragma once

#include "certa/array.hpp"
#include "math/element.hpp"

namespace certa::math {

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

/// Calls `visit(T{})` with the element type. `runtime::is_numeric(dtype)` must hold, or it is taken for complex128.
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

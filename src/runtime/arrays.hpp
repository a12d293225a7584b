// What the capabilities need of arrays beyond the public interface.
#pragma once

#include "certa/array.hpp"

namespace certa::runtime {

/// The bytes of a row-major array. Throws if no array can have that shape.
std::int64_t bytes_of(DType dtype, const Shape& shape);

/// Whether the array is on a GPU. Throws if that GPU is not the context's, or if the array is misaligned there.
bool is_resident(const Context& context, const Array& array);

/// A row-major array on the same device: this one if it is so already, otherwise a checked copy.
Array packed(Context& context, const Array& array);

/// Throws if the context cannot reach the output `array`, or if a zero stride makes its elements share memory. Other
/// overlapping strides are not detected.
void require_writable(const Context& context, std::string_view operation, const Array& array);
/// Copies a row-major array into one of the same shape and type, with any strides. `from` is on the same device, or on
/// the host.
void assign(Context& context, const Array& to, const Array& from);

/// A row-major array on `device`, which is the CPU or the context's own.
inline Array placed_on(Context& context, Device device, const Array& array) {
  return device.is_cuda() ? array.to_device(context) : array.to_host(context);
}

/// Throws unless `dtype` is one of the four floating-point types.
void require_floating(std::string_view operation, DType dtype);

/// The narrowest floating-point type that holds both of these.
DType common_floating(DType a, DType b);
/// The array itself if it has that floating-point type, and otherwise a converted copy on the host.
Array converted(Context& context, const Array& array, DType dtype);

template <class T>
T* elements(const Array& array) {
  return static_cast<T*>(array.address());
}

inline bool is_integer(DType dtype) { return dtype == DType::int32 || dtype == DType::int64; }
inline bool is_complex(DType dtype) { return dtype == DType::complex64 || dtype == DType::complex128; }
/// Whether it is one of the six types in which products, transforms and the primitives compute.
inline bool is_numeric(DType dtype) {
  return is_integer(dtype) || is_complex(dtype) || dtype == DType::float32 || dtype == DType::float64;
}

/// The type of a complex number's parts, or any other type itself.
inline DType real_type(DType dtype) {
  return dtype == DType::complex64 ? DType::float32 : dtype == DType::complex128 ? DType::float64 : dtype;
}

/// The same memory under another shape and strides.
inline Array view_of(const Array& array, Shape shape, Shape strides = {}) {
  Array view =
      Array::borrow(array.address(), array.dtype(), std::move(shape), std::move(strides), array.device(), [array] {});
  view.set_seal(array.seal());
  return view;
}

}  // namespace certa::runtime

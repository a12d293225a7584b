// What the capabilities need of arrays beyond the public interface.
#pragma once

#include "certa/array.hpp"

namespace certa::core {

/// Uninitialised. Throws out_of_memory.
std::shared_ptr<void> allocate_on_host(std::int64_t bytes);

/// Whether the array is on a GPU. Throws if that is not the context's, or if it is misaligned there.
bool is_resident(const Context& context, const Array& array);

/// A row-major array on the same device: this one if it is so already, otherwise a copy.
Array packed(Context& context, const Array& array);

inline bool is_complex(DType dtype) { return dtype == DType::complex64 || dtype == DType::complex128; }

/// The same memory under another shape and strides.
inline Array view_of(const Array& array, Shape shape, Shape strides = {}) {
  return Array::borrow(array.data(), array.dtype(), std::move(shape), std::move(strides), array.device(), [array] {});
}

}  // namespace certa::core

// Checks of what a C caller passes. Each throws an Error that names the parameter.
#pragma once

#include <string_view>

#include "certa/array.hpp"
#include "certa/error.hpp"

namespace certa::capi {

void require_pointer(const void* pointer, std::string_view name);
void require_range(std::int64_t value, std::int64_t min, std::int64_t max, std::string_view name);

/// The variable that an output parameter points to.
template <class T>
T& output(T* pointer, std::string_view name) {
  require_pointer(pointer, name);
  return *pointer;
}

/// Sets an output handle to 0, which is what the caller finds after a failure.
inline void clear(std::uint64_t* handle) {
  if (handle != nullptr) {
    *handle = 0;
  }
}

inline std::string text(const char* pointer, std::string_view name) {
  require_pointer(pointer, name);
  return pointer;
}

/// A caller's buffer, and its length in elements of `element_size` bytes.
struct Buffer {
  const void* data;
  std::int64_t length;
  std::int64_t element_size;
  std::string_view name;

  template <class T>
  Buffer(const T* first, std::int64_t count, std::string_view called)
      : data(first), length(count), element_size(sizeof(T)), name(called) {}
  Buffer(const void* first, std::int64_t bytes, std::string_view called)
      : data(first), length(bytes), element_size(1), name(called) {}

  /// Views an input as an array, which must fill it exactly. Spare elements would mean that the caller has another
  /// shape in mind.
  Array whole(DType dtype, const Shape& shape) const;
  /// Views an output as an array, which need only fit in it.
  Array room(DType dtype, const Shape& shape) const;
};

/// Copies a result into a buffer from `room`.
void deliver(Context& context, const Array& result, const Array& room);

/// Copies as much of a text as fits, with a final zero, and then throws buffer_too_small if that was not all of it.
/// `needed` may be null. Otherwise it receives the length that the whole text takes.
void deliver(std::string_view value, char* buffer, std::int64_t length, std::int64_t* needed);

}  // namespace certa::capi

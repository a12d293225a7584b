// The n-dimensional array that certa's functions take and return, and its element types.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "certa/device.hpp"

#pragma GCC visibility push(default)
namespace certa {

class Context;

enum class DType { uint8, int32, int64, float32, float64, complex64, complex128 };

std::string_view name(DType dtype) noexcept;
std::int64_t item_size(DType dtype) noexcept;

/// The DType that stores T. An enumeration is stored as its underlying type.
template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_enum_v<T>) {
    return dtype_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    return DType::uint8;
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return DType::int32;
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return DType::int64;
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::float64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::complex64;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>, "an Array cannot hold this type");
    return DType::complex128;
  }
}

using Shape = std::vector<std::int64_t>;

/// Typed, strided memory on the host or a GPU. Copies of an Array share that memory.
class Array {
 public:
  /// No elements, on the host.
  Array() = default;

  /// Uninitialised and row-major, on the host.
  static Array empty(DType dtype, Shape shape);
  /// Uninitialised and row-major, on the context's device. It may outlive the context.
  static Array empty(Context& context, DType dtype, Shape shape);

  /// Wraps memory that the caller owns. Strides count elements and may be zero or negative; none
  /// means row-major. `release` runs when the last copy of the array is gone.
  static Array borrow(void* data, DType dtype, Shape shape, Shape strides = {}, Device device = Device::cpu(),
                      std::function<void()> release = {});

  /// A one-dimensional view of a host vector, which must outlive it.
  template <class T>
  static Array view(const std::vector<T>& values) {
    return borrow(const_cast<T*>(values.data()), dtype_of<T>(), {std::ssize(values)});
  }
  template <class T>
  static Array view(const std::vector<T>&& values) = delete;

  /// A one-dimensional host copy of `values`.
  template <class T>
  static Array from(const std::vector<T>& values) {
    Array array = empty(dtype_of<T>(), {std::ssize(values)});
    std::copy(values.begin(), values.end(), static_cast<T*>(array.data()));
    return array;
  }

  /// A host array of no dimensions.
  template <class T>
  static Array scalar(T value) {
    Array array = empty(dtype_of<T>(), {});
    *static_cast<T*>(array.data()) = value;
    return array;
  }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  Device device() const { return device_; }
  void* data() const { return data_; }
  std::int64_t size() const;
  std::int64_t bytes() const { return size() * item_size(dtype_); }
  bool is_contiguous() const;

  /// The elements of a contiguous host array of type T. Any other array is an error.
  template <class T>
  std::span<T> values() const {
    require_host_values(dtype_of<std::remove_const_t<T>>());
    return {static_cast<T*>(data_), static_cast<std::size_t>(size())};
  }

  /// A row-major array on the context's device: this one if it is so already, otherwise a copy.
  Array to_device(Context& context) const;
  /// The same, on the host.
  Array to_host(Context& context) const;

 private:
  void require_host_values(DType wanted) const;

  DType dtype_ = DType::float64;
  Shape shape_{0};
  Shape strides_{1};
  Device device_ = Device::cpu();
  void* data_ = nullptr;
  std::shared_ptr<void> owner_;
};

/// As NumPy prints it: "(2, 3)".
std::string to_string(const Shape& shape);

}  // namespace certa
#pragma GCC visibility pop

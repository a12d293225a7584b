/// @file
/// certa's functions take and return n-dimensional arrays, which this header defines with their element types.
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
#include "certa/dtype.hpp"

namespace certa::runtime {
class Seal;
}

#pragma GCC visibility push(default)
/// All of certa's C++ interface is in this namespace.
namespace certa {

class Context;

/// Returns the enumerator's spelling, such as "float64".
std::string_view name(DType dtype) noexcept;
/// Returns the size of one element in bytes.
std::int64_t item_size(DType dtype) noexcept;

/// Returns the DType that stores T. An enumeration is stored as its underlying type. A type that no array can hold does
/// not compile.
template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_enum_v<T>) {
    return dtype_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    return DType::uint8;
  } else if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    return DType::int8;
  } else if constexpr (std::is_same_v<T, std::int16_t>) {
    return DType::int16;
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    return DType::uint16;
  } else if constexpr (std::is_same_v<T, std::uint32_t>) {
    return DType::uint32;
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    return DType::uint64;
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

/// The length of each dimension of an array, outermost first. An array has at most 32 dimensions. Strides use this type
/// too.
using Shape = std::vector<std::int64_t>;

/// An n-dimensional, strided array on the host or on a GPU. Copies of an Array share its memory, and a const Array does
/// not make its elements const.
///
/// An array that certa leaves on a GPU, or that a LazyArray gives, carries a checksum of its elements. Every call that
/// reads the array verifies it, and throws `check_failed` if the memory has changed.
class Array {
 public:
  /// Makes a one-dimensional float64 array with no elements, on the host.
  Array() = default;

  /// Allocates an uninitialised row-major array on the host. A negative length is an error.
  static Array empty(DType dtype, Shape shape);
  /// Allocates an uninitialised row-major array on the context's device. The array may outlive the context.
  static Array empty(Context& context, DType dtype, Shape shape);

  /// Wraps memory that the caller owns, without copying it. Strides count elements and may be zero or negative, and
  /// empty `strides` mean row-major order. `release` is called when the last copy of the array is destroyed. `device`
  /// must not be automatic, and `data` may be null only if there are no elements.
  static Array borrow(void* data, DType dtype, Shape shape, Shape strides = {}, Device device = Device::cpu(),
                      std::function<void()> release = {});

  /// Returns a one-dimensional view of a host vector. The vector must outlive the view.
  template <class T>
  static Array view(const std::vector<T>& values) {
    return borrow(const_cast<T*>(values.data()), dtype_of<T>(), {std::ssize(values)});
  }
  /// A view of a temporary vector would dangle, so it does not compile. Use `from` instead.
  template <class T>
  static Array view(const std::vector<T>&& values) = delete;

  /// Copies `values` into a new one-dimensional host array.
  template <class T>
  static Array from(const std::vector<T>& values) {
    Array array = empty(dtype_of<T>(), {std::ssize(values)});
    std::copy(values.begin(), values.end(), static_cast<T*>(array.data()));
    return array;
  }

  /// Returns a host array that has no dimensions and holds the one element `value`.
  template <class T>
  static Array scalar(T value) {
    Array array = empty(dtype_of<T>(), {});
    *static_cast<T*>(array.data()) = value;
    return array;
  }

  /// Returns the type of the elements.
  DType dtype() const { return dtype_; }
  /// Returns the length of each dimension. The shape of a scalar is empty.
  const Shape& shape() const { return shape_; }
  /// Returns the step along each dimension, counted in elements and not in bytes.
  const Shape& strides() const { return strides_; }
  /// Returns where the memory is, which is the CPU or one GPU.
  Device device() const { return device_; }
  /// Returns the address of the element whose indices are all 0. For an array on a GPU it is a device pointer. The
  /// caller may write through it at any time. So if the array carries a checksum, the first call verifies that, may
  /// throw `check_failed`, and ends the protection.
  void* data() const;
  /// Returns the number of elements, which is 1 for a scalar.
  std::int64_t size() const;
  /// Returns the bytes that the elements would take in a contiguous array, whatever the strides are.
  std::int64_t bytes() const { return size() * item_size(dtype_); }
  /// Returns whether the elements lie in row-major order with no gaps. An array with no elements is contiguous.
  bool is_contiguous() const;

  /// Returns the elements of a contiguous host array of type T, without copying them. Any other array throws
  /// `invalid_argument`. Call `to_host` first if the array is strided or on a GPU.
  template <class T>
  std::span<T> values() const {
    require_host_values(dtype_of<std::remove_const_t<T>>());
    return {static_cast<T*>(data()), static_cast<std::size_t>(size())};
  }

  /// Returns a row-major array on the context's device. That is this array if it already qualifies, and otherwise a
  /// copy. An array on another GPU than the context's is an error.
  Array to_device(Context& context) const;
  /// Returns a row-major array on the host. That is this array if it already qualifies, and otherwise a copy. An array
  /// on a GPU needs a context on that GPU.
  Array to_host(Context& context) const;

  /// Returns the address without ending the protection. Only certa's own sources may use this and `seal`. They are not
  /// part of the stable interface.
  void* address() const { return data_; }
  /// Returns the checksum that covers the array's memory, or null.
  const std::shared_ptr<runtime::Seal>& seal() const { return seal_; }
  /// Sets that checksum.
  void set_seal(std::shared_ptr<runtime::Seal> seal) { seal_ = std::move(seal); }

 private:
  void require_host_values(DType wanted) const;

  DType dtype_ = DType::float64;
  Shape shape_{0};
  Shape strides_{1};
  Device device_ = Device::cpu();
  void* data_ = nullptr;
  std::shared_ptr<void> owner_;
  std::shared_ptr<runtime::Seal> seal_;
};

/// Formats a shape as NumPy prints it, such as "(2, 3)" or "(4,)".
std::string to_string(const Shape& shape);

}  // namespace certa
#pragma GCC visibility pop

/// @file
/// A LazyArray records operations, and runs them when a value is needed. Chains of element-wise operations, with their
/// slices, broadcasts and the reduction that ends them, then run as one kernel. No value leaves it before its checks
/// have passed.
#pragma once

#include <optional>
#include <variant>

#include "certa/array.hpp"
#include "certa/detail/lazy_runner.hpp"
#include "certa/operation.hpp"
#include "certa/result.hpp"

namespace certa::arrays::lazy {
struct Storage;
struct Access;
}  // namespace certa::arrays::lazy

#pragma GCC visibility push(default)
namespace certa {

/// Part of an axis, as Python's `start:stop:step` selects it. A negative bound counts from the end, and a bound outside
/// the axis is clipped.
struct Slice {
  /// The first position. By default it is the end of the axis at which `step` begins.
  std::optional<std::int64_t> start{};
  /// The position before which the slice ends. By default it goes on to the end of the axis.
  std::optional<std::int64_t> stop{};
  /// The distance between positions. It may be negative, but not 0.
  std::int64_t step = 1;
};

/// A subscript that inserts an axis of length 1.
struct NewAxis {};
/// A subscript that stands for all the axes that the others do not name.
struct Ellipsis {};

/// One subscript of an array. An integer picks one position, and removes its axis.
using Subscript = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

/// A plain number. Beside an array it takes the array's precision, as Python's numbers do in NumPy, so a float32 array
/// times 0.5 stays float32. An integer that does not fit the array's type is an error.
using LazyScalar = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

class LazyOperand;

/// An n-dimensional array on one device, whose operations are recorded and run later. Types, broadcasting and views
/// follow NumPy. Copies of a LazyArray are the same array, and its context must outlive it and must not be moved.
/// Arrays that were computed from one another must not be used by two threads at once.
///
/// An integer overflow, a division of integers by zero and an index out of range are errors, which come when the value
/// is needed. A NaN or infinity that arises from finite numbers and reaches a result gives a warning in its report.
class LazyArray {
 public:
  /// Copies `array` to the context's device.
  LazyArray(Context& context, const Array& array);
  /// Uses the memory of `array`, which must be on the host or on the context's GPU. Assignments write into it, and
  /// operations that read it run at once, so they are not fused with those that follow.
  static LazyArray borrow(Context& context, const Array& array);
  /// Returns an array with `value` in every element.
  static LazyArray full(Context& context, const Shape& shape, LazyScalar value, DType dtype);
  /// Returns an int64 array whose elements count from 0 in row-major order.
  static LazyArray positions(Context& context, const Shape& shape);

  /// Returns the type of the elements.
  DType dtype() const;
  /// Returns the length of each axis.
  const Shape& shape() const { return shape_; }
  /// Returns the number of elements.
  std::int64_t size() const;
  /// Returns the device that holds or will hold the elements.
  Device device() const;

  /// Returns a view, so that assigning to it changes this array. Missing subscripts take whole axes.
  LazyArray slice(std::span<const Subscript> subscripts) const;
  /// The same, written as `a(0, certa::Slice{1, -1})`.
  template <class... Subscripts>
  LazyArray operator()(Subscripts... subscripts) const {
    return slice(std::initializer_list<Subscript>{Subscript(subscripts)...});
  }
  /// Returns a view whose axis i is this array's axis `axes[i]`.
  LazyArray transpose(std::span<const int> axes) const;
  /// Returns the same elements in row-major order under another shape, one of whose lengths may be -1. It is a view
  /// wherever strides allow that, and otherwise a copy.
  LazyArray reshape(Shape shape) const;
  /// Returns a view in which axes of length 1 are stretched, and more are put in front. It cannot be assigned to.
  LazyArray broadcast_to(const Shape& shape) const;
  /// Returns a copy with another type. A value that does not fit an integer type is an error.
  LazyArray astype(DType dtype) const;
  /// Returns a copy, which later assignments to this array do not change.
  LazyArray copy() const { return astype(dtype()); }
  /// Returns whether the two are views of the same elements.
  bool shares_memory_with(const LazyArray& other) const { return storage_ == other.storage_; }

  /// Returns a copy of what integer arrays select along the leading axes, one array for each. They are broadcast
  /// together, and their shape replaces those axes.
  LazyArray take(std::span<const LazyArray> indices) const;
  /// Assigns to the elements that `take` would select. Where an element is selected twice, the later value wins.
  void put(std::span<const LazyArray> indices, const LazyOperand& values) const;
  /// Assigns to every element, after broadcasting and converting `values`. They may overlap this array.
  void assign(const LazyOperand& values) const;

  /// Runs the operations that this array still needs, and returns its elements on its device. The result is for reading
  /// only, and later assignments do not change it.
  Result evaluate() const;

  /// @name Operators
  /// @{

  /// Records the Operation of the same meaning. Either of two operands may be a plain number.
  friend LazyArray operator-(const LazyArray& x);
  friend LazyArray operator!(const LazyArray& x);
  friend LazyArray operator+(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator-(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator*(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator/(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator&(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator|(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator==(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator!=(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator<(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator<=(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator>(const LazyOperand& a, const LazyOperand& b);
  friend LazyArray operator>=(const LazyOperand& a, const LazyOperand& b);
  /// @}

 private:
  friend struct arrays::lazy::Access;
  LazyArray() = default;

  std::shared_ptr<arrays::lazy::Storage> storage_;
  Shape shape_, strides_;
  std::int64_t offset_ = 0;
  bool is_writable_ = true;
};

/// An operand of a lazy operation, which is an array or a plain number. It only refers to an array, so it is meant for
/// parameters. Every operation needs at least one array, and all its arrays must be on one device.
class LazyOperand {
 public:
  /// Refers to `operand`.
  LazyOperand(const LazyArray& operand) : array(&operand) {}
  /// Holds a number of any arithmetic or complex type.
  template <class Number>
    requires std::is_constructible_v<std::complex<double>, Number>
  LazyOperand(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      scalar = static_cast<double>(number);
    } else if constexpr (std::is_integral_v<Number> && sizeof(Number) < sizeof(std::int64_t) &&
                         !std::is_same_v<Number, bool>) {
      scalar = std::int64_t{number};
    } else {
      scalar = number;
    }
  }

  /// The array, or null for a number.
  const LazyArray* array = nullptr;
  /// The number, if there is no array.
  LazyScalar scalar;
};

/// Records an operation of one operand.
LazyArray apply(Operation operation, const LazyArray& x);
/// Records an operation of two operands, which are broadcast together.
LazyArray apply(Operation operation, const LazyOperand& a, const LazyOperand& b);
/// Records `condition ? a : b` for each element. A NaN in the operand that is not chosen gives no warning.
LazyArray where(const LazyArray& condition, const LazyOperand& a, const LazyOperand& b);

/// The axes to reduce, of which negative ones count from the end. By default they are all of them.
using Axes = std::optional<std::vector<int>>;

/// Records the sums along `axes`. They have the same bits on every device. Integers and booleans give 64-bit integers.
LazyArray sum(const LazyArray& x, const Axes& axes = {});
/// Records the least elements along `axes`, which must not be empty. A NaN among them is the result.
LazyArray min(const LazyArray& x, const Axes& axes = {});
/// Records the greatest elements, in the same way.
LazyArray max(const LazyArray& x, const Axes& axes = {});

/// Evaluates several arrays of one device together, which shares their common work and waits only once.
Report evaluate(std::span<const LazyArray> arrays);

/// Returns the type to which NumPy promotes operands of these two types.
DType result_type(DType a, DType b);

namespace detail {

/// Takes an array on `device` as it is. If `is_private`, nothing else will ever write to it. Otherwise it is shared
/// with its owner, so operations that read it run at once, and assignments write into it.
LazyArray adopt(std::shared_ptr<LazyRunner> runner, const Array& array, bool is_private, bool is_writable = true);
LazyArray full(std::shared_ptr<LazyRunner> runner, Device device, const Shape& shape, LazyScalar value, DType dtype);
LazyArray positions(std::shared_ptr<LazyRunner> runner, Device device, const Shape& shape);
/// The array's own memory, for another library to read and write. The array is shared until the last copy of this is
/// gone.
Array share(const LazyArray& array);
bool is_writable(const LazyArray& array);
/// A view with any strides, in elements, from the same first element. They must keep within the array's own elements.
LazyArray with_strides(const LazyArray& array, const Shape& shape, const Shape& strides);
const Shape& strides_of(const LazyArray& array);

}  // namespace detail
}  // namespace certa
#pragma GCC visibility pop

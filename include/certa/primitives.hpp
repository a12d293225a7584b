// Element-wise functions, reductions, scans and sorts, with NumPy's meaning.
//
// They take int32, int64, float32 and float64, and complex numbers wherever no order is needed. Integer overflow is
// an error. Floating-point sums and scans have the same bits on every back end and any number of threads.
#pragma once

#include <optional>

#include "certa/context.hpp"
#include "certa/result.hpp"

#pragma GCC visibility push(default)
namespace certa {

/// The element-wise functions of one array. `ceil` and `floor` take no complex numbers.
enum class Function {
  negative,
  abs,
  ceil,
  floor,
  sqrt,
  exp,
  log,
  log10,
  sin,
  cos,
  tan,
  arcsin,
  arccos,
  arctan,
  sinh,
  cosh,
  tanh
};

/// The element-wise operations on two arrays. `minimum` and `maximum` give NaN if either element is NaN.
enum class Arithmetic { add, subtract, multiply, divide, minimum, maximum };

/// Applies the function to each element. Integers stay integers under `negative`, `abs`, `ceil` and `floor`, and
/// otherwise become float64.
Result map(Context& context, Function function, const Array& x);
/// Combines the arrays element by element. Their shapes broadcast and their types are promoted, as in NumPy.
Result map(Context& context, Arithmetic operation, const Array& a, const Array& b);

/// The axis that an operation runs along. A negative one counts from the last. With none, the operation takes the whole
/// array in row-major order.
using Axis = std::optional<int>;

/// Sums and products of integers are exact, and have the type int64. Single precision is accumulated in double.
Result sum(Context& context, const Array& x, Axis axis = {});
Result product(Context& context, const Array& x, Axis axis = {});
/// The sum of the element-wise products of two arrays of the same shape and type. Nothing is conjugated.
Result dot(Context& context, const Array& a, const Array& b, Axis axis = {});
/// The Euclidean norm, free of overflow and underflow in its squares.
Result norm(Context& context, const Array& x, Axis axis = {});

/// The least or greatest element, or its position. NaN beats every number, and the first of equal elements wins. An
/// empty axis is an error.
Result min(Context& context, const Array& x, Axis axis = {});
Result max(Context& context, const Array& x, Axis axis = {});
Result argmin(Context& context, const Array& x, Axis axis = {});
Result argmax(Context& context, const Array& x, Axis axis = {});

enum class Scan { sum, product, min, max };

struct ScanOptions {
  Axis axis{};
  /// Each element is left out of its own result, so the first result is the operation's identity.
  bool exclusive = false;
};

/// The running sums, products, minima or maxima. With no axis the result has one dimension.
Result scan(Context& context, Scan operation, const Array& x, const ScanOptions& options = {});

struct SortOptions {
  Axis axis = -1;
  bool descending = false;
};

struct SortedPairs {
  Array keys;
  Array values;
  Report report;
};

/// NaN comes last in either direction. In `argsort` and `sort_by_key` equal keys keep their order.
Result sort(Context& context, const Array& x, const SortOptions& options = {});
Result argsort(Context& context, const Array& x, const SortOptions& options = {});
/// Sorts `keys`, and puts `values` in the same order. `values` must have the keys' shape, and may have any type.
SortedPairs sort_by_key(Context& context, const Array& keys, const Array& values, const SortOptions& options = {});

}  // namespace certa
#pragma GCC visibility pop

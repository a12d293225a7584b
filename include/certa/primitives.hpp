/// @file
/// These element-wise functions, reductions, scans and sorts have the same meaning as NumPy's.
///
/// They take int32, int64, float32 and float64, and complex numbers wherever no order is needed. Integer overflow is an
/// error. Floating-point sums and scans have the same bits on the CPU and on a GPU, with any number of threads.
#pragma once

#include <optional>

#include "certa/context.hpp"
#include "certa/result.hpp"

#pragma GCC visibility push(default)
namespace certa {

/// The element-wise functions of one array. A real argument outside a function's domain gives NaN, as in IEEE 754.
enum class Function {
  negative,  ///< This changes the sign.
  abs,       ///< This gives the absolute value, or the modulus of a complex number.
  ceil,      ///< This rounds up to a whole number. It refuses complex numbers.
  floor,     ///< This rounds down to a whole number. It refuses complex numbers.
  sqrt,      ///< This gives the principal square root.
  exp,       ///< This raises e to the power of the element.
  log,       ///< This gives the natural logarithm.
  log10,     ///< This gives the logarithm to base 10.
  sin,       ///< This gives the sine of an angle in radians.
  cos,       ///< This gives the cosine of an angle in radians.
  tan,       ///< This gives the tangent of an angle in radians.
  arcsin,    ///< This gives the inverse sine, from -pi/2 to pi/2 for a real element.
  arccos,    ///< This gives the inverse cosine, from 0 to pi for a real element.
  arctan,    ///< This gives the inverse tangent, from -pi/2 to pi/2 for a real element.
  sinh,      ///< This gives the hyperbolic sine.
  cosh,      ///< This gives the hyperbolic cosine.
  tanh,      ///< This gives the hyperbolic tangent.
};

/// The element-wise operations on two arrays `a` and `b`.
enum class Arithmetic {
  add,       ///< This gives `a + b`.
  subtract,  ///< This gives `a - b`.
  multiply,  ///< This gives `a * b`.
  divide,    ///< This gives `a / b`, in floating point even for integers.
  minimum,   ///< This gives the lesser element, or NaN if either is NaN.
  maximum,   ///< This gives the greater element, or NaN if either is NaN.
};

/// Applies the function to each element. Integers stay integers under `negative`, `abs`, `ceil` and `floor`, and
/// otherwise become float64.
Result map(Context& context, Function function, const Array& x);
/// Combines the arrays element by element. Their shapes broadcast and their types are promoted, as in NumPy.
Result map(Context& context, Arithmetic operation, const Array& a, const Array& b);

/// The axis that an operation runs along. A negative one counts from the last. With none, the operation takes the whole
/// array in row-major order.
using Axis = std::optional<int>;

/// Adds the elements along `axis`. A sum of integers is exact and has the type int64, and only its total must fit.
/// Single precision is accumulated in double.
Result sum(Context& context, const Array& x, Axis axis = {});
/// Multiplies the elements along `axis`. A product of integers is exact and has the type int64. Single precision is
/// accumulated in double.
Result product(Context& context, const Array& x, Axis axis = {});
/// Returns the sum of the element-wise products of two arrays of the same shape and type. Nothing is conjugated.
Result dot(Context& context, const Array& a, const Array& b, Axis axis = {});
/// Returns the Euclidean norm along `axis`. The squares of the elements cannot overflow or underflow on the way.
Result norm(Context& context, const Array& x, Axis axis = {});

/// Returns the least element along `axis`, or NaN if any element is NaN. An axis of length 0 is an error.
Result min(Context& context, const Array& x, Axis axis = {});
/// Returns the greatest element along `axis`, or NaN if any element is NaN. An axis of length 0 is an error.
Result max(Context& context, const Array& x, Axis axis = {});
/// Returns the position, counted from 0, of the first element that `min` would return.
Result argmin(Context& context, const Array& x, Axis axis = {});
/// Returns the position, counted from 0, of the first element that `max` would return.
Result argmax(Context& context, const Array& x, Axis axis = {});

/// The operation that `scan` accumulates.
enum class Scan {
  sum,      ///< Each result is the sum so far, as in `numpy.cumsum`.
  product,  ///< Each result is the product so far, as in `numpy.cumprod`.
  min,      ///< Each result is the least element so far.
  max,      ///< Each result is the greatest element so far.
};

/// The axis of a scan, and whether a result includes its own element.
struct ScanOptions {
  /// The axis to scan along. By default the whole array is scanned in row-major order.
  Axis axis{};
  /// If this is true, each element is left out of its own result, so the first result is the operation's identity.
  bool exclusive = false;
};

/// Returns the running sums, products, minima or maxima. With no axis the result has one dimension. Sums and products
/// of integers have the type int64.
Result scan(Context& context, Scan operation, const Array& x, const ScanOptions& options = {});

/// The axis and the direction of a sort.
struct SortOptions {
  /// The axis to sort along, by default the last. With `std::nullopt` the whole array is sorted as one line.
  Axis axis = -1;
  /// If this is true, the greatest element comes first. NaN comes last in either direction.
  bool descending = false;
};

/// The two arrays that `sort_by_key` returns, with its report.
struct SortedPairs {
  Array keys;     ///< The keys in sorted order.
  Array values;   ///< Each value is at the position to which its key moved.
  Report report;  ///< How the sort was done and checked.
};

/// Returns a sorted copy of `x`. Complex numbers have no order, and are refused.
Result sort(Context& context, const Array& x, const SortOptions& options = {});
/// Returns the positions along the axis that would sort `x`, counted from 0. Equal elements keep their order.
Result argsort(Context& context, const Array& x, const SortOptions& options = {});
/// Sorts `keys`, and puts `values` in the same order. Equal keys keep their order. `values` must have the shape of
/// `keys`, and may have any type.
SortedPairs sort_by_key(Context& context, const Array& keys, const Array& values, const SortOptions& options = {});

class LazyArray;

namespace lazy {

/// Records `certa::sort` of a lazy array (certa/lazy_array.hpp).
LazyArray sort(const LazyArray& x, const SortOptions& options = {});
/// Records `certa::argsort` of a lazy array.
LazyArray argsort(const LazyArray& x, const SortOptions& options = {});

}  // namespace lazy
}  // namespace certa
#pragma GCC visibility pop

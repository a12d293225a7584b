// Exact products of integer matrices, by way of the checked products of float64.
//
// A float64 sum of n products is exact, in any order, while n max|a| max|b| is at most 2^53. Larger integers are
// written in digits of a base 2^w that is small enough for that, a = sum of a_i 2^(i w), and likewise b. Every a_i b_j
// is then one exact float64 product, and they are shifted and added as integers. This is the error-free splitting of
// Ozaki, Ogita, Oishi and Rump (2012). The digits are made and joined on the host.
#pragma once

#include <functional>

#include "certa/context.hpp"
#include "certa/result.hpp"

namespace certa::arrays::integers {

/// Bits `shift` to `shift + width - 1` of an integer's magnitude, with the integer's sign.
struct Digit {
  int shift;
  int width;
};

/// The type of a product: the wider of two integer types, or else the floating-point type that holds both.
DType product_type(DType a, DType b);

/// The bits in the largest magnitude among the elements of a row-major host array of integers.
/// `operation` is the function that the user called.
int bit_length(Context& context, std::string_view operation, const Array& integers);
/// The given digit of each element of a row-major host array of integers, as float64.
Array digit_of(Context& context, std::string_view operation, const Array& integers, Digit digit);

/// Multiplies one digit of the left operand by a float64 array on the host, and leaves the result there.
using DigitProduct = std::function<Result(const Array& right)>;

/// The left operand of a product, dense or sparse.
struct IntegerOperator {
  /// The bits in the largest magnitude among its elements.
  int bit_length;
  /// At least the number of terms in any entry of the product.
  std::int64_t terms;
  /// Prepares the product by one digit of the operand, which is then used for every digit of the right one.
  std::function<DigitProduct(Digit)> product_by;
};

/// The product with the integer array `right`, as `dtype` on the host. Throws if an entry does not fit that type.
Result integer_product(Context& context, std::string_view operation, const IntegerOperator& left, const Array& right,
                       DType dtype);

/// Stores `value` in a row-major host array of int32 or int64. Throws if it does not fit.
void store_integer(std::string_view operation, const Array& array, std::int64_t index, __int128 value);

}  // namespace certa::arrays::integers

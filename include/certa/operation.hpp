/// @file
/// The element-wise operations of a LazyArray.
#pragma once

namespace certa {

/// An element-wise operation. The names and the special values are those of the Python array API standard. Those before
/// `add` take one operand, x, and the others take two, a and b.
enum class Operation {
  negative,             ///< -x. It refuses booleans.
  abs,                  ///< The absolute value, or the modulus of a complex number.
  sign,                 ///< -1, 0 or 1, or z / abs(z) for a complex number. The sign of NaN is NaN.
  floor,                ///< The greatest whole number that is not above x.
  ceil,                 ///< The least whole number that is not below x.
  trunc,                ///< The nearest whole number towards zero.
  round,                ///< The nearest whole number, with ties to the even one.
  sqrt,                 ///< The principal square root.
  exp,                  ///< e to the power x.
  expm1,                ///< exp(x) - 1, without cancellation near 0.
  log,                  ///< The natural logarithm.
  log1p,                ///< log(1 + x), without cancellation near 0.
  log2,                 ///< The logarithm to base 2.
  log10,                ///< The logarithm to base 10.
  sin,                  ///< The sine of an angle in radians.
  cos,                  ///< The cosine of an angle in radians.
  tan,                  ///< The tangent of an angle in radians.
  asin,                 ///< The principal inverse sine.
  acos,                 ///< The principal inverse cosine.
  atan,                 ///< The principal inverse tangent.
  sinh,                 ///< The hyperbolic sine.
  cosh,                 ///< The hyperbolic cosine.
  tanh,                 ///< The hyperbolic tangent.
  asinh,                ///< The principal inverse hyperbolic sine.
  acosh,                ///< The principal inverse hyperbolic cosine.
  atanh,                ///< The principal inverse hyperbolic tangent.
  erf,                  ///< The error function of a real number.
  erfc,                 ///< 1 - erf(x), without cancellation for large x.
  normal_quantile,      ///< The inverse of the standard normal distribution function.
  conj,                 ///< The complex conjugate. A real number is unchanged.
  real,                 ///< The real part.
  imag,                 ///< The imaginary part, which is 0 for a real number.
  isnan,                ///< Whether either part is NaN.
  isinf,                ///< Whether either part is infinite.
  isfinite,             ///< Whether both parts are finite.
  signbit,              ///< Whether the sign bit is set, as it is for -0.
  bitwise_invert,       ///< Every bit of an integer or a boolean inverted.
  logical_not,          ///< Whether x is zero.
  add,                  ///< a + b. For booleans it is their or.
  subtract,             ///< a - b. It refuses booleans.
  multiply,             ///< a b. For booleans it is their and.
  divide,               ///< a / b. Integers give a floating-point result.
  floor_divide,         ///< floor(a / b).
  remainder,            ///< a - b floor(a / b), which has the sign of b.
  pow,                  ///< a to the power b. An integer to a negative integer power is an error.
  minimum,              ///< The lesser operand, or NaN if either is.
  maximum,              ///< The greater operand, or NaN if either is.
  atan2,                ///< The angle of the point (b, a), from -pi to pi.
  hypot,                ///< sqrt(a^2 + b^2), without overflow on the way.
  copysign,             ///< The magnitude of a with the sign of b.
  nextafter,            ///< The floating-point number next to a in the direction of b.
  logaddexp,            ///< log(exp(a) + exp(b)), without overflow on the way.
  make_complex,         ///< a + i b, for real operands.
  equal,                ///< Whether a equals b.
  not_equal,            ///< Whether a differs from b, as NaN does from everything.
  less,                 ///< Whether a is below b.
  less_equal,           ///< Whether a is at most b.
  greater,              ///< Whether a is above b.
  greater_equal,        ///< Whether a is at least b.
  bitwise_and,          ///< The bits that both operands have.
  bitwise_or,           ///< The bits that either operand has.
  bitwise_xor,          ///< The bits that just one operand has.
  bitwise_left_shift,   ///< a moved up by b bits. Bits that leave the type are lost, with no error.
  bitwise_right_shift,  ///< floor(a / 2^b).
  logical_and,          ///< Whether both operands are non-zero.
  logical_or,           ///< Whether either operand is non-zero.
  logical_xor,          ///< Whether just one operand is non-zero.
  checked_index,        ///< a as an index into an axis of length b. A negative one counts from the end.
  path_word,            ///< The first 64 bits of `random_bits(a, path, draw)`, for b = path 2^20 + draw.
  sobol_word,           ///< A Sobol coordinate scrambled with seed a, for b = scramble 2^44 + dimension 2^32 + digits.
  random_word,          ///< The first 64 bits of `random_bits(a, b, 0)`, for operands of type uint64.
};

}  // namespace certa

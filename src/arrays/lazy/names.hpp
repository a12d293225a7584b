// The one table of the element-wise operations, with their names and their rules for types.
#pragma once

#include <array>

#include "certa/operation.hpp"

namespace certa::arrays::lazy {

/// The operands that an operation takes. The two floating kinds convert integers and booleans to floating point, and
/// `truths` converts anything to booleans.
enum class Takes { anything, numbers, real_numbers, ordered, integers, bits, floating, real_floating, truths };

/// The type of its result: that of its converted operands, a boolean, or the matching real or complex type.
enum class Gives { same, truth, real, complex };

struct OperationEntry {
  Operation value;
  const char* name;
  Takes takes;
  Gives gives;
};

/// In the order of the enumeration.
inline constexpr auto operations = std::to_array<OperationEntry>({
    {Operation::negative, "negative", Takes::numbers, Gives::same},
    {Operation::abs, "abs", Takes::anything, Gives::real},
    {Operation::sign, "sign", Takes::numbers, Gives::same},
    {Operation::floor, "floor", Takes::ordered, Gives::same},
    {Operation::ceil, "ceil", Takes::ordered, Gives::same},
    {Operation::trunc, "trunc", Takes::ordered, Gives::same},
    {Operation::round, "round", Takes::anything, Gives::same},
    {Operation::sqrt, "sqrt", Takes::floating, Gives::same},
    {Operation::exp, "exp", Takes::floating, Gives::same},
    {Operation::expm1, "expm1", Takes::floating, Gives::same},
    {Operation::log, "log", Takes::floating, Gives::same},
    {Operation::log1p, "log1p", Takes::floating, Gives::same},
    {Operation::log2, "log2", Takes::floating, Gives::same},
    {Operation::log10, "log10", Takes::floating, Gives::same},
    {Operation::sin, "sin", Takes::floating, Gives::same},
    {Operation::cos, "cos", Takes::floating, Gives::same},
    {Operation::tan, "tan", Takes::floating, Gives::same},
    {Operation::asin, "asin", Takes::floating, Gives::same},
    {Operation::acos, "acos", Takes::floating, Gives::same},
    {Operation::atan, "atan", Takes::floating, Gives::same},
    {Operation::sinh, "sinh", Takes::floating, Gives::same},
    {Operation::cosh, "cosh", Takes::floating, Gives::same},
    {Operation::tanh, "tanh", Takes::floating, Gives::same},
    {Operation::asinh, "asinh", Takes::floating, Gives::same},
    {Operation::acosh, "acosh", Takes::floating, Gives::same},
    {Operation::atanh, "atanh", Takes::floating, Gives::same},
    {Operation::erf, "erf", Takes::real_floating, Gives::same},
    {Operation::erfc, "erfc", Takes::real_floating, Gives::same},
    {Operation::normal_quantile, "normal_quantile", Takes::real_floating, Gives::same},
    {Operation::conj, "conj", Takes::anything, Gives::same},
    {Operation::real, "real", Takes::anything, Gives::real},
    {Operation::imag, "imag", Takes::anything, Gives::real},
    {Operation::isnan, "isnan", Takes::floating, Gives::truth},
    {Operation::isinf, "isinf", Takes::floating, Gives::truth},
    {Operation::isfinite, "isfinite", Takes::floating, Gives::truth},
    {Operation::signbit, "signbit", Takes::real_floating, Gives::truth},
    {Operation::bitwise_invert, "bitwise_invert", Takes::bits, Gives::same},
    {Operation::logical_not, "logical_not", Takes::truths, Gives::truth},
    {Operation::add, "add", Takes::anything, Gives::same},
    {Operation::subtract, "subtract", Takes::numbers, Gives::same},
    {Operation::multiply, "multiply", Takes::anything, Gives::same},
    {Operation::divide, "divide", Takes::floating, Gives::same},
    {Operation::floor_divide, "floor_divide", Takes::real_numbers, Gives::same},
    {Operation::remainder, "remainder", Takes::real_numbers, Gives::same},
    {Operation::pow, "pow", Takes::numbers, Gives::same},
    {Operation::minimum, "minimum", Takes::ordered, Gives::same},
    {Operation::maximum, "maximum", Takes::ordered, Gives::same},
    {Operation::atan2, "atan2", Takes::real_floating, Gives::same},
    {Operation::hypot, "hypot", Takes::real_floating, Gives::same},
    {Operation::copysign, "copysign", Takes::real_floating, Gives::same},
    {Operation::nextafter, "nextafter", Takes::real_floating, Gives::same},
    {Operation::logaddexp, "logaddexp", Takes::real_floating, Gives::same},
    {Operation::make_complex, "make_complex", Takes::real_floating, Gives::complex},
    {Operation::equal, "equal", Takes::anything, Gives::truth},
    {Operation::not_equal, "not_equal", Takes::anything, Gives::truth},
    {Operation::less, "less", Takes::ordered, Gives::truth},
    {Operation::less_equal, "less_equal", Takes::ordered, Gives::truth},
    {Operation::greater, "greater", Takes::ordered, Gives::truth},
    {Operation::greater_equal, "greater_equal", Takes::ordered, Gives::truth},
    {Operation::bitwise_and, "bitwise_and", Takes::bits, Gives::same},
    {Operation::bitwise_or, "bitwise_or", Takes::bits, Gives::same},
    {Operation::bitwise_xor, "bitwise_xor", Takes::bits, Gives::same},
    {Operation::bitwise_left_shift, "bitwise_left_shift", Takes::integers, Gives::same},
    {Operation::bitwise_right_shift, "bitwise_right_shift", Takes::integers, Gives::same},
    {Operation::logical_and, "logical_and", Takes::truths, Gives::truth},
    {Operation::logical_or, "logical_or", Takes::truths, Gives::truth},
    {Operation::logical_xor, "logical_xor", Takes::truths, Gives::truth},
    {Operation::checked_index, "checked_index", Takes::integers, Gives::same},
    {Operation::path_word, "path_word", Takes::integers, Gives::same},
    {Operation::sobol_word, "sobol_word", Takes::integers, Gives::same},
    {Operation::random_word, "random_word", Takes::integers, Gives::same},
});

constexpr const OperationEntry& entry_of(Operation operation) { return operations.at(static_cast<int>(operation)); }

static_assert([] {
  for (const OperationEntry& entry : operations) {
    if (&entry != &entry_of(entry.value)) {
      return false;
    }
  }
  return operations.back().value == Operation::random_word;
}());

}  // namespace certa::arrays::lazy

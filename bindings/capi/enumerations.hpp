// The enumerations of certa.h that callers pass in. Each has its own range of numbers, so that a constant of one is
// refused in the place of another.
#pragma once

#include <string_view>

#include "certa/array.hpp"
#include "certa/certa.h"

namespace certa::capi {

/// Consecutive constants, in the order of the C++ enumeration that they stand for.
struct Enumeration {
  std::int32_t first;
  std::int32_t last;
  std::string_view first_name;
  std::string_view last_name;
  /// For messages, as in "2003, which in certa.h is a reduction".
  std::string_view meaning;

  constexpr bool holds(std::int32_t value) const { return value >= first && value <= last; }
};

#define CERTA_ENUMERATION(name, first, last, meaning) \
  inline constexpr Enumeration name { first, last, #first, #last, meaning }
CERTA_ENUMERATION(check_settings, CERTA_CHECK_ON, CERTA_CHECK_STRICT, "a setting of the check");
CERTA_ENUMERATION(fft_kinds, CERTA_FFT, CERTA_IRFFT, "a kind of Fourier transform");
CERTA_ENUMERATION(fft_norms, CERTA_NORM_BACKWARD, CERTA_NORM_FORWARD, "a scaling of a Fourier transform");
CERTA_ENUMERATION(dtypes, CERTA_UINT8, CERTA_COMPLEX128, "an element type");
CERTA_ENUMERATION(ops, CERTA_OP_NONE, CERTA_OP_ADJOINT, "a transposition of a matrix");
CERTA_ENUMERATION(sides, CERTA_LEFT, CERTA_RIGHT, "a side");
CERTA_ENUMERATION(triangles, CERTA_LOWER, CERTA_UPPER, "a triangle");
CERTA_ENUMERATION(diagonals, CERTA_DIAGONAL_STORED, CERTA_DIAGONAL_UNIT, "a kind of diagonal");
CERTA_ENUMERATION(functions, CERTA_NEGATIVE, CERTA_TANH, "a function for certa_map");
CERTA_ENUMERATION(operations, CERTA_ADD, CERTA_MAXIMUM, "an operation for certa_arithmetic");
CERTA_ENUMERATION(reductions, CERTA_SUM, CERTA_NORM, "a reduction for certa_reduce");
CERTA_ENUMERATION(scans, CERTA_SUM, CERTA_MAX, "a reduction for certa_scan");
CERTA_ENUMERATION(sparse_formats, CERTA_TRIPLETS, CERTA_CSC, "a sparse format");
CERTA_ENUMERATION(greek_sets, CERTA_GREEKS_NONE, CERTA_GREEKS_ALL, "a set of Greeks");
CERTA_ENUMERATION(mersenne_tests, CERTA_PRP, CERTA_LL, "a test of a Mersenne number");
CERTA_ENUMERATION(contracts, CERTA_EUROPEAN, CERTA_HESTON, "a contract");
CERTA_ENUMERATION(option_types, CERTA_CALL_OPTION, CERTA_PUT_OPTION, "an option type");
#undef CERTA_ENUMERATION

/// The place of `value` in the enumeration, from 0. Throws for any other value, and names the parameter.
int place_in(const Enumeration& enumeration, std::int32_t value, std::string_view parameter);

/// The C++ enumerator that `value` stands for.
template <class Enum>
Enum choice(const Enumeration& enumeration, std::int32_t value, std::string_view parameter) {
  return static_cast<Enum>(place_in(enumeration, value, parameter));
}

/// Whether a yes-or-no argument is other than 0. Throws for a constant of an enumeration, which would always mean yes.
bool flag(std::int32_t value, std::string_view parameter);

constexpr std::int32_t constant_of(DType dtype) { return dtypes.first + static_cast<std::int32_t>(dtype); }

}  // namespace certa::capi

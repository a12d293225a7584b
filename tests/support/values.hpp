// Arrays of any numeric type, to and from complex doubles.
#pragma once

#include <random>

#include "support/support.hpp"

namespace certa::testing {

using Values = std::vector<std::complex<double>>;

inline constexpr std::array floating_types{DType::float32, DType::float64, DType::complex64, DType::complex128};

/// A real type drops the imaginary parts.
Array array_of(DType dtype, const Shape& shape, const Values& values);
/// In row-major order.
Values values_of(Context& context, const Array& array);

enum class Flavour { normal, constant, cancelling, badly_scaled, subnormal, huge, with_nan, with_infinity, count };
Array random_array(std::mt19937_64& random, DType dtype, const Shape& shape, Flavour flavour = Flavour::normal);

/// Within `roundings` unit roundoffs of the type, relative to the largest expected value.
::testing::AssertionResult near(const Values& found, const Values& expected, DType dtype, double roundings);

/// These are computed in quadruple precision, since MinGW's sinl and cosl lose digits at large angles.
long double precise_sine(long double angle);
long double precise_cosine(long double angle);

/// What a broken library does to its row-major result.
enum class Sabotage { nothing_done, zeros, transposed, last_row_dropped, one_entry, count };
/// Runs `compute`, which fills the matrix `result`, and spoils the outcome.
void sabotage(Context& context, Sabotage kind, const Array& result, const std::function<void()>& compute);

}  // namespace certa::testing

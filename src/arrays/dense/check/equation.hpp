// The equation that the result of every level-3 routine must satisfy, and the bounds on its rounding errors.
#pragma once

#include "arrays/dense/matrix.hpp"

namespace certa::arrays::dense {

/// alpha[0] left[0] right[0] + alpha[1] left[1] right[1] + beta addend = result, for each matrix of a batch.
///
/// Only the first `products` products are present. An addend or a result that does not exist counts as 0.
struct Equation {
  int products = 0;
  Complex<double> alpha[2]{};
  Matrix left[2]{};
  Matrix right[2]{};
  Complex<double> beta{};
  Matrix addend{};
  Matrix result{};
  std::int64_t batch = 1;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// The relative error that OpenBLAS or cuBLAS, "the library", may give its operands: that of TF32, or 0.
  double operand_rounding = 0;

  /// The number of terms that the products add into one entry.
  CERTA_INLINE std::int64_t depth() const { return products * left[0].columns; }
};

/// Bounds the error of an entry, relative to the sum of its terms' magnitudes, in any order of summation.
///
/// For the library that is gamma(n) = n u / (1 - n u), from Higham's "Accuracy and Stability of Numerical Algorithms",
/// where u is the unit roundoff, and n is the depth plus 6 roundings for alpha and beta. The check's own sum of
/// `check_terms` terms in double precision adds its own error. The bound is infinite once n u reaches 1/2.
template <class T>
CERTA_INLINE double worst_relative_error(const Equation& equation, std::int64_t check_terms) {
  // A complex product has a larger error, and `magnitude`, |re| + |im|, overstates a modulus by up to sqrt(2).
  constexpr double complex_factor = 3;
  const double nu = static_cast<double>(equation.depth() + 6) * math::precision_of<T>().unit_roundoff;
  const double of_check = static_cast<double>(check_terms + 8) * math::epsilon;
  const double total = (nu < 0.5 ? nu / (1 - nu) : HUGE_VAL) + of_check + 2 * equation.operand_rounding;
  return std::is_floating_point_v<T> ? total : complex_factor * total;
}

/// Bounds the absolute error that underflow can add to one entry, even if subnormal numbers are flushed to zero. Each
/// operation can then lose up to the smallest normal number, and alpha may scale that loss up.
template <class T>
CERTA_INLINE double underflow_error(const Equation& equation) {
  return 4 * static_cast<double>(equation.depth() + 2) * math::precision_of<T>().smallest_normal *
         math::fmax(magnitude(equation.alpha[0]), 1.0);
}

}  // namespace certa::arrays::dense

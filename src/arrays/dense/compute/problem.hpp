// The nine routines of BLAS level 3 in one form, which the public functions fill in and compute.hpp computes.
#pragma once

#include <cstdint>
#include <limits>

#include "arrays/dense/matrix.hpp"
#include "arrays/dense/routine.hpp"
#include "certa/array.hpp"

namespace certa::arrays::dense {

/// With ' for the transpose, or for the adjoint if the result is Hermitian, the routines compute:
///
///   gemm, symm, hemm, trmm   result = alpha a b + beta addend, where `a` may have a structure
///   syrk, herk               one triangle of result = alpha a a' + beta addend, and `b` does not exist
///   syr2k, her2k             one triangle of result = alpha a b' + alpha' b a' + beta addend
///   trsm                     the solution of a result = alpha b
struct Problem {
  Routine routine = Routine::gemm;
  DType dtype = DType::float64;
  /// Whether the matrices are all on the executor's GPU. Otherwise they are all on the host.
  bool resident = false;
  bool allow_tf32 = false;
  std::int64_t batch = 1;
  Complex<double> alpha{1, 0};
  Complex<double> beta{};
  Matrix a{};
  Matrix b{};
  /// Its data pointer is null if beta is 0.
  Matrix addend{};
  /// It is row-major, and overlaps no input.
  Matrix result{};

  /// The inner dimension of the product, which is BLAS's k.
  std::int64_t depth() const { return a.columns; }
};

/// OpenBLAS takes sizes and leading dimensions as 32-bit integers.
inline constexpr std::int64_t max_blas_size = std::numeric_limits<std::int32_t>::max();

/// Whether BLAS can address the matrix as rows that are each contiguous.
inline bool has_contiguous_rows(const Matrix& matrix) {
  const bool rows_are_contiguous = matrix.column_stride == 1 || matrix.columns <= 1;
  const bool rows_are_apart = matrix.row_stride >= matrix.columns && matrix.row_stride <= max_blas_size;
  return rows_are_contiguous && (matrix.rows <= 1 || rows_are_apart);
}

}  // namespace certa::arrays::dense

// The arguments of a level-3 call, as both of BLAS's interfaces give them.
#pragma once

#include <complex>
#include <optional>

#include "arrays/dense/routine.hpp"
#include "certa/array.hpp"

namespace certa::blas {

using arrays::dense::Routine;

/// The letter that stands for a CBLAS enumerator that is not valid.
inline constexpr char invalid_letter = '?';

/// The fields have the Fortran interface's names and letters. A routine ignores those that it lacks. syrk and herk have
/// their `a` in `b` too, and trmm and trsm have their `b` in `c` too.
struct Arguments {
  Routine routine;
  DType dtype;
  /// L or R, for left or right.
  char side = 'L';
  /// L or U, for lower or upper.
  char triangle = 'L';
  /// N, T or C, for none, transpose or adjoint. R, an extension, is the conjugate without a transpose.
  char op_a = 'N';
  char op_b = 'N';
  /// N or U, for a stored or a unit diagonal.
  char diagonal = 'N';
  int m = 0;
  int n = 0;
  int k = 0;
  std::complex<double> alpha{};
  std::complex<double> beta{};
  const void* a = nullptr;
  int lda = 0;
  const void* b = nullptr;
  int ldb = 0;
  void* c = nullptr;
  int ldc = 0;
};

/// The rows and columns of a and b as they are stored, and of c.
struct Shapes {
  Shape a;
  Shape b;
  Shape c;
};

// These two take a column-major call with capital letters.

Shapes shapes_of(const Arguments& call);
/// The position in the Fortran call, from 1, of the first argument that is not valid.
std::optional<int> first_invalid_argument(const Arguments& call, const Shapes& shapes);

/// The column-major call that does the same as a row-major one.
Arguments as_column_major(Arguments call);

}  // namespace certa::blas

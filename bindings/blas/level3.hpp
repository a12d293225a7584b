// BLAS's level-3 arguments, as both its interfaces give them.
#pragma once

#include "arrays/dense/library.hpp"
#include "certa/array.hpp"

namespace certa::blas {

/// Column-major. A routine ignores the fields that it lacks; trmm and trsm have their `b` in `c` too.
struct Arguments {
  arrays::dense::Routine routine;
  DType dtype;
  char side = 'L';
  char triangle = 'L';
  char op_a = 'N';
  char op_b = 'N';
  char diagonal = 'N';
  int m = 0, n = 0, k = 0;
  std::complex<double> alpha{}, beta{};
  const void* a = nullptr;
  int lda = 0;
  const void* b = nullptr;
  int ldb = 0;
  void* c = nullptr;
  int ldc = 0;
};

/// Passes a bad argument to xerbla_. Any other error prints its diagnosis and aborts.
void call(Arguments x) noexcept;

/// The same for CBLAS, whose enumerators are in the fields as letters.
void call(int layout, Arguments x) noexcept;

}  // namespace certa::blas

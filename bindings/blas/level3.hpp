// Runs a call of BLAS through certa's checked routines.
//
// An invalid argument goes to xerbla_. BLAS cannot return any other error, so that prints its diagnosis and aborts.
#pragma once

#include "blas/arguments.hpp"

namespace certa::blas {

void run_fortran_call(Arguments call) noexcept;

/// `layout` is CblasRowMajor or CblasColMajor. The other enumerators have been turned into letters.
void run_cblas_call(int layout, const Arguments& call) noexcept;

}  // namespace certa::blas

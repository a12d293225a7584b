// The one level-3 routine that libcerta_blas needs beyond the public header.
#pragma once

#include "certa/dense.hpp"

namespace certa::arrays::dense {

/// trsm as BLAS defines it: a zero on the diagonal gives infinities, and no error.
Report trsm_allowing_zeros(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha,
                           const Array& a, const Array& b);

}  // namespace certa::arrays::dense

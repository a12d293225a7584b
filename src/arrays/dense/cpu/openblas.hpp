// The CPU's level-3 BLAS: unchecked calls of OpenBLAS.
#pragma once

#include "arrays/dense/blas_call.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::dense {

/// Makes the call on the queue's threads. OpenBLAS cannot be interrupted, so a long gemm is made as several calls,
/// between which it may throw `cancelled`.
void call_openblas(const runtime::Queue& queue, const BlasCall& call);

}  // namespace certa::arrays::dense

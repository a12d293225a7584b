// Copies between batches of matrices of one shape and any strides, on the queue's device.
#pragma once

#include "arrays/dense/matrix.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::dense {

/// Copies the entries that `to` stores, which may be only a triangle. They are conjugated if `from.conjugated` is set.
void copy(const runtime::Queue& queue, DType dtype, const Matrix& from, const Matrix& to, std::int64_t batch);

/// Checks that `to` holds such a copy, bit for bit.
runtime::CheckResult check_copy(const runtime::Queue& queue, DType dtype, const Matrix& from, const Matrix& to,
                                std::int64_t batch);

}  // namespace certa::arrays::dense

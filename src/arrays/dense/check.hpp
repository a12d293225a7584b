// Runs the tasks of dense/tasks.hpp.
#pragma once

#include "arrays/dense/tasks.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::dense {

/// Copies the entries that `to` stores, conjugated if `from` is.
void copy(const runtime::Queue& queue, DType dtype, const Matrix& from, const Matrix& to, std::int64_t batch);
/// Whether such a copy is there, bit for bit.
runtime::CheckResult compare(const runtime::Queue& queue, DType dtype, const Matrix& from, const Matrix& to,
                             std::int64_t batch);

runtime::CheckResult check(const runtime::Queue& queue, DType dtype, const Equation& equation);
/// The working memory of `check`.
std::int64_t check_bytes(std::int64_t batch, std::int64_t rows, std::int64_t columns, std::int64_t depth);

void substitute(const runtime::Queue& queue, DType dtype, const Matrix& triangle, const Matrix& given,
                const Matrix& solution, Complex<double> alpha);

}  // namespace certa::arrays::dense

// Runs the tasks of dense/tasks.hpp.
#pragma once

#include "core/worker.hpp"
#include "dense/tasks.hpp"

namespace certa::dense {

extern const core::Embedded dense_kernels;

/// Copies the entries that `to` stores, conjugated if `from` is.
void copy(const core::Worker& worker, DType dtype, const Matrix& from, const Matrix& to, std::int64_t batch);
/// Whether such a copy is there, bit for bit.
core::Findings compare(const core::Worker& worker, DType dtype, const Matrix& from, const Matrix& to,
                       std::int64_t batch);

core::Findings check(const core::Worker& worker, DType dtype, const Equation& equation);
/// The working memory of `check`.
std::int64_t check_bytes(std::int64_t batch, std::int64_t rows, std::int64_t columns, std::int64_t depth);

void substitute(const core::Worker& worker, DType dtype, const Matrix& triangle, const Matrix& given,
                const Matrix& solution, Complex<double> alpha);

}  // namespace certa::dense

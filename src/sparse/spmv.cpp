// The public products.
#include <fmt/core.h>

#include "sparse/storage.hpp"

namespace certa {
namespace sparse {
namespace {

constexpr std::string_view operation = "spmv";

/// `role` is x or y, and must have `wanted` rows where the matrix's other side has `other`.
void inspect_operand(const SparseMatrix& a, Op op, std::string_view role, const Array& operand, std::int64_t wanted,
                     std::int64_t other) {
  if (operand.dtype() != a.dtype()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("spmv: the matrix holds {} and {} holds {}", name(a.dtype()), role, name(operand.dtype())),
                "Convert them to one type.");
  }
  const Shape& shape = operand.shape();
  const bool has_rank = shape.size() == 1 || shape.size() == 2;
  if (has_rank && shape[0] == wanted) {
    return;
  }
  const bool is_swapped = has_rank && shape[0] == other;
  const bool is_transposed = shape.size() == 2 && shape[1] == wanted;
  throw Error(
      ErrorCode::shape_mismatch,
      fmt::format("spmv: {} has shape {}, but {}a matrix of shape {} needs a length of {}{}", role, to_string(shape),
                  op == Op::none ? "" : "the transpose of ", to_string(a.shape()), wanted,
                  is_swapped ? "; it has that of the other dimension, as if rows and columns were swapped" : ""),
      is_swapped      ? "Swap the matrix's rows and columns, or change whether the product is transposed."
      : is_transposed ? fmt::format("Transpose {}.", role)
                      : "Pass a vector of that length, or a matrix with that many rows.");
}

/// The shape of op(a) x.
Shape inspect_product(const SparseMatrix& a, Op op, const Array& x) {
  const std::int64_t rows = a.shape()[op == Op::none ? 0 : 1];
  inspect_operand(a, op, "x", x, a.shape()[op == Op::none ? 1 : 0], rows);
  Shape shape = x.shape();
  shape[0] = rows;
  return shape;
}

/// Scattering would need atomics, whose order varies, so a transposed product has a layout of its own.
SparseMatrix operator_for(Context& context, const SparseMatrix& a, Op op) {
  if (op == Op::none) {
    return a;
  }
  const std::scoped_lock lock(a.held().mutex);
  std::optional<SparseMatrix>& kept = a.held().transpose;
  if (!kept) {
    kept = a.transposed(context);
  }
  return *kept;
}

/// Into a new array on `destination`.
Result compute(Context& context, Op op, Scalar alpha, const SparseMatrix& a, const Array& x, Scalar beta,
               const Array& addend, const Shape& shape, Device destination) {
  const SparseMatrix matrix = operator_for(context, a, op);
  const Storage& storage = matrix.held().storage;
  Result result;
  result.report = core::run_checked(context.executor(), operation, inputs_of(context, matrix), [&](Device device) {
    const core::Worker worker(context.executor(), device, operation, sparse_kernels);
    const Array operand = core::placed_on(context, device, x);
    const Array old = beta != 0.0 ? core::placed_on(context, device, addend) : Array();
    const Array y = worker.array(a.dtype(), shape);
    const Product product{.layout = storage.layout(),
                          .conjugates = op == Op::adjoint,
                          .width = shape.size() == 2 ? shape[1] : 1,
                          .x = operand.data(),
                          .y = y.data(),
                          .addend = old.data(),
                          .alpha = {alpha.real(), alpha.imag()},
                          .beta = {beta.real(), beta.imag()},
                          .scales = alpha != 1.0 || beta != 0.0};
    core::Verdict verdict =
        core::open_verdict(worker, multiply(worker, storage, product), "projection on the original entries");
    if (worker.checks()) {
      core::add_findings(verdict, check_product(worker, storage, product));
    }
    worker.wait();
    result.array = core::placed_on(context, destination, y);
    return verdict;
  });
  return result;
}

}  // namespace
}  // namespace sparse

Result matmul(Context& context, const SparseMatrix& a, const Array& x, Op op) {
  return sparse::compute(context, op, 1, a, x, 0, {}, sparse::inspect_product(a, op, x), x.device());
}

Report spmv(Context& context, Op op, Scalar alpha, const SparseMatrix& a, const Array& x, Scalar beta, const Array& y) {
  const Shape shape = sparse::inspect_product(a, op, x);
  sparse::inspect_operand(a, op, "y", y, shape[0], x.shape()[0]);
  if (y.shape() != shape) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("spmv: x has shape {} and y has shape {}", to_string(x.shape()), to_string(y.shape())),
                fmt::format("Give y the shape {}.", to_string(shape)));
  }
  if (!core::is_complex(a.dtype()) && (alpha.imag() != 0 || beta.imag() != 0)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("spmv: alpha or beta is complex, and the matrix holds {}", name(a.dtype())),
                "Pass real numbers, or a complex matrix.");
  }
  core::require_writable(context, sparse::operation, y);
  Result result = sparse::compute(context, op, alpha, a, x, beta, y, shape, y.device());
  core::assign(context, y, result.array);
  return std::move(result.report);
}

}  // namespace certa

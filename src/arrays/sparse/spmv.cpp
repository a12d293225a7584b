// The public products.
#include <fmt/core.h>

#include "arrays/sparse/operand.hpp"
#include "arrays/sparse/storage.hpp"

namespace certa {
namespace arrays::sparse {
namespace {

constexpr std::string_view operation = "spmv";

/// `role` is x or y.
void inspect_operand(const SparseMatrix& a, Op op, std::string_view role, const Array& operand) {
  if (operand.dtype() == DType::uint8) {
    throw Error(ErrorCode::invalid_argument, fmt::format("spmv: {} holds uint8", role),
                "Pass integers or floating-point numbers of 32 or 64 bits.");
  }
  require_operand_shape(a.shape(), op, role, operand.shape());
}

/// The shape of op(a) x.
Shape inspect_product(const SparseMatrix& a, Op op, const Array& x) {
  const std::int64_t rows = a.shape()[op == Op::none ? 0 : 1];
  inspect_operand(a, op, "x", x);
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

/// The matrix with its storage in the floating-point type `dtype`. A copy is kept, as a solver repeats its product.
SparseMatrix promoted(Context& context, const SparseMatrix& a, DType dtype) {
  Held& held = a.held();
  if (held.storage.dtype() == dtype) {
    return a;
  }
  const std::scoped_lock lock(held.mutex);
  if (!held.promoted.contains(dtype)) {
    Triplets entries = a.to_triplets(context);
    entries.values = runtime::converted(context, entries.values, dtype);
    held.promoted.emplace(dtype, SparseMatrix::from_triplets(context, a.shape(), entries));
  }
  return held.promoted.at(dtype);
}

/// In the floating-point type of x, into a new array on `destination`.
Result compute(Context& context, Op op, Scalar alpha, const SparseMatrix& a, const Array& x, Scalar beta,
               const Array& addend, const Shape& shape, Device destination) {
  const SparseMatrix matrix = operator_for(context, promoted(context, a, x.dtype()), op);
  const Storage& storage = matrix.held().storage;
  Result result;
  result.report = runtime::run_checked(context.executor(), operation, inputs_of(context, matrix), [&](Device device) {
    const runtime::Queue queue(context.executor(), device, operation);
    const Array operand = runtime::placed_on(context, device, x);
    const Array old = beta != 0.0 ? runtime::placed_on(context, device, addend) : Array();
    const Array y = queue.array(x.dtype(), shape);
    const Product product{.layout = storage.layout(),
                          .conjugates = op == Op::adjoint,
                          .width = shape.size() == 2 ? shape[1] : 1,
                          .x = operand.data(),
                          .y = y.data(),
                          .addend = old.data(),
                          .alpha = {alpha.real(), alpha.imag()},
                          .beta = {beta.real(), beta.imag()},
                          .scales = alpha != 1.0 || beta != 0.0};
    runtime::AttemptReport verdict =
        queue.begin_report(multiply(queue, storage, product), "projection on the original entries");
    if (queue.checks()) {
      verdict.add(check_product(queue, storage, product));
    }
    queue.wait();
    result.array = runtime::placed_on(context, destination, y);
    return verdict;
  });
  return result;
}

Result multiply_integers(Context& context, Op op, const SparseMatrix& a, int bit_length, const Array& x,
                         const Shape& shape) {
  const auto product_by = [&](arrays::integers::Digit digit) -> arrays::integers::DigitProduct {
    const SparseMatrix digits = digit.width >= bit_length ? a : digit_of(context, a, digit);
    return
        [&, digits](const Array& right) { return compute(context, op, 1, digits, right, 0, {}, shape, Device::cpu()); };
  };
  const arrays::integers::IntegerOperator left{
      .bit_length = bit_length, .terms = std::min(x.shape()[0], a.entries()), .product_by = product_by};
  Result result = arrays::integers::integer_product(context, operation, left, x,
                                                    arrays::integers::product_type(a.dtype(), x.dtype()));
  result.array = runtime::placed_on(context, x.device(), result.array);
  return result;
}

}  // namespace
}  // namespace arrays::sparse

Result matmul(Context& context, const SparseMatrix& a, const Array& x, Op op) {
  const Shape shape = arrays::sparse::inspect_product(a, op, x);
  if (const std::optional<arrays::sparse::Integers>& integers = a.held().integers;
      integers && runtime::is_integer(x.dtype())) {
    return arrays::sparse::multiply_integers(context, op, a, integers->bit_length, x, shape);
  }
  const Array operand = runtime::converted(context, x, runtime::common_floating(a.dtype(), x.dtype()));
  return arrays::sparse::compute(context, op, 1, a, operand, 0, {}, shape, x.device());
}

Report spmv(Context& context, Op op, Scalar alpha, const SparseMatrix& a, const Array& x, Scalar beta, const Array& y) {
  const Shape shape = arrays::sparse::inspect_product(a, op, x);
  arrays::sparse::inspect_operand(a, op, "y", y);
  if (y.shape() != shape) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("spmv: x has shape {} and y has shape {}", to_string(x.shape()), to_string(y.shape())),
                fmt::format("Give y the shape {}.", to_string(shape)));
  }
  if (const DType needed = runtime::common_floating(a.dtype(), x.dtype());
      runtime::common_floating(needed, y.dtype()) != y.dtype()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("spmv: the matrix holds {} and x holds {}, but y holds {}", name(a.dtype()),
                            name(x.dtype()), name(y.dtype())),
                fmt::format("Give y the type {}. For an exact product of integers, call matmul.", name(needed)));
  }
  if (!runtime::is_complex(y.dtype()) && (alpha.imag() != 0 || beta.imag() != 0)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("spmv: alpha or beta is complex, and y holds {}", name(y.dtype())),
                "Pass real numbers, or a complex y.");
  }
  runtime::require_writable(context, arrays::sparse::operation, y);
  Result result = arrays::sparse::compute(context, op, alpha, a, runtime::converted(context, x, y.dtype()), beta, y,
                                          shape, y.device());
  runtime::assign(context, y, result.array);
  return std::move(result.report);
}

}  // namespace certa

// The public products, matmul and spmv. They validate the operands, promote their types, and run the checked product.
#include "arrays/sparse/spmv.hpp"

#include <fmt/core.h>

#include <mutex>

#include "arrays/integers/integer_product.hpp"
#include "arrays/sparse/backend.hpp"
#include "arrays/sparse/check/product_check.hpp"
#include "arrays/sparse/product/product.hpp"
#include "arrays/sparse/state.hpp"
#include "certa/detail/lazy_routine.hpp"
#include "runtime/seal.hpp"

namespace certa {
namespace arrays::sparse {
namespace {

std::string_view letter_of(Operand operand) { return operand == Operand::x ? "x" : "y"; }

/// `array` is an Array or a LazyArray.
void validate_operand(std::string_view operation, const SparseMatrix& a, Op op, Operand operand, const auto& array) {
  if (!runtime::is_numeric(array.dtype())) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("{}: {} holds {}, which is not supported", operation, letter_of(operand), name(array.dtype())),
        "Pass integers or floating-point numbers of 32 or 64 bits.");
  }
  require_operand_shape(operation, a.shape(), op, operand, array.shape());
}

/// The shape of op(a) x, given that of a validated x.
Shape result_shape(const SparseMatrix& a, Op op, Shape shape) {
  shape[0] = a.shape()[op == Op::none ? 0 : 1];
  return shape;
}

/// A transposed product from the same storage would scatter with atomic additions, whose order varies from run to run.
/// So the matrix keeps a transposed copy.
SparseMatrix cached_transpose(Context& context, const SparseMatrix& a) {
  MatrixState& state = a.state();
  const std::scoped_lock lock(state.mutex);
  if (!state.transpose) {
    state.transpose = a.transposed(context);
  }
  return *state.transpose;
}

/// The matrix with its storage in the floating-point type `dtype`. A copy is kept, as a solver repeats its product.
SparseMatrix cached_promotion(Context& context, const SparseMatrix& a, DType dtype) {
  MatrixState& state = a.state();
  if (state.storage.dtype() == dtype) {
    return a;
  }
  const std::scoped_lock lock(state.mutex);
  if (!state.promoted.contains(dtype)) {
    Triplets entries = a.to_triplets(context);
    entries.values = runtime::converted(context, entries.values, dtype);
    state.promoted.emplace(dtype, SparseMatrix::from_triplets(context, a.shape(), entries));
  }
  return state.promoted.at(dtype);
}

/// What alpha op(A) x + beta addend needs beside A.
struct ProductRequest {
  std::string_view operation;
  Op op;
  /// Its floating-point type is that of the whole product.
  Array x;
  Scalar alpha = 1;
  Scalar beta = 0;
  /// It is read only if beta is not 0.
  Array addend{};
  Device result_device;
};

/// Computes and checks the product, in a new array.
Result checked_product(Context& context, const SparseMatrix& a, const ProductRequest& request) {
  const SparseMatrix promoted = cached_promotion(context, a, request.x.dtype());
  const SparseMatrix matrix = request.op == Op::none ? promoted : cached_transpose(context, promoted);
  const Storage& storage = matrix.state().storage;
  const Shape shape = result_shape(a, request.op, request.x.shape());
  Result result;
  const auto attempt = [&](Device device) {
    const runtime::Queue queue(context.executor(), device, request.operation);
    const Array x = runtime::placed_on(context, device, request.x);
    const Array addend = request.beta != 0.0 ? runtime::placed_on(context, device, request.addend) : Array();
    Array y = queue.array(x.dtype(), shape);
    Spmv spmv{.matrix = storage.view(),
              .conjugates = request.op == Op::adjoint,
              .width = shape.size() == 2 ? shape[1] : 1,
              .x = x.address(),
              .y = y.address(),
              .addend = addend.address(),
              .alpha = {request.alpha.real(), request.alpha.imag()},
              .beta = {request.beta.real(), request.beta.imag()},
              .is_scaled = request.alpha != 1.0 || request.beta != 0.0};
    std::string method = multiply(queue, storage, spmv);
    runtime::verify(queue, addend);
    if (backend_for(queue).check_takes_checksums() && request.alpha != 0.0) {
      spmv.checksums = {.x = runtime::verify_as_loaded(queue, x), .y = runtime::seal_as_stored(queue, y)};
    } else {
      runtime::verify(queue, x);
      runtime::seal_result(queue, y);
    }
    runtime::AttemptReport report = queue.begin_report(std::move(method), product_check_name);
    if (queue.checks()) {
      report.add(check_product(queue, storage, spmv));
    }
    queue.wait();
    result.array = runtime::placed_on(context, request.result_device, y);
    return report;
  };
  result.report = runtime::run_checked(context.executor(), request.operation,
                                       location_of(context, request.operation, matrix), attempt);
  return result;
}

/// A float64 matrix that holds one digit, which is a range of bits, of each of a's integers.
SparseMatrix digit_matrix(Context& context, const SparseMatrix& a, integers::Digit digit) {
  Triplets entries = a.to_triplets(context);
  entries.values = integers::digit_of(context, "matmul", entries.values.to_host(context), digit);
  return SparseMatrix::from_triplets(context, a.shape(), entries);
}

/// The exact product of integers, as a sum of float64 products of their digits. See integers/integer_product.hpp.
Result exact_integer_product(Context& context, std::string_view operation, const SparseMatrix& a, const Array& x,
                             Op op) {
  runtime::verify_now(context, operation, {&x});
  const int bit_length = a.state().integers->bit_length;
  const auto product_by = [&](integers::Digit digit) -> integers::DigitProduct {
    const SparseMatrix digits = digit.width >= bit_length ? a : digit_matrix(context, a, digit);
    return [&context, operation, op, digits](const Array& x_digits) {
      return checked_product(context, digits,
                             {.operation = operation, .op = op, .x = x_digits, .result_device = Device::cpu()});
    };
  };
  const integers::IntegerOperator left{
      .bit_length = bit_length, .terms = std::min(x.shape()[0], a.entries()), .product_by = product_by};
  Result result = integers::integer_product(context, operation, left, x, integers::product_type(a.dtype(), x.dtype()));
  result.array = runtime::placed_on(context, x.device(), result.array);
  return result;
}

/// Throws unless y can receive alpha op(a) x + beta y, for a validated x.
void validate_spmv_output(Op op, Scalar alpha, const SparseMatrix& a, const Array& x, Scalar beta, const Array& y) {
  validate_operand("spmv", a, op, Operand::y, y);
  if (const Shape shape = result_shape(a, op, x.shape()); y.shape() != shape) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("spmv: x has shape {} and y has shape {}, but they need the same number of columns",
                            to_string(x.shape()), to_string(y.shape())),
                fmt::format("Give y the shape {}.", to_string(shape)));
  }
  const DType needed = runtime::common_floating(a.dtype(), x.dtype());
  if (runtime::common_floating(needed, y.dtype()) != y.dtype()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("spmv: the matrix holds {} and x holds {}, but y holds {}", name(a.dtype()),
                            name(x.dtype()), name(y.dtype())),
                fmt::format("Give y the type {}. For an exact product of integers, call matmul.", name(needed)));
  }
  if (!runtime::is_complex(y.dtype()) && (alpha.imag() != 0 || beta.imag() != 0)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("spmv: alpha or beta is complex, but y holds {}", name(y.dtype())),
                "Pass real numbers, or a complex y.");
  }
}

}  // namespace

void require_operand_shape(std::string_view operation, const Shape& matrix, Op op, Operand operand,
                           const Shape& shape) {
  const int x_axis = op == Op::none ? 1 : 0;
  const int axis = operand == Operand::x ? x_axis : 1 - x_axis;
  const bool is_vector_or_matrix = shape.size() == 1 || shape.size() == 2;
  if (is_vector_or_matrix && shape[0] == matrix[axis]) {
    return;
  }
  const std::string problem =
      fmt::format("{}: {} has shape {}, but {}a matrix of shape {} needs a length of {}", operation, letter_of(operand),
                  to_string(shape), op == Op::none ? "" : "the transpose of ", to_string(matrix), matrix[axis]);
  if (is_vector_or_matrix && shape[0] == matrix[1 - axis]) {
    throw Error(ErrorCode::shape_mismatch,
                problem + "; it has that of the other dimension, as if rows and columns were swapped",
                "Swap the matrix's rows and columns, or change whether the product is transposed.");
  }
  if (shape.size() == 2 && shape[1] == matrix[axis]) {
    throw Error(ErrorCode::shape_mismatch, problem, fmt::format("Transpose {}.", letter_of(operand)));
  }
  throw Error(ErrorCode::shape_mismatch, problem, "Pass a vector of that length, or a matrix with that many rows.");
}

Result named_matmul(Context& context, std::string_view operation, const SparseMatrix& a, const Array& x, Op op) {
  validate_operand(operation, a, op, Operand::x, x);
  if (runtime::is_integer(a.dtype()) && runtime::is_integer(x.dtype())) {
    return exact_integer_product(context, operation, a, x, op);
  }
  return checked_product(context, a,
                         {.operation = operation,
                          .op = op,
                          .x = runtime::converted(context, x, runtime::common_floating(a.dtype(), x.dtype())),
                          .result_device = x.device()});
}

}  // namespace arrays::sparse

Result matmul(Context& context, const SparseMatrix& a, const Array& x, Op op) {
  return arrays::sparse::named_matmul(context, "matmul", a, x, op);
}

LazyArray lazy::matmul(const SparseMatrix& a, const LazyArray& x, Op op) {
  arrays::sparse::validate_operand("matmul", a, op, arrays::sparse::Operand::x, x);
  if (a.device() != x.device()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("matmul: the matrix is on {}, and x on {}", to_string(a.device()), to_string(x.device())),
                "Move x to the matrix's device.");
  }
  const bool is_exact = runtime::is_integer(a.dtype()) && runtime::is_integer(x.dtype());
  const DType dtype =
      is_exact ? arrays::integers::product_type(a.dtype(), x.dtype()) : runtime::common_floating(a.dtype(), x.dtype());
  const std::int64_t columns = x.shape().size() == 2 ? x.shape()[1] : 1;
  // A sparse product is bound by memory, so an entry takes as long as many operations of a dense one.
  constexpr double operations_per_entry = 20;
  constexpr std::int64_t index_bytes = 8;
  return detail::record_routine(
      {.name = "matmul",
       .dtype = dtype,
       .shape = arrays::sparse::result_shape(a, op, x.shape()),
       .operations = operations_per_entry * static_cast<double>(a.entries()) * static_cast<double>(columns),
       .can_overflow = is_exact,
       .captured_bytes = a.entries() * (item_size(a.dtype()) + index_bytes) + a.shape()[0] * index_bytes,
       .run = [a, op](Context& context,
                      std::span<const Array> operands) { return certa::matmul(context, a, operands[0], op); }},
      {x.dtype() == dtype ? x : x.astype(dtype)});
}

Report spmv(Context& context, Op op, Scalar alpha, const SparseMatrix& a, const Array& x, Scalar beta, const Array& y) {
  constexpr std::string_view operation = "spmv";
  arrays::sparse::validate_operand(operation, a, op, arrays::sparse::Operand::x, x);
  arrays::sparse::validate_spmv_output(op, alpha, a, x, beta, y);
  runtime::require_writable(context, operation, y);
  // The product goes to a new array first, so that y may overlap x, and is unchanged by an error or a cancellation.
  Result result = arrays::sparse::checked_product(context, a,
                                                  {.operation = operation,
                                                   .op = op,
                                                   .x = runtime::converted(context, x, y.dtype()),
                                                   .alpha = alpha,
                                                   .beta = beta,
                                                   .addend = y,
                                                   .result_device = y.device()});
  runtime::assign(context, y, result.array);
  return std::move(result.report);
}

}  // namespace certa

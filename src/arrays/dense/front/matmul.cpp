// certa::matmul, with NumPy's rules for vectors and for batches. It validates the operands, and describes their product
// as a Problem (compute/problem.hpp). A call is resident if an operand is on the GPU, and its result then stays there.
#include <fmt/core.h>

#include <numeric>

#include "arrays/dense/compute/compute.hpp"
#include "arrays/dense/front/operands.hpp"
#include "arrays/integers/integer_product.hpp"

namespace certa::arrays::dense {
namespace {

Shape broadcast_batch_shapes(const Array& a, const Array& b) {
  Shape longer = batch_shape_of(a);
  Shape shorter = batch_shape_of(b);
  if (longer.size() < shorter.size()) {
    std::swap(longer, shorter);
  }
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& length = longer[longer.size() - shorter.size() + i];
    if (length == 1) {
      length = shorter[i];
    } else if (shorter[i] != length && shorter[i] != 1) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("matmul: a has shape {} and b has shape {}, and their batches do not broadcast",
                              to_string(a.shape()), to_string(b.shape())),
                  "Give the dimensions before the last two the same lengths, or 1.");
    }
  }
  return longer;
}

/// An operand as a batch of matrices on the device of the work, in which a vector is one row.
class MatmulOperand {
 public:
  MatmulOperand(Context& context, const Array& array, const Shape& batch_shape, bool resident) : given_(array) {
    // Even a view allocates, which is a noticeable cost for a small product on the host.
    if (resident || array.shape().size() > 2) {
      prepared_ = with_flat_batch(context, placed(context, array, resident), batch_shape);
    }
  }

  Matrix matrix() const {
    const Array& array = prepared_ ? *prepared_ : given_;
    if (array.shape().size() == 1) {
      return {.data = array.data(), .rows = 1, .columns = array.shape()[0], .column_stride = array.strides()[0]};
    }
    return matrix_of(array);
  }

 private:
  const Array& given_;
  std::optional<Array> prepared_;
};

Result floating_matmul(Context& context, const Array& a, const Array& b, const MatmulOptions& options) {
  require_one_floating_type("matmul", {{"a", a}, {"b", b}});
  const bool resident = any_resident(context, {{"a", a}, {"b", b}});
  require_dimensions("matmul", {"a", a}, 1);
  require_dimensions("matmul", {"b", b}, 1);
  const bool a_is_vector = a.shape().size() == 1;
  const bool b_is_vector = b.shape().size() == 1;
  if (a.shape().back() != b.shape()[b_is_vector ? 0 : b.shape().size() - 2]) {
    refuse_product("matmul", a.shape(), b.shape());
  }

  Shape shape = broadcast_batch_shapes(a, b);
  const MatmulOperand left(context, a, shape, resident);
  const MatmulOperand right(context, b, shape, resident);
  Problem problem{.dtype = a.dtype(),
                  .resident = resident,
                  .allow_tf32 = options.allow_tf32,
                  .batch = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()),
                  .a = left.matrix(),
                  .b = b_is_vector ? right.matrix().transposed() : right.matrix()};

  // The product lacks the dimension that a vector was given.
  shape.reserve(shape.size() + 2);
  if (!a_is_vector) {
    shape.push_back(problem.a.rows);
  }
  if (!b_is_vector) {
    shape.push_back(problem.b.columns);
  }
  Array product = new_result(context, a.dtype(), std::move(shape), resident);
  problem.result = Matrix::row_major(product.data(), problem.a.rows, problem.b.columns, true);
  Report report = compute(context.executor(), "matmul", problem);
  return {.array = std::move(product), .report = std::move(report)};
}

/// The exact product, from products of digits in float64 (see integer_product.hpp).
Result integer_matmul(Context& context, const Array& a, const Array& b) {
  const bool resident = any_resident(context, {{"a", a}, {"b", b}});
  require_dimensions("matmul", {"a", a}, 1);
  const Array a_on_host = a.to_host(context);
  const auto product_by = [&](integers::Digit digit) -> integers::DigitProduct {
    return [&context, digits = integers::digit_of(context, "matmul", a_on_host, digit)](const Array& right) {
      return floating_matmul(context, digits, right, {});
    };
  };
  const integers::IntegerOperator left{.bit_length = integers::bit_length(context, "matmul", a_on_host),
                                       .terms = a.shape().back(),
                                       .product_by = product_by};
  Result result = integers::integer_product(context, "matmul", left, b, integers::product_type(a.dtype(), b.dtype()));
  result.array = placed(context, result.array, resident);
  return result;
}

}  // namespace
}  // namespace certa::arrays::dense

namespace certa {

Result matmul(Context& context, const Array& a, const Array& b, const MatmulOptions& options) {
  if (runtime::is_integer(a.dtype()) && runtime::is_integer(b.dtype())) {
    return arrays::dense::integer_matmul(context, a, b);
  }
  return arrays::dense::floating_matmul(context, a, b, options);
}

}  // namespace certa

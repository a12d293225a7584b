#include <fmt/format.h>

#include "arrays/dense/check.hpp"
#include "arrays/dense/front.hpp"
#include "arrays/integers/integer_product.hpp"

namespace certa {
namespace arrays::dense {

Matrix matrix_of(const Array& array) {
  const std::size_t rank = array.shape().size();
  return {array.data(),
          array.shape()[rank - 2],
          array.shape()[rank - 1],
          array.strides()[rank - 2],
          array.strides()[rank - 1],
          rank > 2 && array.shape()[rank - 3] > 1 ? array.strides()[rank - 3] : 0};
}

bool inspect(const Context& context, std::string_view operation, std::initializer_list<const Array*> operands) {
  bool resident = false;
  const DType dtype = (*operands.begin())->dtype();
  for (const Array* operand : operands) {
    runtime::require_floating(operation, operand->dtype());
    if (operand->dtype() != dtype) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("{}: one operand holds {} and another {}", operation, name(dtype), name(operand->dtype())),
          "Convert them to one type.");
    }
    resident = runtime::is_resident(context, *operand) || resident;
  }
  return resident;
}

void refuse_product(std::string_view operation, const Shape& a, const Shape& b) {
  const std::int64_t a_rows = a.size() > 1 ? a[a.size() - 2] : -1;
  const std::int64_t b_rows = b[b.size() > 1 ? b.size() - 2 : 0];
  std::vector<std::string_view> fits;
  if (a_rows == b_rows) {
    fits.emplace_back("transposing a");
  }
  if (b.size() > 1 && a.back() == b.back()) {
    fits.emplace_back("transposing b");
  }
  if (b.back() == (a.size() > 1 ? a_rows : a.back())) {
    fits.emplace_back("swapping a and b");
  }
  throw Error(ErrorCode::shape_mismatch,
              fmt::format("{}: a has shape {} and b has shape {}, but a's {} columns must match b's {} rows", operation,
                          to_string(a), to_string(b), a.back(), b_rows),
              fits.empty() ? "No transpose or swap would fit. Check the operands."
                           : fmt::format("They would fit after {}.", fmt::join(fits, ", or ")));
}

}  // namespace arrays::dense

namespace {

Shape leading(const Shape& shape) {
  return {shape.begin(), shape.end() - std::min<std::ptrdiff_t>(std::ssize(shape), 2)};
}

Shape broadcast_batches(const Array& a, const Array& b) {
  Shape longer = leading(a.shape());
  Shape shorter = leading(b.shape());
  if (longer.size() < shorter.size()) {
    std::swap(longer, shorter);
  }
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& length = longer[longer.size() - shorter.size() + i];
    if (length != shorter[i] && length != 1 && shorter[i] != 1) {
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("matmul: a has shape {} and b has shape {}, and their batches do not broadcast",
                              to_string(a.shape()), to_string(b.shape())),
                  "Give the dimensions before the last two the same lengths, or 1.");
    }
    length = length == 1 ? shorter[i] : length;
  }
  return longer;
}

/// A matrix or a stack of them, whose one leading dimension runs through `batch`. It copies only where
/// no single stride does that.
Array stacked(Context& context, const Array& array, const Shape& batch) {
  const std::size_t own = array.shape().size() - 2;
  if (own == 0 || (own == 1 && batch.size() == 1)) {
    return array;
  }
  Shape shape = batch;
  Shape strides(batch.size() - own, 0);
  for (std::size_t axis = 0; axis < own + 2; ++axis) {
    strides.push_back(axis < own && array.shape()[axis] == 1 ? 0 : array.strides()[axis]);
  }
  shape.insert(shape.end(), array.shape().end() - 2, array.shape().end());
  std::int64_t members = 1;
  for (const std::int64_t length : batch) {
    members *= length;
  }
  return runtime::view_of(runtime::packed(context, runtime::view_of(array, shape, strides)),
                          {members, shape[batch.size()], shape.back()});
}

void require_rank(std::string_view operation, const Array& array, std::size_t least) {
  if (array.shape().size() < least) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("{}: an operand has shape {}", operation, to_string(array.shape())),
                fmt::format("Give it at least {} dimension{}.", least, least == 1 ? "" : "s"));
  }
}

Result integer_matmul(Context& context, const Array& a, const Array& b) {
  const bool a_is_resident = runtime::is_resident(context, a);
  const bool resident = runtime::is_resident(context, b) || a_is_resident;
  require_rank("matmul", a, 1);
  const Array integers = a.to_host(context);
  const arrays::integers::IntegerOperator left{.bit_length = arrays::integers::bit_length(integers),
                                               .terms = a.shape().back(),
                                               .product_by = [&](arrays::integers::Digit digit) {
                                                 return
                                                     [&context, digits = arrays::integers::digit_of(integers, digit)](
                                                         const Array& right) { return matmul(context, digits, right); };
                                               }};
  Result result = arrays::integers::integer_product(context, "matmul", left, b,
                                                    arrays::integers::product_type(a.dtype(), b.dtype()));
  result.array = arrays::dense::placed(context, result.array, resident);
  return result;
}

/// The same bits, seen as another type of that size.
Array reinterpreted(const Array& array, DType dtype) {
  return Array::borrow(array.data(), dtype, array.shape(), array.strides(), array.device(), [array] {});
}

}  // namespace

Result matmul(Context& context, const Array& a, const Array& b, const MatmulOptions& options) {
  if (runtime::is_integer(a.dtype()) && runtime::is_integer(b.dtype())) {
    return integer_matmul(context, a, b);
  }
  const bool resident = arrays::dense::inspect(context, "matmul", {&a, &b});
  require_rank("matmul", a, 1);
  require_rank("matmul", b, 1);
  const bool a_is_vector = a.shape().size() == 1;
  const bool b_is_vector = b.shape().size() == 1;
  if (a.shape().back() != b.shape()[b_is_vector ? 0 : b.shape().size() - 2]) {
    arrays::dense::refuse_product("matmul", a.shape(), b.shape());
  }
  Shape shape = broadcast_batches(a, b);
  arrays::dense::Problem problem{.dtype = a.dtype(), .resident = resident, .allow_tf32 = options.allow_tf32};
  std::optional<Array> copies[2];
  const auto operand = [&](const Array& array, std::optional<Array>& copy) {
    if (resident || array.shape().size() > 2) {
      copy = arrays::dense::placed(context, array, resident);
      copy = array.shape().size() > 2 ? stacked(context, *copy, shape) : *copy;
    }
    const Array& chosen = copy ? *copy : array;
    return array.shape().size() == 1
               ? arrays::dense::Matrix{chosen.data(), 1, chosen.shape()[0], 0, chosen.strides()[0]}
               : arrays::dense::matrix_of(chosen);
  };
  problem.a = operand(a, copies[0]);
  problem.b = b_is_vector ? operand(b, copies[1]).transposed() : operand(b, copies[1]);
  for (const std::int64_t length : shape) {
    problem.batch *= length;
  }
  const std::int64_t rows = problem.a.rows;
  const std::int64_t columns = problem.b.columns;
  shape.reserve(shape.size() + 2);
  shape.insert(shape.end(), a_is_vector ? 0 : 1, rows);
  shape.insert(shape.end(), b_is_vector ? 0 : 1, columns);
  Array product = arrays::dense::new_result(context, a.dtype(), std::move(shape), resident);
  problem.result = {product.data(), rows, columns, columns, 1, rows * columns};
  return {std::move(product), arrays::dense::solve(context.executor(), "matmul", problem)};
}

Result transpose(Context& context, const Array& a) {
  if (runtime::is_integer(a.dtype())) {
    // The copy and its check move and compare bits, and do no arithmetic.
    Result result = transpose(context, reinterpreted(a, a.dtype() == DType::int32 ? DType::float32 : DType::float64));
    result.array = reinterpreted(result.array, a.dtype());
    return result;
  }
  const bool resident = arrays::dense::inspect(context, "transpose", {&a});
  require_rank("transpose", a, 2);
  const Array stack = stacked(context, a, leading(a.shape()));
  Shape shape = a.shape();
  std::swap(shape[shape.size() - 2], shape.back());
  Result result{arrays::dense::new_result(context, a.dtype(), shape, resident), {}};
  const arrays::dense::Matrix from = arrays::dense::matrix_of(stack).transposed();
  const arrays::dense::Matrix to{result.array.data(), from.rows, from.columns,
                                 from.columns,        1,         from.rows * from.columns};
  const std::int64_t batch = stack.shape().size() > 2 ? stack.shape()[0] : 1;
  result.report = runtime::run_checked(
      context.executor(), "transpose", resident ? runtime::Inputs::on_device : runtime::Inputs::on_host,
      [&](Device device) {
        // Host data goes through a GPU only to be slower.
        const runtime::Queue queue(context.executor(), resident ? device : Device::cpu(), "transpose");
        runtime::AttemptReport verdict =
            queue.begin_report(queue.on_gpu() ? "tiled copy" : "tiled copy on the host", "every entry compared");
        arrays::dense::copy(queue, a.dtype(), from, to, batch);
        if (queue.checks() && a.size() > 0) {
          verdict.add(arrays::dense::compare(queue, a.dtype(), from, to, batch));
        }
        queue.wait();
        return verdict;
      });
  return result;
}

}  // namespace certa

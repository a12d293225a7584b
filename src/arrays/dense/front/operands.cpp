// Validates the arrays that are passed to the dense routines, and views them as matrices. See operands.hpp.
#include "arrays/dense/front/operands.hpp"

#include <fmt/format.h>

#include <numeric>

#include "certa/error.hpp"

namespace certa::arrays::dense {

void require_one_floating_type(std::string_view operation, std::initializer_list<NamedArray> operands) {
  const NamedArray& first = *operands.begin();
  for (const NamedArray& operand : operands) {
    runtime::require_floating(operation, operand.array.dtype());
    if (operand.array.dtype() != first.array.dtype()) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{}: {} holds {} but {} holds {}", operation, first.name, name(first.array.dtype()),
                              operand.name, name(operand.array.dtype())),
                  "Convert them to one type.");
    }
  }
}

void require_dimensions(std::string_view operation, std::string_view name, const Shape& shape,
                        std::size_t min_dimensions) {
  if (shape.size() < min_dimensions) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("{}: {} has shape {}, which has too few dimensions", operation, name, to_string(shape)),
                fmt::format("Give it at least {} dimension{}.", min_dimensions, min_dimensions == 1 ? "" : "s"));
  }
}

void refuse_product(std::string_view operation, const Shape& a, const Shape& b) {
  // A vector's one dimension counts as both its rows and its columns, and it cannot be transposed.
  const auto rows_of = [](const Shape& shape) { return shape.size() > 1 ? shape[shape.size() - 2] : shape.back(); };
  std::vector<std::string_view> remedies;
  if (a.size() > 1 && rows_of(a) == rows_of(b)) {
    remedies.emplace_back("transposing a");
  }
  if (b.size() > 1 && a.back() == b.back()) {
    remedies.emplace_back("transposing b");
  }
  if (b.back() == rows_of(a)) {
    remedies.emplace_back("swapping a and b");
  }
  throw Error(ErrorCode::shape_mismatch,
              fmt::format("{}: a has shape {} and b has shape {}, but a's {} columns must match b's {} rows", operation,
                          to_string(a), to_string(b), a.back(), rows_of(b)),
              remedies.empty() ? "No transpose or swap would fit. Check the operands."
                               : fmt::format("They would fit after {}.", fmt::join(remedies, ", or ")));
}

bool any_resident(const Context& context, std::initializer_list<NamedArray> operands) {
  bool resident = false;
  for (const NamedArray& operand : operands) {
    // Every operand is asked, because the question also refuses an array on another GPU.
    resident |= runtime::is_resident(context, operand.array);
  }
  return resident;
}

Matrix matrix_of(const Array& array) {
  const Shape& shape = array.shape();
  const Shape& strides = array.strides();
  const std::size_t rank = shape.size();
  return {.data = array.address(),
          .rows = shape[rank - 2],
          .columns = shape[rank - 1],
          .row_stride = strides[rank - 2],
          .column_stride = strides[rank - 1],
          .batch_stride = rank > 2 && shape[rank - 3] > 1 ? strides[rank - 3] : 0};
}

Shape batch_shape_of(const Shape& shape) { return shape.size() > 2 ? Shape(shape.begin(), shape.end() - 2) : Shape(); }

Array with_flat_batch(Context& context, const Array& array, const Shape& batch_shape) {
  const std::size_t rank = array.shape().size();
  if (rank <= 2 || batch_shape.size() == 1) {
    return array;
  }
  const std::int64_t rows = array.shape()[rank - 2];
  const std::int64_t columns = array.shape()[rank - 1];
  Shape shape = batch_shape;
  shape.insert(shape.end(), {rows, columns});
  // A batch dimension that the array lacks, or in which it has length 1, is broadcast by a stride of 0.
  Shape strides(shape.size() - rank, 0);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const bool is_broadcast = axis < rank - 2 && array.shape()[axis] == 1;
    strides.push_back(is_broadcast ? 0 : array.strides()[axis]);
  }
  const std::int64_t members =
      std::accumulate(batch_shape.begin(), batch_shape.end(), std::int64_t{1}, std::multiplies());
  return runtime::view_of(runtime::packed(context, runtime::view_of(array, shape, strides)), {members, rows, columns});
}

}  // namespace certa::arrays::dense

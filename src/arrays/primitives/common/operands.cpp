// Validates the types, shapes and axes of the primitives' operands, and words the errors.
#include "arrays/primitives/common/operands.hpp"

#include <fmt/core.h>

#include "runtime/arrays.hpp"

namespace certa::arrays::primitives {

void require_type(std::string_view name, DType dtype, Takes takes) {
  if (!runtime::is_numeric(dtype)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: an operand holds {}, which this function does not take", name, certa::name(dtype)),
                "Convert it to integers or floating-point numbers of 32 or 64 bits.");
  }
  if (takes == Takes::real_numbers && runtime::is_complex(dtype)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: an operand holds {}, and complex numbers have no order", name, certa::name(dtype)),
                "Pass its absolute values or its real parts.");
  }
}

void require_same_shape(std::string_view name, const Array& a, const Array& b) {
  if (a.shape() != b.shape()) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("{}: the operands have shapes {} and {}, which differ", name, to_string(a.shape()),
                            to_string(b.shape())),
                "Give both the same shape. This function does not broadcast.");
  }
}

int normalised_axis(std::string_view name, const Shape& shape, int axis) {
  const int rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: an array of shape {} has no axis {}", name, to_string(shape), axis),
                rank == 0 ? "A single number has no axes. Ask for the whole array, or pass one with a dimension."
                          : fmt::format("Pass an axis from {} to {}. Negative axes count back from the last.", -rank,
                                        rank - 1));
  }
  return axis < 0 ? axis + rank : axis;
}

AxisLayout layout_along(std::string_view name, const Shape& shape, Axis axis) {
  const int along = axis ? normalised_axis(name, shape, *axis) : 0;
  AxisLayout layout{.outer = 1, .length = 1, .inner = 1};
  for (int i = 0; i < std::ssize(shape); ++i) {
    if (!axis || i == along) {
      layout.length *= shape[i];
    } else if (i < along) {
      layout.outer *= shape[i];
    } else {
      layout.inner *= shape[i];
    }
  }
  return layout;
}

}  // namespace certa::arrays::primitives

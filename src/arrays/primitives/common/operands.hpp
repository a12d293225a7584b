// Validation of the primitives' operands. `name` is always the function that the user called.
#pragma once

#include "arrays/primitives/common/numbers.hpp"
#include "arrays/primitives/names.hpp"
#include "math/axis_layout.hpp"

namespace certa::arrays::primitives {

/// Throws unless the operand holds integers, reals or complex numbers (not uint8), of a kind that `takes` allows.
void require_type(std::string_view name, DType dtype, Takes takes);

void require_same_shape(std::string_view name, const Array& a, const Array& b);

/// Returns the axis counted from 0. Throws if the shape has no such axis.
int normalised_axis(std::string_view name, const Shape& shape, int axis);

/// Views the shape as lines along the axis. With no axis, the whole array is one line.
AxisLayout layout_along(std::string_view name, const Shape& shape, Axis axis);

}  // namespace certa::arrays::primitives

#pragma once

#include <string_view>

#include "certa/sparse.hpp"

namespace certa::arrays::sparse {

/// Throws unless an array of shape `operand` can be the `role`, which is "x" or "y", in y = op(A) x. It takes only the
/// shape of A, so that a file's matrix can be refused before it is built.
void require_operand_shape(const Shape& matrix, Op op, std::string_view role, const Shape& operand);

}  // namespace certa::arrays::sparse

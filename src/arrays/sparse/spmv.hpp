// The parts of the public products that the command needs, so that its messages and reports carry its own name.
#pragma once

#include <string_view>

#include "certa/sparse.hpp"

namespace certa::arrays::sparse {

/// The dense operands of y = op(A) x.
enum class Operand { x, y };

/// Throws unless an array of that `shape` can be the `operand`. It takes only the shape of A, so that a file's matrix
/// can be refused before it is built.
void require_operand_shape(std::string_view operation, const Shape& matrix, Op op, Operand operand, const Shape& shape);

/// certa::matmul, under the name `operation`.
Result named_matmul(Context& context, std::string_view operation, const SparseMatrix& a, const Array& x, Op op);

}  // namespace certa::arrays::sparse

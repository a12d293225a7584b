#include "arrays/sparse/operand.hpp"

#include <fmt/core.h>

#include "certa/error.hpp"

namespace certa::arrays::sparse {

void require_operand_shape(const Shape& matrix, Op op, std::string_view role, const Shape& operand) {
  const int side = (role == "x") == (op == Op::none) ? 1 : 0;
  const std::int64_t wanted = matrix[side];
  const bool has_rank = operand.size() == 1 || operand.size() == 2;
  if (has_rank && operand[0] == wanted) {
    return;
  }
  const bool is_swapped = has_rank && operand[0] == matrix[1 - side];
  const bool is_transposed = operand.size() == 2 && operand[1] == wanted;
  throw Error(
      ErrorCode::shape_mismatch,
      fmt::format("spmv: {} has shape {}, but {}a matrix of shape {} needs a length of {}{}", role, to_string(operand),
                  op == Op::none ? "" : "the transpose of ", to_string(matrix), wanted,
                  is_swapped ? "; it has that of the other dimension, as if rows and columns were swapped" : ""),
      is_swapped      ? "Swap the matrix's rows and columns, or change whether the product is transposed."
      : is_transposed ? fmt::format("Transpose {}.", role)
                      : "Pass a vector of that length, or a matrix with that many rows.");
}

}  // namespace certa::arrays::sparse

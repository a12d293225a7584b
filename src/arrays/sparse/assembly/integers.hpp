// Sparse matrices of integers. Their storage holds float64, so that they share the kernels of that type. If float64 may
// round a value or a sum of duplicates, the matrix also keeps its exact entries on the host.
#pragma once

#include "arrays/sparse/assembly/input.hpp"

namespace certa::arrays::sparse {

/// `build` for an input of integers that has passed `validate_types_and_lengths`.
SparseMatrix build_from_integers(Context& context, const MatrixInput& input);

/// Converts values that were exported from the matrix's storage to the matrix's own type. If the matrix keeps exact
/// entries on the host, `stored` must be in the order of those.
Array values_in_own_type(Context& context, std::string_view operation, const SparseMatrix& matrix, const Array& stored);

}  // namespace certa::arrays::sparse

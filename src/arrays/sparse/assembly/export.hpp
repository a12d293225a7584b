// Takes a matrix's entries out again, and checks them.
#pragma once

#include "arrays/sparse/assembly/input.hpp"

namespace certa::arrays::sparse {

enum class EntryOrder {
  /// By rows and then columns, or for CSC by columns and then rows.
  sorted,
  /// Panel after panel, which saves a sort. It is only for triplets.
  as_stored,
};

/// New arrays on the matrix's device, in `format`, which is triplets, CSR or CSC. A matrix that keeps exact integers on
/// the host can be exported only in their order, which is sorted by rows.
MatrixInput export_entries(Context& context, const SparseMatrix& matrix, InputFormat format,
                           EntryOrder order = EntryOrder::sorted);

}  // namespace certa::arrays::sparse

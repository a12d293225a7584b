// Makes a SparseMatrix: validates the entries, compresses them, forms the checksum, and checks the result.
#pragma once

#include "arrays/sparse/assembly/input.hpp"
#include "arrays/sparse/check/checksum.hpp"

namespace certa::arrays::sparse {

SparseMatrix build(Context& context, const MatrixInput& input);

/// A compressed matrix with its checksum, not yet checked.
struct Assembly {
  Storage storage;
  /// What the stored matrix is to be checked against.
  RowSums row_sums;
  std::string method;
};

/// The steps of `build` that are the same on both devices. Backend::assemble calls it.
Assembly assemble_on_queue(Context& context, const runtime::Queue& queue, const MatrixInput& input);

}  // namespace certa::arrays::sparse

// A matrix's entries as the caller gives them, and once they are validated.
#pragma once

#include <string>

#include "arrays/sparse/format/triplet_view.hpp"
#include "certa/sparse.hpp"

namespace certa::arrays::sparse {

/// What messages and reports call the making of a matrix. Each front end has its own functions for that.
inline constexpr std::string_view build_operation = "sparse matrix";

enum class InputFormat {
  triplets,
  csr,
  csc,
  /// A dense matrix whose zeros are not stored.
  dense,
  dense_with_zeros,
};

struct MatrixInput {
  InputFormat format;
  Shape shape;
  /// The rows of triplets, or the offsets of CSR or CSC. A dense matrix has neither these nor `indices`.
  Array rows_or_offsets{};
  /// The columns of triplets or of CSR, or the rows of CSC.
  Array indices{};
  Array values;
  /// The index of the first row and column: 0 or 1.
  int base = 0;
  /// If the entries came from a file, the path and line of the first one that lies outside the shape.
  std::string first_outside_line{};

  bool is_dense() const { return format == InputFormat::dense || format == InputFormat::dense_with_zeros; }
};

/// Entries on one device that all lie inside the shape.
struct ValidatedEntries {
  TripletView view;
  /// The arrays into which `view` points.
  Triplets arrays;
  bool drops_zeros = false;
};

}  // namespace certa::arrays::sparse

// A Projection, which is a matrix-vector product of Freivalds' check (check/projection.hpp), in SIMD lanes. It takes
// one real, general matrix.
#pragma once

#include <array>
#include <vector>

#include "arrays/dense/check/projection.hpp"

namespace certa::arrays::dense {

struct SimdProjection {
  /// Rows are taken a block at a time, and columns in multiples of the doubles in the widest SIMD vector.
  static constexpr int block_rows = 32;
  static constexpr int column_multiple = 8;
  using BlockSums = std::array<VectorEntry<double>, block_rows>;

  /// Its rows or its columns are contiguous.
  Matrix matrix;
  /// Whether the entries are float rather than double.
  bool is_single;
  /// Whether the matrix is the A of A (B r).
  bool is_left_operand;
  /// The vector that the matrix multiplies, as one array for each field of Projection::multiplier.
  std::vector<double> values{};
  std::vector<double> sizes{};
  std::vector<double> spreads{};
};

/// The sums of the whole block of rows from `top`, over the first `columns` columns.
SimdProjection::BlockSums project_block(const SimdProjection& projection, std::int64_t top, std::int64_t columns);

}  // namespace certa::arrays::dense

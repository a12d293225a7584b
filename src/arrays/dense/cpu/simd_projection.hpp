// A Projection of one real matrix without structure, in SIMD lanes.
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
  bool is_single;
  bool is_outer;
  /// The three fields of each column's multiplier.
  std::vector<double> values{};
  std::vector<double> sizes{};
  std::vector<double> spreads{};
};

/// The sums of the whole block of rows from `top`, over the first `columns` columns.
SimdProjection::BlockSums project_block(const SimdProjection& projection, std::int64_t top, std::int64_t columns);

}  // namespace certa::arrays::dense

// A projection of a real matrix without structure, on SIMD lanes.
#pragma once

#include <vector>

#include "arrays/dense/matrix.hpp"

namespace certa::arrays::dense {

struct LaneProjection {
  /// Rows are taken this many at a time.
  static constexpr int block = 32;
  /// One of its strides is 1.
  Matrix matrix;
  bool is_single;
  bool is_second;
  /// The three fields of each column's Sum.
  std::vector<double> value, size, spread;
};

/// Adds to `sums` the value, size and spread of `block` rows from `top`, over the first `columns`, a multiple of 8.
void project_block(const LaneProjection& projection, std::int64_t top, std::int64_t columns, double (*sums)[3]);

}  // namespace certa::arrays::dense

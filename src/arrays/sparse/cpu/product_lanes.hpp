#pragma once

#include "arrays/sparse/product/product_tasks.hpp"
#include "certa/array.hpp"

namespace certa::arrays::sparse {

/// Multiplies the segments from `begin` up to `end` by one vector, with this processor's best SIMD instructions.
void multiply_segment_range(const Spmv& spmv, DType dtype, std::int64_t begin, std::int64_t end);

}  // namespace certa::arrays::sparse

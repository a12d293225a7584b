#pragma once

#include "arrays/sparse/product_tasks.hpp"
#include "certa/array.hpp"

namespace certa::arrays::sparse {

/// The CPU's product of one vector, for the segments from `begin` to `end`.
void multiply_segments(const Product& product, DType dtype, std::int64_t begin, std::int64_t end);

}  // namespace certa::arrays::sparse

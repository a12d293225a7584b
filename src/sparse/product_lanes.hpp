#pragma once

#include "certa/array.hpp"
#include "sparse/product_tasks.hpp"

namespace certa::sparse {

/// The CPU's product of one vector, for the segments from `begin` to `end`.
void multiply_segments(const Product& product, DType dtype, std::int64_t begin, std::int64_t end);

}  // namespace certa::sparse

// Chooses and runs the kernels of y = alpha A x + beta addend.
#pragma once

#include <string>

#include "arrays/sparse/format/storage.hpp"
#include "arrays/sparse/product/product_tasks.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sparse {

/// Queues the product, unchecked, and returns the method's name for the report.
std::string multiply(const runtime::Queue& queue, const Storage& storage, const Spmv& spmv);

}  // namespace certa::arrays::sparse

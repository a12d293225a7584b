// Freivalds' check of a product y = alpha A x + beta addend, against the matrix's checksum z = A^T r:
//
//     r.(y - beta addend) = alpha z.x
//
// It costs one pass over x and y, and reads nothing of the stored matrix. If x has several columns, the check is made
// on one random combination of them.
#pragma once

#include "arrays/sparse/format/storage.hpp"
#include "arrays/sparse/product/product_tasks.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sparse {

inline constexpr const char* product_check_name = "Freivalds' check against a checksum of the original entries";

/// Waits for a product that has been queued, and checks it.
runtime::CheckResult check_product(const runtime::Queue& queue, const Storage& storage, const Spmv& spmv);

}  // namespace certa::arrays::sparse

// Checks that a stored matrix is the matrix that some entries describe, after it is built or exported.
//
// The stored matrix multiplies the random weights w of a RowSums, and each element of the result is compared with the
// sum that was formed straight from the entries. That product must also pass Freivalds' check, which tests the
// checksum.
#pragma once

#include "arrays/sparse/check/checksum.hpp"

namespace certa::arrays::sparse {

inline constexpr const char* storage_check_name = "a product compared row by row with the entries";

runtime::CheckResult check_storage(const runtime::Queue& queue, const Storage& storage, const RowSums& rows);

/// Checks that `values` holds the stored values, in any order.
runtime::CheckResult check_exported_values(const runtime::Queue& queue, const Storage& storage, const Array& values);

}  // namespace certa::arrays::sparse

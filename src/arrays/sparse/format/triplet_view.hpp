// A caller's entries as kernels read them: in coordinate (COO) form, in any order, and perhaps with duplicates.
#pragma once

#include "runtime/task.hpp"

namespace certa::arrays::sparse {

/// A vector of int32 or int64 indices or offsets, which count from `base`.
struct IndexView {
  const void* data = nullptr;
  bool is_int64 = false;
  int base = 0;

  /// Element k as the caller wrote it.
  CERTA_INLINE std::int64_t raw(std::int64_t k) const {
    return is_int64 ? static_cast<const std::int64_t*>(data)[k] : static_cast<const std::int32_t*>(data)[k];
  }
  /// Element k counted from 0. The subtraction could overflow, so the vector must have been validated.
  CERTA_INLINE std::int64_t operator[](std::int64_t k) const { return raw(k) - base; }
};

/// `count` entries of a matrix. If there are no indices, `values` holds every element of the matrix in row-major order.
struct TripletView {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t count = 0;
  IndexView row_indices{};
  IndexView column_indices{};
  const void* values = nullptr;

  CERTA_INLINE std::int64_t row(std::int64_t k) const {
    return row_indices.data != nullptr ? row_indices[k] : k / columns;
  }
  CERTA_INLINE std::int64_t column(std::int64_t k) const {
    return row_indices.data != nullptr ? column_indices[k] : k % columns;
  }
};

}  // namespace certa::arrays::sparse

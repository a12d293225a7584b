// The memory that a matrix of floating-point values owns on one device.
#pragma once

#include <array>

#include "arrays/sparse/format/panel_csr.hpp"
#include "runtime/arrays.hpp"
#include "runtime/checked_run.hpp"

namespace certa::arrays::sparse {

/// The checksum z = A^T r, for random weights r, with what is needed to bound its rounding error. check/checksum.hpp
/// explains it.
struct Checksum {
  /// These two give the weights r: a seed, and an int16 for each row.
  std::uint64_t seed = 0;
  Array row_exponents{};
  /// z, in double precision.
  Array column_sums{};
  /// |A|^T |r|, rounded up to float32.
  Array column_magnitudes{};
  /// At least the largest 1-norm of a row. It is infinite if an entry is not finite, or if a norm overflows.
  double max_row_norm = 0;
  /// The most entries in any row and in any column, before duplicates were summed.
  double max_row_length = 0;
  double max_column_length = 0;
  bool has_non_finite_entry = false;
};

struct Storage {
  /// The sizes alone, with null pointers. `view` adds the pointers.
  PanelCsr dimensions;
  Array offsets;
  /// These two are padded, so that a vector load may start at any entry's aligned position.
  Array indices;
  Array values;
  Checksum checksum;

  // Backend::prepare_for_products sets the rest.

  /// Where work on the matrix must run.
  runtime::Inputs location = runtime::Inputs::held_on_host;
  /// Counts a matrix on the host against the context's memory limit, as the GPU's allocator does for its own.
  std::shared_ptr<void> host_reservation;
  /// On a GPU, the two arrays of the Schedule in cuda/schedule_tasks.hpp.
  Array chunks;
  Array nonempty_segments;

  DType dtype() const { return values.dtype(); }

  PanelCsr view() const {
    PanelCsr matrix = dimensions;
    matrix.offsets = runtime::elements<std::int64_t>(offsets);
    matrix.indices = indices.address();
    matrix.values = values.address();
    return matrix;
  }

  std::array<Array*, 8> arrays() {
    return {&offsets,
            &indices,
            &values,
            &checksum.row_exponents,
            &checksum.column_sums,
            &checksum.column_magnitudes,
            &chunks,
            &nonempty_segments};
  }

  std::int64_t bytes() {
    std::int64_t total = 0;
    for (const Array* array : arrays()) {
      total += array->bytes();
    }
    return total;
  }
};

}  // namespace certa::arrays::sparse

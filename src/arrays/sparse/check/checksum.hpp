// A matrix's checksum, in the manner of algorithm-based fault tolerance (ABFT; Huang and Abraham 1984).
//
// The checksum is the vector z = A^T r, for random weights r. Every correct product y = A x then satisfies r.y = z.x up
// to rounding, which product_check.hpp tests. Each |r[i]| is below 2 over the 1-norm of row i, so that a large row
// cannot mask an error in a small one.
//
// z is summed from the caller's entries and never from the stored matrix, so a fault in the conversion shows too.
#pragma once

#include "arrays/sparse/assembly/input.hpp"
#include "arrays/sparse/format/storage.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sparse {

/// The product A w, for random weights w, summed straight from the entries. It estimates the rows' norms for the
/// checksum, and storage_check.hpp compares the stored matrix with it.
struct RowSums {
  /// The seed of the RandomWeights w.
  std::uint64_t seed;
  /// A LineSums for each row.
  Array sums;
};

RowSums sum_rows(const runtime::Queue& queue, const ValidatedEntries& entries);
Checksum make_checksum(const runtime::Queue& queue, const ValidatedEntries& entries, const RowSums& rows);

}  // namespace certa::arrays::sparse

// What the copies of one SparseMatrix share.
#pragma once

#include <map>

#include "arrays/sparse/format/storage.hpp"
#include "certa/sparse.hpp"
#include "platform/fork.hpp"

namespace certa::arrays::sparse {

/// What a matrix of integers has beside its storage, which holds the nearest float64 values.
struct IntegerValues {
  DType dtype;
  /// The number of bits in the largest magnitude.
  int bit_length;
  /// The exact entries on the host, in the order of `to_triplets`. They are kept only if float64 may have rounded them.
  std::optional<Triplets> exact_entries;
};

struct MatrixState {
  Shape shape;
  Storage storage;
  Report report;
  std::optional<IntegerValues> integers;

  /// Guards the copies below. A product makes them when it first needs them, and later products reuse them.
  platform::CallMutex mutex;
  std::optional<SparseMatrix> transpose;
  std::map<DType, SparseMatrix> promoted;

  /// Null unless the matrix keeps exact integers on the host.
  const Triplets* exact_entries() const {
    return integers && integers->exact_entries ? &*integers->exact_entries : nullptr;
  }
};

/// Where work on the matrix runs. Throws if the context cannot use that device.
runtime::Inputs location_of(const Context& context, std::string_view operation, const SparseMatrix& matrix);

}  // namespace certa::arrays::sparse

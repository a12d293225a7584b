// The members of SparseMatrix, except those that read and write files. assembly/ does their work.
#include <fmt/core.h>

#include <mutex>

#include "arrays/sparse/assembly/build.hpp"
#include "arrays/sparse/assembly/export.hpp"
#include "arrays/sparse/state.hpp"

namespace certa {

using arrays::sparse::build;
using arrays::sparse::EntryOrder;
using arrays::sparse::export_entries;
using arrays::sparse::InputFormat;
using arrays::sparse::MatrixInput;

namespace {

MatrixInput compressed_input(InputFormat format, const Shape& shape, const Compressed& entries, int base) {
  return {.format = format,
          .shape = shape,
          .rows_or_offsets = entries.offsets,
          .indices = entries.indices,
          .values = entries.values,
          .base = base};
}

Compressed as_compressed(const MatrixInput& exported) {
  return {.offsets = exported.rows_or_offsets, .indices = exported.indices, .values = exported.values};
}

}  // namespace

runtime::Inputs arrays::sparse::location_of(const Context& context, std::string_view operation,
                                            const SparseMatrix& matrix) {
  const runtime::Inputs location = matrix.state().storage.location;
  const bool may_run_on_host =
      location == runtime::Inputs::held_on_host && context.executor().options().device == Device::automatic();
  if (matrix.device() != context.device() && !may_run_on_host) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: the sparse matrix is on {}, but the context is on {}", operation,
                            to_string(matrix.device()), to_string(context.device())),
                "Make the matrix with a context on that device, from its entries or from `to_csr`.");
  }
  return location;
}

SparseMatrix SparseMatrix::from_triplets(Context& context, const Shape& shape, const Triplets& entries, int base) {
  return build(context, {.format = InputFormat::triplets,
                         .shape = shape,
                         .rows_or_offsets = entries.rows,
                         .indices = entries.columns,
                         .values = entries.values,
                         .base = base});
}

SparseMatrix SparseMatrix::from_csr(Context& context, const Shape& shape, const Compressed& entries, int base) {
  return build(context, compressed_input(InputFormat::csr, shape, entries, base));
}

SparseMatrix SparseMatrix::from_csc(Context& context, const Shape& shape, const Compressed& entries, int base) {
  return build(context, compressed_input(InputFormat::csc, shape, entries, base));
}

SparseMatrix SparseMatrix::from_dense(Context& context, const Array& matrix) {
  return build(context, {.format = InputFormat::dense, .shape = matrix.shape(), .values = matrix});
}

const Shape& SparseMatrix::shape() const { return state_->shape; }
DType SparseMatrix::dtype() const { return state_->integers ? state_->integers->dtype : state_->storage.dtype(); }
Device SparseMatrix::device() const { return state_->storage.offsets.device(); }
std::int64_t SparseMatrix::entries() const { return state_->storage.dimensions.entries; }
const Report& SparseMatrix::report() const { return state_->report; }

std::int64_t SparseMatrix::bytes() const {
  const std::scoped_lock lock(state_->mutex);
  std::int64_t total = state_->storage.bytes();
  if (state_->transpose) {
    total += state_->transpose->bytes();
  }
  for (const auto& [dtype, copy] : state_->promoted) {
    total += copy.bytes();
  }
  if (const Triplets* const exact = state_->exact_entries()) {
    total += exact->rows.bytes() + exact->columns.bytes() + exact->values.bytes();
  }
  return total;
}

Triplets SparseMatrix::to_triplets(Context& context) const {
  const MatrixInput exported = export_entries(context, *this, InputFormat::triplets);
  return {.rows = exported.rows_or_offsets, .columns = exported.indices, .values = exported.values};
}

Compressed SparseMatrix::to_csr(Context& context) const {
  return as_compressed(export_entries(context, *this, InputFormat::csr));
}

Compressed SparseMatrix::to_csc(Context& context) const {
  // Exact integers are kept in the order of rows, so only the transpose has them in the order of columns.
  if (state_->exact_entries() != nullptr) {
    return transposed(context).to_csr(context);
  }
  return as_compressed(export_entries(context, *this, InputFormat::csc));
}

SparseMatrix SparseMatrix::transposed(Context& context) const {
  const EntryOrder order = state_->exact_entries() != nullptr ? EntryOrder::sorted : EntryOrder::as_stored;
  const MatrixInput exported = export_entries(context, *this, InputFormat::triplets, order);
  return from_triplets(context, {shape()[1], shape()[0]},
                       {.rows = exported.indices, .columns = exported.rows_or_offsets, .values = exported.values});
}

}  // namespace certa

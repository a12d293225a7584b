// Copies a stored matrix out as triplets, CSR or CSC. An export is checked as if it were a caller's input: it is
// validated, and the stored matrix is compared with it.
#include "arrays/sparse/assembly/export.hpp"

#include "arrays/sparse/assembly/compression.hpp"
#include "arrays/sparse/assembly/integers.hpp"
#include "arrays/sparse/assembly/validation.hpp"
#include "arrays/sparse/check/storage_check.hpp"
#include "arrays/sparse/state.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::Queue;

constexpr std::string_view export_operation = "sparse export";

/// In entries that certa made itself, a bad index is a failed check and not the caller's mistake.
ValidatedEntries validate_own_entries(Context& context, const Queue& queue, const MatrixInput& input) {
  try {
    return validate_entries(context, queue, input);
  } catch (const Error& error) {
    queue.require_that(error.code() != ErrorCode::invalid_input, "an exported index was corrupted");
    throw;
  }
}

struct ExportedArrays {
  /// For CSC, these are the entries of the transpose.
  Triplets entries;
  /// The start of each row of `entries`, if they are sorted.
  Array offsets{};
};

ExportedArrays sorted_entries(Context& context, const Queue& queue, const Storage& storage, bool by_columns) {
  Triplets entries = decompress(queue, storage);
  if (!by_columns && storage.dimensions.panels == 1) {
    // A single panel is CSR already.
    const Array offsets = queue.array(DType::int64, storage.offsets.shape());
    queue.copy(offsets.address(), storage.offsets.address(), offsets.bytes());
    return {.entries = entries, .offsets = offsets};
  }
  Shape shape{storage.dimensions.rows, storage.dimensions.columns};
  if (by_columns) {
    std::swap(entries.rows, entries.columns);
    std::swap(shape[0], shape[1]);
  }
  const Storage csr = compress(queue,
                               validate_own_entries(context, queue,
                                                    {.format = InputFormat::triplets,
                                                     .shape = shape,
                                                     .rows_or_offsets = entries.rows,
                                                     .indices = entries.columns,
                                                     .values = entries.values}),
                               Panels::never);
  // The unsorted copy is freed before the sorted one is made.
  entries = {};
  return {.entries = decompress(queue, csr), .offsets = csr.offsets};
}

}  // namespace

MatrixInput export_entries(Context& context, const SparseMatrix& matrix, InputFormat format, EntryOrder order) {
  const Storage& storage = matrix.state().storage;
  const runtime::Inputs location = location_of(context, export_operation, matrix);
  runtime::verify_now(context, export_operation, {&storage.offsets, &storage.indices, &storage.values});
  MatrixInput output{.format = format, .shape = matrix.shape(), .values = {}};
  const auto attempt = [&](Device device) {
    const Queue queue(context.executor(), device, export_operation);
    const ExportedArrays exported =
        order == EntryOrder::sorted ? sorted_entries(context, queue, storage, /*by_columns=*/format == InputFormat::csc)
                                    : ExportedArrays{.entries = decompress(queue, storage)};
    output.rows_or_offsets = format == InputFormat::triplets ? exported.entries.rows : exported.offsets;
    output.indices = exported.entries.columns;
    output.values = exported.entries.values;
    for (Array* const array : {&output.rows_or_offsets, &output.indices, &output.values}) {
      runtime::seal_result(queue, *array);
    }
    runtime::AttemptReport report = queue.begin_report("", storage_check_name);
    if (queue.checks()) {
      report.add(check_exported_values(queue, storage, output.values));
      report.add(check_storage(queue, storage, sum_rows(queue, validate_own_entries(context, queue, output))));
    }
    queue.wait();
    return report;
  };
  runtime::run_checked(context.executor(), export_operation, location, attempt);
  output.values = values_in_own_type(context, export_operation, matrix, output.values);
  return output;
}

}  // namespace certa::arrays::sparse

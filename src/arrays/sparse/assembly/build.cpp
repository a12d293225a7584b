// Builds a SparseMatrix from a caller's entries, as one checked attempt that run_checked may repeat. Integers take the
// path of integers.hpp.
#include "arrays/sparse/assembly/build.hpp"

#include "arrays/sparse/assembly/compression.hpp"
#include "arrays/sparse/assembly/integers.hpp"
#include "arrays/sparse/assembly/validation.hpp"
#include "arrays/sparse/backend.hpp"
#include "arrays/sparse/check/storage_check.hpp"
#include "arrays/sparse/state.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::sparse {
namespace {

runtime::Inputs location_of_input(const Context& context, const MatrixInput& input) {
  runtime::Inputs location = runtime::Inputs::on_host;
  for (const Array* array : {&input.rows_or_offsets, &input.indices, &input.values}) {
    if (runtime::is_resident(context, *array)) {
      location = runtime::Inputs::on_device;
    }
  }
  return location;
}

}  // namespace

Assembly assemble_on_queue(Context& context, const runtime::Queue& queue, const MatrixInput& input) {
  MatrixInput placed = input;
  const std::array arrays{&placed.rows_or_offsets, &placed.indices, &placed.values};
  for (Array* const array : arrays) {
    *array = runtime::placed_on(context, queue.device(), *array);
  }
  const auto verify_input = [&] {
    for (const Array* const array : arrays) {
      runtime::verify(queue, *array);
    }
  };
  ValidatedEntries entries;
  try {
    entries = validate_entries(context, queue, placed);
  } catch (const Error& error) {
    // An index that has changed in memory is not the caller's mistake.
    if (error.code() == ErrorCode::invalid_input) {
      verify_input();
      runtime::require_intact_reads(context.executor(), queue.operation());
    }
    throw;
  }
  Assembly assembly{.storage = compress(queue, entries, Panels::if_faster),
                    .row_sums = sum_rows(queue, entries),
                    .method = "sorting"};
  assembly.storage.checksum = make_checksum(queue, entries, assembly.row_sums);
  verify_input();
  return assembly;
}

SparseMatrix build(Context& context, const MatrixInput& input) {
  validate_types_and_lengths(input);
  runtime::verify_now(context, build_operation, {&input.rows_or_offsets, &input.indices, &input.values});
  if (runtime::is_integer(input.values.dtype())) {
    return build_from_integers(context, input);
  }
  const auto state = std::make_shared<MatrixState>();
  state->shape = input.shape;
  const auto attempt = [&](Device device) {
    // A failed attempt's memory is freed before the next needs its own.
    state->storage = Storage();
    const runtime::Queue queue(context.executor(), device, build_operation);
    const Backend& backend = backend_for(queue);
    Assembly assembly = backend.assemble(context, queue, input);
    backend.prepare_for_products(queue, assembly.storage);
    // A product's check covers these too, so only an export verifies them.
    for (Array* const array : {&assembly.storage.offsets, &assembly.storage.indices, &assembly.storage.values}) {
      runtime::seal(queue, *array);
    }
    runtime::AttemptReport report = queue.begin_report(assembly.method, storage_check_name);
    if (queue.checks()) {
      report.add(check_storage(queue, assembly.storage, assembly.row_sums));
    }
    queue.wait();
    state->storage = std::move(assembly.storage);
    return report;
  };
  state->report = runtime::run_checked(context.executor(), build_operation, location_of_input(context, input), attempt);
  return SparseMatrix(state);
}

}  // namespace certa::arrays::sparse

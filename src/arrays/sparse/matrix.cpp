// Making a SparseMatrix, and taking its entries out again.
#include <fmt/core.h>

#include "arrays/sparse/storage.hpp"
#include "platform/system.hpp"

namespace certa {
namespace arrays::sparse {
namespace {

using runtime::Queue;

constexpr std::string_view building = "sparse matrix";
constexpr const char* row_check = "a product compared row by row with the entries";

struct Built {
  Storage storage;
  RowTallies rows;
};

/// A huge shape needs memory even with no entries, and the system would grant it and then kill the process.
void require_host_memory(const Input& input) {
  const std::int64_t needed =
      64 * (input.shape[0] + input.shape[1]) + input.values.size() * (2 * item_size(input.values.dtype()) + 8);
  if (needed > platform::physical_memory()) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("{}: building one of shape {} with {} entries needs about {} bytes, and the host has {}",
                            building, to_string(input.shape), input.values.size(), needed, platform::physical_memory()),
                "Check the shape, or split the matrix into blocks.");
  }
}

Built build_on(Context& context, const Queue& queue, const Input& input) {
  if (!queue.on_gpu()) {
    require_host_memory(input);
  }
  const Source source = admit(context, queue, input);
  Built built{arrange(queue, source, Panels::if_faster), tally_rows(queue, source)};
  queue.executor().throw_if_cancelled(building);
  built.storage.witness = make_witness(queue, source, built.rows);
  return built;
}

/// Sorting needs several times the matrix's memory. Where the GPU lacks that, the host makes the same layout.
Built build_for(Context& context, const Queue& queue, const Input& input, std::string& method) {
  try {
    return build_on(context, queue, input);
  } catch (const Error& error) {
    if (!queue.on_gpu() || error.code() != ErrorCode::out_of_memory) {
      throw;
    }
  }
  method += " on the host, for lack of device memory";
  Built built = build_on(context, Queue(queue.executor(), Device::cpu(), building), input);
  // So that a refusal gives the bytes of the whole.
  queue.executor().budget().reserve(built.storage.bytes() + built.rows.tallies.bytes());
  for (Array* array : built.storage.arrays()) {
    *array = array->to_device(context);
  }
  built.rows.tallies = built.rows.tallies.to_device(context);
  return built;
}

/// For entries that certa made itself, in which a stray index is a fault and not the caller's slip.
Source readmit(Context& context, const Queue& queue, const Input& input) {
  try {
    return admit(context, queue, input);
  } catch (const Error& error) {
    queue.require_that(error.code() != ErrorCode::invalid_input, "an index was spoilt on its way out");
    throw;
  }
}

/// The entries in CSR or CSC order, as both triplets and offsets.
std::pair<Triplets, Array> sorted_entries(Context& context, const Queue& queue, const Storage& storage,
                                          bool by_columns) {
  Triplets entries = unpack(queue, storage);
  if (!by_columns && storage.shape.panels == 1) {
    const Array offsets = queue.array(DType::int64, storage.offsets.shape());
    queue.copy(offsets.data(), storage.offsets.data(), offsets.bytes());
    return {entries, offsets};
  }
  Shape shape{storage.shape.rows, storage.shape.columns};
  if (by_columns) {
    std::swap(entries.rows, entries.columns);
    std::swap(shape[0], shape[1]);
  }
  const Storage sorted =
      arrange(queue, readmit(context, queue, {Form::triplets, shape, entries.rows, entries.columns, entries.values}),
              Panels::never);
  entries = {};
  return {unpack(queue, sorted), sorted.offsets};
}

/// Exports the matrix, and checks the result by taking it in again.
Input exported(Context& context, const SparseMatrix& matrix, Form form, bool is_sorted = true) {
  constexpr std::string_view operation = "sparse export";
  const Storage& storage = matrix.held().storage;
  Input output{form, matrix.shape(), {}, {}, {}};
  runtime::run_checked(context.executor(), operation, inputs_of(context, matrix), [&](Device device) {
    const Queue queue(context.executor(), device, operation);
    runtime::AttemptReport verdict = queue.begin_report("", row_check);
    const auto [entries, offsets] = is_sorted ? sorted_entries(context, queue, storage, form == Form::csc)
                                              : std::pair(unpack(queue, storage), Array());
    output.first = form == Form::triplets ? entries.rows : offsets;
    output.second = entries.columns;
    output.values = entries.values;
    if (queue.checks()) {
      check_rows(queue, storage, tally_rows(queue, readmit(context, queue, output)), verdict);
    }
    queue.wait();
    return verdict;
  });
  output.values = exact_values(context, matrix, output.values);
  return output;
}

/// The entries that a matrix of large integers keeps on the host, or null.
const Triplets* entries_on_host(const Held& held) {
  return held.integers && held.integers->entries ? &*held.integers->entries : nullptr;
}

}  // namespace

SparseMatrix build(Context& context, const Input& input) {
  inspect(input);
  if (runtime::is_integer(input.values.dtype())) {
    return build_integers(context, input);
  }
  bool resident = false;
  for (const Array* array : {&input.first, &input.second, &input.values}) {
    resident = runtime::is_resident(context, *array) || resident;
  }
  const auto held = std::make_shared<Held>();
  held->shape = input.shape;
  held->report =
      runtime::run_checked(context.executor(), building,
                           resident ? runtime::Inputs::on_device : runtime::Inputs::on_host, [&](Device device) {
                             held->storage = Storage();
                             held->reservation = nullptr;
                             const Queue queue(context.executor(), device, building);
                             runtime::AttemptReport verdict = queue.begin_report("radix sort", row_check);
                             Built built = build_for(context, queue, input, verdict.method);
                             if (queue.on_gpu()) {
                               add_schedule(queue, built.storage);
                             } else {
                               held->reservation = context.executor().budget().reserve(built.storage.bytes());
                             }
                             if (queue.checks()) {
                               check_rows(queue, built.storage, built.rows, verdict);
                             }
                             queue.wait();
                             held->storage = std::move(built.storage);
                             return verdict;
                           });
  return SparseMatrix(held);
}

runtime::Inputs inputs_of(const Context& context, const SparseMatrix& matrix) {
  const bool may_stay = !matrix.device().is_cuda() && context.executor().options().device == Device::automatic();
  if (matrix.device() != context.device() && !may_stay) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a sparse matrix is on {}, but the context is on {}", to_string(matrix.device()),
                            to_string(context.device())),
                "Make the matrix with a context on that device, from its entries or from `to_csr`.");
  }
  return matrix.device().is_cuda() ? runtime::Inputs::on_device : runtime::Inputs::held_on_host;
}

}  // namespace arrays::sparse

using arrays::sparse::Form;

SparseMatrix SparseMatrix::from_triplets(Context& context, const Shape& shape, const Triplets& entries, int base) {
  return arrays::sparse::build(context, {Form::triplets, shape, entries.rows, entries.columns, entries.values, base});
}

SparseMatrix SparseMatrix::from_csr(Context& context, const Shape& shape, const Compressed& entries, int base) {
  return arrays::sparse::build(context, {Form::csr, shape, entries.offsets, entries.indices, entries.values, base});
}

SparseMatrix SparseMatrix::from_csc(Context& context, const Shape& shape, const Compressed& entries, int base) {
  return arrays::sparse::build(context, {Form::csc, shape, entries.offsets, entries.indices, entries.values, base});
}

SparseMatrix SparseMatrix::from_dense(Context& context, const Array& matrix) {
  return arrays::sparse::build(context, {Form::dense, matrix.shape(), {}, {}, matrix});
}

const Shape& SparseMatrix::shape() const { return held_->shape; }
DType SparseMatrix::dtype() const { return held_->integers ? held_->integers->dtype : held_->storage.dtype(); }
Device SparseMatrix::device() const { return held_->storage.offsets.device(); }
std::int64_t SparseMatrix::entries() const { return held_->storage.shape.entries; }
const Report& SparseMatrix::report() const { return held_->report; }

std::int64_t SparseMatrix::bytes() const {
  const std::scoped_lock lock(held_->mutex);
  std::int64_t total = held_->storage.bytes() + (held_->transpose ? held_->transpose->bytes() : 0);
  for (const auto& [dtype, copy] : held_->promoted) {
    total += copy.bytes();
  }
  if (const Triplets* const entries = arrays::sparse::entries_on_host(*held_)) {
    total += entries->rows.bytes() + entries->columns.bytes() + entries->values.bytes();
  }
  return total;
}

Triplets SparseMatrix::to_triplets(Context& context) const {
  const arrays::sparse::Input output = arrays::sparse::exported(context, *this, Form::triplets);
  return {output.first, output.second, output.values};
}

Compressed SparseMatrix::to_csr(Context& context) const {
  const arrays::sparse::Input output = arrays::sparse::exported(context, *this, Form::csr);
  return {output.first, output.second, output.values};
}

Compressed SparseMatrix::to_csc(Context& context) const {
  if (arrays::sparse::entries_on_host(*held_) != nullptr) {
    return transposed(context).to_csr(context);
  }
  const arrays::sparse::Input output = arrays::sparse::exported(context, *this, Form::csc);
  return {output.first, output.second, output.values};
}

SparseMatrix SparseMatrix::transposed(Context& context) const {
  const bool needs_order = arrays::sparse::entries_on_host(*held_) != nullptr;
  const arrays::sparse::Input output = arrays::sparse::exported(context, *this, Form::triplets, needs_order);
  return from_triplets(context, {shape()[1], shape()[0]}, {output.second, output.first, output.values});
}

}  // namespace certa

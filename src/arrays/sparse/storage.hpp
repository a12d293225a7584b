// A matrix on one device, and the steps that make, use and check it.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "arrays/integers/integer_product.hpp"
#include "arrays/sparse/product_tasks.hpp"
#include "arrays/sparse/schedule_tasks.hpp"
#include "certa/sparse.hpp"
#include "platform/fork.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sparse {

/// Validated entries on one device, with the arrays that hold them.
struct Source {
  Entries entries;
  Triplets arrays;
  bool drops_zeros = false;
};

/// What checks a product. sparse/witness_tasks.hpp explains it.
struct Witness {
  std::uint64_t seed = 0;
  Array exponents;
  Array sums;
  Array sizes;
  double largest_norm = 0;
  double longest_row = 0;
  double longest_column = 0;
};

struct Storage {
  /// Without its pointers: `layout()` adds them.
  Layout shape;
  Array offsets;
  /// These two are padded to whole vector loads.
  Array indices;
  Array values;
  Witness witness;
  /// On a GPU, the arrays of the Schedule.
  Array chunks;
  Array filled;

  DType dtype() const { return values.dtype(); }
  Layout layout() const {
    Layout whole = shape;
    whole.offsets = runtime::elements<std::int64_t>(offsets);
    whole.indices = indices.data();
    whole.values = values.data();
    return whole;
  }
  std::array<Array*, 8> arrays() {
    return {&offsets, &indices, &values, &witness.exponents, &witness.sums, &witness.sizes, &chunks, &filled};
  }
  std::int64_t bytes() {
    std::int64_t total = 0;
    for (const Array* array : arrays()) {
      total += array->bytes();
    }
    return total;
  }
};

/// What a matrix of integers has beside its storage, which holds the nearest float64 values.
struct Integers {
  DType dtype;
  /// Of the largest magnitude.
  int bit_length;
  /// Only if float64 may have rounded them: the entries on the host, in the order of `to_triplets`.
  std::optional<Triplets> entries;
};

/// The state of a SparseMatrix.
struct Held {
  Shape shape;
  Storage storage;
  Report report;
  /// Counts a host matrix against the memory limit, as the GPU's allocator does for its own.
  std::shared_ptr<void> reservation;
  platform::CallMutex mutex;
  std::optional<SparseMatrix> transpose;
  /// Copies in wider types, which products with operands of those types have made.
  std::map<DType, SparseMatrix> promoted;
  std::optional<Integers> integers;
};

// intake.cpp

enum class Form { triplets, csr, csc, dense, dense_with_zeros };

/// A caller's arrays. `first` holds the rows or the offsets, and `second` the other indices.
struct Input {
  Form form;
  Shape shape;
  Array first;
  Array second;
  Array values;
  int base = 0;
  /// For a file: what to call the first entry that lies outside the shape.
  std::string stray_place{};
};

/// Throws for a fault in the types or the lengths.
void inspect(const Input& input);
/// Brings an inspected input to the queue's device, and throws for a fault in its contents.
Source admit(Context& context, const runtime::Queue& queue, const Input& input);
/// Each entry's segment, counted as the offsets are.
Array expand(const runtime::Queue& queue, Indices offsets, std::int64_t segments, std::int64_t count);

// arrange.cpp

enum class Panels { if_faster, never };

/// Sorts and merges the entries. The result has no witness or schedule yet.
Storage arrange(const runtime::Queue& queue, const Source& source, Panels panels);
/// New arrays of the entries, in the order stored.
Triplets unpack(const runtime::Queue& queue, const Storage& storage);

// schedule.cpp

/// Readies a matrix on a GPU for products.
void add_schedule(const runtime::Queue& queue, Storage& storage);

// product.cpp

/// Queues `product`, and returns the method's name.
std::string multiply(const runtime::Queue& queue, const Storage& storage, Product product);

// witness.cpp

/// Each row's tally under fresh weights.
struct RowTallies {
  std::uint64_t seed;
  Array tallies;
};

RowTallies tally_rows(const runtime::Queue& queue, const Source& source);
Witness make_witness(const runtime::Queue& queue, const Source& source, const RowTallies& rows);
runtime::CheckResult check_product(const runtime::Queue& queue, const Storage& storage, const Product& product);
/// Whether the stored matrix has the tallied rows, and agrees with its own witness.
void check_rows(const runtime::Queue& queue, const Storage& storage, const RowTallies& rows,
                runtime::AttemptReport& verdict);

// integers.cpp

/// `build`, for an inspected input whose values are integers.
SparseMatrix build_integers(Context& context, const Input& input);
/// The values that were exported from the matrix's storage, in the matrix's own type. If it keeps its entries on the
/// host, they must be in the order of those.
Array exact_values(Context& context, const SparseMatrix& matrix, const Array& stored);
/// A float64 matrix with one digit of each of the integers.
SparseMatrix digit_of(Context& context, const SparseMatrix& matrix, arrays::integers::Digit digit);

// matrix.cpp

SparseMatrix build(Context& context, const Input& input);
/// Where work on the matrix runs. Throws if the context cannot use it.
runtime::Inputs inputs_of(const Context& context, const SparseMatrix& matrix);

}  // namespace certa::arrays::sparse

// Sparse matrices of integers. Their storage holds float64, so that they share the kernels of that type.
#include <numeric>

#include "arrays/integers/integer_product.hpp"
#include "arrays/sparse/storage.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::sparse {
namespace {

constexpr std::string_view operation_name = "sparse matrix";

/// The first `count` elements of a host array of float64 that are whole numbers.
Array as_integers(const Array& reals, std::int64_t count, DType dtype) {
  Array integers = Array::empty(dtype, {count});
  for (std::int64_t k = 0; k < count; ++k) {
    arrays::integers::store_integer(operation_name, integers, k,
                                    static_cast<std::int64_t>(runtime::elements<double>(reals)[k]));
  }
  return integers;
}

/// Whether float64 holds every element of a host array, and every sum of some of them.
bool sums_exactly(const Array& reals) {
  const std::span<const double> values = reals.values<const double>();
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [](double total, double value) { return total + std::fabs(value); }) < 0x1p53;
}

/// The entries on the host, counted from 0 and in the order of rows and then columns, with duplicates summed exactly.
Triplets merged_entries(Context& context, const Input& input) {
  const Source source = admit(context, runtime::Queue(context.executor(), Device::cpu(), operation_name), input);
  const Entries& entries = source.entries;
  const math::AnyArray values{source.arrays.values.data(), input.values.dtype()};
  // Each entry's place in the row-major matrix, and its value.
  std::vector<std::pair<std::int64_t, __int128>> sorted;
  for (std::int64_t k = 0; k < entries.count; ++k) {
    if (const auto value = values.load<std::int64_t>(k); value != 0 || !source.drops_zeros) {
      sorted.emplace_back(entries.row(k) * entries.columns + entries.column(k), value);
    }
  }
  std::ranges::sort(sorted);
  std::int64_t kept = 0;
  for (const auto& entry : sorted) {
    if (kept > 0 && sorted[kept - 1].first == entry.first) {
      sorted[kept - 1].second += entry.second;
    } else {
      sorted[kept++] = entry;
    }
  }
  Triplets merged{.rows = Array::empty(DType::int32, {kept}),
                  .columns = Array::empty(DType::int32, {kept}),
                  .values = Array::empty(input.values.dtype(), {kept})};
  for (std::int64_t k = 0; k < kept; ++k) {
    arrays::integers::store_integer(operation_name, merged.rows, k, sorted[k].first / entries.columns);
    arrays::integers::store_integer(operation_name, merged.columns, k, sorted[k].first % entries.columns);
    arrays::integers::store_integer(operation_name, merged.values, k, sorted[k].second);
  }
  return merged;
}

SparseMatrix with_values(Context& context, const Shape& shape, const Triplets& places, const Array& values) {
  return SparseMatrix::from_triplets(context, shape,
                                     {.rows = places.rows, .columns = places.columns, .values = values});
}

}  // namespace

SparseMatrix build_integers(Context& context, const Input& input) {
  const DType dtype = input.values.dtype();
  Input reals = input;
  reals.values = runtime::converted(context, input.values, DType::float64);
  if (sums_exactly(reals.values)) {
    SparseMatrix matrix = build(context, reals);
    const Array sums = as_integers(matrix.held().storage.values.to_host(context), matrix.entries(), dtype);
    matrix.held().integers = Integers{.dtype = dtype, .bit_length = arrays::integers::bit_length(sums), .entries = {}};
    return matrix;
  }
  const Triplets entries = merged_entries(context, input);
  SparseMatrix matrix =
      with_values(context, input.shape, entries, runtime::converted(context, entries.values, DType::float64));
  matrix.held().integers =
      Integers{.dtype = dtype, .bit_length = arrays::integers::bit_length(entries.values), .entries = entries};
  return matrix;
}

Array exact_values(Context& context, const SparseMatrix& matrix, const Array& stored) {
  const std::optional<Integers>& integers = matrix.held().integers;
  if (!integers) {
    return stored;
  }
  if (!integers->entries) {
    return runtime::placed_on(context, stored.device(),
                              as_integers(stored.to_host(context), stored.size(), integers->dtype));
  }
  // A copy, because the caller may write to it.
  const Array& own = integers->entries->values;
  const Array copy = Array::empty(own.dtype(), own.shape());
  runtime::assign(context, copy, own);
  return runtime::placed_on(context, stored.device(), copy);
}

SparseMatrix digit_of(Context& context, const SparseMatrix& matrix, arrays::integers::Digit digit) {
  const Triplets entries = matrix.to_triplets(context);
  return with_values(context, matrix.shape(), entries,
                     arrays::integers::digit_of(entries.values.to_host(context), digit));
}

}  // namespace certa::arrays::sparse

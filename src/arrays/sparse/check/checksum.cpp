// Forms a matrix's checksum z = A^T r from its entries, for random weights r. checksum.hpp explains its use. A "line"
// is a row or a column.
#include "arrays/sparse/check/checksum.hpp"

#include "arrays/sparse/backend.hpp"
#include "arrays/sparse/cuda/kernel_list.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::elements;
using runtime::Queue;

/// An array of one LineSums for each row or column. They hold A w and |A| |w| for the weights w, or the same of A^T,
/// and the number of entries.
Array sum_lines(const Queue& queue, const ValidatedEntries& entries, bool by_columns, RandomWeights weights) {
  const std::int64_t lines = by_columns ? entries.view.columns : entries.view.rows;
  Array sums = queue.array(DType::float64, {lines, LineSums::fields});
  queue.zero(sums.address(), sums.bytes());
  backend_for(queue).add_line_sums(
      queue, entries.arrays.values.dtype(),
      {.entries = entries.view, .by_columns = by_columns, .weights = weights, .sums = elements<LineSums>(sums)});
  return sums;
}

/// Scales each random weight r[i] by a power of two, so that the rows count about equally, and then forms z = A^T r
/// and |A|^T |r|. A row's norm here is its entry of |A| |w| in `rows`, which is one to two times its 1-norm.
template <class T>
Checksum make_checksum_as(const Queue& queue, const ValidatedEntries& entries, const RowSums& rows) {
  const TripletView& view = entries.view;
  const DType wide_dtype = runtime::common_floating(entries.arrays.values.dtype(), DType::float64);
  // There is no DType for int16, so each row's exponent is stored as two bytes.
  Checksum checksum{.seed = runtime::fresh_seed(),
                    .row_exponents = queue.array(DType::uint8, {view.rows, sizeof(std::int16_t)}),
                    .column_sums = queue.array(wide_dtype, {view.columns}),
                    .column_magnitudes = queue.array(DType::float32, {view.columns})};

  // In a row of this norm, an error from underflow is 2^20 times smaller than one from ordinary rounding.
  constexpr double min_norm = precision_of<T>().smallest_normal / precision_of<T>().unit_roundoff * 0x1p20;
  auto* const exponents = elements<std::int16_t>(checksum.row_exponents);
  const LineMaxima row_maxima = queue.reduce(
      ChooseRowExponents{.rows = elements<LineSums>(rows.sums), .min_norm = min_norm, .exponents = exponents},
      view.rows);
  checksum.max_row_norm = row_maxima.norm;
  checksum.max_row_length = row_maxima.length;
  // An infinite norm may also come from overflow, so only a search of the entries can tell.
  checksum.has_non_finite_entry =
      std::isinf(row_maxima.norm) &&
      queue.reduce(CountNonFinite<T>{elements<T>(entries.arrays.values)}, view.count).non_finite > 0;

  const Array columns = sum_lines(queue, entries, /*by_columns=*/true, {.seed = checksum.seed, .exponents = exponents});
  const StoreColumnSums<T> store{.columns = elements<LineSums>(columns),
                                 .sums = elements<Wide<T>>(checksum.column_sums),
                                 .magnitudes = elements<float>(checksum.column_magnitudes)};
  checksum.max_column_length = queue.reduce(store, view.columns).length;
  return checksum;
}

}  // namespace

RowSums sum_rows(const Queue& queue, const ValidatedEntries& entries) {
  const std::uint64_t seed = runtime::fresh_seed();
  return {.seed = seed, .sums = sum_lines(queue, entries, /*by_columns=*/false, {.seed = seed})};
}

Checksum make_checksum(const Queue& queue, const ValidatedEntries& entries, const RowSums& rows) {
  return visit_floating(entries.arrays.values.dtype(),
                        [&]<class T>(T) { return make_checksum_as<T>(queue, entries, rows); });
}

}  // namespace certa::arrays::sparse

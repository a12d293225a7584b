// Reads sparse matrices from Matrix Market files and from tables of (row, column, value), and writes them as Matrix
// Market.
#include "arrays/sparse/file.hpp"

#include <fmt/core.h>

#include "arrays/sparse/assembly/build.hpp"
#include "arrays/sparse/ordered_loop.hpp"
#include "io/matrix_market/matrix_market.hpp"
#include "math/any_array.hpp"

namespace certa {
namespace arrays::sparse {
namespace {

constexpr std::int64_t table_columns = 3;

/// Views of the three columns of a row-major table of integers on the host.
Triplets columns_of_integer_table(const Array& table) {
  const std::int64_t count = table.shape()[0];
  const auto column = [&](int place) {
    void* const first = count > 0 ? static_cast<char*>(table.address()) + place * item_size(table.dtype()) : nullptr;
    return Array::borrow(first, table.dtype(), {count}, {table_columns});
  };
  return {.rows = column(0), .columns = column(1), .values = column(2)};
}

/// Copies of the three columns of a row-major floating-point table on the host, with the indices as int64.
template <class T>
Triplets columns_of_floating_table(const runtime::Queue& host, const std::filesystem::path& path, const Array& table) {
  // At this magnitude and above, T may have rounded two neighbouring indices to the same number.
  constexpr double first_inexact = 1 / precision_of<T>().unit_roundoff;
  const auto as_index = [&](T cell, std::int64_t entry, std::string_view role) {
    const Complex<double> index = to_complex(widen(cell));
    if (index.im != 0 || index.re != floor(index.re) || fabs(index.re) >= first_inexact) {
      throw Error(ErrorCode::invalid_input,
                  fmt::format("{}: entry {} has the {} {}, which is no exact whole number in {}", path.string(), entry,
                              role, index.re, name(table.dtype())),
                  "Put the row and the column before the value, and save them in double precision.");
    }
    return static_cast<std::int64_t>(index.re);
  };
  const std::int64_t count = table.shape()[0];
  Triplets entries{.rows = host.array(DType::int64, {count}),
                   .columns = host.array(DType::int64, {count}),
                   .values = host.array(table.dtype(), {count})};
  for_each_in_order(host, count, [&](std::int64_t k) {
    const T* const cells = runtime::elements<T>(table) + table_columns * k;
    runtime::elements<std::int64_t>(entries.rows)[k] = as_index(cells[0], k, "row");
    runtime::elements<std::int64_t>(entries.columns)[k] = as_index(cells[1], k, "column");
    runtime::elements<T>(entries.values)[k] = cells[2];
  });
  return entries;
}

}  // namespace

SparseMatrix from_matrix_market(Context& context, io::InputStream& input, const MarketReadOptions& options) {
  const runtime::Queue host(context.executor(), Device::cpu(), build_operation);
  const io::MarketMatrix file =
      io::read_matrix_market(input, {.threads = context.threads(),
                                     .shape = options.shape,
                                     .inspect_shape = options.inspect_shape,
                                     .throw_if_cancelled = [&] { host.throw_if_cancelled(); }});
  const DType dtype = options.choose_type(file.is_integer ? DType::int64 : file.values.dtype());
  return build(context,
               {.format = file.is_coordinate ? InputFormat::triplets : InputFormat::dense_with_zeros,
                .shape = file.shape,
                .rows_or_offsets = file.rows,
                .indices = file.columns,
                .values = runtime::converted(context, file.values, dtype),
                .base = 1,
                .first_outside_line = fmt::format("{}, line {}", input.path().string(), file.first_stray_line)});
}

SparseMatrix from_table(Context& context, const std::filesystem::path& path, const Shape& shape, const Array& table,
                        int base) {
  if (table.shape().size() != 2 || table.shape()[1] != table_columns) {
    throw Error(
        ErrorCode::shape_mismatch,
        fmt::format("{} has shape {}, but triplets need three columns", path.string(), to_string(table.shape())),
        "Give a row, a column and a value on each line. For a dense matrix, leave the shape out.");
  }
  const Array cells = table.to_host(context);
  if (runtime::is_integer(cells.dtype())) {
    return SparseMatrix::from_triplets(context, shape, columns_of_integer_table(cells), base);
  }
  const runtime::Queue host(context.executor(), Device::cpu(), build_operation);
  const Triplets entries =
      visit_floating(cells.dtype(), [&]<class T>(T) { return columns_of_floating_table<T>(host, path, cells); });
  return SparseMatrix::from_triplets(context, shape, entries, base);
}

}  // namespace arrays::sparse

SparseMatrix SparseMatrix::read(Context& context, const std::filesystem::path& path, const SparseReadOptions& options) {
  runtime::require_floating(arrays::sparse::build_operation, options.dtype.value_or(DType::float64));
  const auto choose_type = [&](DType in_file) {
    if (!options.dtype) {
      return runtime::is_integer(in_file) && !options.keeps_integers ? DType::float64 : in_file;
    }
    if (runtime::is_complex(in_file) && !runtime::is_complex(*options.dtype)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{} holds complex numbers, but {} was asked for", path.string(), name(*options.dtype)),
                  "Ask for a complex type.");
    }
    return *options.dtype;
  };
  io::InputStream input(path);
  return arrays::sparse::from_matrix_market(context, input, {.shape = options.shape, .choose_type = choose_type});
}

void SparseMatrix::write(Context& context, const std::filesystem::path& path) const {
  const Triplets all = to_triplets(context);
  const runtime::Queue host(context.executor(), Device::cpu(), "writing a sparse matrix");
  io::write_coordinates(path, context.threads(), shape(), all.rows.to_host(context), all.columns.to_host(context),
                        all.values.to_host(context), [&] { host.throw_if_cancelled(); });
}

}  // namespace certa

#include "arrays/sparse/file.hpp"

#include <fmt/core.h>

#include "arrays/sparse/storage.hpp"
#include "io/matrix_market.hpp"
#include "math/any_array.hpp"

namespace certa {

SparseMatrix arrays::sparse::read_market(Context& context, io::InputStream& input, const std::optional<Shape>& shape,
                                         const std::function<DType(DType)>& choose_type,
                                         const std::function<void(const Shape&)>& inspect_shape) {
  const io::MarketMatrix file =
      io::read_matrix_market(input, {.threads = context.threads(), .shape = shape, .inspect_shape = inspect_shape});
  const DType dtype = choose_type(file.is_integer ? DType::int64 : file.values.dtype());
  return build(context, {file.is_coordinate ? Form::triplets : Form::dense_with_zeros, file.shape, file.rows,
                         file.columns, runtime::converted(context, file.values, dtype), 1,
                         fmt::format("{}, line {}", input.path().string(), file.first_stray_line)});
}

SparseMatrix arrays::sparse::from_table(Context& context, const std::filesystem::path& path, const Shape& shape,
                                        const Array& table, int base) {
  if (table.shape().size() != 2 || table.shape()[1] != 3) {
    throw Error(
        ErrorCode::shape_mismatch,
        fmt::format("{} has shape {}, and triplets need three columns", path.string(), to_string(table.shape())),
        "Give a row, a column and a value on each line. For a dense matrix, leave the shape out.");
  }
  const Array cells = table.to_host(context);
  const Shape length{table.shape()[0]};
  if (runtime::is_integer(cells.dtype())) {
    const auto column = [&](int place) {
      void* const first = length[0] > 0 ? static_cast<char*>(cells.data()) + place * item_size(cells.dtype()) : nullptr;
      return Array::borrow(first, cells.dtype(), length, {3});
    };
    return SparseMatrix::from_triplets(context, shape, {column(0), column(1), column(2)}, base);
  }
  const Triplets entries{Array::empty(DType::int64, length), Array::empty(DType::int64, length),
                         Array::empty(table.dtype(), length)};
  math::visit_floating(table.dtype(), [&]<class T>(T) {
    // Past this, neighbouring indices may have been rounded together.
    constexpr double largest_exact = 1 / precision_of<T>().unit_roundoff;
    for (std::int64_t k = 0; k < length[0]; ++k) {
      for (const int side : {0, 1}) {
        const Complex<double> index = to_complex(widen(runtime::elements<T>(cells)[3 * k + side]));
        if (index.im != 0 || index.re != floor(index.re) || fabs(index.re) >= largest_exact) {
          throw Error(ErrorCode::invalid_input,
                      fmt::format("{}: entry {} has the {} {}, which is no exact whole number in {}", path.string(), k,
                                  side == 0 ? "row" : "column", index.re, name(table.dtype())),
                      "Put the row and the column before the value, and save them in double precision.");
        }
        runtime::elements<std::int64_t>(side == 0 ? entries.rows : entries.columns)[k] =
            static_cast<std::int64_t>(index.re);
      }
      runtime::elements<T>(entries.values)[k] = runtime::elements<T>(cells)[3 * k + 2];
    }
  });
  return SparseMatrix::from_triplets(context, shape, entries, base);
}

SparseMatrix SparseMatrix::read(Context& context, const std::filesystem::path& path, const SparseReadOptions& options) {
  runtime::require_floating("sparse matrix", options.dtype.value_or(DType::float64));
  io::InputStream input(path);
  return arrays::sparse::read_market(context, input, options.shape, [&](DType own) {
    const DType dtype =
        options.dtype.value_or(runtime::is_integer(own) && !options.keeps_integers ? DType::float64 : own);
    if (runtime::is_complex(own) && !runtime::is_complex(dtype)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{} is complex, and {} was asked for", path.string(), name(dtype)),
                  "Ask for a complex type.");
    }
    return dtype;
  });
}

void SparseMatrix::write(Context& context, const std::filesystem::path& path) const {
  const Triplets all = to_triplets(context);
  io::write_coordinates(path, context.threads(), shape(), all.rows.to_host(context), all.columns.to_host(context),
                        all.values.to_host(context));
}

}  // namespace certa

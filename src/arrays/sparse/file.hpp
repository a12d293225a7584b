// Makes matrices from files. The command calls these directly, so that errors can name the file and its line.
#pragma once

#include <functional>

#include "certa/sparse.hpp"
#include "io/array_files/input_stream.hpp"

namespace certa::arrays::sparse {

struct MarketReadOptions {
  /// Rows and columns, in place of the file's size line.
  std::optional<Shape> shape;
  /// Gives the matrix's type from the file's own, which is int64 for a file of integers.
  std::function<DType(DType)> choose_type;
  /// If set, it is called before any entry is read, and may throw.
  std::function<void(const Shape&)> inspect_shape{};
};

SparseMatrix from_matrix_market(Context& context, io::InputStream& input, const MarketReadOptions& options);

/// Makes a matrix from an array, read from `path`, each of whose rows holds a row index, a column index and a value.
SparseMatrix from_table(Context& context, const std::filesystem::path& path, const Shape& shape, const Array& table,
                        int base);

}  // namespace certa::arrays::sparse

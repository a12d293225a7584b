// Matrices from files, for the command.
#pragma once

#include "arrays/sparse/operand.hpp"
#include "certa/sparse.hpp"
#include "io/input_stream.hpp"

namespace certa::arrays::sparse {

/// `choose_type` is given the file's own, which is int64 for a file of integers.
/// `inspect_shape` may throw, and is called before any entry is read.
SparseMatrix read_market(Context& context, io::InputStream& input, const std::optional<Shape>& shape,
                         const std::function<DType(DType)>& choose_type,
                         const std::function<void(const Shape&)>& inspect_shape = {});

/// From a host array, read from `path`, whose rows each hold a row, a column and a value.
SparseMatrix from_table(Context& context, const std::filesystem::path& path, const Shape& shape, const Array& table,
                        int base);

}  // namespace certa::arrays::sparse

// Matrices from files, for the command.
#pragma once

#include "certa/sparse.hpp"

namespace certa::sparse {

/// `choose_type` is given the file's own.
SparseMatrix read_market(Context& context, const std::filesystem::path& path, const std::optional<Shape>& shape,
                         const std::function<DType(DType)>& choose_type);

/// From a host array, read from `path`, whose rows each hold a row, a column and a value.
SparseMatrix from_table(Context& context, const std::filesystem::path& path, const Shape& shape, const Array& table,
                        int base);

}  // namespace certa::sparse

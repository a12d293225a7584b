// Tells titles from the headers and data rows that joining or sorting files leaves in the wrong place.
#pragma once

#include <span>
#include <string>

#include "io/tables/table_column.hpp"

namespace certa::io {

/// Whether the cells name at least two of the columns, and more than half as many as are required.
bool looks_like_header(std::span<const std::string> cells, std::span<const Column> columns);

/// Whether the cells could be a row of data, under this header or under another. `header` has the column under each
/// title, or null for one that certa does not read. `is_keyword` may be null; see TableOptions.
bool looks_like_data(std::span<const std::string> cells, std::span<const Column* const> header,
                     bool (*is_keyword)(std::string_view));

}  // namespace certa::io

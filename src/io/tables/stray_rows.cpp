// Guesses whether a line of a table is a header or a row of data, and not a title. Joining or sorting files leaves such
// lines in the wrong place, and skipping them as titles would lose data.
#include "io/tables/stray_rows.hpp"

#include <algorithm>
#include <vector>

#include "io/text/date.hpp"
#include "io/text/number.hpp"
#include "io/text/text.hpp"

namespace certa::io {
namespace {

/// Every table needs at least this many cells in a row. So "Exported,2026-12-01" is a title.
constexpr int min_cells_of_data = 3;

bool is_value(std::string_view cell) {
  return is_missing_marker(cell) || parse_date(cell) ||
         parse_number(cell, {.stated = '.'}).fault == Number::Fault::none;
}

}  // namespace

bool looks_like_header(std::span<const std::string> cells, std::span<const Column> columns) {
  std::vector<std::string> titles(cells.size());
  std::ranges::transform(cells, titles.begin(), keyword);
  const auto named = std::ranges::count_if(
      columns, [&](const Column& column) { return std::ranges::find(titles, column.name) != titles.end(); });
  return named >= 2 && 2 * named > std::ranges::count_if(columns, &Column::is_required);
}

bool looks_like_data(std::span<const std::string> cells, std::span<const Column* const> header,
                     bool (*is_keyword)(std::string_view)) {
  int filled = 0;
  int values = 0;
  // Under the columns that hold numbers or dates: the cells that are such, less those that are other text.
  int fit_to_header = 0;
  bool has_keyword = false;
  for (std::size_t place = 0; place < cells.size(); ++place) {
    const std::string& cell = cells[place];
    // A label such as "Report date:" belongs to a title.
    if (cell.empty() || cell.ends_with(':')) {
      continue;
    }
    const bool holds_value = is_value(cell);
    ++filled;
    values += holds_value ? 1 : 0;
    if (place < header.size() && header[place] != nullptr && header[place]->kind != Column::text) {
      fit_to_header += holds_value ? 1 : -1;
    }
    has_keyword = has_keyword || (is_keyword != nullptr && is_keyword(cell));
  }
  // The year of "Exported on Tuesday, December 1, 2026" may stand under a column of numbers by chance.
  const bool fits_this_header = fit_to_header > 0 && (values > 1 || cells.size() >= header.size());
  const bool fits_another_header = values >= min_cells_of_data || 2 * values > filled;
  return filled >= min_cells_of_data && (fits_this_header || fits_another_header || has_keyword);
}

}  // namespace certa::io

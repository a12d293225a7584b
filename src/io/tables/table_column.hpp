// The columns that a table is expected to have, and what counts as a blank cell in them.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "io/text/text.hpp"

namespace certa::io {

/// An input that a table may have.
struct Column {
  /// Rates may have a percent sign, and amounts a currency sign. A time is a plain number or a date.
  enum Kind { text, rate, amount, plain, time };
  std::string_view name;
  Kind kind;
  bool is_required = false;
  /// Whether every row must reach as far as this column, if the header has it.
  bool needs_cell = is_required;
};

/// Whether a trimmed cell is what R, MATLAB, NumPy, pandas or a database writes for a missing value. A
/// spreadsheet's #N/A is not one of these: it marks a look-up that failed.
inline bool is_missing_marker(std::string_view cell) {
  constexpr std::array<std::string_view, 8> markers{"NA", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null"};
  // Nearly every cell is a number, which starts below '<'.
  return !cell.empty() && cell.front() >= '<' && std::ranges::find(markers, cell) != markers.end();
}

/// Whether a cell of an optional column holds no value.
inline bool is_blank(std::string_view cell) {
  cell = trimmed(cell);
  return cell.empty() || is_missing_marker(cell);
}

}  // namespace certa::io

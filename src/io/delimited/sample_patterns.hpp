// Patterns in the first rows of delimited text, which show where its header and its row labels are.
#pragma once

#include <span>
#include <string_view>

#include "io/delimited/text_sample.hpp"

namespace certa::io {

using Rows = std::span<const SampleRow>;

/// Whether `test(cell, value)` holds for every number from `first_column` on.
template <class Test>
bool all_numbers(Rows rows, std::size_t first_column, Test test) {
  for (const SampleRow& row : rows) {
    for (std::size_t column = first_column; column < row.cells.size(); ++column) {
      if (row.values[column].is_number() && !test(row.cells[column], row.values[column])) {
        return false;
      }
    }
  }
  return true;
}

/// Only digits, after an optional minus sign.
bool is_written_as_integer(std::string_view text);
bool all_integers(Rows rows);
/// By default pandas writes every float with a point or an exponent, so none of its columns has both 2 and 2.5. Repeats
/// of `header` do not count.
bool mixes_integers_and_floats(Rows rows, const SampleRow& header);

/// Whether the row's cells, from `column` on, are `first`, `first` + 1, and so on.
bool counts_across(const SampleRow& row, std::size_t column, std::size_t first);
/// Whether a column numbers two or more rows, from 0 or from 1.
bool counts_down(Rows rows, std::size_t column);
/// Whether a column holds names or dates, and nothing else but missing values.
bool holds_labels(Rows rows, std::size_t column);

/// The most cells that any row fills.
std::size_t widest(Rows rows);
std::size_t fewest_leading_blanks(Rows rows);
/// The leading cells of a header that name nothing. pandas calls such a column "Unnamed: 0" when it reads it back.
std::size_t unnamed_columns(const SampleRow& header);
/// The number of columns, where those that have the same name in every header count once.
std::size_t distinct_columns(std::span<const SampleRow* const> headers);

}  // namespace certa::io

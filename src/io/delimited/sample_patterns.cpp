// Tests on the first rows of delimited text, from which text_layout.cpp infers the header and the row labels.
// sample_patterns.hpp says what each one tests.
#include "io/delimited/sample_patterns.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "io/text/text.hpp"

namespace certa::io {
namespace {

using Kind = CellValue::Kind;

/// Whether the cell could name its row. Text such as "CHF 12.50" passes `is_name`, but is more likely an amount.
bool is_label(const SampleRow& row, std::size_t column) {
  const std::string_view text = row.cell(column).text;
  const std::size_t mark = text.find_last_of(".,");
  const bool ends_in_amount = mark != std::string_view::npos && mark > 0 && !is_digit(text[0]) &&
                              is_digit(text[mark - 1]) && is_written_as_integer(text.substr(mark + 1));
  return row.value(column).kind == Kind::text && is_name(text) && !ends_in_amount;
}

}  // namespace

bool is_written_as_integer(std::string_view text) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

bool counts_across(const SampleRow& row, std::size_t column, std::size_t first) {
  for (; column < row.cells.size(); ++column) {
    if (row.cells[column].text != std::to_string(first++)) {
      return false;
    }
  }
  return true;
}

bool counts_down(Rows rows, std::size_t column) {
  std::size_t next = !rows.empty() && rows[0].cell(column).text == "0" ? 0 : 1;
  return rows.size() > 1 && std::ranges::all_of(rows, [&](const SampleRow& row) {
           return row.cell(column).text == std::to_string(next++);
         });
}

bool holds_labels(Rows rows, std::size_t column) {
  return std::ranges::any_of(rows, [&](const SampleRow& row) { return is_label(row, column); }) &&
         std::ranges::all_of(rows, [&](const SampleRow& row) {
           return is_label(row, column) || row.value(column).kind == Kind::missing;
         });
}

bool all_integers(Rows rows) {
  return all_numbers(rows, 0, [](Cell cell, CellValue) { return is_written_as_integer(cell.text); });
}

bool mixes_integers_and_floats(Rows rows, const SampleRow& header) {
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    bool has_integer = false;
    bool has_float = false;
    for (const SampleRow& row : rows) {
      if (row.value(column).is_number() && row.record.text != header.record.text) {
        (is_written_as_integer(row.cell(column).text) ? has_integer : has_float) = true;
      }
    }
    if (has_integer && has_float) {
      return true;
    }
  }
  return false;
}

std::size_t widest(Rows rows) {
  return rows.empty() ? 0 : std::ranges::max_element(rows, {}, &SampleRow::filled)->filled;
}

std::size_t fewest_leading_blanks(Rows rows) {
  std::size_t fewest = SampleRow::max_cells;
  for (const SampleRow& row : rows) {
    fewest = std::min(fewest, row.leading_blanks());
  }
  return fewest;
}

std::size_t unnamed_columns(const SampleRow& header) {
  std::size_t count = 0;
  while (count + 1 < header.cells.size() &&
         (header.cells[count].text.empty() || header.cells[count].text.starts_with("Unnamed: "))) {
    ++count;
  }
  return count;
}

std::size_t distinct_columns(std::span<const SampleRow* const> headers) {
  std::set<std::vector<std::string_view>> named;
  std::size_t unnamed = 0;
  for (std::size_t column = 0; column < headers[0]->cells.size(); ++column) {
    std::vector<std::string_view> names;
    for (const SampleRow* header : headers) {
      names.push_back(header->cell(column).text);
    }
    if (names[0].empty()) {
      ++unnamed;
    } else {
      named.insert(std::move(names));
    }
  }
  return unnamed + named.size();
}

}  // namespace certa::io

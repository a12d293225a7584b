// A matrix of numbers in a CSV file.
#include <fmt/core.h>

#include <charconv>

#include "io/array_file.hpp"
#include "io/csv_reader.hpp"
#include "io/number.hpp"
#include "io/text.hpp"

namespace certa::io {
namespace {

using Fault = Number::Fault;

struct Cell {
  std::complex<double> value;
  Fault fault;
  bool is_complex = false;
};

/// A real number, or a complex one as NumPy, MATLAB or a spreadsheet writes it: (1+2j), 1+2i, -i.
Cell parse_cell(std::string_view text, const DecimalStyle& style) {
  const Number real = parse_number(text, style);
  text = trimmed(text);
  text = text.starts_with('(') && text.ends_with(')') ? trimmed(text.substr(1, text.size() - 2)) : text;
  if (real.fault != Fault::not_a_number || text.size() < 2 || !(text.ends_with('j') || text.ends_with('i'))) {
    return {real.value, real.fault};
  }
  text.remove_suffix(1);
  std::size_t sign = text.size() - 1;
  while (sign > 0 && !((text[sign] == '+' || text[sign] == '-') && text[sign - 1] != 'e' && text[sign - 1] != 'E')) {
    --sign;
  }
  const std::string_view tail = text.substr(sign + (text[sign] == '+' ? 1 : 0));
  const Number re = sign == 0 ? Number{} : parse_number(text.substr(0, sign), style);
  const Number im = tail.empty() || tail == "-" ? Number{tail.empty() ? 1.0 : -1.0} : parse_number(tail, style);
  return {{re.value, im.value}, re.fault != Fault::none ? re.fault : im.fault, true};
}

/// Whether the cell's digits alone, whatever separates them, make its `value`.
bool read_whole(std::string_view text, double value, std::int64_t& whole) {
  std::string digits = value < 0 ? "-" : "";
  std::ranges::copy_if(text, std::back_inserter(digits), [](char c) { return c >= '0' && c <= '9'; });
  return std::from_chars(digits.data(), digits.data() + digits.size(), whole).ec == std::errc{} &&
         static_cast<double>(whole) == value;
}

std::size_t filled_width(const CsvRows& rows, std::int64_t row) {
  std::size_t width = rows.width(row);
  while (width > 0 && trimmed(rows.cell(row, width - 1)).empty()) {
    --width;
  }
  return width;
}

/// A title or a header has no cell that could be a mistyped number.
bool is_heading(const CsvRows& rows, std::int64_t row, const DecimalStyle& style) {
  for (std::size_t column = 0; column < rows.width(row); ++column) {
    const std::string_view text = trimmed(rows.cell(row, column));
    if (!text.empty() &&
        (parse_cell(text, style).fault != Fault::not_a_number || text.find_first_of("0123456789+-.#") == 0)) {
      return false;
    }
  }
  return true;
}

std::string_view problem_of(Fault fault) {
  if (fault == Fault::ambiguous) {
    return "is ambiguous: its mark may be a decimal mark or may group thousands";
  }
  return fault == Fault::empty ? "is an empty cell" : "is not a number that a double holds";
}

}  // namespace

Array read_csv_array(const std::filesystem::path& path, char decimal_mark, Integers integers,
                     std::vector<std::string>& notes) {
  CsvReader reader(path, {});
  DecimalStyle style{reader.delimiter(), decimal_mark};
  std::vector<std::complex<double>> values;
  std::size_t columns = 0;
  bool is_complex = false;
  bool is_whole = integers == Integers::kept;
  std::vector<std::int64_t> wholes;
  std::int64_t last_line = 0;
  std::int64_t first_gap = 0;
  CsvRows rows;
  for (reader.read(rows); rows.size() > 0; reader.read(rows)) {
    for (std::int64_t row = 0; row < rows.size() && !style.is_known(); ++row) {
      for (std::size_t column = 0; column < rows.width(row); ++column) {
        style.observe(rows.cell(row, column));
      }
    }
    for (std::int64_t row = 0; row < rows.size(); ++row) {
      const auto refuse = [&](std::size_t column, std::string_view problem, const char* remedy) {
        throw Error(ErrorCode::invalid_input,
                    fmt::format("{}, line {}, column {}: {} {}", path.string(), rows.line(row), column + 1,
                                quoted(rows.cell(row, column)), problem),
                    remedy);
      };
      if (values.empty() && rows.line(row) <= CsvReader::most_title_lines && is_heading(rows, row, style)) {
        notes.push_back(fmt::format("{}, line {}: skipped as a heading: {}", path.string(), rows.line(row),
                                    quoted(rows.cell(row, 0))));
        continue;
      }
      first_gap = first_gap == 0 && !values.empty() && rows.line(row) > last_line + 1 ? last_line + 1 : first_gap;
      last_line = rows.line(row);
      columns = values.empty() ? filled_width(rows, row) : columns;
      if (filled_width(rows, row) > columns) {
        refuse(filled_width(rows, row) - 1, fmt::format("lies past the first row's {} columns", columns),
               "Give every row the same number of cells.");
      }
      for (std::size_t column = 0; column < columns; ++column) {
        const Cell cell = parse_cell(rows.cell(row, column), style);
        if (cell.fault != Fault::none) {
          refuse(column, problem_of(cell.fault),
                 cell.fault == Fault::ambiguous ? "Pass --decimal point or --decimal comma."
                                                : "Put one number in every cell.");
        }
        values.push_back(cell.value);
        is_complex = is_complex || cell.is_complex;
        is_whole =
            is_whole && !is_complex && read_whole(rows.cell(row, column), cell.value.real(), wholes.emplace_back());
      }
    }
  }
  if (values.empty()) {
    throw Error(ErrorCode::invalid_input, fmt::format("{} holds no numbers", path.string()),
                "Separate them by commas, semicolons or tabs.");
  }
  // In a single column, that is also how a spreadsheet saves an empty cell.
  if (columns == 1 && first_gap > 0) {
    notes.push_back(fmt::format("{}, line {}: skipped as empty, so later numbers move up", path.string(), first_gap));
  }
  Array array = Array::empty(is_complex ? DType::complex128
                             : is_whole ? DType::int64
                                        : DType::float64,
                             {static_cast<std::int64_t>(values.size() / columns), static_cast<std::int64_t>(columns)});
  if (is_complex) {
    std::ranges::copy(values, array.values<std::complex<double>>().begin());
  } else if (is_whole) {
    std::ranges::copy(wholes, array.values<std::int64_t>().begin());
  } else {
    std::ranges::transform(values, array.values<double>().begin(), [](std::complex<double> z) { return z.real(); });
  }
  return array;
}

}  // namespace certa::io

#include "io/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "certa/error.hpp"
#include "io/text.hpp"

namespace certa::io {
namespace {

std::vector<std::string_view> names_of(std::span<const Column> columns) {
  std::vector<std::string_view> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, std::vector<Column> columns, const TableOptions& options)
    : columns_(std::move(columns)),
      csv_(path, names_of(columns_), options.contents),
      style_{csv_.delimiter(), options.decimal_mark},
      places_(columns_.size(), absent) {
  locate_columns(path, options);
}

void TableReader::locate_columns(const std::filesystem::path& path, const TableOptions& options) {
  const auto refuse = [&](const std::string& problem, std::string_view remedy) {
    throw Error(ErrorCode::invalid_input, fmt::format("{}, line {}: {}", path.string(), csv_.header_line(), problem),
                std::string(remedy));
  };
  for (std::size_t place = 0; place < csv_.header().size(); ++place) {
    const std::string& title = csv_.header()[place];
    const std::size_t known = std::ranges::find(columns_, keyword(title), &Column::name) - columns_.begin();
    if (known < columns_.size()) {
      if (std::exchange(places_[known], place) != absent) {
        refuse(fmt::format("the column {} appears twice", columns_[known].name), "Remove or rename one of them.");
      }
      least_width_ = columns_[known].needs_cell ? place + 1 : least_width_;
    } else if (!title.empty()) {
      unknown_.push_back(title);
      least_width_ = options.unknown_columns_need_cells ? place + 1 : least_width_;
    }
  }
  std::vector<std::string_view> missing;
  for (int known = 0; known < std::ssize(columns_); ++known) {
    if (columns_[known].is_required && !has(known)) {
      missing.push_back(columns_[known].name);
    }
  }
  if (!missing.empty()) {
    refuse(fmt::format("missing column {}; the header has {}", fmt::join(missing, ", "), quoted_titles(csv_.header())),
           options.remedy);
  }
}

void TableReader::learn_decimal_mark(const CsvRows& rows) {
  if (style_.is_known()) {
    return;
  }
  // Looking past the first evidence shows a file that mixes the two marks.
  for (std::int64_t row = 0; row < rows.size() && !(row >= 1000 && style_.is_known()); ++row) {
    for (int column = 0; column < std::ssize(columns_); ++column) {
      if (columns_[column].kind != Column::text && has(column)) {
        style_.observe(cell(rows, row, column));
      }
    }
  }
}

std::optional<Problem> TableReader::width_problem(const CsvRows& rows, std::int64_t row) const {
  const std::vector<std::string>& header = csv_.header();
  std::size_t width = rows.width(row);
  if (width < least_width_) {
    return Problem{fmt::format("column {}: the row ends before it, with {} of {} cells; it starts {}",
                               io::quoted(header[width]), width, header.size(), quoted(rows.cell(row, 0))),
                   "Give the row a cell for every column, or delete it if it is a note or a total."};
  }
  for (; width > header.size(); --width) {
    if (!trimmed(rows.cell(row, width - 1)).empty()) {
      return Problem{
          fmt::format("column {}: {} lies past the header's {} columns", width, quoted(rows.cell(row, width - 1)),
                      header.size()),
          fmt::format("Put quotes around any cell that holds {}.", io::quoted(std::string(1, csv_.delimiter())))};
    }
  }
  return std::nullopt;
}

std::optional<Problem> TableReader::number_problem(const Number& number, int column) const {
  using Fault = Number::Fault;
  switch (number.fault) {
    case Fault::empty: return Problem{"is an empty cell", "Fill it in."};
    case Fault::ambiguous:
      return Problem{"is ambiguous: its mark may be a decimal mark or may group thousands",
                     "Pass --decimal point or --decimal comma."};
    case Fault::out_of_range: return Problem{"is outside the range of a double", "Check its exponent."};
    case Fault::not_a_number: return Problem{"is not a number", "Write a number, such as 0.25."};
    case Fault::none: break;
  }
  if ((number.percent && columns_[column].kind != Column::rate) ||
      (number.currency && columns_[column].kind != Column::amount)) {
    return Problem{"has the wrong unit", "Percentages suit rates and volatilities; currency signs suit amounts."};
  }
  return std::nullopt;
}

std::string quoted_titles(std::span<const std::string> titles) {
  constexpr std::size_t most = 30;
  std::vector<std::string> shown(std::min(titles.size(), most));
  std::ranges::transform(titles.first(shown.size()), shown.begin(), io::quoted);
  return fmt::format("{}{}", fmt::join(shown, ", "), titles.size() > most ? ", ..." : "");
}

}  // namespace certa::io

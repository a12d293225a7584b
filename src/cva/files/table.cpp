#include "cva/files/table.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "io/whole_file.hpp"

namespace certa::xva {
namespace {

constexpr std::uintmax_t largest_table = std::uintmax_t{4} << 30;

[[noreturn]] void refuse_rows(const Source& source, std::int64_t most_rows) {
  source.refuse(fmt::format("the table is past the limit of {} rows", most_rows),
                "Split the book by counterparty, and run each part by itself.");
}

/// YYYY-MM-DD or YYYY/MM/DD, to which spreadsheets may add midnight.
std::optional<std::chrono::year_month_day> parse_date(std::string_view text) {
  if (text.size() < 10 || (text[4] != '-' && text[4] != '/') || text[7] != text[4] ||
      (text.size() > 10 && text.substr(11) != "00:00:00" && text.substr(11) != "00:00")) {
    return std::nullopt;
  }
  const auto part = [&](int first, int end) {
    int value = 0;
    return std::from_chars(text.data() + first, text.data() + end, value).ptr == text.data() + end ? value : 0;
  };
  return std::chrono::year(part(0, 4)) / part(5, 7) / part(8, 10);
}

}  // namespace

Table::Table(CvaRun& run, const TableFile& file, std::span<const Column> columns, std::int64_t most_rows)
    : reader_(file.path, {columns.begin(), columns.end()},
              {.decimal_mark = file.decimal_mark,
               .remedy = "Add it to the header. docs/cva.md lists the columns.",
               .contents = file.contents}),
      source_{run, file.path, 0},
      most_rows_(most_rows) {
  // Rows take several times their text in memory, so a file is measured before any is kept.
  if (!file.contents) {
    io::require_at_most(file.path, largest_table);
    if (io::has_more_lines(file.path, most_rows + reader_.csv().header_line())) {
      refuse_rows(source_, most_rows);
    }
  }
  if (!reader_.unknown_columns().empty()) {
    run.sources.warnings.push_back(
        fmt::format("{}: ignored the columns {}", file.path, io::quoted_titles(reader_.unknown_columns())));
  }
}

bool Table::next_row() {
  if (++row_ >= rows_.size()) {
    reader_.read(rows_);
    reader_.learn_decimal_mark(rows_);
    row_ = 0;
  }
  if (rows_.size() == 0) {
    return false;
  }
  source_.line = line();
  source_.kind = {};
  if (++rows_read_ > most_rows_) {
    refuse_rows(source_, most_rows_);
  }
  if (const std::optional<io::Problem> problem = reader_.width_problem(rows_, row_)) {
    source_.refuse(problem->text, problem->remedy);
  }
  return true;
}

void Table::name_row(std::string_view kind, int column) {
  text(column);
  source_.kind = kind;
  source_.name = cell(column);
}

void Table::refuse(int column, std::string_view problem, std::string_view remedy, ErrorCode code) const {
  const std::string_view name = reader_.column(column).name;
  if (!has(column)) {
    source_.refuse(reader_.has(column) ? fmt::format("{} is blank", name) : fmt::format("it needs the column {}", name),
                   std::string(remedy));
  }
  source_.refuse(fmt::format("{} {} {}", name, io::quoted(cell(column)), problem), std::string(remedy), code);
}

bool Table::is_void(int column) const {
  if (!has(column)) {
    return true;
  }
  const io::Number number = reader_.number(cell(column));
  return number.fault == io::Number::Fault::none && number.value == 0;
}

std::string Table::text(int column) const {
  if (!has(column)) {
    refuse(column, "", "Fill it in.");
  }
  return std::string(cell(column));
}

double Table::number_in(int column, std::string_view text) const {
  const io::Number number = reader_.number(text);
  if (const std::optional<io::Problem> problem = reader_.number_problem(number, column)) {
    refuse(column, problem->text, problem->remedy);
  }
  return number.value;
}

int Table::count(int column) const {
  const double value = number(column);
  if (!(std::fabs(value) < 1e9) || value != std::floor(value)) {
    refuse(column, "is not a whole number", "Write one, such as 4.");
  }
  return static_cast<int>(value);
}

Time Table::time(int column) const {
  const std::optional<std::chrono::year_month_day> date = parse_date(cell(column));
  if (date && date->ok()) {
    return *date;
  }
  if (const io::Number::Fault fault = reader_.number(cell(column)).fault;
      fault != io::Number::Fault::none && fault != io::Number::Fault::ambiguous) {
    refuse(column, "is neither years nor a date", "Write years from today, such as 2.5, or a date as YYYY-MM-DD.");
  }
  return number(column);
}

std::vector<double> Table::numbers(int column) const {
  std::vector<double> values;
  const std::string_view all = cell(column);
  for (std::size_t first = 0; first < all.size();) {
    const std::size_t end = std::min(all.find_first_of(";|", first), all.size());
    values.push_back(number_in(column, all.substr(first, end - first)));
    first = end + 1;
  }
  return values;
}

}  // namespace certa::xva

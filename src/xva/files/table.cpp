// Parses the cells of a table's current row as text, numbers and times, and words the errors for bad ones. See
// table.hpp.
#include "xva/files/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"

namespace certa::xva {
namespace {

// A number in this range may be a spreadsheet's serial number of a date, from about 1955 to 2146. It is refused, as
// spreadsheets count days from 1900 or from 1904, and a file does not say which.
constexpr double first_serial_date = 20'000;
constexpr double last_serial_date = 90'000;

}  // namespace

Table::Table(CvaRun& run, const TableInput& input, TableSpec spec)
    : input_(input),
      spec_(std::move(spec)),
      rows_(input.columns != nullptr ? column_source(run, input, spec_) : csv_source(run, input, spec_)),
      format_(rows_->format()),
      source_{.run = run, .file = input.name, .line = 0},
      cells_(spec_.columns.size()) {}

int Table::column(std::string_view name) const {
  const auto found = std::ranges::find(spec_.columns, name, &io::Column::name);
  if (found == spec_.columns.end()) {
    throw Error(ErrorCode::internal, fmt::format("cva: the schema has no column {}", name), "Please report this.");
  }
  return static_cast<int>(found - spec_.columns.begin());
}

bool Table::next_row() {
  input_.cancellation.count_row();
  source_.kind = {};
  spellings_.clear();
  if (!rows_->next_row(cells_)) {
    return false;
  }
  source_.line = static_cast<int>(rows_->line());
  if (const std::optional<io::Problem> problem = rows_->layout_problem()) {
    refuse_row(problem->text, problem->remedy, ErrorCode::invalid_input);
  }
  return true;
}

void Table::name_row(std::string_view kind, int column) {
  source_.name = text(column);
  source_.kind = kind;
}

Source Table::source_at(std::int64_t line) const {
  return {.run = source_.run, .file = source_.file, .line = static_cast<int>(line)};
}

/// A header that is repeated among the rows is reported here. Such a row is always refused, since every table has a
/// column in which a title is not a valid value.
void Table::refuse_row(std::string_view problem, std::string_view remedy, ErrorCode code) const {
  if (const std::optional<io::Problem> header = rows_->second_header_problem()) {
    source_at(source_.line).refuse(header->text, header->remedy);
  }
  source_.refuse(problem, fmt::format("{}{}", remedy, rows_->advice_if_not_data()), code);
}

void Table::refuse(int column, std::string_view problem, std::string_view remedy, ErrorCode code) const {
  const std::string_view name = spec_.columns[column].name;
  const std::string_view written = as_written(column);
  if (has(column)) {
    refuse_row(fmt::format("{} {} {}", name, io::quoted(written), problem), remedy, code);
  }
  if (!reader().has(column)) {
    refuse_row(fmt::format("it needs the column {}", name), remedy, ErrorCode::invalid_input);
  }
  refuse_row(written.empty() ? fmt::format("{} is blank", name)
                             : fmt::format("{} is {}, which means blank", name, io::quoted(written)),
             remedy, ErrorCode::invalid_input);
}

std::string_view Table::as_written(int column) const {
  if (const auto* const text = std::get_if<std::string_view>(&cells_[column])) {
    return *text;
  }
  return spellings_.emplace_back(spelling_of(cells_[column]));
}

std::string_view Table::index_name(int column) const {
  const std::string_view name = as_written(column);
  const bool is_name = has(column) || (!name.empty() && source_.run.indices.contains(std::string(name)));
  return is_name ? name : std::string_view();
}

bool Table::is_zero(int column) const {
  if (const auto* const given = std::get_if<double>(&cells_[column])) {
    return *given == 0;
  }
  const io::Number number = reader().number(as_written(column));
  return number.fault == io::Number::Fault::none && number.value == 0;
}

std::string_view Table::text(int column) const {
  if (!has(column)) {
    refuse(column, "", "Fill it in.");
  }
  return as_written(column);
}

double Table::parse_number(int column, std::string_view text) const {
  const io::Number number = reader().number(text);
  if (const std::optional<io::Problem> problem = reader().number_problem(number, column)) {
    refuse(column, problem->text, problem->remedy);
  }
  return number.value;
}

double Table::number(int column) const {
  const auto* const given = std::get_if<double>(&cells_[column]);
  return given != nullptr ? *given : parse_number(column, cell(column));
}

std::vector<double> Table::numbers(int column) const {
  std::vector<double> values;
  std::string_view rest = cell(column);
  while (!rest.empty()) {
    values.push_back(parse_number(column, io::take_list_item(rest)));
  }
  return values;
}

int Table::whole_number(int column) const {
  constexpr double too_large_for_int = 1e9;
  const double value = number(column);
  if (!(std::fabs(value) < too_large_for_int) || value != std::floor(value)) {
    refuse(column, "is not a whole number", "Write one, such as 4.");
  }
  return static_cast<int>(value);
}

bool Table::yes_or_no(int column) const {
  const std::string word = io::keyword(cell(column));
  if (word == "yes" || word == "true" || word == "1" || word == "1.0") {
    return true;
  }
  if (word != "no" && word != "false") {
    refuse(column, "is not one that certa knows", "Write yes or no.");
  }
  return false;
}

/// The order of day and month that the run file states, or else that the table's other dates show.
io::DateOrder Table::order_of(int column, const io::WrittenDate& date) const {
  using enum io::DateOrder;
  // Such a date starts with its year or names its month, so the order is not used.
  if (date.separator == 0) {
    return day_first;
  }
  const auto& day_example = format_.date_evidence().example(date.separator, day_first);
  const auto& month_example = format_.date_evidence().example(date.separator, month_first);
  constexpr std::string_view write_iso_dates = "Write the table's dates as YYYY-MM-DD";
  constexpr std::string_view state_order =
      "give date_order = \"day_first\" or \"month_first\", at the top of the run file or as a keyword in Python.";
  if (input_.date_order) {
    if (const auto& contrary = *input_.date_order == day_first ? month_example : day_example) {
      source_at(contrary->line)
          .refuse(fmt::format("the date {} does not have its {} first, as date_order says", io::quoted(contrary->text),
                              *input_.date_order == day_first ? "day" : "month"),
                  fmt::format("{}, or correct date_order.", write_iso_dates));
    }
    return *input_.date_order;
  }
  if (date.may_start_with_year()) {
    refuse(column, "is ambiguous: its year may come first or last",
           fmt::format("{}. If the year is last, {}", write_iso_dates, state_order));
  }
  if (day_example && month_example) {
    source_at(0).refuse(
        fmt::format("the order of day and month is mixed: {} on line {} has its day first, and {} on line {} its month",
                    io::quoted(day_example->text), day_example->line, io::quoted(month_example->text),
                    month_example->line),
        fmt::format("{}.", write_iso_dates));
  }
  if (!day_example && !month_example && date.is_ambiguous()) {
    refuse(column, "is ambiguous: no date in the table shows whether the day or the month comes first",
           fmt::format("{}, or {}", write_iso_dates, state_order));
  }
  return month_example ? month_first : day_first;
}

std::chrono::year_month_day Table::resolve_date(int column, const io::WrittenDate& written) const {
  const std::optional<std::chrono::year_month_day>& today = source_.run.valuation_date;
  if (!today) {
    refuse(column, "is a date, and the run has no valuation_date",
           "Add valuation_date = YYYY-MM-DD to the run file, or give times in years.");
  }
  const std::chrono::year_month_day date = written.resolve(order_of(column, written), today->year());
  if (!date.ok()) {
    refuse(column, "is not a day of the calendar", "Correct it, and write it as YYYY-MM-DD.");
  }
  if (!written.is_midnight) {
    refuse(column, "has a time of day other than midnight",
           "Write the date alone. A change of time zone may have moved it by a day.");
  }
  return date;
}

Time Table::time(int column) const {
  // A date or a number that is plainly valid needs no parsing. Any other, such as 20310316, is read as its text is.
  const auto* const given_date = std::get_if<std::chrono::year_month_day>(&cells_[column]);
  if (given_date != nullptr && given_date->ok() && source_.run.valuation_date) {
    return *given_date;
  }
  const auto* const given_years = std::get_if<double>(&cells_[column]);
  if (given_years != nullptr && *given_years < first_serial_date) {
    return *given_years;
  }

  const std::string_view text = cell(column);
  if (const std::optional<io::WrittenDate> written = io::parse_date(text)) {
    return resolve_date(column, *written);
  }
  const io::Number::Fault fault = reader().number(text).fault;
  if (fault != io::Number::Fault::none && fault != io::Number::Fault::ambiguous) {
    refuse(column, "is neither years nor a date", "Write years from today, such as 2.5, or a date as YYYY-MM-DD.");
  }
  const double years = parse_number(column, text);
  if (years >= first_serial_date && years <= last_serial_date) {
    refuse(column, "is too large for years, and may be a spreadsheet's serial number of a date",
           "Format the column as dates before saving it, or write YYYY-MM-DD.");
  }
  return years;
}

}  // namespace certa::xva

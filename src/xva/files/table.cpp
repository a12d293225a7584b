#include "xva/files/table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/whole_file.hpp"

namespace certa::xva {
namespace {

constexpr std::uintmax_t largest_table = std::uintmax_t{4} << 30;

[[noreturn]] void refuse_rows(const Source& source, std::int64_t max_rows) {
  source.refuse(fmt::format("the table is past the limit of {} rows", max_rows),
                "Split the book by counterparty, and run each part by itself.");
}

std::string how_to_ignore(std::span<const std::string> titles) {
  return fmt::format("list it in ignore_columns = [{}], at the top of the run file or as a keyword in Python",
                     io::quoted_titles(titles));
}

std::string_view name_of(io::DateOrder order) { return order == io::DateOrder::day_first ? "day" : "month"; }

}  // namespace

Table::Table(CvaRun& run, const TableFile& file, std::span<const Column> columns, std::int64_t max_rows,
             bool (*is_keyword)(std::string_view))
    : reader_(file.path, {columns.begin(), columns.end()},
              {.decimal_mark = file.decimal_mark,
               .remedy = "The header needs it. docs/cva.md lists the columns.",
               .contents = file.contents,
               .unrelated_titles = file.ignored_columns,
               .how_to_declare_unrelated = how_to_ignore,
               .is_keyword = is_keyword}),
      source_{run, file.path, 0},
      warnings_(run.sources.warnings),
      stated_order_(file.date_order),
      max_rows_(max_rows) {
  // Rows take several times their text in memory, so a file is measured before any is kept.
  if (!file.contents) {
    io::require_at_most(file.path, largest_table);
    if (io::has_more_lines(file.path, max_rows + reader_.csv().header_line())) {
      refuse_rows(source_, max_rows);
    }
  }
  if (const std::optional<std::string> skipped = reader_.skipped_titles()) {
    warnings_.push_back(*skipped);
  }
  std::vector<std::string> unexpected = reader_.unknown_columns();
  std::erase_if(unexpected, [&](const std::string& title) {
    return std::ranges::find(file.ignored_columns, io::keyword(title), io::keyword) != file.ignored_columns.end();
  });
  if (!unexpected.empty()) {
    warnings_.push_back(fmt::format("{}: ignored the columns {}", file.path, io::quoted_titles(unexpected)));
  }
  for (std::size_t place = 0; place < reader_.csv().header().size(); ++place) {
    if (reader_.csv().header()[place].empty()) {
      untitled_places_.push_back(place);
    }
  }
}

/// Adds the next rows of the file to `batches_ahead_`. Returns false at its end.
bool Table::read_batch() {
  io::CsvRows rows;
  reader_.read(rows);
  if (rows.size() == 0) {
    return false;
  }
  // A pipe could not be measured beforehand.
  rows_read_ += rows.size();
  if (rows_read_ > max_rows_) {
    refuse_rows(source_, max_rows_);
  }
  source_.within("the table's size in bytes", static_cast<double>(reader_.csv().bytes_read()), 0, largest_table);
  reader_.learn_format(rows);
  note_untitled_columns(rows);
  observe_dates(rows);
  batches_ahead_.push_back(std::move(rows));
  return true;
}

void Table::note_untitled_columns(const io::CsvRows& rows) {
  std::erase_if(untitled_places_, [&](std::size_t place) {
    for (std::int64_t row = 0; row < rows.size(); ++row) {
      if (!io::is_blank(rows.cell(row, place))) {
        warnings_.push_back(fmt::format("{}: ignored column {}, which has no title", source_.file, place + 1));
        return true;
      }
    }
    return false;
  });
}

void Table::observe_dates(const io::CsvRows& rows) {
  for (std::int64_t row = 0; row < rows.size(); ++row) {
    for (std::size_t place = 0; place < std::min(rows.width(row), reader_.csv().header().size()); ++place) {
      const Column* column = reader_.column_at(place);
      if (column != nullptr && column->kind != Column::time) {
        continue;
      }
      // A column that is not read, such as a trade date, shows the order too. There 13.1.20 may be no date at all.
      const std::optional<io::WrittenDate> date = io::parse_date(rows.cell(row, place));
      if (date && (column != nullptr || !date->has_two_digit_year)) {
        date_evidence_.observe(*date, rows.cell(row, place), rows.line(row));
      }
    }
  }
}

bool Table::next_row() {
  source_.kind = {};
  if (++row_ >= rows_.size()) {
    source_.line = 0;
    // The date that shows the order of day and month may be the last of the file.
    bool has_more = true;
    while (has_more && (batches_ahead_.empty() || (!stated_order_ && date_evidence_.is_undecided()))) {
      has_more = read_batch();
    }
    if (batches_ahead_.empty()) {
      return false;
    }
    rows_ = std::move(batches_ahead_.front());
    batches_ahead_.pop_front();
    row_ = 0;
  }
  source_.line = line();
  if (const std::optional<io::Problem> problem = reader_.layout_problem(rows_, row_)) {
    refuse_row(problem->text, problem->remedy, ErrorCode::invalid_input);
  }
  return true;
}

/// A second header is found here, since every table has a column in which a title is not a valid value.
void Table::refuse_row(std::string_view problem, std::string_view remedy, ErrorCode code) const {
  if (const std::optional<io::Problem> header = reader_.second_header_problem(rows_, row_)) {
    Source{source_.run, source_.file, source_.line}.refuse(header->text, header->remedy);
  }
  source_.refuse(problem, fmt::format("{}{}", remedy, reader_.advice_if_not_data(rows_, row_)), code);
}

void Table::name_row(std::string_view kind, int column) {
  text(column);
  source_.kind = kind;
  source_.name = cell(column);
}

void Table::refuse(int column, std::string_view problem, std::string_view remedy, ErrorCode code) const {
  const std::string_view name = reader_.column(column).name;
  if (has(column)) {
    refuse_row(fmt::format("{} {} {}", name, io::quoted(cell(column)), problem), remedy, code);
  }
  refuse_row(!reader_.has(column) ? fmt::format("it needs the column {}", name)
             : as_written(column).empty()
                 ? fmt::format("{} is blank", name)
                 : fmt::format("{} is {}, which means blank", name, io::quoted(as_written(column))),
             remedy, ErrorCode::invalid_input);
}

std::string_view Table::index_name(int column) const {
  const std::string_view name = as_written(column);
  return has(column) || source_.run.indices.contains(std::string(name)) ? name : std::string_view();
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

/// The order of day and month that the run file states, or else that the table's other dates show.
io::DateOrder Table::order_of(int column, const io::WrittenDate& date) const {
  using enum io::DateOrder;
  if (date.separator == 0) {
    return day_first;
  }
  const auto& day_example = date_evidence_.example(date.separator, day_first);
  const auto& month_example = date_evidence_.example(date.separator, month_first);
  constexpr std::string_view write_iso_dates = "Write the table's dates as YYYY-MM-DD";
  constexpr std::string_view state_order =
      "give date_order = \"day_first\" or \"month_first\", at the top of the run file or as a keyword in Python.";
  if (stated_order_) {
    if (const auto& contrary = *stated_order_ == day_first ? month_example : day_example) {
      Source{source_.run, source_.file, static_cast<int>(contrary->line)}.refuse(
          fmt::format("the date {} does not have its {} first, as date_order says", io::quoted(contrary->text),
                      name_of(*stated_order_)),
          fmt::format("{}, or correct date_order.", write_iso_dates));
    }
    return *stated_order_;
  }
  if (date.may_start_with_year()) {
    refuse(column, "is ambiguous: its year may come first or last",
           fmt::format("{}. If the year is last, {}", write_iso_dates, state_order));
  }
  if (day_example && month_example) {
    Source{source_.run, source_.file, 0}.refuse(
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

Time Table::time(int column) const {
  if (const std::optional<io::WrittenDate> written = io::parse_date(cell(column))) {
    const std::optional<std::chrono::year_month_day>& today = source_.run.valuation_date;
    if (!today) {
      refuse(column, "is a date, and the run has no valuation_date",
             "Add valuation_date = YYYY-MM-DD to the run file, or give times in years.");
    }
    const std::chrono::year_month_day date = written->resolve(order_of(column, *written), today->year());
    if (!date.ok()) {
      refuse(column, "is not a day of the calendar", "Correct it, and write it as YYYY-MM-DD.");
    }
    if (!written->is_midnight) {
      refuse(column, "has a time of day other than midnight",
             "Write the date alone. A change of time zone may have moved it by a day.");
    }
    return date;
  }
  if (const io::Number::Fault fault = reader_.number(cell(column)).fault;
      fault != io::Number::Fault::none && fault != io::Number::Fault::ambiguous) {
    refuse(column, "is neither years nor a date", "Write years from today, such as 2.5, or a date as YYYY-MM-DD.");
  }
  const double years = number(column);
  // Spreadsheets count days from 1900 or from 1904, and a file does not say which. These are about 1955 and 2146.
  constexpr double first_serial_number = 20'000;
  constexpr double last_serial_number = 90'000;
  if (years >= first_serial_number && years <= last_serial_number) {
    refuse(column, "is too large for years, and may be a spreadsheet's serial number of a date",
           "Format the column as dates before saving it, or write YYYY-MM-DD.");
  }
  return years;
}

std::vector<double> Table::numbers(int column) const {
  std::vector<double> values;
  for (std::string_view rest = cell(column); !rest.empty();) {
    values.push_back(number_in(column, io::take_list_item(rest)));
  }
  return values;
}

}  // namespace certa::xva

// Reads the cells of a CVA table as names, numbers and times, and refuses a bad one with its line and its value.
#pragma once

#include <deque>

#include "xva/files/row_source.hpp"
#include "xva/source.hpp"

namespace certa::xva {

/// A cursor over the rows of a table. A column is given by its position in the TableSpec.
class Table {
 public:
  Table(CvaRun& run, const TableInput& input, TableSpec spec);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  /// The position of the column of that name, which must be in the TableSpec.
  int column(std::string_view name) const;

  /// Returns false after the last row.
  bool next_row();
  int line() const { return source_.line; }
  /// Makes this row's errors start with, for example, "trade 'T1'". The name is the cell in `column`.
  void name_row(std::string_view kind, int column);

  /// NA and NaN are blank in an optional column. In a required one they stay, as a counterparty may be called NA.
  bool has(int column) const {
    const auto* const text = std::get_if<std::string_view>(&cells_[column]);
    return text == nullptr || (!text->empty() && (spec_.columns[column].is_required || !io::is_missing_marker(*text)));
  }
  /// Spreadsheets often fill a column that does not apply with zeros.
  bool is_blank_or_zero(int column) const { return !has(column) || is_zero(column); }

  /// The cell's text, even if that is a marker such as NA.
  std::string_view as_written(int column) const;
  /// The cell's text, which is empty if the cell is blank.
  std::string_view cell(int column) const { return has(column) ? as_written(column) : std::string_view(); }
  /// As `cell`, but NA is a name if the run has an index of that name.
  std::string_view index_name(int column) const;

  // Each of these refuses a blank cell.
  std::string_view text(int column) const;
  double number(int column) const;
  int whole_number(int column) const;
  Time time(int column) const;
  bool yes_or_no(int column) const;

  /// A list that is separated by semicolons or bars.
  std::vector<double> numbers(int column) const;

  /// Throws "<column> '<cell>' <problem>". If the cell is blank, the error says that instead.
  [[noreturn]] void refuse(int column, std::string_view problem, std::string_view remedy,
                           ErrorCode code = ErrorCode::invalid_input) const;

 private:
  const io::TableReader& reader() const { return format_.reader(); }
  Source source_at(std::int64_t line) const;
  [[noreturn]] void refuse_row(std::string_view problem, std::string_view remedy, ErrorCode code) const;
  bool is_zero(int column) const;
  double parse_number(int column, std::string_view text) const;
  std::chrono::year_month_day resolve_date(int column, const io::WrittenDate& written) const;
  io::DateOrder order_of(int column, const io::WrittenDate& date) const;

  const TableInput& input_;
  TableSpec spec_;
  std::unique_ptr<RowSource> rows_;
  const TableFormat& format_;
  /// The current row's place in errors.
  Source source_;
  std::vector<Cell> cells_;
  /// The text of those numbers and dates in the current row that `as_written` was asked for.
  mutable std::deque<std::string> spellings_;
};

}  // namespace certa::xva

// The rows of a CVA run's table, one at a time.
#pragma once

#include <algorithm>
#include <deque>

#include "io/date.hpp"
#include "io/table_reader.hpp"
#include "io/text.hpp"
#include "xva/book.hpp"
#include "xva/inputs.hpp"

namespace certa::xva {

using io::Column;

struct TableFile {
  const std::string& path;
  /// If it is in memory.
  std::optional<std::string_view> contents;
  char decimal_mark;
  /// These two are the run file's `date_order` and `ignore_columns`.
  std::optional<io::DateOrder> date_order;
  std::span<const std::string> ignored_columns;
};

/// Columns are given by their place in the list that it is made with.
class Table {
 public:
  /// Skipped titles, and columns that it does not know, are named in the run's warnings. `is_keyword` is that of
  /// io::TableOptions.
  Table(CvaRun& run, const TableFile& file, std::span<const Column> columns, std::int64_t max_rows = max_trades,
        bool (*is_keyword)(std::string_view) = nullptr);

  /// False after the last row.
  bool next_row();
  int line() const { return static_cast<int>(rows_.line(row_)); }
  /// For errors in the row from here on.
  void name_row(std::string_view kind, int column);

  std::string_view as_written(int column) const { return io::trimmed(reader_.cell(rows_, row_, column)); }
  /// NA and NaN are blank in an optional column. In a required one they stay, as a counterparty may be called NA.
  std::string_view cell(int column) const {
    const std::string_view text = as_written(column);
    return !reader_.column(column).is_required && io::is_missing_marker(text) ? std::string_view() : text;
  }
  /// As `cell`, but NA is a name if the run has an index of that name.
  std::string_view index_name(int column) const;
  bool has(int column) const { return !cell(column).empty(); }
  /// Blank, or a number that is 0, as sheets fill columns that do not apply.
  bool is_void(int column) const;

  // Each refuses a blank cell.
  std::string text(int column) const;
  double number(int column) const { return number_in(column, cell(column)); }
  int count(int column) const;
  Time time(int column) const;
  /// Separated by semicolons or bars.
  std::vector<double> numbers(int column) const;

  template <class Value>
  Value choice(int column, std::initializer_list<std::pair<std::string_view, Value>> choices, std::string_view remedy,
               ErrorCode code = ErrorCode::invalid_input) const {
    const std::string word = io::keyword(cell(column));
    const auto found = std::ranges::find(choices, word, &std::pair<std::string_view, Value>::first);
    if (found == choices.end()) {
      refuse(column, "is not one that certa knows", remedy, code);
    }
    return found->second;
  }

  [[noreturn]] void refuse(int column, std::string_view problem, std::string_view remedy,
                           ErrorCode code = ErrorCode::invalid_input) const;

 private:
  [[noreturn]] void refuse_row(std::string_view problem, std::string_view remedy, ErrorCode code) const;
  bool read_batch();
  void note_untitled_columns(const io::CsvRows& rows);
  void observe_dates(const io::CsvRows& rows);
  io::DateOrder order_of(int column, const io::WrittenDate& date) const;
  double number_in(int column, std::string_view text) const;

  io::TableReader reader_;
  Source source_;
  std::vector<std::string>& warnings_;
  std::optional<io::DateOrder> stated_order_;
  io::DateOrderEvidence date_evidence_;
  /// The places of the columns that have no title, and in which no value has been seen yet.
  std::vector<std::size_t> untitled_places_;
  std::int64_t max_rows_;
  std::int64_t rows_read_ = 0;
  io::CsvRows rows_;
  /// The batches after `rows_` that were read to find the order of day and month.
  std::deque<io::CsvRows> batches_ahead_;
  std::int64_t row_ = -1;
};

// Each fills its part of `run`. Trades come after counterparties and collateral, and flows after trades.
void read_trades(CvaRun& run, const TableFile& file);
void read_flows(CvaRun& run, const TableFile& file);
void read_counterparties(CvaRun& run, const TableFile& file);
void read_collateral(CvaRun& run, const TableFile& file);
void read_fixings(CvaRun& run, const TableFile& file);

}  // namespace certa::xva

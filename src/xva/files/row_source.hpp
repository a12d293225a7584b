// The two forms in which a table arrives, CSV text and columns in memory, behind one interface.
//
// A source only delivers cells. TableFormat checks the header of either form, and Table gives the cells their meaning,
// so both forms get the same values, warnings and errors.
#pragma once

#include <memory>
#include <variant>

#include "certa/cva.hpp"
#include "io/tables/table_reader.hpp"
#include "io/text/date.hpp"
#include "xva/files/cancellation.hpp"

namespace certa::xva {

/// A table as the user gave it.
struct TableInput {
  /// What messages call the table. It is the path of its file, unless `csv_text` or `columns` holds it.
  const std::string& name;
  std::optional<std::string_view> csv_text;
  const std::vector<CvaColumn>* columns;
  /// '.' or ',', or 0 to tell from the table.
  char decimal_mark;
  /// These two are the run file's `date_order` and `ignore_columns`.
  std::optional<io::DateOrder> date_order;
  std::span<const std::string> ignored_columns;
  CancellationPoll& cancellation;
};

/// What a reader expects of its table. "Column" below always means a position in `columns`, and "place" means a
/// position in the user's header.
struct TableSpec {
  std::vector<io::Column> columns;
  std::int64_t max_rows;
  /// As in io::TableOptions.
  bool (*is_keyword)(std::string_view) = nullptr;
};

/// A cell's text without the blanks around it, which is empty for a blank cell. Only columns in memory give numbers and
/// dates.
using Cell = std::variant<std::string_view, double, std::chrono::year_month_day>;

/// The cell as a CSV file would have it.
std::string spelling_of(const Cell& cell);

/// A reader of the table's file, or of `csv_text` in its place. It has checked the header.
io::TableReader open_reader(const TableInput& input, const TableSpec& spec, std::optional<std::string_view> csv_text);

/// What holds for a table as a whole: its header, and how it writes numbers and dates.
class TableFormat {
 public:
  /// Checks the header. Skipped titles and unknown columns are named in the run's warnings.
  TableFormat(CvaRun& run, const TableInput& input, const TableSpec& spec, std::optional<std::string_view> csv_text);

  io::TableReader& reader() { return reader_; }
  const io::TableReader& reader() const { return reader_; }
  const std::vector<std::string>& titles() const { return reader_.csv().header(); }
  const io::DateOrderEvidence& date_evidence() const { return date_evidence_; }

  /// Whether the cells at that place can show the order of day and month. A column that is not read, such as a trade
  /// date, shows it too.
  bool may_hold_dates(std::size_t place) const;
  void observe_date(std::size_t place, std::string_view cell, std::int64_t line);

  void warn_of_untitled_values(std::size_t place);
  [[noreturn]] void refuse_too_many_rows() const;

 private:
  CvaRun& run_;
  const std::string& name_;
  std::int64_t max_rows_;
  io::TableReader reader_;
  io::DateOrderEvidence date_evidence_;
};

class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual const TableFormat& format() const = 0;

  /// Moves to the next row that is not blank, and sets the cells of the columns that the table has. They stay valid
  /// until the next call. Returns false after the last row.
  virtual bool next_row(std::span<Cell> cells) = 0;

  // These describe the current row, as io::TableReader's methods of the same names do.
  virtual std::int64_t line() const = 0;
  virtual std::optional<io::Problem> layout_problem() const = 0;
  virtual std::optional<io::Problem> second_header_problem() const = 0;
  virtual std::string advice_if_not_data() const = 0;
};

/// The arguments must outlive the source.
std::unique_ptr<RowSource> csv_source(CvaRun& run, const TableInput& input, const TableSpec& spec);
std::unique_ptr<RowSource> column_source(CvaRun& run, const TableInput& input, const TableSpec& spec);

}  // namespace certa::xva

// The rows of a CSV file, or of CSV text in memory, read a batch at a time.
//
// A column is a position in the TableSpec, and a place is a position in the user's header (row_source.hpp).
#include <algorithm>
#include <deque>

#include "io/files/whole_file.hpp"
#include "io/text/text.hpp"
#include "xva/files/row_source.hpp"
#include "xva/source.hpp"

namespace certa::xva {
namespace {

constexpr std::uintmax_t max_table_bytes = std::uintmax_t{4} << 30;

class CsvSource final : public RowSource {
 public:
  CsvSource(CvaRun& run, const TableInput& input, const TableSpec& spec)
      : input_(input),
        max_rows_(spec.max_rows),
        whole_table_{.run = run, .file = input.name, .line = 0},
        format_(run, input, spec, input.csv_text) {
    // Rows take several times their text in memory, so a file is measured before any is kept.
    if (!input.csv_text) {
      io::require_at_most(input.name, max_table_bytes);
      if (io::has_more_lines(input.name, max_rows_ + reader().csv().header_line())) {
        format_.refuse_too_many_rows();
      }
    }
    for (std::size_t place = 0; place < format_.titles().size(); ++place) {
      if (format_.titles()[place].empty()) {
        untitled_places_.push_back(place);
      }
      if (format_.may_hold_dates(place)) {
        date_places_.push_back(place);
      }
    }
    for (int column = 0; column < std::ssize(spec.columns); ++column) {
      if (reader().has(column)) {
        present_columns_.push_back(column);
      }
    }
  }

  const TableFormat& format() const override { return format_; }

  bool next_row(std::span<Cell> cells) override {
    if (++row_ >= batch_.size() && !next_batch()) {
      return false;
    }
    for (const int column : present_columns_) {
      cells[column] = io::trimmed(reader().cell(batch_, row_, column));
    }
    return true;
  }

  std::int64_t line() const override { return batch_.line(row_); }
  std::optional<io::Problem> layout_problem() const override { return reader().layout_problem(batch_, row_); }
  std::optional<io::Problem> second_header_problem() const override {
    return reader().second_header_problem(batch_, row_);
  }
  std::string advice_if_not_data() const override { return std::string(reader().advice_if_not_data(batch_, row_)); }

 private:
  const io::TableReader& reader() const { return format_.reader(); }

  /// Returns false at the end of the table.
  bool next_batch() {
    // The date that shows the order of day and month may be the last of the file.
    bool has_more = true;
    while (has_more && (batches_ahead_.empty() || (!input_.date_order && format_.date_evidence().is_undecided()))) {
      has_more = read_ahead();
    }
    if (batches_ahead_.empty()) {
      return false;
    }
    batch_ = std::move(batches_ahead_.front());
    batches_ahead_.pop_front();
    row_ = 0;
    return true;
  }

  /// Adds the next rows to `batches_ahead_`. Returns false at the end of the table.
  bool read_ahead() {
    input_.cancellation.throw_if_cancelled();
    io::CsvRows rows;
    format_.reader().read(rows);
    if (rows.size() == 0) {
      return false;
    }
    // A pipe could not be measured beforehand.
    rows_read_ += rows.size();
    if (rows_read_ > max_rows_) {
      format_.refuse_too_many_rows();
    }
    whole_table_.within("the table's size in bytes", static_cast<double>(reader().csv().bytes_read()), 0,
                        max_table_bytes);
    format_.reader().learn_format(rows);
    warn_of_untitled_values(rows);
    for (std::int64_t row = 0; row < rows.size(); ++row) {
      for (const std::size_t place : date_places_) {
        format_.observe_date(place, rows.cell(row, place), rows.line(row));
      }
    }
    batches_ahead_.push_back(std::move(rows));
    return true;
  }

  void warn_of_untitled_values(const io::CsvRows& rows) {
    std::erase_if(untitled_places_, [&](std::size_t place) {
      for (std::int64_t row = 0; row < rows.size(); ++row) {
        if (!io::is_blank(rows.cell(row, place))) {
          format_.warn_of_untitled_values(place);
          return true;
        }
      }
      return false;
    });
  }

  const TableInput& input_;
  std::int64_t max_rows_;
  Source whole_table_;
  TableFormat format_;
  std::vector<int> present_columns_;
  std::vector<std::size_t> date_places_;
  /// The places that have no title, and in which no value has been seen yet.
  std::vector<std::size_t> untitled_places_;
  std::int64_t rows_read_ = 0;
  io::CsvRows batch_;
  std::int64_t row_ = -1;
  /// The batches after `batch_` that were read to find the order of day and month.
  std::deque<io::CsvRows> batches_ahead_;
};

}  // namespace

std::unique_ptr<RowSource> csv_source(CvaRun& run, const TableInput& input, const TableSpec& spec) {
  return std::make_unique<CsvSource>(run, input, spec);
}

}  // namespace certa::xva

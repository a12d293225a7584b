// Reads a matrix from delimited text. The layout, which is the delimiter, the header and the columns of row labels, is
// inferred from the first rows (text_layout.cpp). Every row is then held to it.
#include <fmt/core.h>

#include "io/array_files/array_formats.hpp"
#include "io/delimited/text_layout.hpp"
#include "io/text/text.hpp"

namespace certa::io {
namespace {

using EmptyRows = TextOptions::EmptyRows;

/// Spreadsheets and pandas' `margins` give these labels to a row that sums the others.
bool labels_a_total(std::string_view label) {
  // This rules out most labels, such as dates, before any text is copied.
  if (label.size() < 3 || label.size() > 16 || label[0] < 'A') {
    return false;
  }
  const std::string word = keyword(label.ends_with(':') ? label.substr(0, label.size() - 1) : label);
  return word == "total" || word == "totals" || word == "subtotal" || word == "grand_total" || word == "sum" ||
         label == "All";
}

class CsvArrayReader {
 public:
  CsvArrayReader(InputStream& input, Integers integers, const TextOptions& options)
      : options_(options),
        records_(input),
        sample_(records_),
        layout_(find_layout(sample_, options)),
        builder_(records_, integers, layout_.style) {}

  ArrayFile read() {
    for (std::size_t position = layout_.first_position; position < sample_.size(); ++position) {
      read_record(sample_[position]);
    }
    while (const std::optional<Record> record = records_.next()) {
      read_record(*record);
    }
    resolve_final_empty_rows();
    ArrayFile file = builder_.finish({builder_.size() / columns(), columns()}, layout_.description());
    file.column_names = std::move(layout_.column_names);
    file.warnings.insert(file.warnings.begin(), layout_.warnings.begin(), layout_.warnings.end());
    return file;
  }

 private:
  /// Empty rows that no row of data has yet followed.
  struct PendingEmptyRows {
    std::int64_t first_line = 0;
    std::int64_t rows = 0;
    /// The rows up to the last that has a delimiter or quotes, and so is more than a blank line.
    std::int64_t written_rows = 0;
  };

  std::int64_t columns() const { return static_cast<std::int64_t>(layout_.end_column - layout_.first_column); }

  void read_record(const Record& record) {
    records_.split(record, layout_.delimiter, cells_);
    const std::size_t filled = filled_width(cells_);
    if (is_comment(record.text)) {
      require_true_comment(record);
    } else if (filled == 0) {
      note_empty_row(record);
    } else {
      resolve_empty_rows();
      require_width(record, filled);
      require_row_of_data(record);
      for (std::size_t column = layout_.first_column; column < layout_.end_column; ++column) {
        if (!builder_.append(cells_[column].text, record.line, column)) {
          refuse_text(record, column);
        }
      }
    }
  }

  [[noreturn]] void refuse_cell(const Record& record, std::size_t column, std::string_view problem,
                                const std::string& remedy) const {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{}: {} {}", records_.place(record.line, column), io::quoted(cells_[column].text), problem),
                remedy);
  }

  [[noreturn]] void refuse_text(const Record& record, std::size_t column) const {
    std::string remedy = "Put one number in every cell, or NA for a missing one, and remove any column of text.";
    if (cells_[column].text.find(' ') != std::string_view::npos) {
      remedy += " A space never groups thousands.";
    }
    if (cells_[column].text.starts_with('(')) {
      remedy += " Write a complex number as 1+2j.";
    }
    if (builder_.size() < columns() && !layout_.header) {
      remedy += " If this line is a header, pass --header yes; if it is a title, start it with #.";
    }
    if (column == layout_.first_label && columns() > 1) {
      remedy += " If this column holds row labels, pass --row-labels yes.";
    }
    refuse_cell(record, column, "is not a number", remedy);
  }

  void require_width(const Record& record, std::size_t filled) const {
    constexpr const char* remedy = "Give every row the same number of cells, or state the --delimiter.";
    if (filled > layout_.end_column) {
      refuse_cell(record, filled - 1, fmt::format("lies past the first row's {} columns", layout_.end_column), remedy);
    }
    if (cells_.size() < layout_.end_column) {
      records_.refuse(record.line,
                      fmt::format("the row ends after {} of {} columns", cells_.size(), layout_.end_column), remedy);
    }
    for (std::size_t column = 0; column < layout_.first_label; ++column) {
      if (!cells_[column].text.empty()) {
        refuse_cell(record, column, "lies in a column that is empty in the first rows",
                    "Write NA for the missing values above it, or give the columns a header.");
      }
    }
  }

  /// Any text passes as a label, and a header may consist of numbers, so these rows would otherwise be read as data.
  void require_row_of_data(const Record& record) const {
    if (layout_.header && (layout_.has_labels() || !layout_.header_could_be_data) &&
        record.text == layout_.header->text) {
      records_.refuse(record.line, "the header is repeated, as if two files were joined", "Remove that line.");
    }
    if (layout_.has_labels() && options_.row_labels != TextOptions::Answer::yes &&
        labels_a_total(cells_[layout_.first_label].text)) {
      refuse_cell(record, layout_.first_label, "labels a row that may be a total of the others",
                  "Remove that row, or pass --row-labels yes to read it as data.");
    }
  }

  /// A line such as `#12,3.5` is shaped like a labelled row, so skipping it as a comment could lose data.
  void require_true_comment(const Record& record) const {
    if (layout_.has_labels() && cells_.size() == layout_.end_column &&
        parse_cell(cells_.back().text, layout_.style).is_number()) {
      refuse_cell(record, 0, "may start a comment or be a row's label", "Remove the line, or put its label in quotes.");
    }
  }

  /// A blank line is a row only in a single column, where a spreadsheet saves an empty cell in that way.
  void note_empty_row(const Record& record) {
    const bool is_typed_gap = !record.text.empty() && record.text.find_first_not_of(' ') == std::string_view::npos;
    if (is_typed_gap || std::max<std::size_t>(cells_.size(), 1) < layout_.end_column) {
      return;
    }
    if (pending_.rows == 0) {
      pending_.first_line = record.line;
    }
    ++pending_.rows;
    if (cells_.size() > 1 || (!cells_.empty() && cells_[0].is_quoted)) {
      pending_.written_rows = pending_.rows;
    }
  }

  void resolve_empty_rows() {
    if (pending_.rows > 0 && options_.empty_rows == EmptyRows::automatic) {
      records_.refuse(pending_.first_line, "the row is empty, so it may be missing values or only a gap",
                      "Pass --empty-rows nan to read it as NaN, or --empty-rows skip to leave it out.");
    }
    if (options_.empty_rows == EmptyRows::nan) {
      for (std::int64_t cell = 0; cell < pending_.rows * columns(); ++cell) {
        builder_.append_missing(pending_.first_line, layout_.first_column);
      }
    }
    pending_ = {};
  }

  /// Spreadsheets end a file with bare delimiters for rows that were once in use. Only pandas writes a lone "".
  void resolve_final_empty_rows() {
    pending_.rows = pending_.written_rows;
    if (pending_.rows > 0 && options_.empty_rows == EmptyRows::automatic && layout_.delimiter != no_delimiter) {
      layout_.warnings.push_back(
          fmt::format("{}: the empty rows at the end were left out; if they are missing values, pass --empty-rows nan",
                      records_.place(pending_.first_line)));
    } else {
      resolve_empty_rows();
    }
  }

  const TextOptions& options_;
  RecordReader records_;
  TextSample sample_;
  TextLayout layout_;
  ArrayBuilder builder_;
  std::vector<Cell> cells_;
  PendingEmptyRows pending_;
};

}  // namespace

ArrayFile read_csv_array(InputStream& input, Integers integers, const TextOptions& options) {
  return CsvArrayReader(input, integers, options).read();
}

}  // namespace certa::io

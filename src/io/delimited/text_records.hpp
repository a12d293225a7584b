// The lines of a text file of numbers, and their cells. Unlike a table's reader, this keeps blank lines and tells which
// cells were quoted, since an array has no fixed column names and those are the evidence for its layout.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/array_files/array_file.hpp"

namespace certa::io {

/// One line without its ending, or several lines if a quoted cell holds line breaks.
struct Record {
  /// The first line, counted from 1.
  std::int64_t line;
  std::string_view text;
};

struct Cell {
  /// The text is without its quotation marks and surrounding blanks.
  std::string_view text;
  bool is_quoted = false;
};

class RecordReader {
 public:
  /// The limits are high because one row may hold all the samples of a signal.
  static constexpr std::size_t max_row_bytes = 32 << 20;
  static constexpr std::size_t max_row_cells = 1 << 20;

  /// Throws if the input is not text.
  explicit RecordReader(InputStream& input);

  /// The next record, or nothing at the end. Its text is valid until the next call.
  std::optional<Record> next();

  /// `split_cells`, which throws for a row of too many.
  void split(const Record& record, char delimiter, std::vector<Cell>& cells) const;

  /// "a.csv, line 3", or with a column, counted from 0, "a.csv, line 3, column 1".
  std::string place(std::int64_t line, std::optional<std::size_t> column = {}) const;
  [[noreturn]] void refuse(std::int64_t line, std::string_view problem, const std::string& remedy) const;

 private:
  void refill();
  [[noreturn]] void refuse_long_row(std::int64_t line) const;

  InputStream& input_;
  std::string buffer_;
  /// The part of the buffer that has not been given out.
  std::string_view rest_;
  std::int64_t line_ = 1;
  bool input_has_ended_ = false;
};

/// Replaces `cells` with the record's first `max_cells`. A cell with a misplaced quotation mark keeps it as text.
void split_cells(std::string_view record, char delimiter, std::size_t max_cells, std::vector<Cell>& cells);

/// The number of cells up to the last that is not empty.
std::size_t filled_width(const std::vector<Cell>& cells);

/// Whether the line starts with # or %, and that is neither a column's name nor a spreadsheet's error such as #N/A.
bool is_comment(std::string_view record);

}  // namespace certa::io

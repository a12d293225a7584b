// The first rows of delimited text, from which its layout is inferred.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/delimited/array_cells.hpp"
#include "io/delimited/text_records.hpp"

namespace certa::io {

/// A row that is not a comment, and has a cell that is not empty.
struct SampleRow {
  /// Only so many cells of a row are examined.
  static constexpr std::size_t max_cells = 1024;

  /// Its place among the sample's records.
  std::size_t position;
  Record record;
  /// The number of cells in the whole row, and the number up to the last that is not empty.
  std::size_t width;
  std::size_t filled;
  std::vector<Cell> cells;
  std::vector<CellValue> values;

  /// These two give an empty cell past the end.
  Cell cell(std::size_t column) const { return column < cells.size() ? cells[column] : Cell{}; }
  CellValue value(std::size_t column) const {
    return column < values.size() ? values[column] : CellValue{CellValue::Kind::missing};
  }
  std::size_t leading_blanks() const;
  bool has_number() const;
  bool has_text(std::size_t first_column = 0) const;
};

class TextSample {
 public:
  /// Reads about 1,000 rows or 256 KB. It leaves out the comments, blank lines and `sep=` line that come first.
  explicit TextSample(RecordReader& reader);

  const RecordReader& reader() const { return reader_; }
  std::size_t size() const { return records_.size(); }
  Record operator[](std::size_t position) const { return {records_[position].line, records_[position].text}; }

  /// The delimiter that a first line such as Excel's `sep=;` declares, or 0.
  char declared_delimiter() const { return declared_delimiter_; }
  /// The last of the leading comments, without its mark. numpy.savetxt puts the column names there.
  const std::string& last_comment() const { return last_comment_; }

  /// The records, cut at `delimiter`. Their cells are views of the sample's text.
  std::vector<SampleRow> rows(char delimiter) const;

 private:
  struct OwnedRecord {
    std::int64_t line;
    std::string text;
  };

  const RecordReader& reader_;
  std::vector<OwnedRecord> records_;
  char declared_delimiter_ = 0;
  std::string last_comment_;
};

/// Whether text that is no number reads as a name or a date, rather than as a mistyped number or a mark for none.
bool is_name(std::string_view text);

/// How many of the first rows are titles or column names, given that `known` of them are. A further row counts if it
/// holds no number and could not be a row of missing values.
std::size_t count_headings(std::span<const SampleRow> rows, std::size_t known = 0);

/// The stated or declared delimiter, or else the one that makes most rows numeric. Throws if commas could be either
/// delimiters or decimal marks, and the file has signs of the latter.
char find_delimiter(const TextSample& sample, const TextOptions& options);

}  // namespace certa::io

// Splits a CSV file with a header into rows and cells, through libcsv. TableReader gives them their meaning.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/file.hpp"

namespace certa::io {

/// Some rows of a file. Blank rows are left out.
class CsvRows {
 public:
  std::int64_t size() const { return std::ssize(rows_); }
  /// The line on which the row starts, from 1.
  std::int64_t line(std::int64_t row) const { return rows_[row].line; }
  std::size_t width(std::int64_t row) const { return rows_[row].width; }
  /// A cell past the row's width is empty.
  std::string_view cell(std::int64_t row, std::size_t column) const {
    if (column >= rows_[row].width) {
      return {};
    }
    const std::size_t index = rows_[row].first_cell + column;
    return {text_.data() + bounds_[index], bounds_[index + 1] - bounds_[index]};
  }
  bool has_line_break(std::int64_t row) const { return rows_[row].has_line_break; }

 private:
  friend class CsvParser;
  struct Row {
    std::int64_t line;
    std::uint32_t first_cell;
    std::uint32_t width : 31;
    bool has_line_break : 1;
  };
  /// All the cells, end to end. Cell i runs from bounds_[i] to bounds_[i + 1].
  std::string text_;
  std::vector<std::uint32_t> bounds_{0};
  std::vector<Row> rows_;
};

/// The characters that may separate cells.
inline constexpr std::string_view csv_delimiters = ",;\t|";

/// The cells of one line, without their surrounding blanks. A misplaced quotation mark is kept as text.
std::vector<std::string> split_line(std::string_view line, char delimiter);

/// A line above the header that is not blank.
struct SkippedLine {
  std::int64_t number = 0;
  std::string text;
};

class CsvParser;

/// Streams a CSV file as spreadsheets save it. The header is the line, among the first few, that holds most of the
/// expected names; it also determines the delimiter. The caller must account for the lines above it, as TableReader
/// does.
class CsvReader {
 public:
  static constexpr std::size_t longest_row = 1 << 20;
  static constexpr std::size_t max_columns = 16384;
  static constexpr int max_title_lines = 50;
  /// A file in UTF-16 is converted whole. Excel's longest sheet, of 2^20 rows, fits with 512 characters in each row.
  static constexpr std::size_t max_utf16_bytes = 1 << 30;

  /// With `contents`, which must outlive the reader, the path is only a name.
  CsvReader(const std::filesystem::path& path, std::span<const std::string_view> expected_names,
            std::optional<std::string_view> contents = {});
  ~CsvReader();

  const std::vector<std::string>& header() const { return header_; }
  std::int64_t header_line() const { return header_line_; }
  const std::vector<SkippedLine>& skipped_lines() const { return skipped_lines_; }
  char delimiter() const { return delimiter_; }
  /// How much of the file has been read. It is an estimate for a file that was converted from UTF-16.
  std::int64_t bytes_read() const {
    return static_cast<std::int64_t>(static_cast<double>(bytes_read_) * file_bytes_per_byte_);
  }

  /// Replaces `rows` with the next megabyte or two of rows. None means that the file has ended.
  void read(CsvRows& rows);

 private:
  std::string_view read_chunk();
  void convert_from_utf16(std::string_view first_chunk);
  std::size_t find_header(std::string_view text, std::span<const std::string_view> expected_names);

  std::filesystem::path path_;
  std::optional<platform::File> file_;
  std::string_view contents_;
  std::string converted_;
  double file_bytes_per_byte_ = 1;
  std::string chunk_;
  std::string_view unparsed_;
  std::unique_ptr<CsvParser> parser_;
  std::vector<std::string> header_;
  std::int64_t header_line_ = 0;
  std::vector<SkippedLine> skipped_lines_;
  std::int64_t bytes_read_ = 0;
  char delimiter_ = ',';
};

}  // namespace certa::io

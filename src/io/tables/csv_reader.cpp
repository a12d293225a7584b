// Streams a CSV file through libcsv, in batches of rows. It first finds the header and the delimiter, by trying each of
// the first lines with each delimiter.
#include "io/tables/csv_reader.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "certa/error.hpp"
#include "io/text/encoding.hpp"
#include "io/text/text.hpp"

namespace certa::io {
namespace {

constexpr std::size_t batch_bytes = 1 << 20;

Error bad_file(const std::filesystem::path& path, std::int64_t line, std::string_view problem, std::string remedy) {
  return {ErrorCode::invalid_input, fmt::format("{}, line {}: {}", path.string(), line, problem), std::move(remedy)};
}

}  // namespace

std::vector<std::string> split_line(std::string_view line, char delimiter) {
  std::vector<std::string> cells;
  const auto on_cell = [](void* data, std::size_t size, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(trimmed({static_cast<const char*>(data), size}));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> buffer(&parser, csv_free);
  csv_set_delim(&parser, delimiter);
  csv_set_blk_size(&parser, line.size() + 1);
  csv_parse(&parser, line.data(), line.size(), on_cell, nullptr, &cells);
  csv_fini(&parser, on_cell, nullptr, &cells);
  return cells;
}

/// Gathers libcsv's cells into rows, and counts lines.
class CsvParser {
 public:
  CsvParser(char delimiter, std::int64_t line) : line_(line) {
    // The flags make a misplaced or unclosed quote an error, and report every line ending, so that lines can be
    // counted.
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser_, delimiter);
    csv_set_blk_size(&parser_, 4096);
  }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  /// Both return false at a misplaced quote.
  bool feed(std::string_view text) {
    return csv_parse(&parser_, text.data(), text.size(), on_cell, on_row_end, this) == text.size();
  }
  bool finish() { return csv_fini(&parser_, on_cell, on_row_end, this) == 0; }

  const CsvRows& rows() const { return rows_; }
  std::int64_t line() const { return line_; }
  std::size_t bytes_held() const { return rows_.text_.size() + bytes_per_cell * rows_.bounds_.size(); }
  /// The line of a row past the limits, even one that has not ended.
  std::optional<std::int64_t> oversized_line() const {
    if (!oversized_line_ && is_oversized(parser_.entry_pos)) {
      return line_;
    }
    return oversized_line_;
  }

  /// Swaps the finished rows into `taken`, and keeps the cells of a row that has not ended.
  void take_rows(CsvRows& taken) {
    std::swap(rows_, taken);
    const std::uint32_t start = taken.bounds_[open_row_start_];
    rows_.text_.assign(taken.text_, start);
    rows_.bounds_.assign(taken.bounds_.begin() + std::exchange(open_row_start_, 0), taken.bounds_.end());
    for (std::uint32_t& bound : rows_.bounds_) {
      bound -= start;
    }
    rows_.rows_.clear();
  }

 private:
  /// About what a cell's bound and its share of a row's record take.
  static constexpr std::size_t bytes_per_cell = 8;

  // The open row is the one whose end libcsv has not yet reported.
  std::uint32_t open_row_width() const {
    return static_cast<std::uint32_t>(rows_.bounds_.size()) - 1 - open_row_start_;
  }
  std::string_view open_row_text() const {
    return std::string_view(rows_.text_).substr(rows_.bounds_[open_row_start_]);
  }
  bool is_oversized(std::size_t more) const {
    return open_row_text().size() + more > CsvReader::longest_row || open_row_width() > CsvReader::max_columns;
  }

  static void on_cell(void* data, std::size_t size, void* self) {
    CsvRows& rows = static_cast<CsvParser*>(self)->rows_;
    rows.text_.append(static_cast<const char*>(data), size);
    rows.bounds_.push_back(static_cast<std::uint32_t>(rows.text_.size()));
  }

  static void on_row_end(int terminator, void* self) { static_cast<CsvParser*>(self)->end_row(terminator); }

  void end_row(int terminator) {
    const std::string_view text = open_row_text();
    const bool second_half_of_crlf = terminator == '\n' && after_return_ && open_row_width() == 0;
    std::int64_t lines = second_half_of_crlf ? 0 : 1;
    // Few cells hold a line break, and `find` is several times as fast as std::count.
    if (text.find('\n') != std::string_view::npos) {
      lines += std::count(text.begin(), text.end(), '\n');
    }
    if (is_oversized(0)) {
      oversized_line_ = oversized_line_.value_or(line_);
    }
    if (trimmed(text).empty()) {
      rows_.text_.resize(rows_.bounds_[open_row_start_]);
      rows_.bounds_.resize(open_row_start_ + 1);
    } else {
      rows_.rows_.push_back(
          {.line = line_, .first_cell = open_row_start_, .width = open_row_width(), .has_line_break = lines > 1});
      open_row_start_ += open_row_width();
    }
    line_ += lines;
    after_return_ = terminator == '\r';
  }

  csv_parser parser_{};
  CsvRows rows_;
  /// The index of the open row's first cell.
  std::uint32_t open_row_start_ = 0;
  std::int64_t line_;
  std::optional<std::int64_t> oversized_line_;
  bool after_return_ = false;
};

CsvReader::CsvReader(const std::filesystem::path& path, std::span<const std::string_view> expected_names,
                     std::optional<std::string_view> contents)
    : path_(path),
      file_(contents ? std::nullopt : std::optional(platform::File::open(path))),
      contents_(contents.value_or("")),
      chunk_(longest_row, '\0') {
  std::string_view text = read_chunk();
  if (has_utf16_mark(text)) {
    convert_from_utf16(text);
    text = read_chunk();
  }
  if (text.substr(0, 64).find('\0') != std::string_view::npos) {
    throw bad_file(path_, 1, "this is not UTF-8 text; it may be a workbook, a compressed file, or UTF-16 with no mark",
                   "Save it as 'CSV UTF-8'.");
  }
  if (constexpr std::string_view byte_order_mark = "\ufeff"; text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  unparsed_ = text.substr(find_header(text, expected_names));
  CsvRows header_row;
  parser_->take_rows(header_row);
}

CsvReader::~CsvReader() = default;

std::string_view CsvReader::read_chunk() {
  const std::size_t size = file_ ? file_->read(chunk_) : contents_.copy(chunk_.data(), chunk_.size(), bytes_read_);
  bytes_read_ += static_cast<std::int64_t>(size);
  return {chunk_.data(), size};
}

/// From here on, the converted text is read in place of the file.
void CsvReader::convert_from_utf16(std::string_view first_chunk) {
  std::string bytes;
  for (std::string_view chunk = first_chunk; !chunk.empty(); chunk = read_chunk()) {
    if (std::max(file_ ? file_->size() : 0, bytes.size() + chunk.size()) > max_utf16_bytes) {
      throw bad_file(path_, 1, fmt::format("the file is past the limit of {} bytes for UTF-16", max_utf16_bytes),
                     "Save it as 'CSV UTF-8'.");
    }
    bytes += chunk;
  }
  try {
    converted_ = utf8_from_utf16(bytes);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", path_.string(), error.message()), error.remedy());
  }
  file_.reset();
  contents_ = converted_;
  bytes_read_ = 0;
  file_bytes_per_byte_ = static_cast<double>(bytes.size()) / static_cast<double>(converted_.size() + 1);
}

/// Parses each of the first lines with each delimiter, and takes the reading that holds the most expected names.
/// Returns where the header ends, and leaves the parser that read it ready for the next line.
std::size_t CsvReader::find_header(std::string_view text, std::span<const std::string_view> expected_names) {
  std::ptrdiff_t best_score = 0;
  std::size_t header_end = 0;
  std::size_t start = 0;
  for (int line = 1; line <= max_title_lines + 1 && start < text.size(); ++line) {
    const std::size_t window = std::min<std::size_t>(text.size(), start + longest_row / 4);
    for (const char delimiter : csv_delimiters) {
      auto parser = std::make_unique<CsvParser>(delimiter, line);
      std::size_t end = start;
      bool well_formed = true;
      while (well_formed && parser->line() == line && end < window) {
        well_formed = parser->feed(text.substr(end++, 1));
      }
      if (!well_formed) {
        continue;
      }
      // A row without a line ending counts only if the text ends with it.
      const bool row_has_ended = parser->line() != line || (end == text.size() && parser->finish());
      if (!row_has_ended || parser->rows().size() == 0) {
        continue;
      }
      std::vector<std::string> names(parser->rows().width(0));
      std::ptrdiff_t score = 0;
      for (std::size_t column = 0; column < names.size(); ++column) {
        names[column] = parser->rows().cell(0, column);
        score += std::count(expected_names.begin(), expected_names.end(), keyword(names[column]));
      }
      if (score > best_score) {
        best_score = score;
        header_ = std::move(names);
        header_line_ = line;
        header_end = end;
        delimiter_ = delimiter;
        parser_ = std::move(parser);
      }
    }
    // A line with over half of the names is the header, so the search can stop.
    if (2 * best_score > std::ssize(expected_names)) {
      break;
    }
    const std::size_t line_end = std::min(text.find_first_of("\r\n", start), text.size());
    const std::string_view line_text = trimmed(text.substr(start, line_end - start));
    if (line_text.find_first_not_of(",;\t|\" ") != std::string_view::npos) {
      skipped_lines_.push_back({.number = line, .text = std::string(line_text)});
    }
    start = line_end + (text.substr(line_end).starts_with("\r\n") ? 2 : 1);
  }
  if (best_score == 0) {
    throw bad_file(path_, 1,
                   trimmed(text).empty() ? "the file is empty"
                                         : fmt::format("no header was found in the first {} lines; the file starts {}",
                                                       max_title_lines + 1, quoted(text)),
                   fmt::format("Start with a row of column names, separated by commas, semicolons or tabs: {}. If the "
                               "file was sorted along with its header, move the header back to the top.",
                               fmt::join(expected_names, ",")));
  }
  std::erase_if(skipped_lines_, [&](const SkippedLine& line) { return line.number >= header_line_; });
  return header_end;
}

void CsvReader::read(CsvRows& rows) {
  bool more = true;
  while (more && (parser_->bytes_held() < batch_bytes || parser_->rows().size() == 0)) {
    if (unparsed_.empty()) {
      unparsed_ = read_chunk();
    }
    more = !unparsed_.empty();
    const bool well_formed = more ? parser_->feed(std::exchange(unparsed_, {})) : parser_->finish();
    if (!well_formed) {
      throw bad_file(
          path_, parser_->line(),
          more ? "a quotation mark is out of place in the row that starts here" : "a quotation mark is never closed",
          "Put a cell that holds a quotation mark in quotes, and double that mark.");
    }
    if (const auto line = parser_->oversized_line()) {
      throw bad_file(path_, *line,
                     fmt::format("the row is past the limit of {} bytes or {} cells", longest_row, max_columns),
                     "Look for a quotation mark that is never closed.");
    }
  }
  parser_->take_rows(rows);
}

}  // namespace certa::io

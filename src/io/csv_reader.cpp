#include "io/csv_reader.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "certa/error.hpp"
#include "io/text.hpp"

namespace certa::io {
namespace {

constexpr std::size_t batch_bytes = 1 << 20;

/// Without a header: that of the first line which starts as a number does. Commas may be decimal ones.
char find_delimiter(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (const auto* first = std::find_if(line.begin(), line.end(), [](unsigned char c) { return std::isalnum(c); });
        first != line.end() && std::isdigit(*first) != 0) {
      const std::size_t found = trimmed(line).find_first_of(";\t|");
      return found == std::string_view::npos ? ',' : trimmed(line)[found];
    }
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return ',';
}

Error bad_file(const std::filesystem::path& path, std::int64_t line, std::string_view problem, std::string remedy) {
  return {ErrorCode::invalid_input, fmt::format("{}, line {}: {}", path.string(), line, problem), std::move(remedy)};
}

}  // namespace

/// Gathers libcsv's cells into rows, and counts lines.
class CsvParser {
 public:
  CsvParser(char delimiter, std::int64_t line, bool has_header = true)
      : longest_row_(has_header ? CsvReader::longest_row : CsvReader::longest_bare_row),
        most_columns_(has_header ? CsvReader::most_columns : CsvReader::most_bare_columns),
        line_(line) {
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
  std::size_t bytes_held() const { return rows_.text_.size() + 8 * rows_.bounds_.size(); }
  std::string limits() const { return fmt::format("{} bytes or {} cells", longest_row_, most_columns_); }
  /// The line of a row past the limits, even one that has not ended.
  std::optional<std::int64_t> oversized_line() const {
    return oversized_line_ || !is_oversized(parser_.entry_pos) ? oversized_line_ : line_;
  }

  /// Swaps the finished rows into `taken`, and keeps the cells of a row that has not ended.
  void take_rows(CsvRows& taken) {
    std::swap(rows_, taken);
    const std::uint32_t start = taken.bounds_[open_cell_];
    rows_.text_.assign(taken.text_, start);
    rows_.bounds_.assign(taken.bounds_.begin() + std::exchange(open_cell_, 0), taken.bounds_.end());
    for (std::uint32_t& bound : rows_.bounds_) {
      bound -= start;
    }
    rows_.rows_.clear();
  }

 private:
  std::uint32_t open_width() const { return static_cast<std::uint32_t>(rows_.bounds_.size()) - 1 - open_cell_; }
  std::string_view open_text() const { return std::string_view(rows_.text_).substr(rows_.bounds_[open_cell_]); }
  bool is_oversized(std::size_t more) const {
    return open_text().size() + more > longest_row_ || open_width() > most_columns_;
  }

  static void on_cell(void* data, std::size_t size, void* self) {
    CsvRows& rows = static_cast<CsvParser*>(self)->rows_;
    rows.text_.append(static_cast<const char*>(data), size);
    rows.bounds_.push_back(static_cast<std::uint32_t>(rows.text_.size()));
  }

  static void on_row_end(int terminator, void* self) { static_cast<CsvParser*>(self)->end_row(terminator); }

  void end_row(int terminator) {
    const std::string_view text = open_text();
    const bool second_half_of_crlf = terminator == '\n' && after_return_ && open_width() == 0;
    const std::int64_t lines =
        second_half_of_crlf
            ? 0
            : 1 + (text.find('\n') == std::string_view::npos ? 0 : std::count(text.begin(), text.end(), '\n'));
    if (is_oversized(0)) {
      oversized_line_ = oversized_line_.value_or(line_);
    }
    if (trimmed(text).empty()) {
      rows_.text_.resize(rows_.bounds_[open_cell_]);
      rows_.bounds_.resize(open_cell_ + 1);
    } else {
      rows_.rows_.push_back({line_, open_cell_, open_width()});
      open_cell_ += open_width();
    }
    line_ += lines;
    after_return_ = terminator == '\r';
  }

  std::size_t longest_row_;
  std::size_t most_columns_;
  csv_parser parser_{};
  CsvRows rows_;
  std::uint32_t open_cell_ = 0;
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
  if (text.substr(0, 64).find('\0') != std::string_view::npos) {
    throw bad_file(path_, 1, "this is not UTF-8 text; it may be UTF-16, a workbook or a compressed file",
                   "Save it as 'CSV UTF-8'.");
  }
  if (constexpr std::string_view byte_order_mark = "\ufeff"; text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  if (expected_names.empty()) {
    delimiter_ = find_delimiter(text);
    parser_ = std::make_unique<CsvParser>(delimiter_, 1, false);
    unparsed_ = text;
    return;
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

/// Returns where the header ends, and leaves the parser that read it ready for the next line.
std::size_t CsvReader::find_header(std::string_view text, std::span<const std::string_view> expected_names) {
  std::ptrdiff_t best_score = 0;
  std::size_t header_end = 0;
  std::size_t start = 0;
  for (int line = 1; line <= most_title_lines + 1 && start < text.size(); ++line) {
    const std::size_t window = std::min<std::size_t>(text.size(), start + (longest_row >> 2));
    for (const char delimiter : {',', ';', '\t', '|'}) {
      auto parser = std::make_unique<CsvParser>(delimiter, line);
      std::size_t end = start;
      bool well_formed = true;
      while (well_formed && parser->line() == line && end < window) {
        well_formed = parser->feed(text.substr(end++, 1));
      }
      if (!well_formed || (parser->line() == line && (end < text.size() || !parser->finish())) ||
          parser->rows().size() == 0) {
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
    // Most of the names make a header, so that a later one cannot hide the rows above it.
    if (2 * best_score > std::ssize(expected_names)) {
      break;
    }
    const std::size_t line_end = std::min(text.find_first_of("\r\n", start), text.size());
    start = line_end + (text.substr(line_end).starts_with("\r\n") ? 2 : 1);
  }
  if (best_score == 0) {
    throw bad_file(path_, 1,
                   trimmed(text).empty() ? "the file is empty"
                                         : fmt::format("no header was found in the first {} lines; the file starts {}",
                                                       most_title_lines + 1, quoted(text)),
                   fmt::format("Start with a row of column names, separated by commas, semicolons or tabs: {}.",
                               fmt::join(expected_names, ",")));
  }
  return header_end;
}

void CsvReader::read(CsvRows& rows) {
  for (bool more = true; more && (parser_->bytes_held() < batch_bytes || parser_->rows().size() == 0);) {
    if (unparsed_.empty()) {
      unparsed_ = read_chunk();
    }
    more = !unparsed_.empty();
    if (!(more ? parser_->feed(std::exchange(unparsed_, {})) : parser_->finish())) {
      throw bad_file(
          path_, parser_->line(),
          more ? "a quotation mark is out of place in the row that starts here" : "a quotation mark is never closed",
          "Put a cell that holds a quotation mark in quotes, and double that mark.");
    }
    if (const auto line = parser_->oversized_line()) {
      throw bad_file(path_, *line, "the row is past the limit of " + parser_->limits(),
                     header_.empty() ? "Save a wider array as .npy, or look for a quotation mark that is never closed."
                                     : "Look for a quotation mark that is never closed.");
    }
  }
  parser_->take_rows(rows);
}

}  // namespace certa::io

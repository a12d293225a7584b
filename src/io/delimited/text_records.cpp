// Cuts text into records and a record into cells. A record is one line, or several if a quoted cell holds line breaks.
#include "io/delimited/text_records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "io/text/text.hpp"

namespace certa::io {
namespace {

constexpr std::string_view any_delimiter = ",;\t| ";

/// The position of the closing quotation mark, or npos. Within quotes, a doubled mark stands for itself.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != std::string_view::npos && text.substr(at).starts_with("\"\"")) {
    at = text.find('"', at + 2);
  }
  return at;
}

struct RecordExtent {
  /// It is npos if a quotation mark is still open at the end of the text.
  std::size_t length;
  bool has_quotes;
};

RecordExtent first_record_of(std::string_view text) {
  bool has_quotes = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    // Only LF, CR and the quotation mark matter here, and nearly every other character has a higher code.
    if (c > '"') {
      continue;
    }
    if (c == '\n' || c == '\r') {
      return {at, has_quotes};
    }
    // A quotation mark opens a cell only at the cell's start, and never in a comment.
    if (c == '"' && (at == 0 || any_delimiter.find(text[at - 1]) != std::string_view::npos) &&
        (has_quotes || !is_comment(text.substr(0, std::min<std::size_t>(at, 64))))) {
      has_quotes = true;
      at = closing_quote(text, at);
      if (at == std::string_view::npos) {
        return {std::string_view::npos, true};
      }
    }
  }
  return {text.size(), has_quotes};
}

/// Python's csv module writes CR CR LF on Windows, unless the file was opened with newline="".
constexpr std::string_view longest_line_ending = "\r\r\n";

std::size_t line_ending_length(std::string_view text) {
  if (text.starts_with(longest_line_ending)) {
    return longest_line_ending.size();
  }
  return text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1);
}

}  // namespace

RecordReader::RecordReader(InputStream& input) : input_(input) {
  if (input.start().substr(0, 64).find('\0') != std::string_view::npos) {
    refuse(1, "this is not text; it may be a binary file, or UTF-16 with no byte-order mark",
           "Save the array as .npy, or as text in UTF-8.");
  }
}

std::optional<Record> RecordReader::next() {
  RecordExtent extent = first_record_of(rest_);
  while (!input_has_ended_ &&
         (extent.length == std::string_view::npos || extent.length + longest_line_ending.size() > rest_.size())) {
    refill();
    extent = first_record_of(rest_);
  }
  if (extent.length == std::string_view::npos) {
    refuse(line_, "a quotation mark is never closed", "Close it, or remove it.");
  }
  if (extent.length > max_row_bytes) {
    refuse_long_row(line_);
  }
  if (rest_.empty()) {
    return std::nullopt;
  }
  const Record record{line_, rest_.substr(0, extent.length)};
  line_ += 1 + (extent.has_quotes ? std::ranges::count(record.text, '\n') : 0);
  rest_.remove_prefix(extent.length + line_ending_length(rest_.substr(extent.length)));
  return record;
}

/// The buffer grows fourfold when one record fills half of it, so that a long row is scanned only a few times.
void RecordReader::refill() {
  constexpr std::size_t smallest = 1 << 18;
  constexpr std::size_t largest = max_row_bytes + longest_line_ending.size();
  const std::size_t kept = rest_.size();
  if (kept >= largest) {
    refuse_long_row(line_);
  }
  if (kept > 0) {
    std::memmove(buffer_.data(), rest_.data(), kept);
  }
  if (2 * kept >= buffer_.size()) {
    buffer_.resize(std::clamp(4 * buffer_.size(), smallest, largest));
  }
  rest_ = {buffer_.data(), kept + input_.read(std::span(buffer_).subspan(kept))};
  input_has_ended_ = rest_.size() < buffer_.size();
}

void RecordReader::split(const Record& record, char delimiter, std::vector<Cell>& cells) const {
  split_cells(record.text, delimiter, max_row_cells + 1, cells);
  if (cells.size() > max_row_cells) {
    refuse_long_row(record.line);
  }
}

std::string RecordReader::place(std::int64_t line, std::optional<std::size_t> column) const {
  return fmt::format("{}, line {}{}", input_.path().string(), line,
                     column ? fmt::format(", column {}", *column + 1) : "");
}

void RecordReader::refuse(std::int64_t line, std::string_view problem, const std::string& remedy) const {
  throw Error(ErrorCode::invalid_input, fmt::format("{}: {}", place(line), problem), remedy);
}

void RecordReader::refuse_long_row(std::int64_t line) const {
  refuse(line, fmt::format("the row is past the limit of {} bytes or {} cells", max_row_bytes, max_row_cells),
         "Save a wider array as .npy, or look for a quotation mark that is never closed.");
}

void split_cells(std::string_view record, char delimiter, std::size_t max_cells, std::vector<Cell>& cells) {
  const char other_delimiter = delimiter == blank_delimiter ? '\t' : delimiter;
  const std::size_t end = record.size();
  cells.clear();
  for (std::size_t at = 0; at <= end && cells.size() < max_cells; ++at) {
    while (at < end && (record[at] == ' ' || (record[at] == '\t' && delimiter != '\t'))) {
      ++at;
    }
    if (at == end && delimiter == blank_delimiter) {
      break;
    }
    const std::size_t start = at;
    const std::size_t closing = at < end && record[at] == '"' ? closing_quote(record, at) : std::string_view::npos;
    if (closing != std::string_view::npos) {
      at = closing;
    }
    while (at < end && record[at] != delimiter && record[at] != other_delimiter) {
      ++at;
    }
    const std::string_view text = trimmed({record.data() + start, at - start});
    const bool is_quoted = closing != std::string_view::npos && start + text.size() == closing + 1;
    cells.push_back({is_quoted ? trimmed(text.substr(1, text.size() - 2)) : text, is_quoted});
  }
}

std::size_t filled_width(const std::vector<Cell>& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].text.empty()) {
    --width;
  }
  return width;
}

bool is_comment(std::string_view record) {
  while (record.starts_with(' ') || record.starts_with('\t')) {
    record.remove_prefix(1);
  }
  if (!record.starts_with('#') && !record.starts_with('%')) {
    return false;
  }
  const std::string_view word = record.substr(0, record.find_first_of(any_delimiter));
  if (word.size() == 1) {
    // In `#,x,y` the mark is the name of a column.
    return record.find_first_of(",;") != 1;
  }
  // Spreadsheets translate their errors, but keep the capitals and the last mark: #DIV/0!, #NAME?, #WERT!, #¡VALOR!.
  const bool has_error_mark = word.ends_with('!') || word.ends_with('?');
  const bool is_spreadsheet_error = word.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos &&
                                    (has_error_mark || word.starts_with("#N/") || word == "#NA" || word == "#NV");
  // Access writes #Div/0! and #Error, and a spreadsheet fills a cell with #### if it cannot show the value.
  const std::string_view rest = record.substr(word.size());
  const bool is_other_error = (!rest.starts_with(' ') && (has_error_mark || word == "#Error" || word == "#Deleted")) ||
                              (word.find_first_not_of('#') == std::string_view::npos && rest.find_first_of(",;") == 0);
  return !(word.starts_with('#') && (is_spreadsheet_error || is_other_error));
}

}  // namespace certa::io

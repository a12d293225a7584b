// Parses a chunk of the lines of entries in a Matrix Market file. The banner is the file's first line. It states the
// field (real, integer, complex, or pattern for no values) and the symmetry.
#include "io/matrix_market/market_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/text/text.hpp"
#include "runtime/arrays.hpp"

namespace certa::io {
namespace {

using Field = MarketHeader::Field;
using Symmetry = MarketHeader::Symmetry;

bool is_space_or_tab(char c) { return c == ' ' || c == '\t'; }

/// Numbers are read straight from the text. A line is cut into words only if that fails, or if it holds no entry.
/// The text must end with a line's end, which stops every scan, so most reads need no test against `end_`.
class EntryParser {
 public:
  EntryParser(const MarketHeader& header, std::string_view text)
      : header_(header), at_(text.begin()), end_(text.end()) {
    constexpr std::size_t typical_line_bytes = 24;
    const std::size_t likely = text.size() / typical_line_bytes;
    chunk_.rows.reserve(header.is_coordinate ? likely : 0);
    chunk_.columns.reserve(header.is_coordinate ? likely : 0);
    chunk_.values.reserve(likely);
  }

  MarketChunk parse() {
    while (at_ < end_ && chunk_.problem.empty()) {
      ++chunk_.lines;
      const char* const line = at_;
      if (!read_entry()) {
        skip_comment_or_explain(line);
      }
    }
    return std::move(chunk_);
  }

 private:
  void skip_blanks() {
    while (is_space_or_tab(*at_)) {
      ++at_;
    }
  }

  template <class Number>
  bool read(Number& number) {
    skip_blanks();
    // from_chars accepts no plus sign.
    const bool has_plus = at_[0] == '+' && at_[1] != '-';
    const auto [end, failure] = std::from_chars(at_ + (has_plus ? 1 : 0), end_, number);
    at_ = end;
    return failure == std::errc{} && (is_space_or_tab(*end) || is_line_end(*end));
  }

  bool suits_field(double value) const {
    return header_.field != Field::integer || (value == std::floor(value) && std::abs(value) < 0x1p53);
  }

  int numbers_per_value() const { return header_.field == Field::pattern ? 0 : header_.doubles_per_value(); }

  bool read_entry() {
    std::int32_t row = 0;
    std::int32_t column = 0;
    // An entry of a pattern has no value, and stands for 1.
    double parts[2]{1, 0};
    if (header_.is_coordinate && !(read(row) && read(column))) {
      return false;
    }
    for (int part = 0; part < numbers_per_value(); ++part) {
      if (!read(parts[part]) || !suits_field(parts[part])) {
        return false;
      }
    }
    skip_blanks();
    if (!is_line_end(*at_)) {
      return false;
    }
    const bool ends_in_crlf = at_[0] == '\r' && at_ + 1 < end_ && at_[1] == '\n';
    at_ += ends_in_crlf ? 2 : 1;
    for (int part = 0; part < header_.doubles_per_value(); ++part) {
      chunk_.values.push_back(parts[part]);
    }
    if (header_.is_coordinate) {
      add_coordinates(row, column, parts);
    }
    return true;
  }

  void add_coordinates(std::int32_t row, std::int32_t column, const double (&parts)[2]) {
    chunk_.rows.push_back(row);
    chunk_.columns.push_back(column);
    if (chunk_.first_line_out_of_bounds == 0 &&
        (row < 1 || row > header_.rows || column < 1 || column > header_.columns)) {
      chunk_.first_line_out_of_bounds = chunk_.lines;
    }
    if (header_.symmetry == Symmetry::general) {
      return;
    }
    if (row < column) {
      if (chunk_.entries_above_diagonal++ == 0) {
        chunk_.first_line_above_diagonal = chunk_.lines;
      }
    } else if (row > column) {
      if (chunk_.entries_below_diagonal++ == 0) {
        chunk_.first_line_below_diagonal = chunk_.lines;
      }
    } else if (header_.symmetry == Symmetry::hermitian && parts[1] != 0) {
      set_problem(fmt::format("diagonal entry {} of a Hermitian matrix is not real", row));
    } else if (header_.symmetry == Symmetry::skew && (parts[0] != 0 || parts[1] != 0)) {
      set_problem(fmt::format("diagonal entry {} of a skew-symmetric matrix is not zero", row));
    }
  }

  void set_problem(std::string problem, std::string remedy = "Correct that line, or the banner.") {
    chunk_.problem = std::move(problem);
    chunk_.remedy = std::move(remedy);
  }

  /// For a line that is no entry. Unless it is blank or a comment, this finds the word at fault.
  void skip_comment_or_explain(const char* line) {
    std::string_view rest(line, end_);
    const std::vector<std::string_view> words = take_words(rest);
    const std::size_t indices = header_.is_coordinate ? 2 : 0;
    const bool is_comment = words.empty() || words[0].starts_with('%');
    for (std::size_t i = 0; !is_comment && i < words.size() && chunk_.problem.empty(); ++i) {
      at_ = words[i].begin();
      std::int32_t index = 0;
      double value = 0;
      if (i < indices && !read(index)) {
        set_problem(fmt::format("{} is not a whole index below 2^31", quoted(words[i])),
                    "Start the line with a row and a column, separated by spaces.");
      } else if (i >= indices && !read(value)) {
        set_problem(fmt::format("{} is not a number that a double holds", quoted(words[i])),
                    "Write numbers as 1.5 or 1.5e+03.");
      } else if (!suits_field(value)) {
        set_problem(fmt::format("{} is not an integer below 2^53", quoted(words[i])),
                    "Call the field real in the banner.");
      }
    }
    if (!is_comment && chunk_.problem.empty()) {
      set_problem(fmt::format("a{} {} entry has {} numbers here, not {}", header_.field == Field::integer ? "n" : "",
                              base::name_of(header_.field), words.size(), indices + numbers_per_value()));
    }
    at_ = rest.begin();
  }

  const MarketHeader header_;
  const char* at_;
  const char* end_;
  MarketChunk chunk_;
};

}  // namespace

Field market_field_of(DType dtype) {
  if (runtime::is_complex(dtype)) {
    return Field::complex;
  }
  return runtime::is_integer(dtype) ? Field::integer : Field::real;
}

std::vector<std::string_view> take_words(std::string_view& text) {
  const std::string_view line(text.begin(), std::find_if(text.begin(), text.end(), is_line_end));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  std::vector<std::string_view> words;
  const char* at = std::find_if_not(line.begin(), line.end(), is_space_or_tab);
  while (at != line.end()) {
    words.emplace_back(at, std::find_if(at, line.end(), is_space_or_tab));
    at = std::find_if_not(words.back().end(), line.end(), is_space_or_tab);
  }
  return words;
}

MarketChunk parse_entries(const MarketHeader& header, std::string_view text) {
  return EntryParser(header, text).parse();
}

}  // namespace certa::io

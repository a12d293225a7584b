#include "io/market_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/text.hpp"

namespace certa::io {
namespace {

using Field = MarketHeader::Field;
using Symmetry = MarketHeader::Symmetry;

bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// Numbers are read in place. A line is cut into words only if that fails, or if it holds no entry.
class EntryParser {
 public:
  EntryParser(const MarketHeader& header, std::string_view text)
      : header_(header), at_(text.begin()), end_(text.end()) {
    const std::size_t likely = text.size() / 24;
    piece_.rows.reserve(header.is_coordinate ? likely : 0);
    piece_.columns.reserve(header.is_coordinate ? likely : 0);
    piece_.values.reserve(likely);
  }

  MarketPiece parse() {
    while (at_ < end_ && piece_.fault.empty()) {
      ++piece_.lines;
      if (const char* const line = at_; !read_entry()) {
        explain(line);
      }
    }
    return std::move(piece_);
  }

 private:
  void skip_blanks() {
    while (is_blank(*at_)) {
      ++at_;
    }
  }

  template <class Number>
  bool read(Number& number) {
    skip_blanks();
    const auto [end, failure] = std::from_chars(at_ + (at_[0] == '+' && at_[1] != '-' ? 1 : 0), end_, number);
    at_ = end;
    return failure == std::errc{} && (is_blank(*end) || is_line_end(*end));
  }

  bool suits_field(double value) const {
    return header_.field != Field::integer || (value == std::floor(value) && std::abs(value) < 0x1p53);
  }

  int numbers() const { return header_.field == Field::pattern ? 0 : header_.parts(); }

  bool read_entry() {
    std::int32_t row = 0;
    std::int32_t column = 0;
    double parts[2]{1, 0};
    if (header_.is_coordinate && !(read(row) && read(column))) {
      return false;
    }
    for (int part = 0; part < numbers(); ++part) {
      if (!read(parts[part]) || !suits_field(parts[part])) {
        return false;
      }
    }
    skip_blanks();
    if (!is_line_end(*at_)) {
      return false;
    }
    at_ += at_[0] == '\r' && at_ + 1 < end_ && at_[1] == '\n' ? 2 : 1;
    for (int part = 0; part < header_.parts(); ++part) {
      piece_.values.push_back(parts[part]);
    }
    if (header_.is_coordinate) {
      place(row, column, parts);
    }
    return true;
  }

  void place(std::int32_t row, std::int32_t column, const double (&parts)[2]) {
    piece_.rows.push_back(row);
    piece_.columns.push_back(column);
    if (piece_.first_stray == 0 && (row < 1 || row > header_.rows || column < 1 || column > header_.columns)) {
      piece_.first_stray = piece_.lines;
    }
    if (header_.symmetry == Symmetry::general) {
      return;
    }
    if (row != column) {
      if ((row < column ? piece_.above_diagonal : piece_.below_diagonal)++ == 0) {
        (row < column ? piece_.first_above : piece_.first_below) = piece_.lines;
      }
    } else if (header_.symmetry == Symmetry::hermitian && parts[1] != 0) {
      fail(fmt::format("diagonal entry {} of a Hermitian matrix is not real", row));
    } else if (header_.symmetry == Symmetry::skew && (parts[0] != 0 || parts[1] != 0)) {
      fail(fmt::format("diagonal entry {} of a skew-symmetric matrix is not zero", row));
    }
  }

  void fail(std::string fault, std::string remedy = "Correct that line, or the banner.") {
    piece_.fault = std::move(fault);
    piece_.remedy = std::move(remedy);
  }

  void explain(const char* line) {
    std::string_view rest(line, end_);
    const std::vector<std::string_view> words = take_words(rest);
    const std::size_t indices = header_.is_coordinate ? 2 : 0;
    const bool is_comment = words.empty() || words[0].starts_with('%');
    for (std::size_t i = 0; !is_comment && i < words.size() && piece_.fault.empty(); ++i) {
      at_ = words[i].begin();
      std::int32_t index = 0;
      double value = 0;
      if (i < indices && !read(index)) {
        fail(fmt::format("{} is not a whole index below 2^31", quoted(words[i])),
             "Start the line with a row and a column, separated by spaces.");
      } else if (i >= indices && !read(value)) {
        fail(fmt::format("{} is not a number that a double holds", quoted(words[i])),
             "Write numbers as 1.5 or 1.5e+03.");
      } else if (!suits_field(value)) {
        fail(fmt::format("{} is not an integer below 2^53", quoted(words[i])), "Call the field real in the banner.");
      }
    }
    if (!is_comment && piece_.fault.empty()) {
      fail(fmt::format("a{} {} entry has {} numbers here, not {}", header_.field == Field::integer ? "n" : "",
                       MarketHeader::field_names[static_cast<int>(header_.field)], words.size(), indices + numbers()));
    }
    at_ = rest.begin();
  }

  const MarketHeader header_;
  const char* at_;
  const char* end_;
  MarketPiece piece_;
};

}  // namespace

std::vector<std::string_view> take_words(std::string_view& text) {
  const std::string_view line(text.begin(), std::find_if(text.begin(), text.end(), is_line_end));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  std::vector<std::string_view> words;
  for (const char* at = std::find_if_not(line.begin(), line.end(), is_blank); at != line.end();) {
    words.emplace_back(at, std::find_if(at, line.end(), is_blank));
    at = std::find_if_not(words.back().end(), line.end(), is_blank);
  }
  return words;
}

MarketPiece parse_entries(const MarketHeader& header, std::string_view text) {
  return EntryParser(header, text).parse();
}

}  // namespace certa::io

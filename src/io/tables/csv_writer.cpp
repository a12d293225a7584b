// Writes CSV cells, in quotes where needed, and guards against text that a spreadsheet would run as a formula.
#include "io/tables/csv_writer.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/text/number.hpp"
#include "io/text/text.hpp"

namespace certa::io {
namespace {

// Semicolons and tabs too, since some spreadsheets split on them whatever the file's delimiter.
constexpr std::array<bool, 256> needs_quotes = [] {
  std::array<bool, 256> table{};
  for (const unsigned char c : {',', '"', ';', '\t', '\r', '\n'}) {
    table[c] = true;
  }
  return table;
}();

/// The first bytes of a formula, and of the blanks and control characters that a spreadsheet may drop before one.
constexpr std::array<bool, 256> may_start_formula = [] {
  std::array<bool, 256> table{};
  for (std::size_t c = 0; c < table.size(); ++c) {
    table[c] = c <= ' ' || c >= 127 || c == '=' || c == '+' || c == '-' || c == '@';
  }
  return table;
}();

/// Whether a spreadsheet would evaluate the cell, which is the attack known as CSV injection. A signed number is safe.
bool is_formula(std::string_view text) {
  if (text.empty() || !may_start_formula[static_cast<unsigned char>(text.front())]) {
    return false;
  }
  text = trimmed(text);
  while (!text.empty() && static_cast<unsigned char>(text.front()) < ' ') {
    text = trimmed(text.substr(1));
  }
  if (text.starts_with('+') || text.starts_with('-')) {
    const Number number = parse_number(text, {.stated = '.'});
    return number.fault != Number::Fault::none || !std::isfinite(number.value);
  }
  // The last four are the full-width forms of = + - and @, which East Asian keyboards type.
  constexpr std::array<std::string_view, 6> signs{"=", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.starts_with(sign); });
}

}  // namespace

void append_cell(std::string& row, std::string_view text) {
  if (is_formula(text)) {
    append_cell(row, "'" + std::string(text));
    return;
  }
  bool quote = false;
  for (const char c : text) {
    quote |= needs_quotes[static_cast<unsigned char>(c)];
  }
  if (!quote) {
    row += text;
  } else {
    const std::size_t start = row.size();
    row.resize(start + csv_write(nullptr, 0, text.data(), text.size()));
    csv_write(row.data() + start, row.size() - start, text.data(), text.size());
  }
  row += ',';
}

void append_cell(std::string& row, double value) {
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  *end++ = ',';
  row.append(digits.data(), end - digits.data());
}

}  // namespace certa::io

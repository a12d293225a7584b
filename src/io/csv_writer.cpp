#include "io/csv_writer.hpp"

#include <csv.h>

#include <array>
#include <charconv>
#include <cmath>

#include "io/number.hpp"
#include "io/text.hpp"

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

bool is_formula(std::string_view text) {
  text = trimmed(text);
  if (text.empty() || (text[0] != '=' && text[0] != '+' && text[0] != '-' && text[0] != '@')) {
    return false;
  }
  const Number number = parse_number(text, {.stated = '.'});
  return number.fault != Number::Fault::none || !std::isfinite(number.value);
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

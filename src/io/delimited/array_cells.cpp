// Parses the cells of a text array, which are the fields between its delimiters, and collects their values. A number is
// ambiguous if its mark could be decimal or could group thousands, as in 1,250.
#include "io/delimited/array_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>

#include "io/text/text.hpp"

namespace certa::io {
namespace {

using Fault = Number::Fault;
using Kind = CellValue::Kind;

/// From here on, a double does not hold every integer.
constexpr double exact_integer_limit = 0x1p53;

Kind kind_of(Fault fault, Kind if_none) {
  switch (fault) {
    case Fault::none: return if_none;
    case Fault::ambiguous: return Kind::ambiguous;
    case Fault::out_of_range: return Kind::out_of_range;
    default: return Kind::text;
  }
}

bool has_space_between_digits(std::string_view text) {
  for (std::size_t at = text.find(' ', 1); at < text.size() - 1; at = text.find(' ', at + 1)) {
    if (is_digit(text[at - 1]) && is_digit(text[at + 1])) {
      return true;
    }
  }
  return false;
}

/// Reads a + bj, a + bi or bj, with or without brackets. The factor b may be left out if it is 1.
CellValue parse_complex(std::string_view text, const DecimalStyle& style) {
  text = text.starts_with('(') && text.ends_with(')') ? trimmed(text.substr(1, text.size() - 2)) : text;
  if (text.size() < 2 || !(text.ends_with('j') || text.ends_with('i'))) {
    return {Kind::text};
  }
  text.remove_suffix(1);
  // The imaginary part starts at the last sign that is not an exponent's.
  const auto starts_a_part = [&](std::size_t at) {
    return (text[at] == '+' || text[at] == '-') && text[at - 1] != 'e' && text[at - 1] != 'E';
  };
  std::size_t sign = text.size() - 1;
  while (sign > 0 && !starts_a_part(sign)) {
    --sign;
  }
  const std::string_view factor = text.substr(sign + (text[sign] == '+' ? 1 : 0));
  const Number re = sign == 0 ? Number{} : parse_number(text.substr(0, sign), style);
  const Number unit{.value = factor.empty() ? 1.0 : -1.0};
  const Number im = factor.empty() || factor == "-" ? unit : parse_number(factor, style);
  return {kind_of(re.fault != Fault::none ? re.fault : im.fault, Kind::complex), {re.value, im.value}};
}

/// Reads a truth value, or one of the words by which programs and spreadsheets mark a missing value.
CellValue parse_word(std::string_view text) {
  constexpr std::array<std::string_view, 15> missing{"na",   "n/a",  "n.a.",    "n.d.",      "k.a.",
                                                     "#n/a", "#na",  "#nv",     "<na>",      "nat",
                                                     "null", "none", "missing", "<missing>", "undefined"};
  const std::string word = keyword(text.substr(0, 16));
  if (word == "true" || word == "false") {
    return {Kind::boolean, word == "true" ? 1.0 : 0.0};
  }
  return {std::ranges::find(missing, word) != missing.end() ? Kind::missing : Kind::text};
}

/// The integer that the cell's digits make, whatever separates them, if that is its value.
std::optional<std::int64_t> integer_of(std::string_view text, double value) {
  std::int64_t integer = 0;
  if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), integer); end == text.end()) {
    return failure == std::errc{} ? std::optional(integer) : std::nullopt;
  }
  // A zero that is written as a float, such as 0.0, would otherwise pass the comparison below.
  if (value == 0 && text.find_first_of(".,eE") != std::string_view::npos) {
    return std::nullopt;
  }
  std::string digits = value < 0 ? "-" : "";
  std::ranges::copy_if(text, std::back_inserter(digits), is_digit);
  const bool fits = std::from_chars(digits.data(), digits.data() + digits.size(), integer).ec == std::errc{};
  return fits && static_cast<double>(integer) == value ? std::optional(integer) : std::nullopt;
}

bool reads_point_as_decimal(const DecimalStyle& style) { return parse_number("1.250", style).value == 1.25; }

}  // namespace

CellValue parse_cell(std::string_view text, const DecimalStyle& style) {
  if (text.empty()) {
    return {Kind::missing};
  }
  // A final comma, or a space between digits, is more likely a delimiter than part of a number.
  if (text.ends_with(',') || has_space_between_digits(text)) {
    return {Kind::text};
  }
  // C++ prints a complex number as (1,2). Only spreadsheets mean -1.2 by that, and they never separate by spaces.
  if (style.delimiter == blank_delimiter && text.starts_with('(') && text.find(',') != std::string_view::npos) {
    return {Kind::text};
  }
  if (const Number real = parse_number(text, style); real.fault != Fault::not_a_number) {
    return {kind_of(real.fault, Kind::real), real.value};
  }
  const CellValue complex = parse_complex(text, style);
  return complex.kind != Kind::text ? complex : parse_word(text);
}

ArrayBuilder::ArrayBuilder(const RecordReader& records, Integers integers, const DecimalStyle& style)
    : records_(records),
      keeps_integers_(integers == Integers::kept),
      style_(style),
      point_is_decimal_(reads_point_as_decimal(style)) {}

bool ArrayBuilder::append(std::string_view text, std::int64_t line, std::size_t column) {
  // Nearly every cell is a plain number, which needs none of the cases below.
  if (point_is_decimal_) {
    double value = 0;
    if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
        failure == std::errc{} && end == text.end()) {
      append_real(value, text);
      return true;
    }
  }
  const CellValue cell = parse_cell(text, style_);
  switch (cell.kind) {
    case Kind::real:
      follow_decimal_mark(text, line, column);
      append_real(cell.value.real(), text);
      break;
    case Kind::complex: append_complex(cell.value); break;
    case Kind::boolean: real_parts_.push_back(cell.value.real()); break;
    case Kind::missing: append_missing(line, column); break;
    case Kind::ambiguous:
      throw Error(ErrorCode::invalid_input,
                  fmt::format("{}: {} is ambiguous: its mark may be a decimal mark or may group thousands",
                              records_.place(line, column), io::quoted(text)),
                  "Pass --decimal point or --decimal comma.");
    case Kind::out_of_range:
      throw Error(
          ErrorCode::invalid_input,
          fmt::format("{}: {} is not a number that a double holds", records_.place(line, column), io::quoted(text)),
          "Scale the numbers into the range from 5e-324 to 1.8e308.");
    case Kind::text: return false;
  }
  return true;
}

/// The style was taken from the first rows. A later number may show the mark, or show that 1.250 was misread.
void ArrayBuilder::follow_decimal_mark(std::string_view text, std::int64_t line, std::size_t column) {
  if (style_.stated != 0 || style_.saw_comma) {
    return;
  }
  style_.observe(text);
  if (style_.saw_comma && point_is_decimal_ && !all_are_integers_) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{}: {} implies a decimal comma, but the rows above were read with decimal points",
                            records_.place(line, column), io::quoted(text)),
                "Pass --decimal point or --decimal comma.");
  }
  point_is_decimal_ = reads_point_as_decimal(style_);
}

void ArrayBuilder::append_real(double value, std::string_view text) {
  if (all_are_integers_) {
    const std::optional<std::int64_t> integer = integer_of(text, value);
    all_are_integers_ = integer.has_value();
    if (integer && std::abs(value) >= exact_integer_limit) {
      long_integers_.emplace_back(size(), *integer);
    }
  }
  real_parts_.push_back(value);
}

void ArrayBuilder::append_missing(std::int64_t line, std::size_t column) {
  if (missing_++ == 0) {
    first_missing_ = records_.place(line, column);
  }
  keeps_integers_ = false;
  real_parts_.push_back(NAN);
}

void ArrayBuilder::append_complex(std::complex<double> value) {
  imaginary_parts_.resize(real_parts_.size());
  imaginary_parts_.push_back(value.imag());
  real_parts_.push_back(value.real());
}

ArrayFile ArrayBuilder::finish(const Shape& shape, std::string layout) {
  ArrayFile file;
  file.layout = std::move(layout);
  if (missing_ > 0) {
    file.warnings.push_back(fmt::format("{}: a missing value was read as NaN{}", first_missing_,
                                        missing_ > 1 ? fmt::format(", as were {} more", missing_ - 1) : ""));
  }
  if (!imaginary_parts_.empty()) {
    imaginary_parts_.resize(real_parts_.size());
    file.array = Array::empty(DType::complex128, shape);
    std::ranges::transform(real_parts_, imaginary_parts_, file.array.values<std::complex<double>>().begin(),
                           [](double re, double im) { return std::complex(re, im); });
  } else if (keeps_integers_ && all_are_integers_) {
    file.array = Array::empty(DType::int64, shape);
    const std::span<std::int64_t> integers = file.array.values<std::int64_t>();
    std::ranges::transform(real_parts_, integers.begin(), [](double value) {
      return std::abs(value) < exact_integer_limit ? static_cast<std::int64_t>(value) : 0;
    });
    for (const auto& [position, integer] : long_integers_) {
      integers[position] = integer;
    }
  } else if (real_parts_.empty()) {
    file.array = Array::empty(DType::float64, shape);
  } else {
    const auto owner = std::make_shared<std::vector<double>>(std::move(real_parts_));
    file.array = Array::borrow(owner->data(), DType::float64, shape, {}, Device::cpu(), [owner] {});
  }
  return file;
}

}  // namespace certa::io

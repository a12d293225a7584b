// Parses numbers as spreadsheets write them, such as 1.234,5 or ($1,250) or 5%. A mark is a point or a comma, and
// either may be the decimal mark or may group thousands. Symbols and grouping are removed, and from_chars reads the
// rest.
#include "io/text/number.hpp"

#include <algorithm>
#include <charconv>
#include <string>

#include "io/text/text.hpp"

namespace certa::io {
namespace {

using Fault = Number::Fault;

/// Whether the mark could be a decimal mark or could group thousands, as in 1,234. That needs one to three digits that
/// do not start with 0, then the mark, and then three digits.
bool is_ambiguous(std::string_view digits) {
  digits.remove_prefix(digits.starts_with('-') ? 1 : 0);
  if (digits.size() < 5 || digits.size() > 7 || digits.front() == '0') {
    return false;
  }
  const char mark = digits[digits.size() - 4];
  return (mark == '.' || mark == ',') &&
         std::count_if(digits.begin(), digits.end(), is_digit) + 1 == std::ssize(digits);
}

/// The decimal mark of an ambiguous number that holds `mark`, or 0 if the file does not show it. Thousands
/// are inferred only in a comma-separated file; elsewhere a hand-typed decimal is as likely.
char resolve_decimal_mark(char mark, const DecimalStyle& style) {
  if (style.stated != 0) {
    return style.stated;
  }
  if (style.saw_comma) {
    return mark == ',' && !style.saw_point ? ',' : 0;
  }
  const bool is_comma_separated = style.delimiter == ',';
  if (mark == '.') {
    return is_comma_separated || style.saw_point ? '.' : 0;
  }
  return is_comma_separated && style.saw_point ? '.' : 0;
}

/// The decimal mark of a number that is not ambiguous, or 0 if it has no mark. A mark that repeats groups thousands.
char evident_mark(std::string_view digits) {
  const std::size_t last = digits.find_last_of(".,");
  if (last == std::string_view::npos) {
    return 0;
  }
  const char other = digits[last] == '.' ? ',' : '.';
  return digits.find(digits[last]) == last ? digits[last] : other;
}

/// Removes the prefix and the suffix if the text has both, and returns whether it had.
bool strip_affixes(std::string_view& text, std::string_view prefix, std::string_view suffix) {
  if (text.size() < prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix)) {
    return false;
  }
  text = trimmed(text.substr(prefix.size(), text.size() - prefix.size() - suffix.size()));
  return true;
}

/// Removes the sign or the accountant's brackets, and any percent or currency symbol, which it notes in `number`.
/// Returns whether the number is negative.
bool strip_symbols(std::string_view& text, Number& number) {
  const auto take_sign = [&] {
    return !strip_affixes(text, "+", "") &&
           (strip_affixes(text, "(", ")") || strip_affixes(text, "-", "") || strip_affixes(text, "\u2212", ""));
  };
  const bool negative = take_sign();
  number.percent = strip_affixes(text, "", "%");
  for (const std::string_view symbol : {"$", "\u20ac", "\u00a3", "\u00a5"}) {
    number.currency = number.currency || strip_affixes(text, symbol, "") || strip_affixes(text, "", symbol);
  }
  // The sign may also follow the currency, as in $-5.
  return negative || (number.currency && take_sign());
}

/// The digits as from_chars reads them, or nothing if the thousands are not in threes.
std::string without_grouping(std::string_view text, char mark) {
  std::string plain;
  while (!text.empty() && is_digit(text.front())) {
    const std::size_t run = std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
    const bool first = plain.empty();
    if (!first && run != 3) {
      return {};
    }
    plain += text.substr(0, run);
    text.remove_prefix(run);
    for (const std::string_view separator : {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
      if (text.starts_with(separator) && text.size() > separator.size() && is_digit(text[separator.size()])) {
        if (first && (run > 3 || plain.front() == '0')) {
          return {};
        }
        text.remove_prefix(separator.size());
        break;
      }
    }
  }
  if (text.starts_with(mark)) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (plain.empty() || text.find_first_of(".,") != std::string_view::npos) {
    return {};
  }
  return plain + std::string(text);
}

Fault convert_whole(std::string_view text, double& value) {
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || failure == std::errc::invalid_argument) {
    return Fault::not_a_number;
  }
  return failure == std::errc{} ? Fault::none : Fault::out_of_range;
}

}  // namespace

void DecimalStyle::observe(std::string_view text) {
  Number ignored;
  text = trimmed(text);
  strip_symbols(text, ignored);
  const char mark = is_ambiguous(text) ? '\0' : evident_mark(text);
  saw_point = saw_point || mark == '.';
  saw_comma = saw_comma || mark == ',';
}

Number parse_number(std::string_view text, const DecimalStyle& style) {
  Number number;
  // Nearly every cell is a plain number, which needs nothing more.
  if (convert_whole(text, number.value) == Fault::none &&
      (!is_ambiguous(text) || resolve_decimal_mark('.', style) == '.')) {
    return number;
  }
  text = trimmed(text);
  if (text.empty()) {
    return {.fault = Fault::empty};
  }
  const bool negative = strip_symbols(text, number);
  const char mark = is_ambiguous(text) ? resolve_decimal_mark(text[text.size() - 4], style) : evident_mark(text);
  if (mark == 0 && is_ambiguous(text)) {
    return {.fault = Fault::ambiguous};
  }
  const std::string plain = without_grouping(text, mark == 0 ? '.' : mark);
  number.fault = convert_whole(plain, number.value);
  // Shifting the exponent rounds once, whereas dividing by 100 would round again.
  if (number.percent && number.fault == Fault::none && convert_whole(plain + "e-2", number.value) != Fault::none) {
    number.value /= 100;  // It has an exponent of its own.
  }
  number.value = negative ? -number.value : number.value;
  return number;
}

}  // namespace certa::io

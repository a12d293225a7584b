// Parses a date in the many forms that date.hpp lists, and gathers a file's evidence of whether the day or the month
// comes first.
#include "io/text/date.hpp"

#include <algorithm>
#include <span>

#include "io/text/text.hpp"

namespace certa::io {
namespace {

/// A two-digit year lies in the 100 years that start this many years ago. Trades start up to a few decades ago, and may
/// end further ahead. Excel's own rule would put 31 in 1931.
constexpr int two_digit_years_in_the_past = 30;

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Removes the leading characters for which `belongs` holds, and returns them.
std::string_view take_while(std::string_view& text, bool (*belongs)(char)) {
  const std::string_view taken = text.substr(0, std::ranges::find_if_not(text, belongs) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

constexpr auto month_names =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto weekday_names =
    std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

/// The position, from 1, of the name that `letters` spells or starts with three letters or more. Otherwise 0.
unsigned position_among(std::span<const std::string_view> names, std::string_view letters) {
  const std::string word = keyword(letters);
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  return word.size() >= 3 && found != names.end() ? static_cast<unsigned>(found - names.begin()) + 1 : 0;
}

unsigned value_of(std::string_view digits) {
  unsigned value = 0;
  for (const char digit : digits) {
    value = 10 * value + (digit - '0');
  }
  return value;
}

/// One of a date's three parts: a number, or a month's name.
struct DatePart {
  unsigned value = 0;
  std::size_t digits = 0;

  bool is_name() const { return digits == 0 && value != 0; }
  bool is_short_number() const { return digits == 1 || digits == 2; }
  bool is_year() const { return digits == 2 || digits == 4; }
};

DatePart take_part(std::string_view& text) {
  if (const std::string_view digits = take_while(text, is_digit); !digits.empty()) {
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
      text.remove_prefix(digits.size() <= 2 && text.starts_with(ordinal) ? ordinal.size() : 0);
    }
    return {.value = value_of(digits), .digits = digits.size()};
  }
  return {.value = position_among(month_names, take_while(text, is_letter))};
}

/// Removes what stands between two parts, and returns its first character, or 0 if there is none.
char take_separator(std::string_view& text) {
  const char first = text.empty() ? '\0' : text.front();
  const bool has_mark = take(text, '/') || take(text, '.') || take(text, '-') || take(text, ',');
  const bool has_space = take(text, ' ');
  return has_mark || has_space ? first : '\0';
}

/// Removes a date from the start of `text`.
std::optional<WrittenDate> take_date(std::string_view& text) {
  // Excel's long dates start with the day of the week.
  if (std::string_view rest = text;
      !rest.empty() && is_letter(rest.front()) && position_among(weekday_names, take_while(rest, is_letter)) != 0) {
    take_separator(rest);
    text = rest;
  }
  const DatePart first = take_part(text);
  if (first.digits == 8) {
    // pandas writes whole numbers as 20310316.0 in a column that has blanks.
    text.remove_prefix(text == ".0" ? 2 : 0);
    // The date is written as YYYYMMDD.
    return WrittenDate{
        .year = static_cast<int>(first.value / 10000), .month = first.value / 100 % 100, .day = first.value % 100};
  }
  const char separator = take_separator(text);
  const DatePart second = take_part(text);
  const bool has_one_separator =
      take_separator(text) == separator && (separator == '/' || separator == '.' || separator == '-');
  const DatePart third = take_part(text);

  if (first.digits == 4 && third.is_short_number() &&
      (second.is_name() || (second.is_short_number() && has_one_separator))) {
    return WrittenDate{.year = static_cast<int>(first.value), .month = second.value, .day = third.value};
  }
  if (!third.is_year()) {
    return std::nullopt;
  }
  WrittenDate date{.year = static_cast<int>(third.value),
                   .month = second.value,
                   .day = first.value,
                   .has_two_digit_year = third.digits == 2};
  if (first.is_short_number() && second.is_name()) {
    return date;
  }
  if (first.is_name() && second.is_short_number()) {
    std::swap(date.month, date.day);
    return date;
  }
  if (first.is_short_number() && second.is_short_number() && has_one_separator) {
    date.separator = separator;
    return date;
  }
  return std::nullopt;
}

/// Whether a time is midnight, as 0:00, 00:00:00.000Z and 12:00:00 AM are. Returns nothing if the text is not a time. A
/// time zone does not change the day that was written.
std::optional<bool> is_midnight(std::string_view time) {
  const std::string_view hour = take_while(time, is_digit);
  if (hour.empty() || hour.size() > 2 || !time.starts_with(':')) {
    return std::nullopt;
  }
  const std::string_view minutes_and_seconds =
      take_while(time, [](char c) { return is_digit(c) || c == ':' || c == '.'; });
  const bool is_on_the_hour = minutes_and_seconds.find_first_of("123456789") == std::string_view::npos;
  const std::string suffix = keyword(time);
  if (suffix == "am" || suffix == "pm") {
    return is_on_the_hour && suffix == "am" && value_of(hour) % 12 == 0;
  }
  time = trimmed(time);
  const bool is_offset = (take(time, '+') || take(time, '-')) && !time.empty() &&
                         time.find_first_not_of("0123456789:") == std::string_view::npos;
  if (suffix.empty() || suffix == "z" || suffix == "utc" || is_offset) {
    return is_on_the_hour && value_of(hour) == 0;
  }
  return std::nullopt;
}

}  // namespace

std::optional<DateOrder> WrittenDate::evident_order() const {
  if (separator == 0 || (day > 12) == (month > 12) || std::max(day, month) > 31 || std::min(day, month) == 0) {
    return std::nullopt;
  }
  return day > 12 ? DateOrder::day_first : DateOrder::month_first;
}

std::chrono::year_month_day WrittenDate::resolve(DateOrder order, std::chrono::year this_year) const {
  const int earliest = static_cast<int>(this_year) - two_digit_years_in_the_past;
  const int years_after_earliest = ((year - earliest) % 100 + 100) % 100;
  const std::chrono::year full_year(has_two_digit_year ? earliest + years_after_earliest : year);
  const bool is_swapped = separator != 0 && order == DateOrder::month_first;
  return {full_year, std::chrono::month(is_swapped ? day : month), std::chrono::day(is_swapped ? month : day)};
}

std::optional<WrittenDate> parse_date(std::string_view text) {
  text = trimmed(text);
  constexpr std::size_t shortest_date = std::string_view("1/1/31").size();
  std::optional<WrittenDate> date = text.size() < shortest_date ? std::nullopt : take_date(text);
  if (!date || text.empty()) {
    return date;
  }
  take(text, ',');
  const std::optional<bool> midnight =
      take(text, ' ') || take(text, 'T') || take(text, ':') ? is_midnight(trimmed(text)) : std::nullopt;
  if (!midnight) {
    return std::nullopt;
  }
  date->is_midnight = *midnight;
  return date;
}

void DateOrderEvidence::observe(const WrittenDate& date, std::string_view text, std::int64_t line) {
  if (date.separator == 0) {
    return;
  }
  Evidence& evidence = by_separator_[separators.find(date.separator)];
  evidence.has_ambiguous_date = evidence.has_ambiguous_date || date.is_ambiguous();
  if (const std::optional<DateOrder> order = date.evident_order()) {
    if (std::optional<Example>& first = evidence.examples[static_cast<int>(*order)]; !first) {
      first = Example{.line = line, .text = std::string(text)};
    }
  }
}

const std::optional<DateOrderEvidence::Example>& DateOrderEvidence::example(char separator, DateOrder order) const {
  return by_separator_.at(separators.find(separator)).examples[static_cast<int>(order)];
}

bool DateOrderEvidence::is_undecided() const {
  return std::ranges::any_of(by_separator_, [](const Evidence& evidence) {
    return evidence.has_ambiguous_date && !evidence.examples[0] && !evidence.examples[1];
  });
}

}  // namespace certa::io

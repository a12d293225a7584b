// Dates as spreadsheets and data tools write them.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace certa::io {

enum class DateOrder : std::uint8_t { day_first, month_first };

/// The parts of a date. They need not make a day of the calendar.
struct WrittenDate {
  int year = 0;
  /// If `separator` is set, these two are as the day-first order reads them.
  unsigned month = 0;
  unsigned day = 0;
  /// '/', '.' or '-' if the day and the month are both numbers before the year, as in 3/4/2031. Otherwise it is 0.
  char separator = 0;
  bool has_two_digit_year = false;
  /// False if a time of day other than 00:00 follows the date.
  bool is_midnight = true;

  /// Whether the two orders give different days, and both are possible.
  bool is_ambiguous() const { return separator != 0 && day != month && day <= 12 && month <= 12; }
  /// Whether the date could also be read year first, as 28-06-30 could. Dates with hyphens start with their year as
  /// often as they end with it.
  bool may_start_with_year() const { return separator == '-' && has_two_digit_year && year <= 31 && month <= 12; }
  /// The only order that is possible, as in 16/03/2031.
  std::optional<DateOrder> evident_order() const;
  /// A two-digit year is taken to lie from 30 years before `this_year` to 69 years after it.
  std::chrono::year_month_day resolve(DateOrder order, std::chrono::year this_year) const;
};

/// Reads 2031-03-16, 2031/3/16, 20310316, 16.03.2031, 3/16/31, 16-Mar-31, 16MAR2031, March 16, 2031 and the like, each
/// with an optional time of day. Months have English names. Returns nothing for other text.
std::optional<WrittenDate> parse_date(std::string_view text);

/// What the dates of one file show about their order of day and month. Each separator has its own evidence, since
/// 16.03.2031 and 3/4/2031 in one file were written by different programs.
class DateOrderEvidence {
 public:
  /// A date that is possible in only one order.
  struct Example {
    std::int64_t line = 0;
    std::string text;
  };

  void observe(const WrittenDate& date, std::string_view text, std::int64_t line);
  /// The first date with that separator that must be read in that order.
  const std::optional<Example>& example(char separator, DateOrder order) const;
  /// Whether an ambiguous date was observed whose order no other date has shown yet.
  bool is_undecided() const;

 private:
  struct Evidence {
    std::array<std::optional<Example>, 2> examples;
    bool has_ambiguous_date = false;
  };
  static constexpr std::string_view separators = "/.-";
  std::array<Evidence, separators.size()> by_separator_;
};

}  // namespace certa::io

// Validation of the user's inputs, with errors that name the file, the line and the value.
#pragma once

#include <string_view>

#include "certa/cva_run.hpp"
#include "certa/error.hpp"

namespace certa::xva {

/// The limits on how far a time may lie from today, and on the size of an amount of money.
inline constexpr double longest_years = 100;
inline constexpr double largest_amount = 1e16;

/// The place of something that the user wrote, such as a trade or a key of the run file. Its functions check a value
/// from that place and return it, or throw an error that names the place. `what` is the value's name in the message.
struct Source {
  const CvaRun& run;
  std::string_view file;
  int line;
  /// "trade" and its id, for example. Both may be empty.
  std::string_view kind{}, name{};

  /// `key` is dotted, such as "rates.USD.volatility". If it is not in the file, the line is that of its table.
  static Source of_key(const CvaRun& run, std::string key);
  static Source of(const CvaRun& run, const Trade& trade) {
    return {.run = run, .file = run.sources.trades, .line = trade.line, .kind = "trade", .name = trade.id};
  }

  [[noreturn]] void refuse(std::string_view problem, std::string remedy,
                           ErrorCode code = ErrorCode::invalid_input) const;

  double within(std::string_view what, double value, double min, double max, std::string_view hint = {}) const {
    if (!(value >= min && value <= max)) {
      refuse_range(what, value, min, max, hint);
    }
    return value;
  }
  double rate(std::string_view what, double value, double min = -1, double max = 1) const {
    return within(what, value, min, max, "Rates are fractions: 0.03 is 3%.");
  }
  /// Converts a time or a date to years of 365 days from today.
  double years(std::string_view what, Time time) const;
  /// The same for times that must rise, from after today.
  std::vector<double> rising_years(std::string_view what, const std::vector<Time>& times) const;
  /// The same for one of those times, which must follow `before`.
  double next_years(std::string_view what, const std::vector<Time>& times, std::size_t index, double before) const;
  /// Refuses a list that has `found` values unless that is `wanted`.
  void require_count(std::string_view what, std::size_t found, std::size_t wanted, std::string_view remedy) const;

 private:
  [[noreturn]] void refuse_range(std::string_view what, double value, double min, double max,
                                 std::string_view hint) const;
};

/// A time as the user wrote it.
std::string text_of(Time time);

}  // namespace certa::xva

// Errors that name the file, the line and the value.
#pragma once

#include <string_view>

#include "certa/cva_run.hpp"
#include "certa/error.hpp"

namespace certa::xva {

inline constexpr double longest_years = 100;
inline constexpr double largest_amount = 1e16;

/// Something that the user wrote, such as a trade or a key of the run file.
struct Source {
  const CvaRun& run;
  std::string_view file;
  int line;
  /// "trade" and its id, for example. Both may be empty.
  std::string_view kind{}, name{};

  static Source of_key(const CvaRun& run, std::string key);
  static Source of(const CvaRun& run, const Trade& trade) {
    return {run, run.sources.trades, trade.line, "trade", trade.id};
  }

  [[noreturn]] void refuse(std::string_view problem, std::string remedy,
                           ErrorCode code = ErrorCode::invalid_input) const;

  double within(std::string_view what, double value, double least, double most, std::string_view hint = {}) const {
    if (!(value >= least && value <= most)) {
      refuse_range(what, value, least, most, hint);
    }
    return value;
  }
  double rate(std::string_view what, double value, double least = -1, double most = 1) const {
    return within(what, value, least, most, "Rates are fractions: 0.03 is 3%.");
  }
  double years(std::string_view what, Time time) const;
  /// Rising, from after today.
  std::vector<double> rising_years(std::string_view what, const std::vector<Time>& times) const;
  /// One of those, which must follow `before`.
  double next_years(std::string_view what, const std::vector<Time>& times, std::size_t index, double before) const;
  /// Unless the two counts are equal.
  void require_count(std::string_view what, std::size_t found, std::size_t wanted, std::string_view remedy) const;

 private:
  [[noreturn]] void refuse_range(std::string_view what, double value, double least, double most,
                                 std::string_view hint) const;
};

/// As the user wrote it.
std::string text_of(Time time);

}  // namespace certa::xva

// Shows how far slow work has come.
#pragma once

#include <optional>
#include <string>

#include "base/stopwatch.hpp"

namespace certa::cli {

/// The ANSI sequence that returns to the start of the line and clears it.
inline constexpr const char* erase_line = "\r\x1b[K";

/// Formats a duration as "4:05", "3:04:05" or "2d 03:04:05".
std::string duration_text(double seconds);

/// A bar with an ETA on standard error. It appears only on a terminal, and only for slow work.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// `fraction` is the part of the work that is done, from 0 to 1.
  void show(double fraction);
  /// Call it before printing anything else.
  void clear();

 private:
  static constexpr double seconds_before_first_draw = 0.5;
  static constexpr double seconds_between_draws = 0.2;

  /// The time since the current piece of work was first reported, and how far it was then.
  base::Stopwatch watch_;
  std::optional<double> first_fraction_;
  double last_fraction_ = 0;
  double next_draw_ = seconds_before_first_draw;
  bool drawn_ = false;
};

}  // namespace certa::cli

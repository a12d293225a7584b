// Draws the progress bar, whose ETA extrapolates the rate since the current piece of work began.
#include "cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "platform/terminal.hpp"

namespace certa::cli {

std::string duration_text(double seconds) {
  const long long total = std::llround(seconds);
  const long long days = total / 86400;
  const long long hours = total / 3600 % 24;
  const long long minutes = total / 60 % 60;
  if (days > 0) {
    return fmt::format("{}d {:02}:{:02}:{:02}", days, hours, minutes, total % 60);
  }
  if (hours > 0) {
    return fmt::format("{}:{:02}:{:02}", hours, minutes, total % 60);
  }
  return fmt::format("{}:{:02}", minutes, total % 60);
}

void ProgressBar::show(double fraction) {
  // The fraction falls when another piece of work begins.
  if (!first_fraction_ || fraction < last_fraction_) {
    first_fraction_ = fraction;
    next_draw_ = seconds_before_first_draw;
    watch_ = {};
  }
  last_fraction_ = fraction;
  const double elapsed = watch_.seconds();
  if (elapsed < next_draw_ || fraction <= *first_fraction_ || !platform::stderr_is_terminal()) {
    return;
  }
  constexpr int width = 30;
  fraction = std::min(fraction, 1.0);
  const double seconds_left = elapsed * (1 - fraction) / (fraction - *first_fraction_);
  const std::string filled(static_cast<int>(fraction * width), '#');
  const std::string bar =
      fmt::format("\r[{:<{}}] {:5.1f}%  ETA {}\x1b[K", filled, width, 100 * fraction, duration_text(seconds_left));
  std::fputs(bar.c_str(), stderr);
  next_draw_ = elapsed + seconds_between_draws;
  drawn_ = true;
}

void ProgressBar::clear() {
  if (drawn_) {
    std::fputs(erase_line, stderr);
  }
  drawn_ = false;
}

}  // namespace certa::cli

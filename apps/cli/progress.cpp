#include "cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "platform/system.hpp"

namespace certa::cli {

std::string duration_text(double seconds) {
  const long long whole = std::llround(seconds);
  if (whole >= 86400) {
    return fmt::format("{}d {:02}:{:02}:{:02}", whole / 86400, whole / 3600 % 24, whole / 60 % 60, whole % 60);
  }
  return whole >= 3600 ? fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
                       : fmt::format("{}:{:02}", whole / 60, whole % 60);
}

void ProgressBar::show(double fraction) {
  // It falls when another piece of work begins.
  if (fraction < std::exchange(last_fraction_, fraction) || first_fraction_ < 0) {
    first_fraction_ = fraction;
    next_draw_ = 0.5;
    watch_ = {};
  }
  const double elapsed = watch_.seconds();
  if (elapsed < next_draw_ || fraction <= first_fraction_ || !platform::stderr_is_terminal()) {
    return;
  }
  constexpr int width = 30;
  fraction = std::min(fraction, 1.0);
  const std::string bar =
      fmt::format("\r[{:<{}}] {:5.1f}%  ETA {}\x1b[K", std::string(static_cast<int>(fraction * width), '#'), width,
                  100 * fraction, duration_text(elapsed * (1 - fraction) / (fraction - first_fraction_)));
  std::fputs(bar.c_str(), stderr);
  next_draw_ = elapsed + 0.2;
  drawn_ = true;
}

void ProgressBar::clear() {
  if (drawn_) {
    std::fputs("\r\x1b[K", stderr);
  }
  drawn_ = false;
}

}  // namespace certa::cli

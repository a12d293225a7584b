// Turns a test's time per iteration into round intervals, and into a warning when the device slows down.
#include "mersenne/run/pace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace certa::mersenne {

std::int64_t round_count(double seconds, double seconds_per_iteration) {
  std::int64_t count = 1;
  for (std::int64_t decade = 1; decade <= 1'000'000'000; decade *= 10) {
    for (const std::int64_t candidate : {decade, 2 * decade, 5 * decade}) {
      if (static_cast<double>(candidate) * seconds_per_iteration <= seconds) {
        count = candidate;
      }
    }
  }
  return count;
}

std::optional<std::string> DriftWatch::observe(std::int64_t iterations, double seconds) {
  constexpr double min_window_seconds = 10;  // A shorter time is too noisy to judge.
  constexpr double slowdown_that_warns = 1.15;
  constexpr double slowdown_that_counts_as_recovered = 1.05;
  window_.add({.iterations = iterations, .seconds = seconds});
  if (window_.seconds < min_window_seconds) {
    return std::nullopt;
  }
  const double pace = std::exchange(window_, {}).seconds_per_iteration();
  best_ = best_ > 0 ? std::min(best_, pace) : pace;
  if (pace < slowdown_that_counts_as_recovered * best_) {
    warned_at_ = 0;
  }
  if (pace < slowdown_that_warns * std::max(best_, warned_at_)) {
    return std::nullopt;
  }
  warned_at_ = pace;
  return fmt::format(
      "an iteration now takes {:.1f} us, {:.0f}% more than the best of {:.1f} us. The device may be throttling "
      "on heat or power (nvidia-smi -q -d PERFORMANCE), or shared with other work",
      1e6 * pace, 100 * (pace / best_ - 1), 1e6 * best_);
}

}  // namespace certa::mersenne

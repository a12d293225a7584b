#include "mersenne/pace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace certa::mersenne {

std::int64_t round_count(double seconds, double seconds_per_iteration) {
  std::int64_t count = 1;
  for (std::int64_t decade = 1; decade <= 1'000'000'000; decade *= 10) {
    for (const std::int64_t candidate : {decade, 2 * decade, 5 * decade}) {
      count = static_cast<double>(candidate) * seconds_per_iteration <= seconds ? candidate : count;
    }
  }
  return count;
}

std::optional<std::string> DriftWatch::observe(std::int64_t iterations, double seconds) {
  iterations_ += iterations;
  seconds_ += seconds;
  if (seconds_ < 10) {  // Shorter stretches are too noisy to judge.
    return std::nullopt;
  }
  const double pace = std::exchange(seconds_, 0) / static_cast<double>(std::exchange(iterations_, 0));
  best_ = best_ > 0 ? std::min(best_, pace) : pace;
  if (pace < 1.05 * best_) {
    warned_at_ = 0;
  }
  if (pace < 1.15 * std::max(best_, warned_at_)) {
    return std::nullopt;
  }
  warned_at_ = pace;
  return fmt::format(
      "an iteration now takes {:.1f} us, {:.0f}% more than the best of {:.1f} us. The device may be throttling "
      "on heat or power (nvidia-smi -q -d PERFORMANCE), or shared with other work",
      1e6 * pace, 100 * (pace / best_ - 1), 1e6 * best_);
}

}  // namespace certa::mersenne

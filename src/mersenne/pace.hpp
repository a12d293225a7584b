#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace certa::mersenne {

/// The largest of 1, 2, 5, 10, 20, ... iterations that take at most `seconds`.
std::int64_t round_count(double seconds, double seconds_per_iteration);

/// Notices when the time per iteration drifts, as it does on a card that throttles.
class DriftWatch {
 public:
  /// A warning, once for each step of 15% above the best pace seen.
  std::optional<std::string> observe(std::int64_t iterations, double seconds);

 private:
  std::int64_t iterations_ = 0;
  double seconds_ = 0;
  double best_ = 0;
  double warned_at_ = 0;
};

}  // namespace certa::mersenne

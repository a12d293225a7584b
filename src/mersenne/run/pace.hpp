// The time that an iteration takes, and what is derived from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace certa::mersenne {

struct Pace {
  std::int64_t iterations = 0;
  double seconds = 0;

  void add(const Pace& more) {
    iterations += more.iterations;
    seconds += more.seconds;
  }
  double seconds_per_iteration() const { return iterations > 0 ? seconds / static_cast<double>(iterations) : 0; }
};

/// The largest round number of iterations (1, 2, 5, 10, 20 and so on) that takes at most `seconds`, or else 1.
std::int64_t round_count(double seconds, double seconds_per_iteration);

/// Notices when the time per iteration drifts, as it does on a card that throttles.
class DriftWatch {
 public:
  /// Returns a warning once for each rise of 15% above the best time seen.
  std::optional<std::string> observe(std::int64_t iterations, double seconds);

 private:
  Pace window_;
  /// These two are in seconds per iteration, and 0 for none.
  double best_ = 0;
  double warned_at_ = 0;
};

}  // namespace certa::mersenne

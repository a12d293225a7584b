// Times several calls against each other.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "base/stopwatch.hpp"

namespace certa::cli {

/// A race goes on until it has had both this many rounds and this many seconds.
struct RaceLength {
  std::size_t rounds = 11;
  double seconds = 1;
  /// Calls that are only queued, or too short to time alone, are timed in groups of this size.
  int calls_together = 1;
};

/// The median seconds of a call of each contender. They take turns, so that a change in the clock speed or the
/// load affects them all alike.
inline std::vector<double> race(const std::vector<std::function<void()>>& contenders, RaceLength length = {}) {
  std::vector<std::vector<double>> times(contenders.size());
  const base::Stopwatch total;
  while (times[0].size() < length.rounds || total.seconds() < length.seconds) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const base::Stopwatch watch;
      for (int repeat = 0; repeat < length.calls_together; ++repeat) {
        contenders[i]();
      }
      times[i].push_back(watch.seconds() / length.calls_together);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

}  // namespace certa::cli

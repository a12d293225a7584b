#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "base/stopwatch.hpp"

namespace certa::cli {

/// A race lasts at least `rounds` and `seconds`.
struct RaceLength {
  std::size_t rounds = 11;
  double seconds = 1;
  int calls_together = 1;
};

/// The median seconds of a call of each contender. They take turns.
inline std::vector<double> race(const std::vector<std::function<void()>>& contenders, RaceLength length = {}) {
  std::vector<std::vector<double>> times(contenders.size());
  for (const base::Stopwatch total; times[0].size() < length.rounds || total.seconds() < length.seconds;) {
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

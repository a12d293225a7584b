#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/stopwatch.hpp"

namespace certa {

/// The median seconds of a call of each contender. They take turns, for at least `rounds` and a second.
inline std::vector<double> race(const std::vector<std::function<void()>>& contenders, std::size_t rounds = 11,
                                int calls_together = 1) {
  std::vector<std::vector<double>> times(contenders.size());
  for (const core::Stopwatch total; times[0].size() < rounds || total.seconds() < 1;) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const core::Stopwatch watch;
      for (int repeat = 0; repeat < calls_together; ++repeat) {
        contenders[i]();
      }
      times[i].push_back(watch.seconds() / calls_together);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

}  // namespace certa

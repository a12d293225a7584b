// The Brownian bridge construction of a path. It sets the last point first, and then the middle point of each gap,
// breadth first. Given W(l) and W(r) at the times l < t < r, W(t) is normal with
//
//     mean = ((r - t) W(l) + (t - l) W(r)) / (r - l),    variance = (t - l) (r - t) / (r - l).
#include <fmt/core.h>

#include "certa/error.hpp"
#include "certa/random.hpp"

namespace certa {
namespace {

/// The index of the point W(0) = 0, which is not among the times.
constexpr int origin = -1;

double time_at(const std::vector<double>& times, int index) { return index == origin ? 0 : times[index]; }

/// Adds the step for the middle point between two that are set, if any point lies between them.
void bisect_gap(const std::vector<double>& times, int left, int right, std::vector<BridgeStep>& steps) {
  if (right - left <= 1) {
    return;
  }
  const int middle = left + (right - left) / 2;
  const double before = times[middle] - time_at(times, left);
  const double after = times[right] - times[middle];
  steps.push_back({.at = middle,
                   .left = left,
                   .right = right,
                   .left_weight = after / (before + after),
                   .right_weight = before / (before + after),
                   .deviation = std::sqrt(before * after / (before + after))});
}

}  // namespace

std::vector<BridgeStep> brownian_bridge(const std::vector<double>& times) {
  const int count = static_cast<int>(times.size());
  for (int i = 0; i < count; ++i) {
    if (const double previous = time_at(times, i - 1); !(times[i] > previous && std::isfinite(times[i]))) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("brownian_bridge: time {} is {}, but it must be finite and above {}", i, times[i], previous),
          "Give finite times that increase from above 0.");
    }
  }
  if (count == 0) {
    return {};
  }
  std::vector<BridgeStep> steps{{.at = count - 1,
                                 .left = origin,
                                 .right = origin,
                                 .left_weight = 0,
                                 .right_weight = 0,
                                 .deviation = std::sqrt(times.back())}};
  // The steps are also the queue of the breadth-first search, so the vector grows during the loop.
  for (std::size_t k = 0; k < steps.size(); ++k) {
    const BridgeStep step = steps[k];
    bisect_gap(times, step.left, step.at, steps);
    bisect_gap(times, step.at, step.right, steps);
  }
  return steps;
}

}  // namespace certa

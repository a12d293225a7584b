// Selects a sample's tail, and estimates its shape by probability-weighted moments and by Hill's method. tail_index.hpp
// has the formulas.
#include "arrays/functors/monte_carlo/tail_index.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace certa::arrays::functors {
namespace {

/// With a tail index of 2, the largest of 10 tail values is below 1.5 times the least in only (1 - 1.5^-2)^9 = 0.5% of
/// samples. Values so close together are a rare jump of a fixed size.
constexpr double min_tail_spread = 1.5;

}  // namespace

Tail largest_of(std::vector<double> deviations, std::ptrdiff_t length) {
  std::ranges::nth_element(deviations, deviations.begin() + length, std::greater{});
  const double threshold = deviations[length];
  deviations.resize(length);
  std::erase(deviations, threshold);
  std::ranges::sort(deviations, std::greater{});
  return {.deviations = std::move(deviations), .threshold = threshold};
}

double pareto_shape(const Tail& tail) {
  const std::vector<double>& deviations = tail.deviations;
  if (deviations.size() < min_tail_values || deviations[0] < min_tail_spread * deviations[min_tail_values - 1]) {
    return 0;
  }
  // Both moments are left multiplied by the count, which cancels. With the largest value at rank 0,
  // rank / (count - 1) estimates 1 - F.
  double a0 = 0;
  double a1 = 0;
  for (std::size_t rank = 0; rank < deviations.size(); ++rank) {
    const double excess = deviations[rank] - tail.threshold;
    a0 += excess;
    a1 += excess * static_cast<double>(rank) / static_cast<double>(deviations.size() - 1);
  }
  return a0 > 2 * a1 ? 2 - a0 / (a0 - 2 * a1) : 0;
}

double hill_shape(const Tail& tail) {
  const std::size_t count = tail.deviations.size() / 2;
  if (tail.deviations.size() < min_tail_values || tail.deviations[count] <= 0) {
    return 0;
  }
  double sum = 0;
  for (std::size_t rank = 0; rank < count; ++rank) {
    sum += std::log(tail.deviations[rank] / tail.deviations[count]);
  }
  return sum / static_cast<double>(count);
}

}  // namespace certa::arrays::functors

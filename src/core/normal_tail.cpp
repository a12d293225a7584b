#include "core/normal_tail.hpp"

#include <numbers>

namespace certa::math {
namespace {

long double flattened_tail(long double t) {
  const long double x = tail_centre * (1 + t) / (1 - t);
  if (x < 8) {
    return (x + tail_centre) * std::exp(x * x / 2) * std::erfc(x / std::numbers::sqrt2_v<long double>) / 2;
  }
  long double fraction = x;  // Laplace's continued fraction, as the exponential overflows far out.
  for (int depth = 100; depth > 0; --depth) {
    fraction = x + depth / fraction;
  }
  return (x + tail_centre) / fraction / std::sqrt(2 * std::numbers::pi_v<long double>);
}

/// Interpolation at Chebyshev nodes, by the Bjorck-Pereyra algorithm.
TailSeries fit() {
  constexpr int count = std::tuple_size_v<TailSeries>;
  std::array<long double, count> node{};
  std::array<long double, count> term{};
  for (int i = 0; i < count; ++i) {
    node[i] = std::cos(std::numbers::pi_v<long double> * (i + 0.5L) / count);
    term[i] = flattened_tail(node[i]);
  }
  for (int order = 1; order < count; ++order) {
    for (int i = count - 1; i >= order; --i) {
      term[i] = (term[i] - term[i - 1]) / (node[i] - node[i - order]);
    }
  }
  for (int order = count - 2; order >= 0; --order) {
    for (int i = order; i < count - 1; ++i) {
      term[i] -= node[order] * term[i + 1];
    }
  }
  TailSeries series{};
  for (int i = 0; i < count; ++i) {
    series[count - 1 - i] = static_cast<double>(term[i]);
  }
  return series;
}

}  // namespace

const TailSeries& tail_series() {
  static const TailSeries series = fit();
  return series;
}

}  // namespace certa::math

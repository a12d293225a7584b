// Two estimates of how heavy a sample's tail is. For a tail P(X > x) ~ x^-index, both give the shape, 1 / index.
#pragma once

#include <cstddef>
#include <vector>

namespace certa::arrays::functors {

/// The usual least count of events for a normal approximation. No tail is fitted to fewer values either.
inline constexpr std::size_t min_tail_values = 10;

/// The largest deviations from the mean on one side, in decreasing order. They all exceed the threshold.
struct Tail {
  std::vector<double> deviations;
  double threshold = 0;
};

/// The `length` largest of more than that many deviations, less any that tie with the next, which is the threshold.
Tail largest_of(std::vector<double> deviations, std::ptrdiff_t length);

/// The shape of the generalised Pareto distribution that fits the excesses X over the threshold, by Hosking and
/// Wallis's probability-weighted moments: 2 - a0 / (a0 - 2 a1), with a0 = E[X] and a1 = E[X (1 - F(X))]. It is 0 where
/// there is no tail to fit.
double pareto_shape(const Tail& tail);

/// Hill's estimate of the shape, which is the mean of log(x[i] / x[k]) over the k deviations in the upper half of the
/// tail. It overstates a light tail. But unlike `pareto_shape`, it still sees a heavy tail in a sample that happens to
/// lack its very largest values.
double hill_shape(const Tail& tail);

}  // namespace certa::arrays::functors

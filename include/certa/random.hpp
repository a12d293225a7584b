/// @file
/// These functions give random and quasi-random numbers inside functors. They have no state, so a number depends only
/// on the arguments.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "certa/detail/random_formulas.hpp"

#pragma GCC visibility push(default)
namespace certa {

/// Returns a uniform number with 52 random bits, strictly between 0 and 1. A simulation typically passes its path as
/// `stream` and the number of the draw as `index`.
CERTA_HOST_DEVICE inline double random_uniform(std::uint64_t seed, std::uint64_t stream, std::uint64_t index) {
  const RandomBits bits = random_bits(seed, stream, index);
  return (static_cast<double>(std::uint64_t{bits.word[0]} << 20 | bits.word[1] >> 12) + 0.5) * 0x1p-52;
}

/// Returns the inverse of the standard normal distribution function, to about 1e-16, by Wichura's algorithm AS 241
/// (1988). `probability` must be strictly between 0 and 1, which is not checked.
CERTA_HOST_DEVICE inline double normal_quantile(double probability) { return detail::quantile(probability); }

/// Returns a standard normal number, which is the `normal_quantile` of `random_uniform` for the same arguments.
CERTA_HOST_DEVICE inline double random_normal(std::uint64_t seed, std::uint64_t stream, std::uint64_t index) {
  return normal_quantile(random_uniform(seed, stream, index));
}

/// The number of dimensions for which certa has Sobol direction numbers.
inline constexpr int most_sobol_dimensions = 3667;

/// Returns Joe and Kuo's direction numbers, for `sobol_uniform`. There are 32 for each dimension, each with its first
/// binary digit in the lowest bit. More than `most_sobol_dimensions` is an error.
std::vector<std::uint32_t> sobol_directions(int dimensions);

/// Returns one coordinate of a Sobol point, strictly between 0 and 1. `directions` comes from `sobol_directions` and
/// must cover `dimension`, which counts from 0. Each `seed` and `scramble` gives an independent nested scrambling, by a
/// hash in which a digit depends only on those before it (Laine and Karras 2011).
CERTA_HOST_DEVICE inline double sobol_uniform(const std::uint32_t* directions, std::uint64_t seed,
                                              std::uint32_t scramble, std::uint32_t point, int dimension) {
  // The point is the xor of the directions that the bits of its number select. Its first digit is in the lowest bit.
  std::uint32_t digits = 0;
  const std::uint32_t* direction = directions + 32 * dimension;
  for (; point != 0; point >>= 1) {
    digits ^= (point & 1) * *direction;
    ++direction;
  }
  return (detail::scrambled(digits, seed, scramble, dimension) + 0.5) * 0x1p-32;
}

/// One step of a Brownian bridge, which sets a point of a path from two that are already set. With a standard normal
/// draw z, it computes `path[at] = left_weight * path[left] + right_weight * path[right] + deviation * z`.
struct BridgeStep {
  int at;               ///< The index of the point that this step sets.
  int left;             ///< The index of the nearest earlier point that is set, or -1 for time 0, where the path is 0.
  int right;            ///< The index of the nearest later point that is set, or -1 if there is none.
  double left_weight;   ///< The weight of the earlier point in the new point's conditional mean.
  double right_weight;  ///< The weight of the later point in the new point's conditional mean.
  double deviation;     ///< The standard deviation of the new point, given the other two.
};

/// Returns the steps that build a standard Brownian motion at `times`, which must be finite, positive and increasing.
/// The steps set the last point first and then midpoints. So the first draws, for which Sobol points are the most
/// uniform, decide most of the path's variance.
std::vector<BridgeStep> brownian_bridge(const std::vector<double>& times);

/// Writes a Brownian motion at the bridge's `count` times into `path`, in order of time. `normal(k)` must return the
/// standard normal draw for step k.
template <class Normal>
CERTA_HOST_DEVICE void brownian_path(const BridgeStep* bridge, int count, const Normal& normal, double* path) {
  for (int k = 0; k < count; ++k) {
    const BridgeStep& step = bridge[k];
    path[step.at] = step.deviation * normal(k) + (step.left < 0 ? 0 : step.left_weight * path[step.left]) +
                    (step.right < 0 ? 0 : step.right_weight * path[step.right]);
  }
}

}  // namespace certa
#pragma GCC visibility pop

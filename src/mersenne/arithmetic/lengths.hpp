// Which transform length suits an exponent.
#pragma once

#include <cstdint>
#include <vector>

namespace certa::mersenne {

/// Below this, GMP is quicker than any transform.
inline constexpr std::int64_t min_transform_exponent = 10'000;

/// As a length, this stands for GMP's exact integers.
inline constexpr std::int64_t no_transform = 0;

/// The longest transform on any device, in words. It serves `largest_mersenne_exponent`.
inline constexpr std::int64_t max_length = 96 << 20;

/// The range of exponents for which a transform of `length` words is safe.
std::int64_t max_exponent_for(std::int64_t length);
std::int64_t min_exponent_for(std::int64_t length);

/// The length to start with, followed by those to move to if the round-off error is too large. The first is `wanted`,
/// or the shortest safe one if that is 0. Throws if `wanted` cannot serve.
std::vector<std::int64_t> choose_lengths(const std::vector<std::int64_t>& available, std::int64_t exponent,
                                         std::int64_t wanted);

}  // namespace certa::mersenne

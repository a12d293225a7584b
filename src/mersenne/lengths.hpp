// Which transform length suits an exponent.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace certa::mersenne {

/// Below this, GMP is quicker than any transform.
inline constexpr std::int64_t least_transform_exponent = 10'000;

/// The exponents for which a length of this many words is safe.
std::int64_t largest_exponent(std::int64_t length);
std::int64_t least_exponent(std::int64_t length);

/// The lengths to use in turn while round-off forces a longer one: `wanted` or else the shortest safe
/// one, and the next few. Throws if `wanted` cannot serve.
std::vector<std::int64_t> choose_lengths(const std::vector<std::int64_t>& available, std::int64_t exponent,
                                         std::int64_t wanted);

/// As "576", "384K" or "7.5M".
std::string length_text(std::int64_t length);

}  // namespace certa::mersenne

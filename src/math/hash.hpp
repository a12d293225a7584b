// A 64-bit hash, and the random numbers without state that are made from it.
#pragma once

#include "math/portable.hpp"

namespace certa::math {

/// The finaliser of SplitMix64 (Steele, Lea and Flood 2014): a bijection in which every input bit affects
/// every output bit.
CERTA_INLINE std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Number `index` of the SplitMix64 sequence that starts from `seed`. Its step is 2^64 over the golden ratio.
CERTA_INLINE std::uint64_t random_word(std::uint64_t seed, std::uint64_t index) {
  return mix(seed + (index + 1) * 0x9e3779b97f4a7c15);
}

}  // namespace certa::math

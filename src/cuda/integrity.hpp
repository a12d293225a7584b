// The mathematics of the runtime's own kernels, for both sides to compute.
#pragma once

#include "math/hash.hpp"

namespace certa::cuda {

struct ProbeArguments {
  double* answers;
  std::uint64_t seed;
};

/// Uses the integer and FP64 units, and is exact, so the two sides must agree to the bit.
CERTA_INLINE double probe_answer(std::uint64_t seed, std::uint64_t index) {
  const auto factor = static_cast<double>(math::random_word(seed, index) >> 38);
  return std::fma(factor, factor, 1.0);
}

struct HashArguments {
  const unsigned char* bytes;
  std::int64_t size;
  std::uint64_t* sum;
};

/// One eight-byte word's share of a transfer's hash, which is the sum of all shares.
CERTA_INLINE std::uint64_t hash_share(const unsigned char* bytes, std::int64_t size, std::int64_t word) {
  std::uint64_t value = 0;
  for (int i = 0; i < 8 && 8 * word + i < size; ++i) {
    value |= std::uint64_t{bytes[8 * word + i]} << (8 * i);
  }
  return math::random_word(value, word);
}

}  // namespace certa::cuda

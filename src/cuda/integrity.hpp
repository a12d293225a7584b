// The three kernels by which the driver layer tests a GPU, its transfers and its launches. The host computes the same
// functions, and compares.
#pragma once

#include "math/hash.hpp"

namespace certa::cuda {

/// A GPU's first work in a process. Each thread stores its `probe_answer`.
struct ProbeArguments {
  double* answers;
  std::uint64_t seed;
};

/// The square of a random 26-bit integer, plus one. It uses both the integer and the FP64 units, and is exact, so the
/// host and the GPU must agree to the bit.
CERTA_INLINE double probe_answer(std::uint64_t seed, std::uint64_t index) {
  const auto factor = static_cast<double>(math::random_word(seed, index) >> 38);
  return std::fma(factor, factor, 1.0);
}

/// Adds the hash of a buffer to `sum`, for `Check::strict`.
struct HashArguments {
  const unsigned char* bytes;
  std::int64_t size;
  std::uint64_t* sum;
};

/// The hash of one eight-byte word and its position. A buffer's hash is the sum over its words, in any order.
CERTA_INLINE std::uint64_t hash_share(const unsigned char* bytes, std::int64_t size, std::int64_t word) {
  std::uint64_t value = 0;
  for (int i = 0; i < 8 && 8 * word + i < size; ++i) {
    value |= std::uint64_t{bytes[8 * word + i]} << (8 * i);
  }
  return math::random_word(value, word);
}

/// Writes a small result to pinned host memory, followed by the stream's count of launches. The count thus comes with
/// the result that the host is waiting for, and needs no transfer of its own.
struct ReadBackArguments {
  const std::uint32_t* from;
  std::int64_t words;
  const std::uint32_t* launches;
  std::uint32_t* to_host;
};

}  // namespace certa::cuda

// The checksum of certa/detail/checksum.hpp in the form that costs a kernel least.
#pragma once

#include "certa/detail/architecture.hpp"
#include "math/checksum.hpp"

namespace certa::math {

/// Adds up `checksum_term` for elements of 4, 8 or 16 bytes at fixed distances from one index. A GPU then needs about
/// five instructions for each 8 bytes, which is half of what the compiler makes of separate terms.
template <class T>
class ChecksumFrom {
 public:
  CERTA_INLINE explicit ChecksumFrom(std::uint64_t index, std::uint64_t sum = 0)
      : root_(static_cast<std::uint32_t>(index * sizeof(T) / 8) * step + detail::checksum_multiplier),
        is_odd_(index % 2 == 1),
        sum_(sum) {}

  CERTA_INLINE void add(const T& value, std::uint64_t distance) {
    std::uint32_t words[sizeof(T) / 4];
    std::memcpy(words, &value, sizeof(T));
    if constexpr (sizeof(T) == 4) {
      const bool is_odd_distance = distance % 2 == 1;
      const std::uint64_t keys = keys_at(distance / 2 + (is_odd_distance && is_odd_ ? 1 : 0));
      sum_ = multiply_add(words[0], static_cast<std::uint32_t>(is_odd_ != is_odd_distance ? keys : keys >> 32), sum_);
    } else {
      constexpr std::uint32_t pairs = sizeof(T) / 8;
      CERTA_UNROLL
      for (std::uint32_t pair = 0; pair < pairs; ++pair) {
        const std::uint64_t keys = keys_at(distance * pairs + pair);
        sum_ = multiply_add(words[2 * pair], static_cast<std::uint32_t>(keys >> 32), sum_);
        sum_ = multiply_add(words[2 * pair + 1], static_cast<std::uint32_t>(keys), sum_);
      }
    }
  }

  CERTA_INLINE std::uint64_t sum() const { return sum_; }

 private:
  static constexpr std::uint32_t step = 2 * detail::checksum_multiplier;

  CERTA_INLINE static std::uint64_t multiply_add(std::uint32_t a, std::uint32_t b, std::uint64_t sum) {
#ifdef __CUDA_ARCH__
    asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
    return sum;
#else
    return std::uint64_t{a} * b + sum;
#endif
  }

  CERTA_INLINE std::uint64_t keys_at(std::uint64_t pairs_on) const {
    const std::uint32_t root = root_ + static_cast<std::uint32_t>(pairs_on) * step;
    return multiply_add(root, root, std::uint64_t{1} << 32);
  }

  std::uint32_t root_;
  bool is_odd_;
  std::uint64_t sum_;
};

#ifdef __CUDACC__
/// As SharedSum::add, for a whole warp that calls this together with one sum. It takes a third of the instructions.
__device__ __forceinline__ void add_from_warp(const SharedSum& sum, std::uint64_t value) {
  if (!detail::has_warp_reductions) {
    return sum.add(value);
  }
  // The sum of 32 pieces of this size fits in 32 bits.
  constexpr int piece_bits = 22;
  std::uint64_t total = 0;
  CERTA_UNROLL
  for (int shift = 0; shift < 64; shift += piece_bits) {
    const auto piece = static_cast<unsigned>(value >> shift) & ((1U << piece_bits) - 1);
    total += std::uint64_t{detail::sum_over_warp(piece)} << shift;
  }
  if (threadIdx.x % 32 == 0 && sum.words != nullptr) {
    detail::add_atomically(sum.words + ((blockIdx.x * blockDim.x + threadIdx.x) / 32 & sum.mask), total);
  }
}
#endif

}  // namespace certa::math

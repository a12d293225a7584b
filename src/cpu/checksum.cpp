// The checksum on SIMD lanes, each of which takes a pair of words. Highway compiles it for each instruction set.
#include "cpu/checksum.hpp"

#include <algorithm>
#include <numeric>

#include "certa/detail/checksum.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/checksum.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void prefetch(const void* place, std::uintptr_t bytes_ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the buffer, which a pointer must not.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + bytes_ahead));
}

/// Takes `pairs` pairs of words, the first of which has this `position`.
template <bool Copies>
std::uint64_t sum_pairs(std::int64_t position, const std::uint8_t* from, std::int64_t pairs, std::uint8_t* copy) {
  std::uint64_t total = 0;
  std::int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::uint64_t> wide;
  const hn::Repartition<std::uint32_t, decltype(wide)> narrow;
  const hn::Repartition<std::uint8_t, decltype(wide)> bytes;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(wide));
  // This multiplies the low halves of the lanes.
  const auto times = [&](auto a, auto b) { return hn::MulEven(hn::BitCast(narrow, a), hn::BitCast(narrow, b)); };
  const auto multiplier = hn::Set(wide, detail::checksum_multiplier);
  const auto step = times(hn::Set(wide, 2 * lanes), multiplier);
  const auto positions = hn::Iota(wide, static_cast<std::uint64_t>(position));
  auto x = times(positions + positions + hn::Set(wide, 1), multiplier);
  auto sum = hn::Zero(wide);
#pragma GCC unroll 2
  for (; done + lanes <= pairs; done += lanes, x = x + step) {
    // The processor's own prefetcher stops at the end of a page.
    constexpr std::uintptr_t page_bytes = 4096;
    prefetch(from + 8 * done, page_bytes);
    const auto loaded = hn::LoadU(bytes, from + 8 * done);
    if constexpr (Copies) {
      // Unlike memcpy's, these stores wait for their cache lines to be read first.
      prefetch(copy + 8 * done, page_bytes / 4);
      hn::StoreU(loaded, bytes, copy + 8 * done);
    }
    const auto words = hn::BitCast(wide, loaded);
    const auto keys = times(x, x) + hn::Set(wide, std::uint64_t{1} << 32);
    sum = sum + (times(words, hn::ShiftRight<32>(keys)) + times(hn::ShiftRight<32>(words), keys));
  }
  // For AVX-512, GCC's own sum of lanes adds them as signed numbers, whose overflow is undefined.
  HWY_ALIGN std::uint64_t lane_sums[HWY_MAX_BYTES / sizeof(std::uint64_t)];
  hn::Store(sum, wide, lane_sums);
  total = std::reduce(lane_sums, lane_sums + lanes);
#endif
  for (; done < pairs; ++done) {
    std::uint64_t pair = 0;
    std::memcpy(&pair, from + 8 * done, sizeof(pair));
    if constexpr (Copies) {
      std::memcpy(copy + 8 * done, &pair, sizeof(pair));
    }
    total += detail::checksum_of_pair(pair, position + done);
  }
  return total;
}

std::uint64_t sum_bytes(std::int64_t position, const std::uint8_t* from, std::int64_t count, std::uint8_t* copy) {
  const std::int64_t head = std::min(-position & 7, count);
  const std::int64_t pairs = (count - head) / 8;
  std::uint64_t total = copy != nullptr ? sum_pairs<true>((position + head) / 8, from + head, pairs, copy + head)
                                        : sum_pairs<false>((position + head) / 8, from + head, pairs, nullptr);
  const auto add_singly = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      total += detail::checksum_term(from[i], position + i);
      if (copy != nullptr) {
        copy[i] = from[i];
      }
    }
  };
  add_singly(0, head);
  add_singly(head + 8 * pairs, count);
  return total;
}

}  // namespace
}  // namespace certa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::cpu {

HWY_EXPORT(sum_bytes);

std::uint64_t checksum_as_if_at(std::int64_t position, const void* bytes, std::int64_t count, void* copy) {
  return HWY_DYNAMIC_DISPATCH(sum_bytes)(position, static_cast<const std::uint8_t*>(bytes), count,
                                         static_cast<std::uint8_t*>(copy));
}

std::uint64_t checksum(const void* buffer, std::int64_t begin, std::int64_t end) {
  return begin < end ? checksum_as_if_at(begin, static_cast<const char*>(buffer) + begin, end - begin) : 0;
}

}  // namespace certa::cpu
#endif

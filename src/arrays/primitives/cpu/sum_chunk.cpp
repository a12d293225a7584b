// The inner loop of a real sum along a contiguous line, which is the most common reduction. It keeps a chunk's 32
// accumulators (reduce/tree.hpp) in SIMD registers. Beside the sums it keeps what their check needs (reduce/sum.hpp): a
// checksum of weighted terms, and the sum of the terms' magnitudes.
//
// The sums are added in the tree's order, so they have the GPU's bits. The checksum uses fused multiply-adds, and the
// magnitudes another order, since both serve only the check.
#include "arrays/primitives/cpu/sum_chunk.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/primitives/cpu/sum_chunk.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::primitives::HWY_NAMESPACE {
namespace {

namespace simd = certa::HWY_NAMESPACE;
using simd::Lanes;

constexpr std::size_t cache_line_bytes = 64;

/// Asks for the memory one page ahead, since the processor's own prefetcher stops at the end of a page.
inline void prefetch_next_page(const void* address) {
  constexpr std::uintptr_t page_bytes = 4096;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array, where no pointer arithmetic may go.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + page_bytes));
}

template <class Real>
HWY_FLATTEN void sum_rows(const Real* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals) {
  constexpr int vectors = max_accumulators / Lanes::count;
  Lanes sums[vectors];
  Lanes checksums[vectors];
  // Only the total of the magnitudes matters, and two registers are enough to hide the latency of their additions.
  Lanes magnitudes[2] = {0.0, 0.0};
  CERTA_UNROLL
  for (int v = 0; v < vectors; ++v) {
    sums[v] = 0.0;
    checksums[v] = 0.0;
  }
  for (int row = 0; row < rows; ++row) {
    CERTA_UNROLL
    for (int v = 0; v < vectors; ++v) {
      const Real* const terms = x + v * Lanes::count;
      if (v * Lanes::count * sizeof(Real) % cache_line_bytes == 0) {
        prefetch_next_page(terms);
      }
      const Lanes term = simd::load_widened(terms);
      sums[v] = sums[v] + term;
      checksums[v] = simd::fma(term, weight, checksums[v]);
      magnitudes[v % 2] = magnitudes[v % 2] + simd::fabs(term);
    }
    x += max_accumulators;
  }

  double sum[max_accumulators];
  double checksum[max_accumulators];
  CERTA_UNROLL
  for (int v = 0; v < vectors; ++v) {
    sums[v].store(sum + v * Lanes::count);
    checksums[v].store(checksum + v * Lanes::count);
  }
  for (int i = 0; i < max_accumulators; ++i) {
    totals[i] = {.state = {.sum = sum[i], .checksum = checksum[i], .magnitudes = 0}, .tag_sum = tag * rows};
  }
  const Lanes all_magnitudes = magnitudes[0] + magnitudes[1];
  totals[0].state.magnitudes = simd::hn::GetLane(simd::hn::SumOfLanes(simd::LaneTag(), all_magnitudes.raw));
}

// Highway cannot export a template.
void sum_float_rows(const float* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals) {
  sum_rows(x, rows, weight, tag, totals);
}
void sum_double_rows(const double* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals) {
  sum_rows(x, rows, weight, tag, totals);
}

}  // namespace
}  // namespace certa::arrays::primitives::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::primitives {

HWY_EXPORT(sum_float_rows);
HWY_EXPORT(sum_double_rows);

void sum_chunk(const float* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals) {
  HWY_DYNAMIC_DISPATCH(sum_float_rows)(x, rows, weight, tag, totals);
}

void sum_chunk(const double* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals) {
  HWY_DYNAMIC_DISPATCH(sum_double_rows)(x, rows, weight, tag, totals);
}

}  // namespace certa::arrays::primitives
#endif

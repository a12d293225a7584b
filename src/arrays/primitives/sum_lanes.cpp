#include "arrays/primitives/sum_lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/primitives/sum_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

using arrays::primitives::full_lanes;
using LaneState = arrays::primitives::Stamped<arrays::primitives::SumState<double>>;

template <class Real>
HWY_FLATTEN void sum_as(const Real* x, int steps, double weight, LaneState* totals) {
  constexpr int vectors = full_lanes / Lanes::count;
  Lanes sums[vectors];
  Lanes echoes[vectors];
  // Only the total of the sizes matters, and a few registers keep up.
  Lanes sizes[2] = {0.0, 0.0};
  CERTA_UNROLL
  for (int v = 0; v < vectors; ++v) {
    sums[v] = echoes[v] = 0.0;
  }
  for (int step = 0; step < steps; ++step, x += full_lanes) {
    CERTA_UNROLL
    for (int v = 0; v < vectors; ++v) {
      if (v * Lanes::count * sizeof(Real) % 64 == 0) {
        const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(x + v * Lanes::count) + 4096;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may pass the end.
        __builtin_prefetch(reinterpret_cast<const void*>(ahead));
      }
      const Lanes term = load_widened(x + v * Lanes::count);
      sums[v] = sums[v] + term;
      echoes[v] = fma(term, weight, echoes[v]);
      sizes[v % 2] = sizes[v % 2] + fabs(term);
    }
  }
  double sum[full_lanes];
  double echo[full_lanes];
  CERTA_UNROLL
  for (int v = 0; v < vectors; ++v) {
    sums[v].store(sum + v * Lanes::count);
    echoes[v].store(echo + v * Lanes::count);
  }
  for (int lane = 0; lane < full_lanes; ++lane) {
    totals[lane].value = {sum[lane], echo[lane], 0};
  }
  totals[0].value.size = hn::GetLane(hn::SumOfLanes(LaneTag(), (sizes[0] + sizes[1]).raw));
}

void sum_any(arrays::primitives::AnyArray chunk, int steps, double weight, LaneState* totals) {
  chunk.dtype == DType::float32 ? sum_as(static_cast<const float*>(chunk.data), steps, weight, totals)
                                : sum_as(static_cast<const double*>(chunk.data), steps, weight, totals);
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(sum_any);

void arrays::primitives::sum_chunk(AnyArray chunk, int steps, double weight,
                                   arrays::primitives::Stamped<SumState<double>>* totals) {
  HWY_DYNAMIC_DISPATCH(sum_any)(chunk, steps, weight, totals);
}

}  // namespace certa
#endif

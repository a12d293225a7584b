#include "arrays/sparse/product_lanes.hpp"

#include "math/any_array.hpp"
#include "runtime/queue.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/sparse/product_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

/// The elements of x that the indices name. They rise, so the outer two show if all are neighbours.
template <class Real, class Index>
inline Lanes gather(const Real* x, const Index* indices) {
  constexpr std::int32_t unmarked = arrays::sparse::end_mark<Index> - 1;
  if (const std::int32_t first = indices[0] & unmarked;
      static_cast<std::int32_t>(indices[Lanes::count - 1] & unmarked) - first == Lanes::count - 1) {
    return load_widened(x + first);
  }
  const hn::Rebind<std::int32_t, LaneTag> narrow;
  hn::Vec<decltype(narrow)> columns;
  if constexpr (sizeof(Index) == 2) {
    columns = hn::PromoteTo(narrow, hn::LoadU(hn::Rebind<Index, LaneTag>(), indices));
  } else {
    columns = hn::LoadU(narrow, reinterpret_cast<const std::int32_t*>(indices));
  }
  columns = hn::And(columns, hn::Set(narrow, unmarked));
  if constexpr (sizeof(Real) == 4) {
    return hn::PromoteTo(LaneTag(), hn::GatherIndex(hn::Rebind<float, LaneTag>(), x, columns));
  } else {
    return hn::GatherIndex(LaneTag(), x, hn::PromoteTo(hn::Rebind<std::int64_t, LaneTag>(), columns));
  }
}

template <class T, class Index>
HWY_FLATTEN void multiply_run(const arrays::sparse::Product product, const T* x, std::int64_t begin, std::int64_t end) {
  const auto* const values = static_cast<const T*>(product.layout.values);
  const auto* const indices = static_cast<const Index*>(product.layout.indices);
  // The hardware stops fetching ahead at the end of each page.
  const auto fetch_ahead = [&](std::int64_t k) {
    k = arrays::sparse::smaller(k + 512, product.layout.entries);
    __builtin_prefetch(values + k);
    __builtin_prefetch(indices + k);
  };
  std::int64_t k = product.layout.offsets[begin];
  for (std::int64_t segment = begin; segment < end; ++segment) {
    const std::int64_t stop = product.layout.offsets[segment + 1];
    math::Wide<T> sum{};
    fetch_ahead(k);
    if constexpr (std::is_floating_point_v<T>) {
      if (stop - k > 16) {
        Lanes sums[2] = {0.0, 0.0};
        for (; k + 2 * Lanes::count <= stop; k += 2 * Lanes::count) {
          CERTA_UNROLL
          for (int half = 0; half < 2; ++half) {
            const std::int64_t at = k + half * Lanes::count;
            fetch_ahead(at);
            sums[half] = fma(load_widened(values + at), gather(x, indices + at), sums[half]);
          }
        }
        if (k + Lanes::count <= stop) {
          sums[0] = fma(load_widened(values + k), gather(x, indices + k), sums[0]);
          k += Lanes::count;
        }
        sum = hn::GetLane(hn::SumOfLanes(LaneTag(), (sums[0] + sums[1]).raw));
      }
    }
    if (k < stop) {
      for (; k + 1 < stop; ++k) {
        sum = sum + product.entry(values[k]) * math::widen(x[indices[k]]);
      }
      sum = sum + product.entry(values[k]) * math::widen(x[indices[k] - arrays::sparse::end_mark<Index>]);
      ++k;
    }
    product.end_segment<T, sizeof(Index) == 2>(segment, sum);
  }
}

template <class T>
void multiply_as(const arrays::sparse::Product& product, std::int64_t begin, std::int64_t end) {
  const arrays::sparse::Layout& layout = product.layout;
  while (begin < end) {
    const std::int64_t panel = begin / layout.rows;
    const std::int64_t stop = std::min(end, (panel + 1) * layout.rows);
    const T* const x = static_cast<const T*>(product.x) + (panel << layout.shift);
    (layout.is_panelled ? multiply_run<T, std::uint16_t> : multiply_run<T, std::uint32_t>)(product, x, begin, stop);
    begin = stop;
  }
}

void multiply_any(const arrays::sparse::Product& product, DType dtype, std::int64_t begin, std::int64_t end) {
  math::visit_floating(dtype, []<class T>(T) { return &multiply_as<T>; })(product, begin, end);
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(multiply_any);

void arrays::sparse::multiply_segments(const Product& product, DType dtype, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(multiply_any)(product, dtype, begin, end);
}

}  // namespace certa
#endif

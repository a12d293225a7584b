// The CPU's sparse matrix-vector product: for each segment, the sum of values[k] * x[indices[k]] in double precision.
//
// A long real segment is summed in two SIMD accumulators, with gathers from x. Its remainder, and any short or complex
// segment, is summed one entry at a time. Highway compiles this file once for each instruction set.
//
// A segment is the part of a row that lies in one panel, or block of columns (format/panel_csr.hpp). Its last index has
// the top bit set, as a mark.
#include "arrays/sparse/cpu/product_lanes.hpp"

#include <algorithm>

#include "math/any_array.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/sparse/cpu/product_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

using arrays::sparse::end_mark;
using arrays::sparse::Spmv;

/// The elements of x at one vector's worth of indices, widened to double precision. A corrupted index
/// is cut down to `max_column`, which keeps it inside x.
template <class Real, class Index>
inline Lanes gather_widened(const Real* x, const Index* indices, std::int32_t max_column) {
  constexpr std::int32_t column_mask = end_mark<Index> - 1;
  // A segment's indices increase, so the first and the last show whether all are neighbours, which need no gather.
  const std::int32_t first = indices[0] & column_mask;
  const std::int32_t last = indices[Lanes::count - 1] & column_mask;
  if (last - first == Lanes::count - 1 && last <= max_column) {
    return load_widened(x + first);
  }
  const hn::Rebind<std::int32_t, LaneTag> int32_tag;
  hn::Vec<decltype(int32_tag)> columns;
  if constexpr (std::is_same_v<Index, std::uint16_t>) {
    columns = hn::PromoteTo(int32_tag, hn::LoadU(hn::Rebind<Index, LaneTag>(), indices));
  } else {
    columns = hn::LoadU(int32_tag, reinterpret_cast<const std::int32_t*>(indices));
  }
  columns = hn::Min(hn::And(columns, hn::Set(int32_tag, column_mask)), hn::Set(int32_tag, max_column));
  if constexpr (std::is_same_v<Real, float>) {
    return hn::PromoteTo(LaneTag(), hn::GatherIndex(hn::Rebind<float, LaneTag>(), x, columns));
  } else {
    return hn::GatherIndex(LaneTag(), x, hn::PromoteTo(hn::Rebind<std::int64_t, LaneTag>(), columns));
  }
}

/// Multiplies segments of one panel, whose part of the vector starts at `x`. `spmv` is a copy, so that the compiler
/// knows that the stores of results do not change it.
template <class T, class Index>
HWY_FLATTEN void multiply_within_panel(const Spmv spmv, const T* x, std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t max_scalar_length = 16;
  // The hardware's prefetcher stops at the end of each page, which holds this many doubles.
  constexpr std::int64_t prefetch_distance = 512;
  const auto* const values = static_cast<const T*>(spmv.matrix.values);
  const auto* const indices = static_cast<const Index*>(spmv.matrix.indices);
  const auto prefetch_after = [&](std::int64_t k) {
    const std::int64_t ahead = arrays::sparse::smaller(k + prefetch_distance, spmv.matrix.entries);
    __builtin_prefetch(values + ahead);
    __builtin_prefetch(indices + ahead);
  };
  const auto max_column = static_cast<std::int32_t>(spmv.matrix.columns - 1 - (x - static_cast<const T*>(spmv.x)));
  std::int64_t k = spmv.matrix.bounded_offset(begin);
  for (std::int64_t segment = begin; segment < end; ++segment) {
    const std::int64_t segment_end = spmv.matrix.bounded_offset(segment + 1);
    math::Wide<T> sum{};
    prefetch_after(k);
    if constexpr (std::is_floating_point_v<T>) {
      if (segment_end - k > max_scalar_length) {
        Lanes sums[2] = {0.0, 0.0};
        for (; k + 2 * Lanes::count <= segment_end; k += 2 * Lanes::count) {
          CERTA_UNROLL
          for (int half = 0; half < 2; ++half) {
            const std::int64_t at = k + half * Lanes::count;
            prefetch_after(at);
            sums[half] = fma(load_widened(values + at), gather_widened(x, indices + at, max_column), sums[half]);
          }
        }
        if (k + Lanes::count <= segment_end) {
          sums[0] = fma(load_widened(values + k), gather_widened(x, indices + k, max_column), sums[0]);
          k += Lanes::count;
        }
        sum = hn::GetLane(hn::SumOfLanes(LaneTag(), (sums[0] + sums[1]).raw));
      }
    }
    for (; k < segment_end; ++k) {
      const std::uint32_t column = std::min<std::uint32_t>(indices[k] & (end_mark<Index> - 1), max_column);
      sum = sum + spmv.coefficient(values[k]) * math::widen(x[column]);
    }
    spmv.store_segment_sum<T, std::is_same_v<Index, std::uint16_t>>(segment, sum);
  }
}

template <class T>
void multiply_across_panels(const Spmv& spmv, std::int64_t begin, std::int64_t end) {
  const arrays::sparse::PanelCsr& matrix = spmv.matrix;
  const auto multiply =
      matrix.is_panelled ? multiply_within_panel<T, std::uint16_t> : multiply_within_panel<T, std::uint32_t>;
  while (begin < end) {
    const std::int64_t panel = begin / matrix.rows;
    const std::int64_t end_in_panel = std::min(end, (panel + 1) * matrix.rows);
    multiply(spmv, static_cast<const T*>(spmv.x) + (panel << matrix.column_bits), begin, end_in_panel);
    begin = end_in_panel;
  }
}

void multiply_sparse_segments(const Spmv& spmv, DType dtype, std::int64_t begin, std::int64_t end) {
  const auto multiply = math::visit_floating(dtype, []<class T>(T) { return &multiply_across_panels<T>; });
  multiply(spmv, begin, end);
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(multiply_sparse_segments);

void arrays::sparse::multiply_segment_range(const Spmv& spmv, DType dtype, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(multiply_sparse_segments)(spmv, dtype, begin, end);
}

}  // namespace certa
#endif

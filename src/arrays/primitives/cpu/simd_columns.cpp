// See simd_columns.hpp. A band of rows is taken at a time, so that a column's totals are loaded and stored once for all
// of them.
#include "arrays/primitives/cpu/simd_columns.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/primitives/cpu/simd_columns.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::primitives::HWY_NAMESPACE {
namespace {

namespace simd = certa::HWY_NAMESPACE;
using simd::Lanes;

constexpr int band = simd_columns_multiple;

/// Calls `visit(top, column, terms)` with a vector of columns from each row of a band. The processor's prefetcher
/// follows long rows, but not the jumps between short ones. So those are fetched ahead here, in the order of memory.
template <class Real, class Visit>
CERTA_INLINE void for_each_piece(const Panel& panel, const Visit& visit) {
  // These two were the fastest on an AMD EPYC.
  constexpr int long_row = 1024;
  constexpr std::uintptr_t distance = 2048;
  constexpr std::uintptr_t cache_line = 64;
  const auto* const elements = static_cast<const Real*>(panel.elements);
  const std::int64_t stride = panel.stride;
  std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(elements) + distance + band * stride * sizeof(Real);
  for (int top = 0, rows = panel.rows; top < rows; top += band) {
    for (int column = 0, columns = panel.columns; column < columns; column += Lanes::count) {
      if (stride < long_row) {
        constexpr std::uintptr_t piece_bytes = sizeof(Real) * band * Lanes::count;
        CERTA_UNROLL
        for (std::uintptr_t byte = 0; byte < piece_bytes; byte += cache_line) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array, where no pointer may go.
          __builtin_prefetch(reinterpret_cast<const void*>(ahead + byte));
        }
        ahead += piece_bytes;
      }
      Lanes terms[band];
      CERTA_UNROLL
      for (int row = 0; row < band; ++row) {
        terms[row] = simd::load_widened(elements + (top + row) * stride + column);
      }
      visit(top, column, terms);
    }
  }
}

template <class Real>
HWY_FLATTEN void sum_as(const Panel& panel, double weight, ColumnSums& totals) {
  for (double* const of_columns : {totals.sums, totals.checksums, totals.magnitudes}) {
    std::fill_n(of_columns, panel.columns, 0);
  }
  for_each_piece<Real>(panel, [&](int /*top*/, int column, const Lanes(&terms)[band]) HWY_ATTR {
    Lanes sum = Lanes::load(totals.sums + column);
    Lanes checksum = Lanes::load(totals.checksums + column);
    Lanes magnitudes = Lanes::load(totals.magnitudes + column);
    CERTA_UNROLL
    for (const Lanes& term : terms) {
      sum = sum + term;
      checksum = simd::fma(term, weight, checksum);
      magnitudes = magnitudes + simd::fabs(term);
    }
    sum.store(totals.sums + column);
    checksum.store(totals.checksums + column);
    magnitudes.store(totals.magnitudes + column);
  });
}

template <bool IsMinimum>
inline Lanes extreme_of(Lanes a, Lanes b) {
  return IsMinimum ? simd::fmin(a, b) : simd::fmax(a, b);
}

template <bool IsMinimum>
inline simd::LaneMask beats(Lanes a, Lanes b) {
  return IsMinimum ? a < b : a > b;
}

/// The second search goes through a band from the bottom, so the compiler cannot merge it with the first.
template <class Real, bool IsMinimum>
HWY_FLATTEN bool search_as(const Panel& panel, ColumnExtremes& extremes) {
  for (int search = 0; search < 2; ++search) {
    std::fill_n(extremes.values[search], panel.columns, IsMinimum ? HUGE_VAL : -HUGE_VAL);
    std::fill_n(extremes.rows[search], panel.columns, 0);
  }
  Lanes sum = 0.0;
  for_each_piece<Real>(panel, [&](int top, int column, const Lanes(&terms)[band]) HWY_ATTR {
    // The band is searched on its own, so that it need not wait for the result of the band before.
    Lanes band_sum = terms[0];
    Lanes best[2] = {terms[0], terms[band - 1]};
    Lanes best_rows[2] = {0.0, band - 1.0};
    CERTA_UNROLL
    for (int row = 1, rising_row = band - 2; row < band; ++row, --rising_row) {
      band_sum = band_sum + terms[row];
      best_rows[0] = simd::select(beats<IsMinimum>(terms[row], best[0]), Lanes(row), best_rows[0]);
      best_rows[1] = simd::select(beats<IsMinimum>(best[1], terms[rising_row]), best_rows[1], Lanes(rising_row));
      best[0] = extreme_of<IsMinimum>(best[0], terms[row]);
      best[1] = extreme_of<IsMinimum>(best[1], terms[rising_row]);
    }
    sum = sum + band_sum;
    CERTA_UNROLL
    for (int search = 0; search < 2; ++search) {
      double* const values = extremes.values[search] + column;
      double* const rows = extremes.rows[search] + column;
      const Lanes before = Lanes::load(values);
      simd::select(beats<IsMinimum>(best[search], before), best_rows[search] + Lanes(top), Lanes::load(rows))
          .store(rows);
      extreme_of<IsMinimum>(best[search], before).store(values);
    }
  });
  return !simd::any(!(sum <= sum));
}

void sum_columns_on_target(const Panel& panel, double weight, ColumnSums& totals) {
  (panel.is_single ? sum_as<float> : sum_as<double>)(panel, weight, totals);
}

bool search_columns_on_target(const Panel& panel, bool is_minimum, ColumnExtremes& extremes) {
  return is_minimum ? (panel.is_single ? search_as<float, true> : search_as<double, true>)(panel, extremes)
                    : (panel.is_single ? search_as<float, false> : search_as<double, false>)(panel, extremes);
}

}  // namespace
}  // namespace certa::arrays::primitives::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::primitives {

HWY_EXPORT(sum_columns_on_target);
HWY_EXPORT(search_columns_on_target);

void sum_columns(const Panel& panel, double weight, ColumnSums& totals) {
  HWY_DYNAMIC_DISPATCH(sum_columns_on_target)(panel, weight, totals);
}

bool search_columns(const Panel& panel, bool is_minimum, ColumnExtremes& extremes) {
  return HWY_DYNAMIC_DISPATCH(search_columns_on_target)(panel, is_minimum, extremes);
}

}  // namespace certa::arrays::primitives
#endif

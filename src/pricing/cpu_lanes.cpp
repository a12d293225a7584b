// The fast path on SIMD lanes, compiled for each instruction set and chosen at run time.
#include <algorithm>

#include "pricing/backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pricing/cpu_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "core/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

using pricing::Batch;
using pricing::Column;
using pricing::Fate;

/// Lanes past the last row repeat it.
template <class T>
Lanes load(Column<T> column, std::int64_t first, int count) {
  if (column.step == 0) {
    return column[0];
  }
  if (count == Lanes::count) {
    if constexpr (std::is_same_v<T, double>) {
      return Lanes::load(column.data + first);
    } else if constexpr (Lanes::count >= 4) {
      const auto bytes = hn::LoadU(hn::Rebind<T, LaneTag>(), column.data + first);
      return hn::PromoteTo(LaneTag(), hn::PromoteTo(hn::Rebind<std::int32_t, LaneTag>(), bytes));
    }
  }
  double values[Lanes::count];
  for (int lane = 0; lane < Lanes::count; ++lane) {
    values[lane] = column[first + std::min(lane, count - 1)];
  }
  return Lanes::load(values);
}

HWY_FLATTEN void price_lanes(const Batch& shared_batch, pricing::Tally& result) {
  const Batch batch = shared_batch;  // A copy, which the stores below cannot alias.
  pricing::Tally tally{};
  for (std::int64_t first = 0; first < batch.rows; first += Lanes::count) {
    const int count = static_cast<int>(std::min<std::int64_t>(Lanes::count, batch.rows - first));
    pricing::Row<Lanes> row{load(batch.contract, first, count), load(batch.type, first, count),
                            load(batch.spot, first, count),     load(batch.strike, first, count),
                            load(batch.expiry, first, count),   load(batch.rate, first, count),
                            load(batch.dividend, first, count), load(batch.volatility, first, count)};
    const LaneMask valid = pricing::is_valid(row);
    if (any(!valid)) {
      for (Lanes* input : {&row.spot, &row.strike, &row.expiry, &row.rate, &row.dividend, &row.volatility}) {
        *input = select(valid, *input, 1.0);
      }
    }
    const pricing::Quote<Lanes> quote = pricing::fast_quote(pricing::host_table(), row);

    tally.visited += count;
    const LaneMask plain = valid && quote.error_bound <= batch.tolerance * row.spot && quote.excursion <= 0.0;
    if (count == Lanes::count && !any(!plain)) {
      quote.value.store(batch.value + first);
      quote.error_bound.store(batch.error_bound + first);
      std::fill_n(batch.fate + first, Lanes::count, Fate::ok);
      continue;
    }

    double lanes[4][Lanes::count];
    select(valid, 1.0, 0.0).store(lanes[0]);
    quote.value.store(lanes[1]);
    quote.error_bound.store(lanes[2]);
    quote.excursion.store(lanes[3]);
    for (int i = 0; i < count; ++i) {
      const auto [fate, ratio] =
          record(batch, first + i, lanes[0][i] > 0, {lanes[1][i], lanes[2][i], lanes[3][i]}, false);
      tally.invalid += fate == Fate::invalid ? 1 : 0;
      tally.inaccurate += fate == Fate::tolerance_not_met ? 1 : 0;
      tally.generalised += fate == Fate::needs_general_method ? 1 : 0;
      tally.worst = std::max(tally.worst, ratio);
    }
  }
  result = tally;
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(price_lanes);

pricing::Tally pricing::price_fast_on_cpu(const Batch& batch) {
  Tally tally{};
  HWY_DYNAMIC_DISPATCH(price_lanes)(batch, tally);
  return tally;
}

}  // namespace certa
#endif

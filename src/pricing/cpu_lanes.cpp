// The fast path on SIMD lanes, compiled for each instruction set and chosen at run time.
#include <algorithm>

#include "pricing/backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pricing/cpu_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

using pricing::Batch;
using pricing::Column;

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
  namespace field = pricing::field;
  const Batch batch = shared_batch;  // A copy, which the stores below cannot alias.
  std::uint64_t finished = 0;
  for (std::int64_t first = 0; first < batch.rows; first += Lanes::count) {
    const int count = static_cast<int>(std::min<std::int64_t>(Lanes::count, batch.rows - first));
    const Column<double>* const inputs = batch.inputs;
    const Lanes fixings = inputs[field::fixings].data == nullptr ? 0.0 : load(inputs[field::fixings], first, count);
    pricing::Row<Lanes> row{load(batch.contract, first, count),          load(batch.type, first, count),
                            load(inputs[field::spot], first, count),     load(inputs[field::strike], first, count),
                            load(inputs[field::expiry], first, count),   load(inputs[field::rate], first, count),
                            load(inputs[field::dividend], first, count), load(inputs[field::volatility], first, count),
                            select(fabs(fixings) > 0.0, fixings, 0.0)};
    LaneMask plain = pricing::is_valid(row);
    for (int index = field::first_optional; index < field::count && batch.has_optional_columns; ++index) {
      if (pricing::is_exotic(index) && inputs[index].data != nullptr) {
        plain = plain && !(fabs(load(inputs[index], first, count)) > 0.0);
      }
    }
    if (!any(plain)) {
      std::fill_n(batch.status + first, count, pricing::pending);
      continue;
    }
    if (any(!plain)) {
      for (Lanes* input : {&row.spot, &row.strike, &row.expiry, &row.rate, &row.dividend, &row.volatility}) {
        *input = select(plain, *input, 1.0);
      }
      row.fixings = select(plain, row.fixings, 0.0);
    }
    const pricing::Quote<Lanes> quote = pricing::fast_quote(pricing::host_table(), row);

    const LaneMask kept = plain && pricing::is_good_enough(quote, row.spot, batch.request);
    if (count == Lanes::count && !any(!kept)) {
      quote.value.store(batch.outputs[0] + first);
      quote.error_bound.store(batch.outputs[1] + first);
      std::fill_n(batch.status + first, Lanes::count, PriceStatus::ok);
      finished += Lanes::count;
      continue;
    }

    double lanes[3][Lanes::count];
    select(kept, 1.0, 0.0).store(lanes[0]);
    quote.value.store(lanes[1]);
    quote.error_bound.store(lanes[2]);
    for (int i = 0; i < count; ++i) {
      batch.outputs[0][first + i] = lanes[1][i];
      batch.outputs[1][first + i] = lanes[2][i];
      batch.status[first + i] = lanes[0][i] > 0 ? PriceStatus::ok : pricing::pending;
      finished += lanes[0][i] > 0 ? 1 : 0;
    }
  }
  result.finished = finished;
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

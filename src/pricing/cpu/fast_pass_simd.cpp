// The fast pass (methods/fast_pass.hpp) on the CPU, with a row in each SIMD lane. It marks the rows that it cannot
// price as deferred to the second pass. Highway compiles it for each instruction set, and picks one at run time.
#include <algorithm>

#include "pricing/cpu/solvers.hpp"
#include "pricing/methods/asian/embedded_table.hpp"
#include "pricing/methods/fast_pass.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pricing/cpu/fast_pass_simd.cpp"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h, which includes this file again for each target.
#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {

using pricing::Batch;
using pricing::Field;

/// Loads `count` rows from `first` on. Any further lanes repeat the last of those rows.
template <class T>
Lanes load_rows(pricing::Column<T> column, std::int64_t first, int count) {
  if (column.stride == 0) {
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

inline pricing::PlainOption<Lanes> load_plain_options(const Batch& batch, std::int64_t first, int count) {
  // The test |x| > 0, here and below, is `is_given` for lanes: it is false for 0 and for a blank, which is NaN.
  const Lanes fixings = batch.has(Field::fixings) ? load_rows(batch.column(Field::fixings), first, count) : 0.0;
  return {.is_asian = load_rows(batch.contract, first, count),
          .is_put = load_rows(batch.type, first, count),
          .spot = load_rows(batch.column(Field::spot), first, count),
          .strike = load_rows(batch.column(Field::strike), first, count),
          .expiry = load_rows(batch.column(Field::expiry), first, count),
          .rate = load_rows(batch.column(Field::rate), first, count),
          .dividend = load_rows(batch.column(Field::dividend), first, count),
          .volatility = load_rows(batch.column(Field::volatility), first, count),
          .fixings = select(fabs(fixings) > 0.0, fixings, 0.0)};
}

/// Clears the lanes of `mask` whose rows give an exotic input, which is any optional one but `fixings`.
inline LaneMask without_exotic_rows(LaneMask mask, const Batch& batch, std::int64_t first, int count) {
  for (const Field field : pricing::all_fields()) {
    if (is_exotic(field) && batch.has(field)) {
      mask = mask && !(fabs(load_rows(batch.column(field), first, count)) > 0.0);
    }
  }
  return mask;
}

/// Gives harmless inputs to the lanes that are not `eligible`, as their own could index outside the Asian table.
inline void neutralise_other_lanes(pricing::PlainOption<Lanes>& options, LaneMask eligible) {
  for (Lanes* input :
       {&options.spot, &options.strike, &options.expiry, &options.rate, &options.dividend, &options.volatility}) {
    *input = select(eligible, *input, 1.0);
  }
  options.fixings = select(eligible, options.fixings, 0.0);
}

/// Stores `count` rows, defers those that are not `finished`, and returns the number that are.
inline int store_rows(const Batch& batch, std::int64_t first, int count, const pricing::Valuation<Lanes>& prices,
                      LaneMask finished) {
  double* const values = batch.outputs[pricing::value_output] + first;
  double* const error_bounds = batch.outputs[pricing::error_bound_output] + first;
  if (count == Lanes::count && !any(!finished)) {
    prices.value.store(values);
    prices.error_bound.store(error_bounds);
    std::fill_n(batch.status + first, Lanes::count, PriceStatus::ok);
    return Lanes::count;
  }

  double lane_flags[Lanes::count];
  double lane_values[Lanes::count];
  double lane_error_bounds[Lanes::count];
  select(finished, 1.0, 0.0).store(lane_flags);
  prices.value.store(lane_values);
  prices.error_bound.store(lane_error_bounds);
  int finished_rows = 0;
  for (int lane = 0; lane < count; ++lane) {
    const bool is_finished = lane_flags[lane] > 0;
    values[lane] = lane_values[lane];
    error_bounds[lane] = lane_error_bounds[lane];
    batch.status[first + lane] = is_finished ? PriceStatus::ok : pricing::deferred_status;
    finished_rows += is_finished ? 1 : 0;
  }
  return finished_rows;
}

HWY_FLATTEN std::uint64_t fast_pass_in_lanes(const Batch& shared_batch) {
  // The stores below cannot alias a local copy, so its members can stay in registers.
  const Batch batch = shared_batch;
  std::uint64_t finished_rows = 0;
  for (std::int64_t first = 0; first < batch.rows; first += Lanes::count) {
    const int count = static_cast<int>(std::min<std::int64_t>(Lanes::count, batch.rows - first));
    pricing::PlainOption<Lanes> options = load_plain_options(batch, first, count);
    LaneMask eligible = pricing::is_valid(options);
    if (batch.has_exotic_columns) {
      eligible = without_exotic_rows(eligible, batch, first, count);
    }
    if (!any(eligible)) {
      std::fill_n(batch.status + first, count, pricing::deferred_status);
      continue;
    }
    if (any(!eligible)) {
      neutralise_other_lanes(options, eligible);
    }
    const pricing::Valuation<Lanes> prices = pricing::fast_price(pricing::embedded_table(), options);
    const LaneMask finished = eligible && pricing::is_acceptable(prices, options.spot, batch.request);
    finished_rows += store_rows(batch, first, count, prices, finished);
  }
  return finished_rows;
}

}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa {

HWY_EXPORT(fast_pass_in_lanes);

std::uint64_t pricing::run_fast_pass_on_cpu(const Batch& batch) {
  return HWY_DYNAMIC_DISPATCH(fast_pass_in_lanes)(batch);
}

}  // namespace certa
#endif

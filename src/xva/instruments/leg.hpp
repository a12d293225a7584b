// Legs and their schedules. Every instrument is lowered to one or two legs, which is the form that a GPU reads.
//
// A leg holds the rule of its schedule and not its dates, so it has a fixed size. Schedules roll back from the
// maturity, and use no holiday calendar and no fixing or payment lag. Times are in years of 365 days from today.
//
// The exception is a listed leg, whose cash flows the user gave one by one. The running period is the one that contains
// today.
#pragma once

#include <algorithm>
#include <chrono>
#include <span>

#include "certa/cva_run.hpp"
#include "xva/market/market_view.hpp"

namespace certa::xva {

/// One period of a listed leg. At the time `payment` it pays `amount`, and the interest that `notional` earns on the
/// leg's index.
struct Coupon {
  double payment, amount, notional;
  /// The period over which its rate is projected.
  double start, end;
  /// When that rate is simulated to fix: `start`, moved by the lag of its payment, or at the payment before if the two
  /// periods adjoin or would overlap.
  double fixes;
};

inline constexpr int coupon_size = sizeof(Coupon) / sizeof(double);

/// A fixed or floating leg. One with no periods is a single payment of `notional` at `end`.
struct Leg {
  /// Positive if received.
  double notional;
  /// The fixed rate, or the spread.
  double rate;
  /// The part of the running period's payment that past fixings have already set.
  double known_payment;
  double start, end;
  /// The curve of its index. It has no pillars if the leg is fixed.
  Curve projection;
  /// Where its data begin in `MarketView::notionals`, or -1 if it neither amortises nor is listed.
  int notionals;
  /// The number of periods, past ones included, and the first that is not yet paid.
  int periods, first_unpaid;
  std::int16_t per_year;
  std::uint8_t currency;
  /// The currency of `notional`. If it differs from `currency`, the notional resets at each period's FX rate.
  std::uint8_t notional_currency;
  DayCount day_count;
  /// Whether its periods are calendar months. Otherwise they are equal fractions of a year.
  bool is_dated;
  bool rolls_on_month_ends;
  bool exchanges_notional;
  /// Whether the running period's rate has fixed, so that `known_payment` applies.
  bool is_running_period_known;
  /// A listed leg has no rule. Each of its periods is a Coupon, stored from `notionals` on.
  bool is_listed;

  CERTA_INLINE bool floats() const { return projection.count > 0; }
  CERTA_INLINE bool resets() const { return notional_currency != currency; }
  /// The notional outstanding in a period, which is 0 after the last.
  CERTA_INLINE double notional_in(const MarketView& market, int period) const {
    if (period == periods) {
      return 0;
    }
    return notionals < 0 ? notional : market.notionals[notionals + period];
  }
  CERTA_INLINE Coupon coupon(const MarketView& market, int period) const {
    const double* const fields = market.notionals + notionals + std::int64_t{period} * coupon_size;
    return {.payment = fields[0],
            .amount = fields[1],
            .notional = fields[2],
            .start = fields[3],
            .end = fields[4],
            .fixes = fields[5]};
  }
};

CERTA_INLINE std::chrono::year_month_day date_at(std::chrono::sys_days today, double time) {
  return today + std::chrono::days(static_cast<int>(math::floor(time * days_per_year + 0.5)));
}

/// The time that lies `periods` periods before the leg's end. An odd period therefore comes first.
CERTA_INLINE double rolled_back(const Leg& leg, std::chrono::sys_days today, int periods) {
  using namespace std::chrono;
  if (!leg.is_dated) {
    return leg.end - periods / static_cast<double>(leg.per_year);
  }
  const year_month_day end = date_at(today, leg.end);
  const year_month month = end.year() / end.month() - months(periods * (12 / leg.per_year));
  const day last_day = year_month_day_last(month.year(), month_day_last(month.month())).day();
  const day roll_day = end.day() < last_day && !leg.rolls_on_month_ends ? end.day() : last_day;
  return static_cast<double>((sys_days(month / roll_day) - today).count()) / days_per_year;
}

CERTA_INLINE double period_start(const Leg& leg, std::chrono::sys_days today, int period) {
  return period == 0 ? leg.start : rolled_back(leg, today, leg.periods - period);
}

/// The year fraction of a period under the leg's day count. 30/360 is the bond basis, and needs calendar dates.
CERTA_INLINE double accrual(const Leg& leg, std::chrono::sys_days today, double start, double end) {
  if (leg.day_count != DayCount::thirty_360 || !leg.is_dated) {
    return (end - start) * (leg.day_count == DayCount::act_360 ? days_per_year / 360 : 1);
  }
  const std::chrono::year_month_day from = date_at(today, start);
  const std::chrono::year_month_day to = date_at(today, end);
  const double first = math::fmin(static_cast<unsigned>(from.day()), 30.0);
  const double last = math::fmin(static_cast<unsigned>(to.day()), first == 30 ? 30.0 : 31.0);
  return (30.0 * static_cast<double>((to.year() / to.month() - from.year() / from.month()).count()) + last - first) /
         360;
}

/// The legs of one trade.
struct Legs {
  Leg items[2];
  std::uint8_t count;

  static Legs of(const Leg& only) { return {.items = {only, {}}, .count = 1}; }
  static Legs of(const Leg& first, const Leg& second) { return {.items = {first, second}, .count = 2}; }
  /// The time of the last payment.
  double end() const { return count == 2 ? std::max(items[0].end, items[1].end) : items[0].end; }
  std::span<Leg> all() { return {items, count}; }
  std::span<const Leg> all() const { return {items, count}; }
};

/// Sets `periods` and `first_unpaid` from the leg's start, end and frequency.
void lay_out_periods(Leg& leg, std::chrono::sys_days today);

}  // namespace certa::xva

// Trades as legs, and legs as the flows that every valuation starts from.
#pragma once

#include <chrono>

#include "certa/cva_run.hpp"
#include "xva/curve.hpp"

namespace certa::xva {

struct Economy {
  Curve discount;
  /// In the run's currency.
  double spot;
  double mean_reversion;
};

struct MarketView {
  const Economy* economies;
  const Pillar* pillars;
  /// Those of the legs that amortise, and the coupons of those that are listed.
  const double* notionals;
  /// The maturity of the bond that is the numeraire. One near the last date keeps long runs converging.
  double horizon;
  std::chrono::sys_days today;

  CERTA_INLINE double present_value(int currency, double time) const {
    return economies[currency].spot * math::exp(-decay_at(pillars, economies[currency].discount, time));
  }

  /// Hull-White's H, zero at the horizon: how much a bond's logarithm falls with its currency's state.
  CERTA_INLINE double loading(int currency, double maturity) const {
    return reverting_span(currency, maturity - horizon);
  }

  /// The difference of two loadings, which would cancel long after the horizon.
  CERTA_INLINE double loading_between(int currency, double from, double to) const {
    return math::exp(economies[currency].mean_reversion * (horizon - from)) * reverting_span(currency, to - from);
  }

  CERTA_INLINE double reverting_span(int currency, double span) const {
    const double reversion = economies[currency].mean_reversion;
    return math::fabs(reversion) < 1e-100 ? span : -math::expm1(-reversion * span) / reversion;
  }
};

/// A period of a listed leg.
struct Coupon {
  double payment, amount, notional;
  /// What its rate is projected over.
  double start, end;
  /// When that rate is simulated to fix: `start`, moved by the lag of its payment.
  double fixes;
};

inline constexpr int coupon_size = sizeof(Coupon) / sizeof(double);

/// With no periods, one payment of `notional` at `end`.
struct Leg {
  /// Positive if received.
  double notional;
  /// The fixed rate, or the spread.
  double rate;
  /// What past fixings have settled of the running period's payment.
  double known_payment;
  double start, end;
  /// No pillars if the leg is fixed.
  Curve projection;
  /// Where its notionals begin, or -1.
  int notionals;
  int periods, first_live;
  std::int16_t per_year;
  std::uint8_t currency;
  /// That of `notional`. If it is another, the leg resets.
  std::uint8_t notional_currency;
  DayCount day_count;
  bool is_dated, rolls_on_month_ends, exchanges_notional, is_running_period_known;
  /// It has no rule: its periods are coupons, which begin at `notionals`.
  bool is_listed;

  CERTA_INLINE bool floats() const { return projection.count > 0; }
  CERTA_INLINE bool resets() const { return notional_currency != currency; }
  CERTA_INLINE double notional_in(const MarketView& market, int period) const {
    return period == periods ? 0 : notionals < 0 ? notional : market.notionals[notionals + period];
  }
  CERTA_INLINE Coupon coupon(const MarketView& market, int period) const {
    const double* const own = market.notionals + notionals + std::int64_t{period} * coupon_size;
    return {own[0], own[1], own[2], own[3], own[4], own[5]};
  }
};

CERTA_INLINE std::chrono::year_month_day date_at(std::chrono::sys_days today, double time) {
  return today + std::chrono::days(static_cast<int>(math::floor(time * days_per_year + 0.5)));
}

/// Schedules roll back from the end, so an odd period comes first.
CERTA_INLINE double rolled_back(const Leg& leg, std::chrono::sys_days today, int periods) {
  using namespace std::chrono;
  if (!leg.is_dated) {
    return leg.end - periods / static_cast<double>(leg.per_year);
  }
  const year_month_day end = date_at(today, leg.end);
  const year_month month = end.year() / end.month() - months(periods * (12 / leg.per_year));
  const day last_day = year_month_day_last(month.year(), month_day_last(month.month())).day();
  return static_cast<double>(
             (sys_days(month / (end.day() < last_day && !leg.rolls_on_month_ends ? end.day() : last_day)) - today)
                 .count()) /
         days_per_year;
}

CERTA_INLINE double period_start(const Leg& leg, std::chrono::sys_days today, int period) {
  return period == 0 ? leg.start : rolled_back(leg, today, leg.periods - period);
}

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

/// A bond in `currency` that matures at `time`. If it rolls, the proceeds buy the leg's bond that matures at `until`,
/// which is how a floating coupon and its notional come about.
struct Flow {
  /// Today's, in the run's currency.
  double value;
  double time;
  double until;
  int currency;

  CERTA_INLINE bool rolls() const { return until > time; }
};

CERTA_INLINE double projected_growth(const MarketView& market, const Leg& leg, double start, double end) {
  return math::exp(decay_at(market.pillars, leg.projection, end) - decay_at(market.pillars, leg.projection, start));
}

template <class Visit>
CERTA_INLINE void for_each_flow(const MarketView& market, const Leg& leg, Visit&& visit) {
  if (leg.periods == 0 || leg.is_listed) {
    // A coupon's notional rolls, and then its payment falls due. One call of `visit` keeps the kernels small.
    for (int step = 0; step < 2 * leg.periods || step < 2; ++step) {
      const Coupon coupon = leg.is_listed ? leg.coupon(market, step / 2) : Coupon{leg.end, leg.notional, 0, 0, 0, 0};
      if (const bool rolls = step % 2 == 0; !rolls || coupon.notional != 0) {
        const double amount = rolls ? coupon.notional * projected_growth(market, leg, coupon.start, coupon.end)
                                    : coupon.amount - coupon.notional;
        visit(Flow{amount * market.present_value(leg.currency, coupon.payment), rolls ? coupon.fixes : coupon.payment,
                   rolls ? coupon.payment : 0, leg.currency});
      }
    }
    return;
  }
  double start = period_start(leg, market.today, leg.first_live);
  for (int period = leg.first_live; period < leg.periods; ++period) {
    const double end = period_start(leg, market.today, period + 1);
    const double notional = leg.notional_in(market, period);
    const double unit = market.present_value(leg.currency, end);
    double payment = notional * leg.rate * accrual(leg, market.today, start, end);
    if (leg.exchanges_notional && !leg.resets()) {
      payment += notional - leg.notional_in(market, period + 1);
    }
    if (leg.exchanges_notional && start > tie && (period == 0 || leg.resets())) {
      visit(Flow{-notional * market.present_value(leg.notional_currency, start), start, 0, leg.notional_currency});
    }
    if (leg.floats() && period == leg.first_live && leg.is_running_period_known) {
      payment += leg.known_payment;
    } else if (leg.floats()) {
      const double growth = projected_growth(market, leg, start, end);
      const double exchange_rate =
          leg.resets() ? market.present_value(leg.notional_currency, start) / market.present_value(leg.currency, start)
                       : 1;
      visit(Flow{notional * exchange_rate * growth * unit, start, end, leg.notional_currency});
      payment -= leg.resets() ? 0 : notional;
    }
    visit(Flow{payment * unit, end, 0, leg.currency});
    start = end;
  }
}

/// An option's legs are what it delivers.
struct Deal {
  Leg legs[2];
  std::uint8_t leg_count;
  bool is_option;
};

}  // namespace certa::xva

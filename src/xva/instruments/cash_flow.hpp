// The cash flows of a leg. `for_each_flow` is the one place where legs become cash flows, so every valuation starts
// here.
//
// A fixed payment is a zero-coupon bond. A floating coupon on a notional N from s to e is replicated with bonds:
// receive N at s, reinvest it until e, and pay N back at e. The first of those two flows is said to roll. With a
// separate index curve it is scaled by today's ratio of the two curves, so the basis is deterministic.
#pragma once

#include "xva/instruments/leg.hpp"

namespace certa::xva {

/// A zero-coupon bond in `currency` that matures at `time`. If it rolls, the proceeds then buy the bond in its leg's
/// currency that matures at `until`. Otherwise `until` is 0.
struct CashFlow {
  /// Its value today, in the run's currency.
  double value;
  double time;
  double until;
  int currency;

  CERTA_INLINE bool rolls() const { return until > time; }
};

/// What one unit grows to on the leg's index over a period, on today's curve.
CERTA_INLINE double projected_growth(const MarketView& market, const Leg& leg, double start, double end) {
  return math::exp(integrated_rate_at(market.pillars, leg.projection, end) -
                   integrated_rate_at(market.pillars, leg.projection, start));
}

/// Calls `visit(flow)` for each of the leg's unpaid cash flows.
template <class Visit>
CERTA_INLINE void for_each_flow(const MarketView& market, const Leg& leg, Visit&& visit) {
  if (leg.periods == 0 || leg.is_listed) {
    // Each coupon takes two steps: its notional rolls, and then its payment falls due. A leg with no periods is one
    // coupon with no notional. One call of `visit` for both steps keeps the kernels small.
    for (int step = 0; step < 2 * leg.periods || step < 2; ++step) {
      const Coupon coupon =
          leg.is_listed
              ? leg.coupon(market, step / 2)
              : Coupon{.payment = leg.end, .amount = leg.notional, .notional = 0, .start = 0, .end = 0, .fixes = 0};
      if (const bool rolls = step % 2 == 0; !rolls || coupon.notional != 0) {
        const double amount = rolls ? coupon.notional * projected_growth(market, leg, coupon.start, coupon.end)
                                    : coupon.amount - coupon.notional;
        visit(CashFlow{.value = amount * market.present_value(leg.currency, coupon.payment),
                       .time = rolls ? coupon.fixes : coupon.payment,
                       .until = rolls ? coupon.payment : 0,
                       .currency = leg.currency});
      }
    }
    return;
  }
  // Only a fault gives such counts, which could stall a GPU for minutes. The checks then miss the leg's flows.
  if (leg.first_unpaid < 0 || leg.periods > longest_span_years * days_per_year) {
    return;
  }
  double start = period_start(leg, market.today, leg.first_unpaid);
  for (int period = leg.first_unpaid; period < leg.periods; ++period) {
    const double end = period_start(leg, market.today, period + 1);
    const double notional = leg.notional_in(market, period);
    const double discount = market.present_value(leg.currency, end);
    double payment = notional * leg.rate * accrual(leg, market.today, start, end);
    if (leg.exchanges_notional && !leg.resets()) {
      // The part of the notional that amortises is paid back.
      payment += notional - leg.notional_in(market, period + 1);
    }
    // The notional is lent at the start of the leg, or of every period if it resets.
    if (leg.exchanges_notional && start > time_tolerance && (period == 0 || leg.resets())) {
      visit(CashFlow{.value = -notional * market.present_value(leg.notional_currency, start),
                     .time = start,
                     .until = 0,
                     .currency = leg.notional_currency});
    }
    if (leg.floats() && period == leg.first_unpaid && leg.is_running_period_known) {
      payment += leg.known_payment;
    } else if (leg.floats()) {
      const double growth = projected_growth(market, leg, start, end);
      // A notional that resets is converted at today's forward FX rate for the period's start.
      const double exchange_rate =
          leg.resets() ? market.present_value(leg.notional_currency, start) / market.present_value(leg.currency, start)
                       : 1;
      visit(CashFlow{.value = notional * exchange_rate * growth * discount,
                     .time = start,
                     .until = end,
                     .currency = leg.notional_currency});
      // The replication pays the notional back. If that resets, the period's own repayment of it cancels this.
      payment -= leg.resets() ? 0 : notional;
    }
    visit(CashFlow{.value = payment * discount, .time = end, .until = 0, .currency = leg.currency});
    start = end;
  }
}

/// Identifies a cash flow apart from its amount, so that its value on the paths is computed once for all trades that
/// have it. Its times are rounded, so that equal times which were computed in different ways give one key.
struct CashFlowKey {
  double time, until;
  int currency, rolled_currency;

  CERTA_INLINE static CashFlowKey as_bond(const CashFlow& flow) {
    return {.time = rounded_time(flow.time), .until = 0, .currency = flow.currency, .rolled_currency = flow.currency};
  }
  CERTA_INLINE static CashFlowKey as_rolled(const CashFlow& flow, const Leg& leg) {
    return {.time = rounded_time(flow.time),
            .until = rounded_time(flow.until),
            .currency = flow.currency,
            .rolled_currency = leg.currency};
  }
  CERTA_INLINE CashFlow flow() const { return {.value = 1, .time = time, .until = until, .currency = currency}; }
  auto operator<=>(const CashFlowKey&) const = default;
};

}  // namespace certa::xva

// Turns a trade's listed flows into legs.
#include <fmt/core.h>

#include <algorithm>

#include "xva/deal.hpp"

namespace certa::xva {
namespace {

/// How far a payment may lie from the end of its rate's period, beyond which it would need a convexity adjustment.
constexpr int longest_lag_days = 15;

struct FlowRow {
  const ListedFlow* flow;
  int currency;
  Coupon coupon;

  bool floats() const { return coupon.notional != 0; }
};

Source source_of(const CvaRun& run, const Trade& trade, const ListedFlow& flow) {
  return {run, run.sources.flows, flow.line, "flow of", trade.id};
}

FlowRow check(const Source& source, const Market& market, const ListedFlow& flow, double sign, double earliest) {
  Coupon coupon{source.years("payment", flow.payment),
                sign * source.within("amount", flow.amount, -largest_amount, largest_amount),
                sign * source.within("notional", flow.notional, -largest_amount, largest_amount),
                source.years("start", flow.start),
                source.years("end", flow.end),
                0};
  if (coupon.payment <= earliest + tie) {
    source.refuse(fmt::format("payment is {}, which is not after {}", text_of(flow.payment),
                              earliest > 0 ? "the expiry" : "today"),
                  "Remove it.");
  }
  if (coupon.notional != 0 && (coupon.start < earliest - tie || coupon.end <= coupon.start + tie)) {
    source.refuse(
        fmt::format("start is {}, and end {}", text_of(flow.start), text_of(flow.end)),
        "Give a start before the end, and none before today or an expiry. A rate that has fixed is an amount.");
  }
  if (coupon.notional != 0 && std::fabs(coupon.payment - coupon.end) * days_per_year > longest_lag_days + 0.5) {
    source.refuse(fmt::format("end is {}, and payment {}", text_of(flow.end), text_of(flow.payment)),
                  fmt::format("A rate must be paid within {} days of its period's end.", longest_lag_days),
                  ErrorCode::unsupported);
  }
  return {&flow, market.currency_of(source, flow.currency), coupon};
}

/// A leg's simulated periods end on its payments, so that flows leave the exposure on the right day, and never overlap.
void place_fixings(const CvaRun& run, const Trade& trade, std::vector<FlowRow>& entries, double earliest) {
  double paid = earliest;
  double ended = -1;
  for (FlowRow& entry : entries) {
    Coupon& coupon = entry.coupon;
    if (!entry.floats()) {
      continue;
    }
    const double gap = (coupon.start - ended) * days_per_year;
    coupon.fixes = gap < 0.5 ? paid : std::max(paid, coupon.start + (coupon.payment - coupon.end));
    if (gap < -longest_lag_days || coupon.payment <= coupon.fixes + tie) {
      source_of(run, trade, *entry.flow)
          .refuse("its period overlaps another on the same index", "Book each as a trade of its own.",
                  ErrorCode::unsupported);
    }
    paid = coupon.payment;
    ended = coupon.end;
  }
}

/// Floating flows form a leg for each index and side. A fixed one joins any leg of its currency.
std::vector<std::vector<FlowRow>> group(std::vector<FlowRow> entries) {
  std::ranges::sort(entries, {}, [](const FlowRow& entry) { return std::pair(!entry.floats(), entry.flow); });
  std::vector<std::vector<FlowRow>> legs;
  for (const FlowRow& entry : entries) {
    const auto home = std::ranges::find_if(legs, [&](const std::vector<FlowRow>& leg) {
      return leg[0].currency == entry.currency &&
             (!entry.floats() ||
              (leg[0].flow->index == entry.flow->index && (leg[0].coupon.notional > 0) == (entry.coupon.notional > 0)));
    });
    (home == legs.end() ? legs.emplace_back() : *home).push_back(entry);
    if (legs.size() > 2) {
      break;
    }
  }
  return legs;
}

}  // namespace

Deal list_flows(const CvaRun& run, const Market& market, const Trade& trade, std::vector<double>& pool) {
  const Source source = Source::of(run, trade);
  const bool is_option = is_swaption(trade.type);
  const double earliest = is_option ? expiry_of(run, trade) : 0;
  if (is_option && earliest <= tie) {
    source.refuse("it has no expiry after today", "Give one. Book an exercised swaption as listed.");
  }
  std::vector<FlowRow> entries(trade.flows.size());
  std::ranges::transform(trade.flows, entries.begin(), [&](const ListedFlow& flow) {
    // An option's flows are its holder's.
    return check(source_of(run, trade, flow), market, flow, is_option || trade.direction == Direction::bought ? 1 : -1,
                 earliest);
  });
  std::vector<std::vector<FlowRow>> legs = group(std::move(entries));
  if (legs.size() > 2 || (is_option && legs.front()[0].currency != legs.back()[0].currency)) {
    source.refuse(legs.size() > 2 ? "its flows make more than two legs" : "it is a swaption in two currencies",
                  "A leg has one currency, and receives or pays one index. Book further legs as trades of their own.",
                  ErrorCode::unsupported);
  }
  Deal deal{{}, 0, is_option};
  for (std::vector<FlowRow>& own : legs) {
    Leg& leg = deal.legs[deal.leg_count++];
    leg.is_listed = true;
    leg.currency = leg.notional_currency = own[0].currency;
    if (own[0].floats()) {
      leg.projection = market.projection_of(source_of(run, trade, *own[0].flow), own[0].flow->index, leg.currency);
    }
    std::ranges::sort(own, {}, [](const FlowRow& entry) { return std::pair(entry.coupon.payment, entry.flow); });
    place_fixings(run, trade, own, earliest);
    leg.end = own.back().coupon.payment;
    leg.periods = static_cast<int>(own.size());
    leg.notionals = static_cast<int>(pool.size());
    for (const FlowRow& entry : own) {
      const Coupon& coupon = entry.coupon;
      pool.insert(pool.end(), {coupon.payment, coupon.amount, coupon.notional, coupon.start, coupon.end, coupon.fixes});
    }
  }
  return deal;
}

}  // namespace certa::xva

// Turns FX options and swaptions into the EuropeanOption of path_pricing.hpp, and finds a swaption's exercise boundary
// for Jamshidian's decomposition. A loading is a bond's H(T), from market/market_view.hpp.
#include "xva/model/options.hpp"

#include <span>

#include "math/find_root.hpp"

namespace certa::xva {
namespace {

/// The logarithm of an FX forward is that of the bond received less that of the bond paid. Apart from drifts, each of
/// those is fx - H x (states.hpp), and the run's own currency has no fx.
Underlying log_forward_of(const Model& model, const PathCashFlow* delivered) {
  Underlying underlying{};
  for (const int side : {0, 1}) {
    const int currency = delivered[side].flow.currency;
    const double sign = side == 0 ? 1 : -1;
    underlying.factors[side] = currency;
    underlying.weights[side] = -sign * delivered[side].loading;
    underlying.factors[2 + side] = model.currencies() + currency - 1;
    underlying.weights[2 + side] = currency == 0 ? 0 : sign;
  }
  return underlying;
}

}  // namespace

PathCashFlow cash_flow_of(const MarketView& market, const CashFlow& flow, int leg_currency) {
  return {.flow = flow,
          .loading = market.loading(flow.currency, flow.time),
          .rolled_loading = flow.rolls() ? market.loading(leg_currency, flow.until) : 0,
          .rolled_currency = leg_currency};
}

void append_cash_flows(std::vector<PathCashFlow>& cash_flows, const MarketView& market, const Legs& legs) {
  for (const Leg& leg : legs.all()) {
    for_each_flow(market, leg,
                  [&](const CashFlow& flow) { cash_flows.push_back(cash_flow_of(market, flow, leg.currency)); });
  }
}

EuropeanOption lower_option(const FxOption& instrument, const MarketView& market,
                            std::vector<PathCashFlow>& cash_flows) {
  const int first = static_cast<int>(cash_flows.size());
  append_cash_flows(cash_flows, market, instrument.underlying);
  // Black's formula takes the flow that is received first.
  if (cash_flows[first].flow.value < 0) {
    std::swap(cash_flows[first], cash_flows[first + 1]);
  }
  return {.first_cash_flow = first,
          .cash_flow_count = 2,
          .position = instrument.position,
          .expiry = instrument.maturity(),
          .end = instrument.maturity(),
          .is_swaption = false};
}

EuropeanOption lower_option(const Swaption& instrument, const MarketView& market,
                            std::vector<PathCashFlow>& cash_flows) {
  const int first = static_cast<int>(cash_flows.size());
  append_cash_flows(cash_flows, market, instrument.underlying);
  return {.first_cash_flow = first,
          .cash_flow_count = static_cast<int>(cash_flows.size()) - first,
          .position = instrument.position,
          .expiry = instrument.expiry,
          .end = instrument.maturity(),
          .is_swaption = true};
}

bool fit_to_model(const Model& model, const MarketView& market, EuropeanOption& option, PathCashFlow* cash_flows) {
  const PathCashFlow* const delivered = cash_flows + option.first_cash_flow;
  option.underlying = option.is_swaption ? Underlying{.factors = {delivered->flow.currency}, .weights = {1}}
                                         : log_forward_of(model, delivered);
  const SquareMatrix covariance = model.covariance(0, option.expiry);
  option.variance =
      option.underlying.variance([&](int row, int column) { return covariance[row * model.factors() + column]; });
  return !option.is_swaption || find_boundary(market, option, cash_flows);
}

bool find_boundary(const MarketView& market, EuropeanOption& option, PathCashFlow* cash_flows) {
  const double variance = option.variance;
  const std::span delivered(cash_flows + option.first_cash_flow, option.cash_flow_count);
  option.loading = market.loading(delivered[0].flow.currency, option.expiry);
  for (PathCashFlow& cash_flow : delivered) {
    cash_flow.loading_after_expiry =
        market.loading_between(cash_flow.flow.currency, option.expiry, cash_flow.flow.time);
  }
  // The swap's value at expiry is scanned for changes of sign, this many standard deviations of the rate to each side.
  constexpr int reach = 12;
  const double deviation = std::sqrt(variance);
  // At the expiry a cash flow is proportional to today's value times exp(-h y - h^2 variance / 2), where h is its
  // loading after the expiry and y the rate, centred under the expiry's forward measure.
  const auto swap_value = [&](double deviations) {
    double sum = 0;
    for (const PathCashFlow& cash_flow : delivered) {
      sum +=
          cash_flow.flow.value * std::exp(-cash_flow.loading_after_expiry *
                                          (deviations * deviation + 0.5 * cash_flow.loading_after_expiry * variance));
    }
    return sum;
  };
  // If the sign never changes, the boundary stays infinite, and `side` makes the exercise certain or impossible.
  bool was_positive = swap_value(-reach) > 0;
  option.side = was_positive ? -1 : 1;
  option.boundary = HUGE_VAL;
  int boundaries = 0;
  for (int x = 1 - reach; x <= reach; ++x) {
    if ((swap_value(x) > 0) != was_positive) {
      option.boundary = deviation * math::find_root(swap_value, x - 1, x);
      was_positive = !was_positive;
      ++boundaries;
    }
  }
  return boundaries < 2;
}

}  // namespace certa::xva

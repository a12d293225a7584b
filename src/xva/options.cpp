#include "xva/options.hpp"

#include <span>

#include "math/find_root.hpp"

namespace certa::xva {

Claim claim_of(const MarketView& market, const Flow& flow, int leg_currency) {
  return {flow, market.loading(flow.currency, flow.time), flow.rolls() ? market.loading(leg_currency, flow.until) : 0,
          leg_currency};
}

void append_claims(std::vector<Claim>& claims, const MarketView& market, const Deal& deal) {
  for (const Leg& leg : std::span(deal.legs, deal.leg_count)) {
    for_each_flow(market, leg, [&](const Flow& flow) { claims.push_back(claim_of(market, flow, leg.currency)); });
  }
}

void set_underlying(const Model& model, Choice& choice, const Claim* claims) {
  const Claim* const own = claims + choice.first_claim;
  Underlying& underlying = choice.underlying = {{own->flow.currency}, {1}};
  // The logarithm of an FX forward is that of one bond less that of the other.
  for (int side = 0; side < 2 && !choice.is_swaption; ++side) {
    const int currency = own[side].flow.currency;
    const double sign = 1 - 2 * side;
    underlying.factors[side] = currency;
    underlying.weights[side] = -sign * own[side].loading;
    underlying.factors[2 + side] = model.currencies() + currency - 1;
    underlying.weights[2 + side] = currency == 0 ? 0 : sign;
  }
  const SquareMatrix covariance = model.covariance(0, choice.expiry);
  choice.variance =
      underlying.variance([&](int row, int column) { return covariance[row * model.factors() + column]; });
}

bool find_boundary(const MarketView& market, Choice& choice, Claim* claims) {
  const double variance = choice.variance;
  const std::span own(claims + choice.first_claim, choice.claims);
  choice.loading = market.loading(own[0].flow.currency, choice.expiry);
  for (Claim& claim : own) {
    claim.loading_after_expiry = market.loading_between(claim.flow.currency, choice.expiry, claim.flow.time);
  }
  constexpr int reach = 12;
  const double deviation = std::sqrt(variance);
  const auto value = [&](double deviations) {
    double sum = 0;
    for (const Claim& claim : own) {
      sum += claim.flow.value * std::exp(-claim.loading_after_expiry *
                                         (deviations * deviation + 0.5 * claim.loading_after_expiry * variance));
    }
    return sum;
  };
  bool was_positive = value(-reach) > 0;
  choice.side = was_positive ? -1 : 1;
  choice.boundary = HUGE_VAL;
  int boundaries = 0;
  for (int x = 1 - reach; x <= reach; ++x) {
    if ((value(x) > 0) != was_positive) {
      choice.boundary = deviation * math::find_root(value, x - 1, x);
      was_positive = !was_positive;
      ++boundaries;
    }
  }
  return boundaries < 2;
}

}  // namespace certa::xva

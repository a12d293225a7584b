#include "cva/options.hpp"

#include <span>

#include "core/find_root.hpp"

namespace certa::xva {

Claim claim_of(const MarketView& market, const Flow& flow, int leg_currency) {
  return {flow, market.loading(flow.currency, flow.time), flow.rolls() ? market.loading(leg_currency, flow.until) : 0,
          leg_currency, -1};
}

void append_claims(std::vector<Claim>& claims, const MarketView& market, const Deal& deal) {
  for (const Leg& leg : std::span(deal.legs, deal.leg_count)) {
    for_each_flow(market, leg, [&](const Flow& flow) { claims.push_back(claim_of(market, flow, leg.currency)); });
  }
}

double deciding_variance(const Model& model, const Choice& choice, const Claim* claims,
                         const SquareMatrix& covariance) {
  const Claim* const own = claims + choice.first_claim;
  if (choice.is_swaption) {
    return model.moments(covariance, own->flow.currency).rate_variance;
  }
  std::array<std::pair<int, double>, 4> pushes{};
  for (const int side : {0, 1}) {
    const int currency = own[side].flow.currency;
    const double sign = 1 - 2 * side;
    pushes[side] = {currency, -sign * own[side].loading};
    pushes[2 + side] = {model.currencies() + currency - 1, currency == 0 ? 0 : sign};
  }
  double variance = 0;
  for (const auto& [row, row_size] : pushes) {
    for (const auto& [column, column_size] : pushes) {
      variance += row_size * column_size * covariance[row * model.factors() + column];
    }
  }
  return variance;
}

bool find_boundary(const MarketView& market, Choice& choice, Claim* claims, double variance) {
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

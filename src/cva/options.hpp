// Prepares flows and options for valuing on paths.
#pragma once

#include "cva/claims.hpp"
#include "cva/model.hpp"

namespace certa::xva {

/// Its node is left for the caller to set.
Claim claim_of(const MarketView& market, const Flow& flow, int leg_currency);
void append_claims(std::vector<Claim>& claims, const MarketView& market, const Deal& deal);

/// Of what decides an option, since today, given the states' covariance.
double deciding_variance(const Model& model, const Choice& choice, const Claim* claims, const SquareMatrix& covariance);

/// Sets a swaption's side and boundary from its rate's variance at expiry. False if it has several boundaries.
bool find_boundary(const MarketView& market, Choice& choice, Claim* claims, double variance);

}  // namespace certa::xva

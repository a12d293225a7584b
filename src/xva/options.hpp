// Prepares flows and options for valuing on paths.
#pragma once

#include "xva/claims.hpp"
#include "xva/model.hpp"

namespace certa::xva {

/// Its node is left for the caller to set.
Claim claim_of(const MarketView& market, const Flow& flow, int leg_currency);
void append_claims(std::vector<Claim>& claims, const MarketView& market, const Deal& deal);

/// Sets an option's underlying, and the variance that it has at expiry.
void set_underlying(const Model& model, Choice& choice, const Claim* claims);

/// Sets a swaption's side and boundary from its variance. False if it has several boundaries.
bool find_boundary(const MarketView& market, Choice& choice, Claim* claims);

}  // namespace certa::xva

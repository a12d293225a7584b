// Prepares cash flows and options for the formulas of path_pricing.hpp.
//
// A loading is a bond's H(T), from market/market_view.hpp. A node is a time of the simulation grid, at which a coupon
// fixes or a swaption expires.
#pragma once

#include "xva/instruments/instrument.hpp"
#include "xva/model/model.hpp"
#include "xva/model/path_pricing.hpp"

namespace certa::xva {

/// Adds the loadings to a cash flow. Its node is left for the caller to set.
PathCashFlow cash_flow_of(const MarketView& market, const CashFlow& flow, int leg_currency);
void append_cash_flows(std::vector<PathCashFlow>& cash_flows, const MarketView& market, const Legs& legs);

/// Each of these appends what the option delivers to `cash_flows`, and returns an option that refers to those. The
/// nodes are left for the caller to set, and then `fit_to_model` completes it.
EuropeanOption lower_option(const FxOption& instrument, const MarketView& market,
                            std::vector<PathCashFlow>& cash_flows);
EuropeanOption lower_option(const Swaption& instrument, const MarketView& market,
                            std::vector<PathCashFlow>& cash_flows);

/// Sets an option's underlying, its variance and any exercise boundary. Returns false if it has several boundaries, for
/// which Jamshidian's decomposition does not hold.
bool fit_to_model(const Model& model, const MarketView& market, EuropeanOption& option, PathCashFlow* cash_flows);

/// Sets a swaption's side and boundary from its variance. Returns false if it has several boundaries.
bool find_boundary(const MarketView& market, EuropeanOption& option, PathCashFlow* cash_flows);

}  // namespace certa::xva

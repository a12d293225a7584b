// The names of pricing's enumerations, as books, messages and Python spell them.
#pragma once

#include "base/names.hpp"
#include "certa/pricing.hpp"

template <>
inline constexpr auto certa::base::name_table<certa::Contract> = std::to_array<Named<Contract>>({
    {Contract::european, "european"},
    {Contract::asian_arithmetic, "asian_arithmetic"},
    {Contract::american, "american"},
    {Contract::asian_geometric, "asian_geometric"},
    {Contract::barrier_down_in, "barrier_down_in"},
    {Contract::barrier_down_out, "barrier_down_out"},
    {Contract::barrier_up_in, "barrier_up_in"},
    {Contract::barrier_up_out, "barrier_up_out"},
    {Contract::lookback_fixed, "lookback_fixed"},
    {Contract::lookback_floating, "lookback_floating"},
    {Contract::digital_cash, "digital_cash"},
    {Contract::digital_asset, "digital_asset"},
    {Contract::heston, "heston"},
});

template <>
inline constexpr auto certa::base::name_table<certa::OptionType> = std::to_array<Named<OptionType>>({
    {OptionType::call, "call"},
    {OptionType::put, "put"},
});

template <>
inline constexpr auto certa::base::name_table<certa::PriceStatus> = std::to_array<Named<PriceStatus>>({
    {PriceStatus::ok, "ok"},
    {PriceStatus::tolerance_not_met, "tolerance_not_met"},
    {PriceStatus::invalid, "invalid"},
    {PriceStatus::below_floor, "below_floor"},
    {PriceStatus::above_ceiling, "above_ceiling"},
    {PriceStatus::undetermined, "undetermined"},
});

template <>
inline constexpr auto certa::base::name_table<certa::GreekSet> = std::to_array<Named<GreekSet>>({
    {GreekSet::none, "none"},
    {GreekSet::five, "five"},
    {GreekSet::all, "all"},
});

namespace certa::pricing {

static_assert(base::name_table<Contract>.size() == contract_count);
static_assert(base::name_table<PriceStatus>.size() == price_status_count);

/// The public function that the user called, with which messages begin.
constexpr std::string_view operation_name(bool implied) { return implied ? "implied_volatility" : "price"; }

}  // namespace certa::pricing

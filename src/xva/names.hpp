// The words that stand for CVA's enumerations in run files, tables and reports. Input is matched as io::keyword spells
// it, so letter case does not matter.
#pragma once

#include "base/names.hpp"
#include "certa/cva.hpp"

template <>
inline constexpr auto certa::base::name_table<certa::TradeType> = std::to_array<Named<TradeType>>({
    {TradeType::swap, "swap"},
    {TradeType::fixed_flow, "fixed_flow"},
    {TradeType::floating_flow, "floating_flow"},
    {TradeType::fx_forward, "fx_forward"},
    {TradeType::cross_currency_swap, "cross_currency_swap"},
    {TradeType::fx_option, "fx_option"},
    {TradeType::swaption, "swaption"},
    {TradeType::listed, "listed"},
    {TradeType::listed_swaption, "listed_swaption"},
});

template <>
inline constexpr auto certa::base::name_table<certa::Direction> = std::to_array<Named<Direction>>({
    {Direction::payer, "payer"},
    {Direction::payer, "pay"},
    {Direction::receiver, "receiver"},
    {Direction::receiver, "receive"},
    {Direction::bought, "long"},
    {Direction::bought, "buy"},
    {Direction::sold, "short"},
    {Direction::sold, "sell"},
});

/// OptionRight::none has no name, because a table gives it as a blank cell.
template <>
inline constexpr auto certa::base::name_table<certa::OptionRight> = std::to_array<Named<OptionRight>>({
    {OptionRight::call, "call"},
    {OptionRight::put, "put"},
    {OptionRight::payer, "payer"},
    {OptionRight::receiver, "receiver"},
});

template <>
inline constexpr auto certa::base::name_table<certa::Settlement> = std::to_array<Named<Settlement>>({
    {Settlement::physical, "physical"},
    {Settlement::cash, "cash"},
});

template <>
inline constexpr auto certa::base::name_table<certa::DayCount> = std::to_array<Named<DayCount>>({
    {DayCount::act_365, "act/365"},
    {DayCount::act_365, "act/365f"},
    {DayCount::act_360, "act/360"},
    {DayCount::thirty_360, "30/360"},
});

template <>
inline constexpr auto certa::base::name_table<certa::Integration> = std::to_array<Named<Integration>>({
    {Integration::continuous, "continuous"},
    {Integration::grid, "grid"},
});

template <>
inline constexpr auto certa::base::name_table<certa::RiskFactor::Kind> = std::to_array<Named<RiskFactor::Kind>>({
    {RiskFactor::Kind::discount, "discount"},
    {RiskFactor::Kind::index, "index"},
    {RiskFactor::Kind::fx, "fx"},
    {RiskFactor::Kind::credit, "credit"},
});

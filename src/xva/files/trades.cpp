#include <fmt/core.h>

#include <unordered_set>

#include "xva/book.hpp"
#include "xva/deal.hpp"
#include "xva/files/table.hpp"

namespace certa::xva {
namespace {

/// Those from `currency` on apply only to some types.
enum Field {
  id,
  counterparty,
  type,
  direction,
  netting_set,
  proposed,
  currency,
  maturity,
  notional,
  notionals,
  fixed_rate,
  payments_per_year,
  float_payments_per_year,
  day_count,
  start,
  float_day_count,
  index,
  spread,
  other_currency,
  other_notional,
  other_fixed_rate,
  other_index,
  other_spread,
  resets,
  strike,
  option,
  expiry,
  settlement,
  field_count
};

constexpr std::array<Column, field_count> columns{{{"id", Column::text, true},
                                                   {"counterparty", Column::text, true},
                                                   {"type", Column::text, true},
                                                   {"direction", Column::text, true},
                                                   {"netting_set", Column::text},
                                                   {"proposed", Column::text},
                                                   {"currency", Column::text},
                                                   {"maturity", Column::time},
                                                   {"notional", Column::amount},
                                                   {"notionals", Column::amount},
                                                   {"fixed_rate", Column::rate},
                                                   {"payments_per_year", Column::plain},
                                                   {"float_payments_per_year", Column::plain},
                                                   {"day_count", Column::text},
                                                   {"start", Column::time},
                                                   {"float_day_count", Column::text},
                                                   {"index", Column::text},
                                                   {"spread", Column::rate},
                                                   {"other_currency", Column::text},
                                                   {"other_notional", Column::amount},
                                                   {"other_fixed_rate", Column::rate},
                                                   {"other_index", Column::text},
                                                   {"other_spread", Column::rate},
                                                   {"resets", Column::text},
                                                   {"strike", Column::amount},
                                                   {"option", Column::text},
                                                   {"expiry", Column::time},
                                                   {"settlement", Column::text}}};

bool applies(int field, TradeType kind) {
  const auto between = [field](Field first, Field last) { return field >= first && field <= last; };
  if (between(currency, notional)) {
    return !is_listed(kind);
  }
  switch (kind) {
    case TradeType::listed: return false;
    case TradeType::listed_swaption: return between(expiry, settlement);
    case TradeType::swap: return between(notionals, spread);
    case TradeType::fixed_flow: return false;
    case TradeType::floating_flow: return between(start, spread);
    case TradeType::fx_forward: return field == other_currency || field == strike;
    case TradeType::cross_currency_swap: return between(notionals, resets);
    case TradeType::fx_option: return field == other_currency || between(strike, option);
    default: return between(notionals, spread) || between(option, settlement);
  }
}

std::optional<TradeType> parse_type(std::string_view text) {
  const std::string word = io::keyword(text);
  for (int known = 0; known < trade_types; ++known) {
    if (word == name(static_cast<TradeType>(known))) {
      return static_cast<TradeType>(known);
    }
  }
  return std::nullopt;
}

TradeType read_type(const Table& table) {
  if (const std::optional<TradeType> known = parse_type(table.cell(type))) {
    return *known;
  }
  table.refuse(type, "is not one that certa values",
               "Write swap, fixed_flow, floating_flow, fx_forward, cross_currency_swap, fx_option, swaption, listed or "
               "listed_swaption.",
               ErrorCode::unsupported);
}

bool read_flag(const Table& table, Field field) {
  return !table.is_void(field) &&
         table.choice<bool>(
             field, {{"yes", true}, {"true", true}, {"1", true}, {"1.0", true}, {"no", false}, {"false", false}},
             "Write yes or no.");
}

DayCount read_day_count(const Table& table, Field field) {
  using enum DayCount;
  return table.is_void(field)
             ? act_365
             : table.choice<DayCount>(
                   field, {{"act/365", act_365}, {"act/365f", act_365}, {"act/360", act_360}, {"30/360", thirty_360}},
                   "Write ACT/365, ACT/360 or 30/360.");
}

/// What people type for "no value", and a spreadsheet's error values such as #N/A and #REF!.
bool is_placeholder(std::string_view cell) {
  const std::string word = io::keyword(cell);
  return cell == "-" || word == "n/a" || word == "none" || word == "#n/a" ||
         (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')));
}

Trade read_trade(const Table& table) {
  const auto number = [&](Field field) { return table.has(field) ? std::optional(table.number(field)) : std::nullopt; };
  Trade trade{.id = table.text(id),
              .counterparty = table.text(counterparty),
              .netting_set = std::string(table.cell(netting_set)),
              .type = read_type(table),
              .line = table.line()};
  // As a name, it would take the trade out of its netting set and away from its collateral.
  if (is_placeholder(trade.netting_set)) {
    table.refuse(netting_set, "stands for a missing value, and is not a name",
                 "Name the set, or leave the cell blank for the counterparty's own. A trade that nets with no other "
                 "needs a set of its own.");
  }
  for (int field = currency; field < field_count; ++field) {
    if (!applies(field, trade.type) && !table.is_void(field) && (field != resets || read_flag(table, resets))) {
      table.refuse(field, fmt::format("does not apply to {}", name(trade.type)),
                   "Leave it blank. docs/cva.md lists the columns of each type.");
    }
  }
  using enum Direction;
  trade.direction = table.choice<Direction>(direction,
                                            {{"payer", payer},
                                             {"receiver", receiver},
                                             {"pay", payer},
                                             {"receive", receiver},
                                             {"long", bought},
                                             {"short", sold},
                                             {"buy", bought},
                                             {"sell", sold}},
                                            "Write payer or receiver, or for forwards and options long or short.");
  if (!is_listed(trade.type)) {
    trade.currency = table.text(currency);
    trade.maturity = table.time(maturity);
    trade.notionals = table.is_void(notionals) ? std::vector<double>() : table.numbers(notionals);
    trade.notional = trade.notionals.empty() ? table.number(notional) : number(notional).value_or(0);
  }
  trade.fixed_rate = trade.type == TradeType::swap || trade.type == TradeType::swaption ? table.number(fixed_rate)
                                                                                        : number(fixed_rate);
  trade.start = table.has(start) ? table.time(start) : Time();
  trade.payments_per_year = applies(payments_per_year, trade.type) ? table.count(payments_per_year) : 0;
  trade.float_payments_per_year = table.has(float_payments_per_year) ? table.count(float_payments_per_year) : 0;
  trade.day_count = read_day_count(table, day_count);
  trade.float_day_count = read_day_count(table, float_day_count);
  trade.index = table.index_name(index);
  trade.spread = number(spread).value_or(0);
  trade.other_currency = table.cell(other_currency);
  trade.other_notional = number(other_notional).value_or(0);
  trade.other_fixed_rate = number(other_fixed_rate);
  trade.other_index = table.index_name(other_index);
  trade.other_spread = number(other_spread).value_or(0);
  trade.resets = read_flag(table, resets);
  trade.strike = applies(strike, trade.type) ? table.number(strike) : 0;
  if (applies(option, trade.type)) {
    trade.option = table.choice<OptionRight>(
        option,
        {{"call", OptionRight::call},
         {"put", OptionRight::put},
         {"payer", OptionRight::payer},
         {"receiver", OptionRight::receiver}},
        "Write call or put, or for a swaption payer or receiver. Only European options are valued.");
  }
  trade.expiry = table.has(expiry) ? std::optional(table.time(expiry)) : std::nullopt;
  if (!table.is_void(settlement)) {
    trade.settlement = table.choice<Settlement>(
        settlement, {{"physical", Settlement::physical}, {"cash", Settlement::cash}}, "Write physical or cash.");
  }
  trade.proposed = read_flag(table, proposed);
  return trade;
}

}  // namespace

void read_trades(CvaRun& run, const TableFile& file) {
  // NA in the column netting_set is a name only if the collateral table has a set of that name. If a counterparty has
  // that name too, the set is that counterparty's default one, which a blank cell already means.
  std::unordered_set<std::string_view> sets_named_as_missing;
  for (const Collateral& terms : run.collateral) {
    if (io::is_missing_marker(terms.netting_set)) {
      sets_named_as_missing.insert(terms.netting_set);
    }
  }
  for (const Counterparty& known : run.counterparties) {
    sets_named_as_missing.erase(known.id);
  }
  const auto is_type = [](std::string_view cell) { return parse_type(cell).has_value(); };
  for (Table table(run, file, columns, max_trades, is_type); table.next_row();) {
    table.name_row("trade", id);
    run.trades.push_back(read_trade(table));
    if (!table.has(netting_set) && sets_named_as_missing.contains(table.as_written(netting_set))) {
      run.trades.back().netting_set = table.as_written(netting_set);
    }
  }
}

}  // namespace certa::xva

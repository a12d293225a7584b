// The tables of counterparties, collateral, fixings and flows.
#include <unordered_map>

#include "xva/files/table.hpp"

namespace certa::xva {

void read_counterparties(CvaRun& run, const TableFile& file) {
  enum Field { id, recovery, hazard_rate, cds_spread, time };
  static constexpr std::array<Column, 5> columns{{{"id", Column::text, true},
                                                  {"recovery", Column::rate, true},
                                                  {"hazard_rate", Column::rate},
                                                  {"cds_spread", Column::rate},
                                                  {"time", Column::time}}};
  std::unordered_map<std::string, std::size_t> curves;
  for (Table table(run, file, columns); table.next_row();) {
    table.name_row("counterparty", id);
    // Rows with times are pillars of one curve. Any other repeat is left for the engine to refuse.
    const std::size_t place = table.has(time) ? curves.emplace(table.text(id), run.counterparties.size()).first->second
                                              : run.counterparties.size();
    if (place == run.counterparties.size()) {
      run.counterparties.push_back({table.text(id), {.recovery = table.number(recovery)}});
    }
    Counterparty& counterparty = run.counterparties[place];
    Credit& credit = counterparty.credit;
    if (!io::is_blank(table.cell(recovery)) && table.number(recovery) != credit.recovery) {
      table.refuse(recovery, "differs from that of its first row", "Give a counterparty one recovery.");
    }
    counterparty.lines.push_back(table.line());
    if (table.has(time)) {
      credit.times.push_back(table.time(time));
    }
    if (table.has(cds_spread)) {
      credit.cds_spreads.push_back(table.number(cds_spread));
    }
    if (table.has(hazard_rate)) {
      credit.hazard_rates.push_back(table.number(hazard_rate));
    } else if (!table.has(cds_spread)) {
      table.refuse(hazard_rate, "", "Give the row a hazard_rate or a cds_spread.");
    }
  }
}

void read_collateral(CvaRun& run, const TableFile& file) {
  enum Field {
    netting_set,
    threshold_receive,
    threshold_pay,
    minimum_transfer,
    independent_amount,
    opening_balance,
    margin_period_days
  };
  static constexpr std::array<Column, 7> columns{{{"netting_set", Column::text, true},
                                                  {"threshold_receive", Column::amount, true},
                                                  {"threshold_pay", Column::amount, true},
                                                  {"minimum_transfer", Column::amount},
                                                  {"independent_amount", Column::amount},
                                                  {"opening_balance", Column::amount},
                                                  {"margin_period_days", Column::plain}}};
  for (Table table(run, file, columns); table.next_row();) {
    table.name_row("netting set", netting_set);
    const auto amount = [&](Field field) {
      return table.has(field) ? std::optional(table.number(field)) : std::nullopt;
    };
    run.collateral.push_back(
        {table.text(netting_set), table.number(threshold_receive), table.number(threshold_pay),
         amount(minimum_transfer).value_or(0), amount(independent_amount).value_or(0), amount(opening_balance),
         table.has(margin_period_days) ? table.count(margin_period_days) : Collateral().margin_period_days,
         table.line()});
  }
}

void read_fixings(CvaRun& run, const TableFile& file) {
  enum Field { index, date, value };
  static constexpr std::array<Column, 3> columns{
      {{"index", Column::text, true}, {"date", Column::time, true}, {"value", Column::rate, true}}};
  for (Table table(run, file, columns); table.next_row();) {
    table.name_row("fixing of", index);
    run.fixings.push_back({table.text(index), table.time(date), table.number(value), table.line()});
  }
}

void read_flows(CvaRun& run, const TableFile& file) {
  enum Field { trade, currency, payment, amount, notional, index, start, end };
  static constexpr std::array<Column, 8> columns{{{"trade", Column::text, true},
                                                  {"currency", Column::text, true},
                                                  {"payment", Column::time, true},
                                                  {"amount", Column::amount},
                                                  {"notional", Column::amount},
                                                  {"index", Column::text},
                                                  {"start", Column::time},
                                                  {"end", Column::time}}};
  constexpr std::int64_t max_flows = 32'000'000;
  std::unordered_map<std::string_view, Trade*> trades;
  for (Trade& own : run.trades) {
    trades.emplace(own.id, &own);
  }
  for (Table table(run, file, columns, max_flows); table.next_row();) {
    table.name_row("flow of", trade);
    const auto owner = trades.find(table.cell(trade));
    if (owner == trades.end()) {
      table.refuse(trade, "is not in the table of trades", "Correct its id, or remove the row.");
    }
    const bool floats = !table.is_void(notional);
    for (const Field field : {index, start, end}) {
      if (!floats && !table.is_void(field)) {
        table.refuse(field, "does not apply to a flow with no notional", "Give a notional, or leave it blank.");
      }
    }
    owner->second->flows.push_back(
        {table.text(currency), table.time(payment), floats && !table.has(amount) ? 0 : table.number(amount),
         floats ? table.number(notional) : 0, floats ? std::string(table.index_name(index)) : "",
         floats ? table.time(start) : Time(), floats ? table.time(end) : Time(), table.line()});
  }
}

}  // namespace certa::xva

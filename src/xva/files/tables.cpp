// Reads the tables of counterparties, collateral, fixings and flows into a run. xva/schema.hpp lists their columns.
#include "xva/files/tables.hpp"

#include <unordered_map>

#include "xva/files/records.hpp"
#include "xva/instruments/book.hpp"

namespace certa::xva {
namespace {

constexpr std::int64_t max_flows = 32'000'000;

/// Appends a record for each row. Errors name a row by `kind` and by its cell in `name_column`.
template <class Record>
void read_rows(CvaRun& run, const TableInput& input, std::string_view kind, std::string_view name_column,
               std::vector<Record>& records) {
  Table table(run, input, {.columns = columns_of<Record>(), .max_rows = max_trades});
  const int name = table.column(name_column);
  while (table.next_row()) {
    table.name_row(kind, name);
    records.push_back(read_record<Record>(table));
    records.back().line = table.line();
  }
}

void add_quote(Counterparty& counterparty, const CreditQuote& quote, int line) {
  counterparty.lines.push_back(line);
  if (quote.time) {
    counterparty.credit.times.push_back(*quote.time);
  }
  if (quote.cds_spread) {
    counterparty.credit.cds_spreads.push_back(*quote.cds_spread);
  }
  if (quote.hazard_rate) {
    counterparty.credit.hazard_rates.push_back(*quote.hazard_rate);
  }
}

}  // namespace

void read_counterparties(CvaRun& run, const TableInput& input) {
  Table table(run, input, {.columns = columns_of<CreditQuote>(), .max_rows = max_trades});
  const int id = table.column("id");
  const int recovery = table.column("recovery");
  const int hazard_rate = table.column("hazard_rate");
  const int time = table.column("time");
  // Rows with times are pillars of one curve. Any other repeat of an id is left for the engine to refuse.
  std::unordered_map<std::string, std::size_t> position_of_curve;
  while (table.next_row()) {
    table.name_row("counterparty", id);
    const std::size_t next_position = run.counterparties.size();
    const std::size_t position =
        table.has(time) ? position_of_curve.emplace(table.text(id), next_position).first->second : next_position;
    // A later pillar may leave its recovery blank.
    const bool omits_recovery = position != next_position && io::is_blank(table.cell(recovery));
    const auto presence_of = [&](int column, const ColumnRules& rules) {
      return column == recovery && omits_recovery ? Presence::unused : usual_presence(rules);
    };
    CreditQuote quote;
    read_record(table, 0, presence_of, quote);
    if (position == next_position) {
      run.counterparties.push_back({.id = quote.id, .credit = {.recovery = quote.recovery}});
    }
    Counterparty& counterparty = run.counterparties[position];
    if (!io::is_blank(table.cell(recovery)) && quote.recovery != counterparty.credit.recovery) {
      table.refuse(recovery, "differs from that of its first row", "Give a counterparty one recovery.");
    }
    if (!quote.hazard_rate && !quote.cds_spread) {
      table.refuse(hazard_rate, "", "Give the row a hazard_rate or a cds_spread.");
    }
    add_quote(counterparty, quote, table.line());
  }
}

void read_collateral(CvaRun& run, const TableInput& input) {
  read_rows(run, input, "netting set", "netting_set", run.collateral);
}

void read_fixings(CvaRun& run, const TableInput& input) { read_rows(run, input, "fixing of", "index", run.fixings); }

void read_flows(CvaRun& run, const TableInput& input) {
  std::vector<io::Column> columns = columns_of<ListedFlow>();
  columns.insert(columns.begin(), {.name = flow_owner_column, .kind = io::Column::text, .is_required = true});
  Table table(run, input, {.columns = std::move(columns), .max_rows = max_flows});
  const int trade = table.column(flow_owner_column);
  const int amount = table.column("amount");
  const int notional = table.column("notional");
  const int index = table.column("index");
  const int start = table.column("start");
  const int end = table.column("end");

  // A flow with a notional floats over a period, and one without is a fixed amount. These say which cells each may
  // have.
  const auto in_fixed_flow = [&](int column, const ColumnRules& rules) {
    if (column == notional || column == index || column == start || column == end) {
      if (!table.is_blank_or_zero(column)) {
        table.refuse(column, "does not apply to a flow with no notional", "Give a notional, or leave it blank.");
      }
      return Presence::unused;
    }
    return column == amount ? Presence::required : usual_presence(rules);
  };
  const auto in_floating_flow = [&](int column, const ColumnRules& rules) {
    return column == start || column == end ? Presence::required : usual_presence(rules);
  };

  std::unordered_map<std::string_view, Trade*> trade_by_id;
  for (Trade& known : run.trades) {
    input.cancellation.count_row();
    trade_by_id.emplace(known.id, &known);
  }
  while (table.next_row()) {
    table.name_row("flow of", trade);
    const auto owner = trade_by_id.find(table.cell(trade));
    if (owner == trade_by_id.end()) {
      table.refuse(trade, "is not in the table of trades", "Correct its id, or remove the row.");
    }
    ListedFlow& flow = owner->second->flows.emplace_back();
    flow.line = table.line();
    if (table.is_blank_or_zero(notional)) {
      read_record(table, trade + 1, in_fixed_flow, flow);
    } else {
      read_record(table, trade + 1, in_floating_flow, flow);
    }
  }
}

}  // namespace certa::xva

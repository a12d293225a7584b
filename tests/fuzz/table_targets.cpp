#include <array>

#include "certa/cva.hpp"
#include "cli/commands/price/book_reader.hpp"
#include "fuzz/targets.hpp"
#include "io/files/whole_file.hpp"
#include "io/tables/csv_writer.hpp"
#include "io/text/date.hpp"
#include "io/text/similar_names.hpp"
#include "xva/instruments/book.hpp"
#include "xva/market/credit.hpp"
#include "xva/model/model.hpp"

namespace certa::fuzz {
namespace {

namespace fs = std::filesystem;

void read_book(std::string_view bytes, const fs::path& folder) {
  cli::BookReader reader(put(folder / "book.csv", bytes), 0, 1, bytes.find("quote") != std::string_view::npos);
  for (cli::BookPart part = reader.next(); part.rows->size() > 0; part = reader.next()) {
    for (std::int64_t row = 0; row < part.rows->size(); ++row) {
      std::string cell;
      io::append_cell(cell, part.rows->cell(row, 0));
      require(cell.find_first_of("=@\t\r") != (cell[0] == '"' ? 1 : 0), "no cell is written as a formula");
      if (part.problems[row]) {
        throw Error(*part.problems[row]);
      }
    }
  }
}

/// One cell, as a date, as a column's title and as text for a message.
void read_cell(std::string_view bytes, const fs::path& /*folder*/) {
  if (const std::optional<io::WrittenDate> date = io::parse_date(bytes)) {
    const std::chrono::year_month_day day_first = date->resolve(io::DateOrder::day_first, std::chrono::year(2026));
    const std::chrono::year_month_day month_first = date->resolve(io::DateOrder::month_first, std::chrono::year(2026));
    require(!day_first.ok() || !month_first.ok() || day_first == month_first || date->is_ambiguous(),
            "a date with two readings is ambiguous");
    io::DateOrderEvidence evidence;
    evidence.observe(*date, bytes, 1);
    require(evidence.is_undecided() == date->is_ambiguous(), "an ambiguous date does not settle its own order");
  }
  io::find_resemblance(bytes, option_columns());
  io::folded_name(bytes);
  const std::string shown = io::printable(bytes);
  require(io::printable(shown) == shown && shown.find_first_of("\x1b\x7f\r\n") == std::string::npos,
          "printable text holds nothing more to escape");
}

constexpr std::array table_names{"trades.csv", "counterparties.csv", "collateral.csv", "fixings.csv", "flows.csv"};

constexpr std::string_view small_run = R"(currency = "USD"
valuation_date = 2026-12-01
trades = "trades.csv"
counterparties = "counterparties.csv"
collateral = "collateral.csv"
fixings = "fixings.csv"
flows = "flows.csv"
simulation = {times = [0.5, 2029-01-31]}
rates.USD = {zero_rate = 0.03, mean_reversion = 0.05, volatility = 0.01}
rates.EUR = {times = [1, 5], discount_factors = [0.98, 0.9], mean_reversion = 0, volatility = 0.01}
indices.EURIBOR6M = {currency = "EUR", zero_rate = 0.026}
fx.EURUSD = {spot = 1.15, volatility = 0.09}
)";

constexpr std::string_view small_tables =
    "id,counterparty,type,direction,expiry,settlement\nL1,A,listed,long,,\nL2,A,listed_swaption,short,1,cash\n\f"
    "id;hazard_rate;recovery\nA;0,02;40%\n\f"
    "netting_set,threshold_receive,threshold_pay,independent_amount,opening_balance\nA,inf,0,$5,\"1,000.5\"\n\f"
    "index,date,value\nEURIBOR6M,16.09.2026,2.47%\n\f"
    "trade,currency,payment,amount,notional,index,start,end\nL1,EUR,2027-06-01,5,100,EURIBOR6M,2027-01-04,2027-06-01\n"
    "L1,USD,2,-7,,,,\nL2,USD,2,-3,,,,\nL2,USD,2,,100,,1,2\n";

/// With all the checks that come before the simulation.
void read_cva(std::string_view run_file, std::string_view tables, const fs::path& folder) {
  const std::vector<std::string> parts = parts_of(tables, table_names.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    put(folder / table_names[i], parts[i]);
  }
  const CvaRun run = read_cva_run(put(folder / "run.toml", confined(run_file)));
  const xva::Market market(run);
  Context context({.device = Device::cpu(), .threads = 1});
  const runtime::Queue host(context.executor(), Device::cpu(), "cva");
  const xva::Model model(run, market, host);
  const xva::Credits credits(run, market, host);
  const xva::Book book(run, market, credits, host);
}

}  // namespace

std::vector<Target> table_targets(const fs::path& examples) {
  const auto example = [&](const std::string& name) { return io::read_whole(examples / name, 1 << 16); };
  std::string tables;
  for (const std::string name : std::span(table_names).first(4)) {
    tables += example("cva/" + name) + '\f';
  }
  return {{"book",
           {example("mixed.csv"),
            "Desk 4\r\nContract;Type;Spot;Strike;Expiry;Rate;quote\r\nEuropean;C;\u20ac1.000,5;990;0,5;3%;60\r\n",
            "contract,type,spot,strike,expiry,rate,volatility,correlation,mean_reversion,long_run_volatility,"
            "volatility_of_variance,note\nheston,put,100,90,1,0.01,0.2,-0.5,2,0.2,0.3,\"a \"\"b\"\"\nc\"\n"},
           read_book},
          {"table_cell",
           {"16.03.2031 00:00", "3/4/31 12:00:00 AM", "March 16, 2031", "20310316", "DividendYield"},
           read_cell},
          {"cva_run",
           {"flows = \"flows.csv\"\n" + example("cva/run.toml"), std::string(small_run)},
           [](std::string_view bytes, const fs::path& folder) { read_cva(bytes, small_tables, folder); }},
          {"cva_tables",
           {tables + "trade,currency,payment\n", std::string(small_tables)},
           [](std::string_view bytes, const fs::path& folder) { read_cva(small_run, bytes, folder); }}};
}

}  // namespace certa::fuzz

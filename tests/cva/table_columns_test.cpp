// Tables that are given as columns, the schema that they are read by, and cancelling while reading or writing.
#include <fmt/format.h>

#include <cmath>

#include "support/support.hpp"
#include "xva/names.hpp"
#include "xva/schema.hpp"

namespace certa::testing {
namespace {

using Numbers = CvaColumn::Numbers;
using Texts = CvaColumn::Texts;
using Dates = CvaColumn::Dates;

constexpr const char* column_run_settings = R"(
currency = "USD"
valuation_date = 2026-12-01
simulation = {times = [1], paths = 32}
rates.USD = {zero_rate = 0.03, mean_reversion = 0.05, volatility = 0.01}
)";
constexpr double blank_number = std::numeric_limits<double>::quiet_NaN();

/// Swaps with ACME. A column in `changes` replaces the one of its name, or is added.
CvaTables swap_columns(std::size_t count, const std::vector<CvaColumn>& changes = {}) {
  Numbers ids(count);
  for (std::size_t i = 0; i < count; ++i) {
    ids[i] = static_cast<double>(i + 1);
  }
  std::vector<CvaColumn> trades{{"id", ids},
                                {"counterparty", Texts(count, "ACME")},
                                {"type", Texts(count, "swap")},
                                {"direction", Texts(count, "payer")},
                                {"currency", Texts(count, "USD")},
                                {"notional", Numbers(count, 1e6)},
                                {"fixed_rate", Numbers(count, 0.02)},
                                {"payments_per_year", Numbers(count, 2)},
                                {"maturity", Numbers(count, 2)}};
  for (const CvaColumn& change : changes) {
    std::erase_if(trades, [&](const CvaColumn& column) { return column.name == change.name; });
    trades.push_back(change);
  }
  return {{"trades", trades},
          {"counterparties", {{"id", Texts{"ACME"}}, {"hazard_rate", Numbers{0.02}}, {"recovery", Numbers{0.4}}}}};
}

std::string csv_cell(double number) { return std::isnan(number) ? "" : fmt::format("{}", number); }
std::string csv_cell(const std::string& text) { return '"' + text + '"'; }
std::string csv_cell(const std::optional<std::chrono::year_month_day>& date) {
  return date ? fmt::format("{}-{:02}-{:02}", int{date->year()}, unsigned{date->month()}, unsigned{date->day()}) : "";
}

std::string csv_of(const std::vector<CvaColumn>& columns) {
  std::vector<std::string> lines;
  for (const CvaColumn& column : columns) {
    Texts cells{column.name};
    std::visit(
        [&](const auto& given) {
          for (const auto& cell : given) {
            cells.push_back(csv_cell(cell));
          }
        },
        column.cells);
    lines.resize(cells.size());
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line] += (&column == columns.data() ? "" : ",") + cells[line];
    }
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

/// The trades and the warnings of a run, or else its error.
std::string outcome_of(const std::function<CvaRun()>& read) {
  try {
    const CvaRun run = read();
    std::string text = fmt::format("{}", fmt::join(run.sources.warnings, "\n"));
    for (const Trade& trade : run.trades) {
      text += fmt::format("\n{} on line {} in '{}': {} [{}] until {}{}, proposed {}", trade.id, trade.line,
                          trade.netting_set, trade.fixed_rate.value_or(-1), fmt::join(trade.notionals, " "),
                          trade.maturity.years, csv_cell(trade.maturity.date), trade.proposed);
    }
    return text;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(CvaColumns, GiveTheValuesWarningsAndErrorsOfTheSameCsvText) {
  using namespace std::chrono;
  struct Case {
    std::vector<CvaColumn> changes;
    std::string expected;
  };
  const std::string swallowed_row =
      "x,ACME\n2,ACME,swap,payer,USD,1000000,0.02,2,2,x,ACME\n3,ACME,swap,payer,USD,1000000,0.02,2,2,y";
  Context context(Device::cpu());
  for (const auto& [changes, expected] : std::vector<Case>{
           {{{"maturity", Dates{2031y / 3 / 16, 2032y / 2 / 29}}}, "2 on line 3 in '': 0.02 [] until 02032-02-29"},
           {{{"maturity", Dates{2031y / 3 / 16, 2031y / 2 / 29}}},
            "line 3: trade '2': maturity '2031-02-29' is not a day"},
           {{{"maturity", Dates{2031y / 3 / 16, std::nullopt}}}, "line 3: trade '2': maturity is blank"},
           {{{"maturity", Numbers{20310316, 2.5}}}, "until 02031-03-16"},
           {{{"maturity", Numbers{2, 47923}}}, "serial number"},
           {{{"maturity", Texts{"3/4/2031", "3/16/2031"}}}, "until 02031-03-04"},
           {{{"maturity", Texts{"3/4/2031", "2"}}}, "is ambiguous"},
           {{{"maturity", Texts{"3/4/2031", "2"}}, {"booked", Texts{"", "16/3/2026"}}}, "until 02031-04-03"},
           {{{"fixed_rate", Texts{" 2.5% ", "1.250"}}}, "0.025 []"},
           {{{"fixed_rate", Texts{"0.02", "NA"}}}, "fixed_rate is 'NA', which means blank"},
           {{{"fixed_rate", Numbers{0.02, blank_number}}}, "fixed_rate is blank"},
           {{{"fixed_rate", Dates{2031y / 3 / 16, std::nullopt}}}, "fixed_rate '2031-03-16' is not a number"},
           {{{"payments_per_year", Numbers{2, 2.5}}}, "'2.5' is not a whole number"},
           {{{"notionals", Numbers{5, 0}}, {"proposed", Numbers{1, 0}}}, "[5] until 2, proposed true"},
           {{{"notionals", Texts{"100;80", ""}}}, "[100 80]"},
           {{{"strike", Numbers{0, 1.1}}}, "line 3: trade '2': strike '1.1' does not apply to swap"},
           {{{"Netting Set", Texts{"NA", "X"}}}, "1 on line 2 in ''"},
           {{{"netting_set", Texts{"X", "x"}}}, "letter case"},
           {{{"Fixed Rate", Numbers{1, 1}}}, "the column fixed_rate appears twice"},
           {{{"start_date", Numbers{1, 1}}}, "Rename 'start_date' to start"},
           {{{"start", Numbers{1, blank_number}}, {"start_date", Numbers{1, 1}}}, "line 3: column start: it is blank"},
           {{{"desk", Texts{"a", "b\nc"}}, {"", Numbers{blank_number, 1}}}, "ignored column 11, which has no title"},
           {{{"note", Texts{"", swallowed_row}}, {"owner", Texts{"", "z"}}}, "line 3: column 10: a quotation mark"},
           {{{"id", Texts{"1", "id"}},
             {"counterparty", Texts{"ACME", "counterparty"}},
             {"type", Texts{"swap", "type"}}},
            "line 3: this is a second header"}}) {
    const CvaTables tables = swap_columns(2, changes);
    const std::string from_columns = outcome_of([&] { return parse_cva_run(context, column_run_settings, tables); });
    const std::string from_text = outcome_of([&] {
      return parse_cva_run(
          fmt::format("trades = '<trades>'\ncounterparties = '<counterparties>'{}", column_run_settings),
          {{"<trades>", csv_of(tables.at("trades"))}, {"<counterparties>", csv_of(tables.at("counterparties"))}});
    });
    EXPECT_EQ(from_columns, from_text);
    EXPECT_THAT(from_columns, HasSubstr(expected));
  }
}

TEST(CvaColumns, AnEmptyRowIsSkippedAndKeepsItsLine) {
  CvaTables tables = swap_columns(1);
  tables["fixings"] = {{"index", Texts{" ", "USD"}}, {"date", Numbers{blank_number, 0}}, {"value", Texts{"", "2%"}}};
  Context context(Device::cpu());
  const CvaRun run = parse_cva_run(context, std::string("fixings = 'absent.csv'") + column_run_settings, tables);
  ASSERT_EQ(run.fixings.size(), 1);
  EXPECT_EQ(run.fixings[0].line, 3);
}

/// A CPU context that is cancelled at its poll number `last`, counted in `polls`.
Context cancelled_at_poll(int& polls, int last) {
  return Context({.device = Device::cpu(), .should_cancel = [&polls, last] { return ++polls == last; }});
}

TEST(CvaCancellation, StopsReadingFilesAndColumns) {
  constexpr int rows = 10'000;
  const CvaTables tables = swap_columns(rows);
  const Sandbox box;
  box.write("trades.csv", csv_of(tables.at("trades")));
  box.write("counterparties.csv", csv_of(tables.at("counterparties")));
  box.write("run.toml",
            std::string("trades = 'trades.csv'\ncounterparties = 'counterparties.csv'") + column_run_settings);
  for (const auto& read : std::vector<std::function<void(Context&)>>{
           [&](Context& context) { parse_cva_run(context, column_run_settings, tables); },
           [&](Context& context) { read_cva_run(context, box / "run.toml"); }}) {
    int all_polls = 0;
    Context uncancelled = cancelled_at_poll(all_polls, -1);
    read(uncancelled);
    EXPECT_GT(all_polls, rows / 1024);
    int polls = 0;
    Context context = cancelled_at_poll(polls, all_polls / 2);
    EXPECT_EQ(error_of([&] { read(context); }).code(), ErrorCode::cancelled);
  }
}

TEST(CvaCancellation, LeavesTheEarlierReportsAndNoPartialFile) {
  Context plain(Device::cpu());
  CvaResults results = cva(plain, parse_cva_run(plain, column_run_settings, swap_columns(1)));
  const Sandbox box;
  const std::vector<std::string> earlier = write_cva_reports(results, box / "out").written;
  const std::string earlier_xva = read_file(box / "out/xva.csv");

  results.netting_sets.resize(1000, results.netting_sets[0]);
  int all_polls = 0;
  Context uncancelled = cancelled_at_poll(all_polls, -1);
  write_cva_reports(uncancelled, results, box / "whole");
  ASSERT_GT(all_polls, 2);
  for (int last = 1; last <= all_polls; ++last) {
    int polls = 0;
    Context context = cancelled_at_poll(polls, last);
    EXPECT_EQ(error_of([&] { write_cva_reports(context, results, box / "out"); }).code(), ErrorCode::cancelled);
    EXPECT_EQ(read_file(box / "out/xva.csv"), earlier_xva);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(box / "out"), {}), std::ssize(earlier));
  }
  plain.cancel();
  EXPECT_EQ(error_of([&] { cva_report(plain, results, "exposure.csv"); }).code(), ErrorCode::cancelled);
}

TEST(CvaSchema, AMemberThatIsLeftOutOrRepeatedIsNoticed) {
  struct Sample {
    std::string name;
    double first;
    double second;
    std::optional<Time> expiry;
  };
  constexpr auto name = xva::field("name", &Sample::name);
  constexpr auto first = xva::field("first", &Sample::first);
  constexpr auto second = xva::field("second", &Sample::second);
  constexpr auto expiry = xva::field("expiry", &Sample::expiry);
  EXPECT_TRUE(xva::describes_every_member<Sample>(std::tuple(expiry, name, first, second)));
  EXPECT_FALSE(xva::describes_every_member<Sample>(std::tuple(name, first, second)));
  EXPECT_FALSE(xva::describes_every_member<Sample>(std::tuple(name, first, first, expiry)));
}

TEST(CvaSchema, ThePublicNamesAreThoseOfTheTable) {
  for (const auto& entry : base::name_table<Integration>) {
    EXPECT_EQ(name(entry.value), entry.name);
  }
}

}  // namespace
}  // namespace certa::testing

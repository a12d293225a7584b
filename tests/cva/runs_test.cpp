// Sensitivities, proposed trades, and results that must not depend on how a run is cut up.
#include "cva/runs.hpp"

#include "cva/check.hpp"

namespace certa::testing {
namespace {

using CvaRuns = OnEachDevice;
CERTA_ON_EACH_DEVICE(CvaRuns);

/// Sets of every kind, on a short grid.
CvaRun small_bank() {
  CvaRun run = benchmark_bank({.netting_sets = 18, .starts_on_any_day = true});
  run.trades.resize(18 * 3);
  run.simulation.times = {day(2), day(7), day(12), day(30)};
  run.simulation.paths = 1200;
  for (auto& entry : run.rates) {
    entry.second.curve = {.zero_rates = {0.04}};
  }
  run.collateral = {{"CP00003", 1e4, 1e4, 5e3}, {"CP00011", 0, 0, 0, 0, {}, 28}};
  run.trades.push_back({.id = "option",
                        .counterparty = "CP00005",
                        .type = TradeType::fx_option,
                        .direction = Direction::bought,
                        .currency = "EUR",
                        .notional = 1e6,
                        .maturity = 2,
                        .strike = 1.4,
                        .option = OptionRight::put});
  run.outputs = {0.95, true, true};
  return run;
}

TEST_P(CvaRuns, GiveTheSameBitsWithAnyThreadsMemoryOrCompany) {
  const CvaRun run = small_bank();
  const CvaResults whole = cva(context(), run);
  Context cramped({.device = GetParam(), .threads = 3, .memory_limit = 6 << 20});
  const CvaResults sliced = cva(cramped, run);
  std::vector<CvaResults> parts;
  for (const CvaRun& part : split(run, 4)) {
    parts.push_back(cva(context(), part));
  }
  ASSERT_EQ(parts.size(), 4);
  const CvaResults merged = merge(parts);
  for (const CvaResults* other : {&sliced, &merged}) {
    EXPECT_EQ(other->report.retries, 0);
    EXPECT_EQ(other->report.warnings, whole.report.warnings);
    EXPECT_EQ(figures_of(*other, other->total), figures_of(whole, whole.total));
    ASSERT_EQ(other->netting_sets.size(), 18);
    for (int set = 0; set < 18; ++set) {
      EXPECT_EQ(figures_of(*other, other->netting_sets[set]), figures_of(whole, whole.netting_sets[set])) << set;
    }
    for (const TradeResults& trade : other->allocation) {
      EXPECT_EQ(trade.cva.value, std::ranges::find(whole.allocation, trade.trade, &TradeResults::trade)->cva.value);
    }
  }

  CvaRun alone = run;
  alone.collateral.clear();
  std::erase_if(alone.trades, [](const Trade& trade) { return trade.counterparty != "CP00007"; });
  for (Trade& trade : alone.trades) {
    trade.netting_set = "renamed";
  }
  const CvaResults renamed = cva(context(), alone);
  EXPECT_EQ(figures_of(renamed, renamed.netting_sets.at(0)), figures_of(whole, whole.netting_sets[7]));
  EXPECT_THAT(error_of([&] { merge(std::vector{whole, parts[1]}); }).message(), HasSubstr("is in two parts"));
  alone.simulation.seed = 2;
  EXPECT_THAT(error_of([&] { merge(std::vector{whole, cva(context(), alone)}); }).message(),
              HasSubstr("another market"));
}

using CvaOnGpu = OnEachDevice;
CERTA_ON_DEVICES(CvaOnGpu, Device::cuda());

TEST_P(CvaOnGpu, AgreesWithTheCpu) {
  Context host(Device::cpu());
  CvaRun run = benchmark_bank({.netting_sets = 300, .starts_on_any_day = true});
  run.simulation.paths = 11'000;
  const CvaResults expected = cva(host, run);
  const CvaResults found = cva(context(), run);
  for (std::size_t set = 0; set < expected.netting_sets.size(); ++set) {
    EXPECT_NEAR(found.netting_sets[set].cva.value, expected.netting_sets[set].cva.value, 1e-3);
  }
}

TEST_P(CvaRuns, SensitivitiesAreWhatShiftingTheInputsGives) {
  CvaRun base = mixed_book(256);
  base.rates["USD"].curve = {{0.7, 2, 2.5}, {0.03, 0.033, 0.032}};
  base.indices["EURIBOR"].curve = {{1, 4}, {0.022, 0.026}};
  base.counterparties[0].credit = {{1, 2.6}, {}, {0.01, 0.015}, 0.4};
  for (const bool is_linear : {true, false}) {
    CvaRun run = base;
    run.trades[2].resets = !is_linear;
    run.trades[2].other_notional = is_linear ? 1.1e6 : 0;
    run.collateral.assign(is_linear ? 0 : 1, {"A", 5e4, 5e4});
    const auto change = [&](const std::function<double&(CvaRun&)>& input, double shift) {
      // The adjoint is a derivative, so it is compared with a small shift.
      const double share = is_linear ? 1e-3 : 1;
      double difference = 0;
      for (const double sign : {1.0, -1.0}) {
        CvaRun moved = run;
        moved.outputs = {};
        input(moved) += sign * share * shift;
        difference += sign * cva(context(), moved).total.cva.value;
      }
      return difference / (2 * share);
    };
    run.outputs.sensitivities = true;
    const SetResults set = cva(context(), run).netting_sets.at(0);
    for (const int quote : {0, 1}) {
      const double expected =
          change([&](CvaRun& own) -> double& { return own.counterparties[0].credit.cds_spreads[quote]; }, 1e-4);
      EXPECT_NEAR(set.credit_sensitivities.at(quote).change.value, expected, 1e-5 * std::fabs(expected));
    }
    // Shifts of the rates leave hazard rates as they are.
    run.counterparties[0].credit = {.hazard_rates = {0.02}, .recovery = 0.4};
    const CvaResults results = cva(context(), run);
    ASSERT_EQ(results.risk_factors.size(), 7);
    std::map<std::string, int> seen;
    for (std::size_t i = 0; i < results.risk_factors.size(); ++i) {
      const std::string& name = results.risk_factors[i].name;
      const int pillar = seen[name]++;
      const auto input = [&](CvaRun& own) -> double& {
        return name == "EURUSD"
                   ? own.fx[name].spot
                   : (name == "EURIBOR" ? own.indices[name].curve : own.rates[name].curve).zero_rates[pillar];
      };
      const double expected = change(input, name == "EURUSD" ? 0.011 : 1e-4);
      EXPECT_NEAR(results.total.sensitivities[i].value, expected, 1e-3 * std::fabs(expected) + 1e-4) << name << pillar;
      EXPECT_GT(results.total.sensitivities[i].error, 0);
    }
  }
}

TEST_P(CvaRuns, AProposedTradeIsPricedOnTheSamePathsAndChangesNothingElse) {
  CvaRun run = mixed_book(1024);
  run.collateral = {{"A", 1e5, 1e5, 2e4}};
  const CvaResults without = cva(context(), run);
  run.trades.insert(run.trades.begin(), annual_swap("new", Direction::payer, 2e5, 0.03, 3));
  const Figure with = cva(context(), run).total.cva;
  run.trades[0].proposed = true;
  run.trades.push_back(run.trades[0]);
  run.trades.back().id = run.trades.back().netting_set = "first of its set";
  const CvaResults results = cva(context(), run);
  EXPECT_EQ(figures_of(results, results.total), figures_of(without, without.total));
  ASSERT_EQ(results.incremental.size(), 2);
  EXPECT_NEAR(results.incremental[0].cva.value, with.value - without.total.cva.value, 1e-6);
  EXPECT_LT(results.incremental[0].cva.error, with.error / 2);

  run.trades = {run.trades.back()};
  run.collateral.clear();
  EXPECT_TRUE(cva(context(), run).netting_sets.empty());
  run.trades[0].proposed = false;
  EXPECT_EQ(results.incremental[1].cva.value, cva(context(), run).netting_sets.at(0).cva.value);
}

TEST_P(CvaRuns, CanBeCancelledAndReportProgress) {
  std::vector<double> shares;
  Context own({.device = GetParam(), .on_progress = [&](const Progress& at) {
                 shares.push_back(static_cast<double>(at.done) / static_cast<double>(at.total));
               }});
  CvaRun run = mixed_book(12'000);
  run.collateral = {{"A"}};
  cva(own, run);
  EXPECT_GT(shares.size(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  own.cancel();
  EXPECT_EQ(error_of([&] { cva(own, run); }).code(), ErrorCode::cancelled);
}

TEST(CvaChecks, NoticeAWrongValueAndAWrongDrift) {
  CvaRun run = two_currencies({1}, 32 * 512);
  run.trades = {{.id = "due",
                 .counterparty = "A",
                 .type = TradeType::fixed_flow,
                 .direction = Direction::receiver,
                 .currency = "EUR",
                 .notional = 1e6,
                 .maturity = 0.5}};
  const xva::Market market(run);
  const xva::Model model(run, market);
  const xva::Credits credits(run, market, 1);
  const xva::Book book(run, market, credits, 1);
  const xva::Setting setting{run, market, model, credits, book, 512, 1};
  const xva::Chunk chunk(setting, market, book.held, book.held.sets);

  std::vector<double> watched(2 * 32);
  for (const double slip : {0.0, 0.01, std::nan("")}) {
    std::fill_n(watched.begin(), 32, 1.1e6 * std::exp(-0.01) + slip);
    EXPECT_EQ(xva::Revaluation(chunk, 0, 0, 1).residual(watched) <= 1, slip == 0);
  }

  const xva::Sheet sheet = chunk.timelines[0].sheet();
  for (const double drift : {0.0, 0.1}) {
    std::vector<double> sums(sheet.first_sparse() * 32);
    std::fill_n(&sums[sheet.deflator(1) * 32], 32, 512 * std::exp(-0.03));
    std::fill_n(&sums[sheet.dense(1, 0) * 32], 32, 512);
    std::fill_n(&sums[sheet.dense(1, 1) * 32], 32, 512 * drift);
    EXPECT_EQ(xva::test_martingales(chunk, sums).residual <= 1, drift == 0);
  }
}

}  // namespace
}  // namespace certa::testing

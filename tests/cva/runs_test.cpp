// Sensitivities, proposed trades, and results that must not depend on how a run is cut up.
#include "cva/runs.hpp"

namespace certa::testing {
namespace {

using CvaRuns = OnEachDevice;
CERTA_ON_EACH_DEVICE(CvaRuns);

/// Sets of every kind, on a short grid.
CvaRun small_bank(Integration integration) {
  CvaRun run = benchmark_bank({.netting_sets = 18, .starts_on_any_day = true});
  run.trades.resize(18 * 3);
  run.simulation.times = {day(2), day(7), day(12), day(30)};
  run.simulation.paths = 1200;
  run.simulation.integration = integration;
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
  // Two counterparties get a second set, far from the first, and one of those has collateral on only one.
  for (const auto& [moved, to] : {std::pair("CP00014", "CP00001"), {"CP00016", "CP00003"}}) {
    for (Trade& trade : run.trades) {
      if (trade.counterparty == moved) {
        trade.netting_set = std::exchange(trade.counterparty, to);
      }
    }
  }
  // Short trades keep the daily margin calls of the set with a minimum transfer quick.
  for (Trade& trade : run.trades) {
    trade.maturity = trade.counterparty == "CP00003" ? Time(day(10, 9)) : trade.maturity;
  }
  run.outputs = {0.95, true, true};
  return run;
}

void expect_the_same_trades(const std::vector<TradeResults>& found, const std::vector<TradeResults>& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    ASSERT_EQ(found[i].trade, expected[i].trade);
    ASSERT_EQ(found[i].cva.value, expected[i].cva.value) << found[i].trade;
  }
}

void expect_the_same_bits(Context& context, Integration integration, std::int64_t memory_limit) {
  const CvaRun run = small_bank(integration);
  const CvaResults whole = cva(context, run);
  Context cramped({.device = context.device(), .threads = 3, .memory_limit = memory_limit});
  const CvaResults sliced = cva(cramped, run);
  std::vector<CvaResults> parts;
  for (const CvaRun& part : split(run, 4)) {
    parts.push_back(cva(context, part));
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
    ASSERT_EQ(other->counterparties.size(), 16);
    for (int i = 0; i < 16; ++i) {
      EXPECT_EQ(other->counterparties[i].pfe[2].value, whole.counterparties[i].pfe[2].value) << i;
    }
    expect_the_same_trades(other->allocation, whole.allocation);
  }

  CvaRun alone = run;
  alone.collateral.clear();
  std::erase_if(alone.trades, [](const Trade& trade) { return trade.counterparty != "CP00007"; });
  for (Trade& trade : alone.trades) {
    trade.netting_set = "renamed";
  }
  const CvaResults renamed = cva(context, alone);
  EXPECT_EQ(figures_of(renamed, renamed.netting_sets.at(0)), figures_of(whole, whole.netting_sets[7]));
  EXPECT_THAT(error_of([&] { merge(std::vector{whole, parts[1]}); }).message(), HasSubstr("is in two parts"));
  alone.simulation.seed = 2;
  EXPECT_THAT(error_of([&] { merge(std::vector{whole, cva(context, alone)}); }).message(), HasSubstr("another market"));
}

TEST_P(CvaRuns, GiveTheSameBitsWithAnyThreadsMemoryOrCompany) {
  expect_the_same_bits(context(), Integration::grid, 8 << 20);
  expect_the_same_bits(context(), Integration::continuous, 100 << 20);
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

// On Hopper, a chunk of 64 sets or more is valued on tensor cores, and a smaller one is not.
TEST_P(CvaOnGpu, ManySetsTogetherHaveTheBitsOfFew) {
  CvaRun run = benchmark_bank({.netting_sets = 240, .starts_on_any_day = true, .collateral = true});
  // A third of the sets have no collateral, and a third have it with no minimum transfer.
  run.collateral.resize(160);
  for (int set = 0; set < 80; ++set) {
    run.collateral[set].minimum_transfer = 0;
  }
  run.simulation.paths = 1500;
  run.counterparties[7].credit = {{0.3, 1.1, 4}, {0.01, 0.2, 0.03}, {}, 0.4};
  for (const int set : {21, 101, 201, 22, 102, 202}) {
    Trade option = fx_trade(TradeType::fx_option, 1.4, 2);
    option.id = std::to_string(set);
    option.counterparty = run.counterparties[set].id;
    option.notional = 1e6;
    option.proposed = set % 2 == 0;
    run.trades.push_back(option);
  }
  for (const CvaOutputs& outputs : {CvaOutputs{}, CvaOutputs{0.95, true}}) {
    for (const Integration integration : {Integration::grid, Integration::continuous}) {
      run.outputs = outputs;
      run.simulation.integration = integration;
      const CvaResults whole = cva(context(), run);
      std::vector<CvaResults> parts;
      for (const CvaRun& part : split(run, 10)) {
        parts.push_back(cva(context(), part));
      }
      const CvaResults merged = merge(parts);
      EXPECT_EQ(whole.report.retries, 0);
      expect_the_same_trades(merged.incremental, whole.incremental);
      expect_the_same_trades(merged.allocation, whole.allocation);
      for (int set = 0; set < 240; ++set) {
        ASSERT_EQ(figures_of(merged, merged.netting_sets[set]), figures_of(whole, whole.netting_sets[set])) << set;
      }
    }
  }
}

TEST_P(CvaRuns, SensitivitiesAreWhatShiftingTheInputsGives) {
  CvaRun base = mixed_book(256);
  base.rates["USD"].curve = {{0.7, 2, 2.5}, {0.03, 0.033, 0.032}};
  base.indices["EURIBOR"].curve = {{1, 4}, {0.022, 0.026}};
  base.counterparties[0].credit = {{1, 2.6}, {}, {0.01, 0.015}, 0.4};
  for (const auto& [is_linear, integration] : {std::pair(true, Integration::grid),
                                               {false, Integration::grid},
                                               {true, Integration::continuous},
                                               {false, Integration::continuous}}) {
    CvaRun run = base;
    run.simulation.integration = integration;
    run.trades[2].resets = !is_linear;
    run.trades[2].other_notional = is_linear ? 1.1e6 : 0;
    run.collateral.assign(is_linear ? 0 : 1, {"A", 5e4, 5e4});
    const auto change = [&](const std::function<double&(CvaRun&)>& input, double shift, double share) {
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
      const double expected = change(
          [&](CvaRun& shifted) -> double& { return shifted.counterparties[0].credit.cds_spreads[quote]; }, 1e-4, 0.05);
      EXPECT_NEAR(set.credit_sensitivities.at(quote).change.value, expected, 1e-5 * std::fabs(expected));
    }
    // The adjoint is a derivative, so it is compared with a shift too small to move many paths across 0.
    const double share = is_linear ? 1e-3 : 1;
    // Shifts of the rates leave hazard rates as they are.
    run.counterparties[0].credit = {.hazard_rates = {0.02}, .recovery = 0.4};
    const CvaResults results = cva(context(), run);
    ASSERT_EQ(results.risk_factors.size(), 7);
    std::map<std::string, int> seen;
    for (std::size_t i = 0; i < results.risk_factors.size(); ++i) {
      const std::string& name = results.risk_factors[i].name;
      const int pillar = seen[name]++;
      const auto input = [&](CvaRun& shifted) -> double& {
        return name == "EURUSD"
                   ? shifted.fx[name].spot
                   : (name == "EURIBOR" ? shifted.indices[name].curve : shifted.rates[name].curve).zero_rates[pillar];
      };
      const double expected = change(input, name == "EURUSD" ? 0.011 : 1e-4, share);
      EXPECT_NEAR(results.total.sensitivities[i].value, expected, 1e-3 * std::fabs(expected) + 1e-4) << name << pillar;
      EXPECT_GT(results.total.sensitivities[i].error, 0);
    }
  }
}

void expect_proposals_on_the_same_paths(Context& context, Integration integration, std::vector<Collateral> collateral) {
  CvaRun run = mixed_book(1024);
  run.simulation.integration = integration;
  run.collateral = std::move(collateral);
  const CvaResults without = cva(context, run);
  run.trades.insert(run.trades.begin(), annual_swap("new", Direction::payer, 2e5, 0.03, 3));
  const Figure with = cva(context, run).total.cva;
  run.trades[0].proposed = true;
  run.trades.push_back(run.trades[0]);
  run.trades.back().id = run.trades.back().netting_set = "first of its set";
  const CvaResults results = cva(context, run);
  EXPECT_EQ(figures_of(results, results.total), figures_of(without, without.total));
  ASSERT_EQ(results.incremental.size(), 2);
  EXPECT_NEAR(results.incremental[0].cva.value, with.value - without.total.cva.value, 1e-6);
  EXPECT_LT(results.incremental[0].cva.error, with.error / 2);

  run.trades = {run.trades.back()};
  run.collateral.clear();
  EXPECT_TRUE(cva(context, run).netting_sets.empty());
  run.trades[0].proposed = false;
  EXPECT_EQ(results.incremental[1].cva.value, cva(context, run).netting_sets.at(0).cva.value);
}

TEST_P(CvaRuns, AProposedTradeIsPricedOnTheSamePathsAndChangesNothingElse) {
  for (const Integration integration : {Integration::grid, Integration::continuous}) {
    expect_proposals_on_the_same_paths(context(), integration, {});
    expect_proposals_on_the_same_paths(context(), integration, {{"A", 1e5, 1e5, 2e4}});
  }
}

TEST_P(CvaRuns, ProposalsMayBeManyAndMayOutlastTheirSet) {
  // Known receipts add their own CVA, whatever else the set holds.
  CvaRun run = one_currency({1}, 256);
  run.simulation.integration = Integration::continuous;
  run.rates["USD"].volatility = {{0}};
  run.trades = {fixed_receipt("held", 1000, 0.4)};
  for (int i = 1; i <= 600; ++i) {
    run.trades.push_back(fixed_receipt(std::to_string(i), i, i % 100 == 0 ? i / 50.0 : 0.3));
    run.trades.back().proposed = true;
  }
  const CvaResults results = cva(context(), run);
  ASSERT_EQ(results.incremental.size(), 600);
  for (int i = 1; i <= 600; ++i) {
    const double time = run.trades[i].maturity.years;
    EXPECT_TRUE(agrees(results.incremental[i - 1].cva, 0.6 * i * std::exp(-0.03 * time) * -std::expm1(-0.02 * time)))
        << i;
  }
}

TEST_P(CvaRuns, CanBeCancelledAndReportProgress) {
  std::vector<double> shares;
  Context observed({.device = GetParam(), .on_progress = [&](const Progress& at) {
                      shares.push_back(static_cast<double>(at.done) / static_cast<double>(at.total));
                    }});
  CvaRun run = mixed_book(2000);
  run.simulation.integration = Integration::continuous;
  run.collateral = {{"A"}};
  cva(observed, run);
  EXPECT_GT(shares.size(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  observed.cancel();
  EXPECT_EQ(error_of([&] { cva(observed, run); }).code(), ErrorCode::cancelled);
}

/// Opposite swaps with one counterparty in two sets, and the first again with another counterparty.
CvaRun opposite_swaps() {
  CvaRun run = one_currency(regular_times(1, 10), 16384);
  run.trades = {annual_swap("x", Direction::receiver, 1e8, 0.03, 10),
                annual_swap("y", Direction::payer, 1e8, 0.03, 10)};
  run.trades[0].netting_set = "x";
  run.trades[1].netting_set = "y";
  run.outputs.pfe_quantile = 0.95;
  return run;
}

TEST_P(CvaRuns, PfeIsAQuantileOfTheSummedExposureAtEveryLevel) {
  CvaRun run = opposite_swaps();
  // On each path exactly one of the swaps has exposure, so their sum is the size of one swap's value. Under the forward
  // measure of year 3, that is 18.74 million or more with a probability of 5%. The sum of their own PFEs is 31.6
  // million.
  const CvaResults two = cva(context(), run);
  EXPECT_TRUE(agrees(two.exposure(two.total)[3].pfe, 18.74e6, 0.005e6));
  ASSERT_EQ(two.counterparties.size(), 1);
  EXPECT_EQ(two.counterparties[0].pfe[3].value, two.exposure(two.total)[3].pfe.value);

  run.counterparties.push_back({"B", run.counterparties[0].credit});
  run.trades.push_back(run.trades[0]);
  run.trades.back().id = run.trades.back().netting_set = run.trades.back().counterparty = "B";
  run.trades.push_back(run.trades[0]);
  run.trades.back().id = "proposal";
  run.trades.back().proposed = true;
  const CvaResults three = cva(context(), run);
  ASSERT_EQ(three.counterparties.size(), 2);
  EXPECT_EQ(three.counterparties[0].pfe[3].value, two.counterparties[0].pfe[3].value);
  EXPECT_EQ(three.counterparties[1].counterparty, "B");
  EXPECT_EQ(three.counterparties[1].pfe[3].value, two.exposure(two.netting_sets[0])[3].pfe.value);
  EXPECT_GT(three.exposure(three.total)[3].pfe.value, 1.5 * two.counterparties[0].pfe[3].value);
}

TEST_P(CvaRuns, MergeRefusesACounterpartysPfeInTwoParts) {
  std::vector<CvaResults> parts;
  for (const int dropped : {0, 1}) {
    CvaRun run = opposite_swaps();
    run.simulation.paths = 32;
    run.trades.erase(run.trades.begin() + dropped);
    parts.push_back(cva(context(), run));
  }
  EXPECT_THAT(error_of([&] { merge(parts); }).message(), HasSubstr("counterparty 'A' has netting sets in two parts"));
}

}  // namespace
}  // namespace certa::testing

// The engine against the plain reference, path by path, and the identities of netting and collateral.
#include "cva/reference.hpp"
#include "cva/runs.hpp"
#include "xva/simulation/statistics.hpp"

namespace certa::testing {
namespace {

using CvaPaths = OnEachDevice;
CERTA_ON_EACH_DEVICE(CvaPaths);

/// With one path in each scramble, `results.tally` begins with each path's exposures.
void expect_reference(const CvaResults& results, const std::vector<std::vector<PathPoint>>& paths) {
  EXPECT_EQ(results.report.retries, 0);
  for (std::size_t date = 0; date < results.times.size(); ++date) {
    for (int path = 0; path < 32; ++path) {
      const auto found = [&](int sign) {
        const std::uint64_t* words = &results.tally[((date * 2 + sign) * 32 + path) * 2];
        return xva::ExactSum{words[0], words[1]}.value();
      };
      const PathPoint& point = paths[path][date];
      const double exposure = (point.value - point.collateral) / point.numeraire;
      ASSERT_NEAR(found(0), std::max(exposure, 0.0), 1e-4) << "date " << date << ", path " << path;
      ASSERT_NEAR(found(1), std::max(-exposure, 0.0), 1e-4) << "date " << date << ", path " << path;
    }
  }
}

TEST_P(CvaPaths, SeasonedTradesFixingsAndCollateralAgreeWithThePlainReference) {
  CvaRun run = mixed_book(32);
  for (const std::vector<Collateral>& collateral :
       std::vector<std::vector<Collateral>>{{},
                                            {{"A", 4e4, 2e4, 3e4, 1e4, -5e4, 14}},
                                            {{"A", 0, HUGE_VAL, 0, 0, {}, 100}},
                                            {{"A", 1e4, 1e4, 5e4, -2e4, {}, 0}}}) {
    run.collateral = collateral;
    const std::vector<std::vector<PathPoint>> paths = reference_paths(run);
    on_each_instruction_set([&] { expect_reference(cva(context(), run), paths); });
  }
}

TEST_P(CvaPaths, PfeAndAllocationAgreeWithThePlainReference) {
  for (const bool has_collateral : {false, true}) {
    CvaRun run = mixed_book(96);
    run.collateral.assign(has_collateral ? 1 : 0, {"A", 4e4, 2e4, 3e4});
    run.outputs = {.pfe_quantile = 0.9, .allocation = true};
    const std::vector<std::vector<PathPoint>> paths = reference_paths(run);
    const CvaResults results = cva(context(), run);
    std::vector<double> shares(run.trades.size());
    for (std::size_t date = 1; date < results.times.size(); ++date) {
      const double defaults = 0.6 * (std::exp(-0.02 * results.times[date - 1]) - std::exp(-0.02 * results.times[date]));
      std::vector<std::pair<double, double>> weighted;
      double above = 0;
      for (const std::vector<PathPoint>& path : paths) {
        const PathPoint& point = path[date];
        const double exposure = std::max(point.value - point.collateral, 0.0);
        weighted.emplace_back(exposure, 1 / point.numeraire);
        above += 0.1 / point.numeraire;
        for (std::size_t trade = 0; trade < shares.size(); ++trade) {
          shares[trade] +=
              defaults * exposure / point.numeraire / 96 *
              (point.value == 0 ? 1.0 / static_cast<double>(shares.size()) : point.trade_values[trade] / point.value);
        }
      }
      std::ranges::sort(weighted);
      for (; above >= weighted.back().second; weighted.pop_back()) {
        above -= weighted.back().second;
      }
      EXPECT_NEAR(results.exposure(results.total)[date].pfe.value, weighted.back().first,
                  1e-7 * weighted.back().first + 1e-4)
          << "date " << date;
    }
    double sum = 0;
    for (std::size_t trade = 0; trade < shares.size(); ++trade) {
      EXPECT_NEAR(results.allocation.at(trade).cva.value, shares[trade], 1e-6 * results.total.cva.value)
          << "trade " << trade;
      sum += results.allocation[trade].cva.value;
    }
    EXPECT_NEAR(sum, results.total.cva.value, 1e-9);
  }
}

TEST_P(CvaPaths, AMirrorTradeLeavesNoExposureAndNettingOnlyLowersIt) {
  CvaRun run = mixed_book(256);
  const CvaResults netted = cva(context(), run);
  CvaRun apart = run;
  for (Trade& trade : apart.trades) {
    trade.netting_set = trade.id;
    Trade& mirror = run.trades.emplace_back(trade);
    mirror.id += " mirrored";
    mirror.netting_set.clear();
    mirror.direction = static_cast<Direction>(static_cast<int>(trade.direction) ^ 1);
  }
  const CvaResults summed = cva(context(), apart);
  const CvaResults mirrored = cva(context(), run);
  for (std::size_t date = 0; date < netted.times.size(); ++date) {
    EXPECT_LE(netted.exposure(netted.total)[date].discounted_ee.value,
              summed.exposure(summed.total)[date].discounted_ee.value + 1e-4);
    EXPECT_EQ(mirrored.exposure(mirrored.total)[date].discounted_ee.value, 0);
    EXPECT_EQ(mirrored.exposure(mirrored.total)[date].discounted_ene.value, 0);
  }
  EXPECT_LT(netted.total.cva.value, 0.9 * summed.total.cva.value);
}

TEST_P(CvaPaths, CollateralRangesFromNoneToPerfect) {
  CvaRun run = mixed_book(256);
  const double bare = cva(context(), run).total.cva.value;
  run.collateral = {{"A", HUGE_VAL, HUGE_VAL}};
  EXPECT_NEAR(cva(context(), run).total.cva.value, bare, 1e-10 * bare);
  run.collateral = {{.netting_set = "A", .margin_period_days = 0}};
  EXPECT_EQ(cva(context(), run).total.cva.value, 0);
}

TEST_P(CvaPaths, TodaysExposureIsNetOfTheOpeningBalance) {
  CvaRun run = one_currency({1}, 32);
  run.trades = {{.id = "due",
                 .counterparty = "A",
                 .type = TradeType::fixed_flow,
                 .direction = Direction::receiver,
                 .currency = "USD",
                 .notional = 1e7 * std::exp(0.06),
                 .maturity = 2}};
  run.collateral = {{.netting_set = "A", .opening_balance = 7e6}};
  const CvaResults results = cva(context(), run);
  EXPECT_NEAR(results.exposure(results.total)[0].ee.value, 3e6, 1e-5);
}

TEST_P(CvaPaths, AnFxResetAfterTodayIsSimulated) {
  // The notional resets at 0.49, so at 0.5 the swap is exposed only to the FX moves of a few days.
  CvaRun run = two_currencies(regular_times(0.25, 4), 1024);
  run.trades = {{.id = "resetting",
                 .counterparty = "A",
                 .type = TradeType::cross_currency_swap,
                 .currency = "EUR",
                 .notional = 1e6,
                 .start = 0.49,
                 .maturity = 0.99,
                 .payments_per_year = 2,
                 .resets = true}};
  const CvaResults results = cva(context(), run);
  const double expected = 1.1e6 * std::exp(-0.02 * 0.49) * 0.12 * std::sqrt((0.5 - 179 / 365.0) / (2 * M_PI));
  EXPECT_NEAR(results.exposure(results.total)[1].discounted_ee.value, 0, 1e-6);
  EXPECT_TRUE(agrees(results.exposure(results.total)[2].discounted_ee, expected, 0.03 * expected));
}

}  // namespace
}  // namespace certa::testing

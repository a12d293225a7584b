// Exposures that have closed forms.
#include <sstream>

#include "cva/runs.hpp"

namespace certa::testing {
namespace {

using CvaExact = OnEachDevice;
CERTA_ON_EACH_DEVICE(CvaExact);

CvaRun with_fixed_rates(CvaRun run) {
  run.rates["USD"].volatility = run.rates["EUR"].volatility = {{0}};
  return run;
}

CvaRun run_of(const std::map<std::string, std::string>& row, std::int64_t paths) {
  const auto number = [&](const char* name) { return std::stod(row.at(name)); };
  CvaRun run = one_currency(regular_times(1 / number("payments_per_year"),
                                          static_cast<int>(number("maturity") * number("payments_per_year"))),
                            paths);
  run.trades = {annual_swap("swap", row.at("direction") == "payer" ? Direction::payer : Direction::receiver,
                            number("notional"), number("fixed_rate"), number("maturity"))};
  run.trades[0].payments_per_year = static_cast<int>(number("payments_per_year"));
  run.rates["USD"] = {{.zero_rates = {number("flat_rate")}}, number("mean_reversion"), {{number("volatility")}}};
  run.counterparties[0].credit = {.hazard_rates = {number("hazard_rate")}, .recovery = number("recovery")};
  return run;
}

std::vector<double> exposures_of(const std::map<std::string, std::string>& row) {
  std::vector<double> values;
  std::istringstream list(row.at("discounted_ee"));
  for (std::string value; std::getline(list, value, ';');) {
    values.push_back(std::stod(value));
  }
  return values;
}

Table swap_rows() { return parse_table(read_file(fixture("swap_exposure.csv"))); }

TEST_P(CvaExact, SwapsHaveTheExposureOfSwaptions) {
  for (const auto& row : swap_rows()) {
    SCOPED_TRACE(row.at("id"));
    const CvaResults results = cva(context(), run_of(row, 16384));
    const SetResults& set = results.netting_sets.at(0);
    const double slack = 1e-6 * std::stod(row.at("notional"));
    const std::vector<double> expected = exposures_of(row);
    const std::vector<Exposure> profile = results.exposure(set);
    ASSERT_EQ(profile.size(), expected.size() + 1);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(agrees(profile[i + 1].discounted_ee, expected[i], slack)) << "date " << i + 1;
    }
    EXPECT_TRUE(agrees(set.cva, std::stod(row.at("cva")), slack));
    EXPECT_EQ(results.report.outcome, Outcome::passed);
    EXPECT_EQ(results.report.retries, 0);
    if (row.at("id") == "far_out_of_money") {
      EXPECT_THAT(results.report.warnings, ::testing::ElementsAre(HasSubstr("no path has exposure")));
    } else {
      EXPECT_LE(set.cva.error, 0.002 * set.cva.value);
      EXPECT_THAT(results.report.warnings, ::testing::IsEmpty());
    }
    RecordProperty(row.at("id"), std::to_string(set.cva.error / set.cva.value));
  }
}

TEST_P(CvaExact, ErrorsAreHonestOverManySeeds) {
  for (const auto& row : swap_rows()) {
    if (!is_thorough() && row.at("id") != "par_10y") {
      continue;
    }
    CvaRun run = run_of(row, is_thorough() ? 16384 : 2048);
    int covered = 0;
    for (run.simulation.seed = 1; run.simulation.seed <= 200; ++run.simulation.seed) {
      const Figure found = cva(context(), run).total.cva;
      covered += std::fabs(found.value - std::stod(row.at("cva"))) <= 2 * found.error ? 1 : 0;
    }
    EXPECT_GE(covered, 180) << row.at("id");
    EXPECT_LE(covered, 198) << row.at("id");
    RecordProperty(row.at("id"), covered);
  }
}

TEST_P(CvaExact, AnFxForwardHasTheExposureOfAnOption) {
  CvaRun run = two_currencies({4, 10 - 1e-6, 10}, 16384);
  run.trades = {fx_trade(TradeType::fx_forward, 1.2, 10)};
  const auto profile = [&](const CvaRun& variant) {
    const CvaResults results = cva(context(), variant);
    return results.exposure(results.total);
  };
  const std::vector<Exposure> fixed = profile(with_fixed_rates(run));
  EXPECT_TRUE(agrees(fixed[1].discounted_ee, 0.0914033086, 1e-6));
  EXPECT_TRUE(agrees(fixed[2].discounted_ee, 0.1405413684, 1e-6));
  EXPECT_EQ(fixed[3].discounted_ee.value, 0);
  EXPECT_TRUE(agrees(profile(run)[2].discounted_ee, 0.1765039433, 1e-6));

  run.trades = {fx_trade(TradeType::fx_option, 1.2, 10)};
  EXPECT_NEAR(cva(context(), run).total.npv, 0.1765039433, 1e-10);
  EXPECT_TRUE(agrees(profile(run)[1].discounted_ee, 0.1765039433));
  run.trades[0].option = OptionRight::put;
  run.trades[0].direction = Direction::sold;
  EXPECT_NEAR(cva(context(), run).total.npv, 1.1 * std::exp(-0.2) - 1.2 * std::exp(-0.3) - 0.1765039433, 1e-10);
}

TEST_P(CvaExact, AUnitOfForeignCashHasAConstantDiscountedValue) {
  CvaRun run = with_fixed_rates(two_currencies(regular_times(1.0 / 12, 60), 8192));
  run.rates["USD"].curve = run.rates["EUR"].curve = {.zero_rates = {0.06}};
  run.fx["EURUSD"] = {1.4, {{std::sqrt(0.2)}}};
  // A trade that is worth the spot on each date is a flow after each date, counted on that date alone.
  for (const auto& [hazard, expected] : {std::pair(0.02, 0.1150996744), std::pair(0.1, 0.4806318985)}) {
    run.counterparties[0].credit = {.hazard_rates = {hazard}};
    run.trades = {fx_trade(TradeType::fixed_flow, 0, 6)};
    run.trades[0].direction = Direction::receiver;
    const CvaResults results = cva(context(), run);
    EXPECT_TRUE(agrees(results.total.cva, 1.4 * std::exp(-0.36) * -std::expm1(-5 * hazard)));
    Figure spot_cva;
    const std::vector<Exposure> profile = results.exposure(results.total);
    for (std::size_t i = 1; i < profile.size(); ++i) {
      const double weight = std::exp(0.06 * (6 - profile[i].time)) *
                            (std::exp(-hazard * profile[i - 1].time) - std::exp(-hazard * profile[i].time));
      spot_cva = {spot_cva.value + weight * profile[i].discounted_ee.value,
                  spot_cva.error + weight * profile[i].discounted_ee.error};
    }
    EXPECT_TRUE(agrees(spot_cva, expected));
    run.trades[0].direction = Direction::payer;
    EXPECT_EQ(cva(context(), run).total.cva.value, 0);
  }
}

TEST_P(CvaExact, PfeIsTheQuantileUnderEachDatesOwnForwardMeasure) {
  // With fixed foreign rates and no correlation, the forward's variance is that of the spot plus that of a USD bond.
  CvaRun run = two_currencies({5, 30}, 16384);
  run.correlation = {};
  run.rates["EUR"].volatility = {{0}};
  run.rates["USD"].mean_reversion = 0;
  run.trades = {fx_trade(TradeType::fixed_flow, 0, 30)};
  run.trades[0].direction = Direction::receiver;
  run.outputs.pfe_quantile = 0.95;
  const CvaResults results = cva(context(), run);
  const double variance = 0.12 * 0.12 * 5 + 1e-4 * 125 / 3;
  const Figure pfe = results.exposure(results.netting_sets[0])[1].pfe;
  EXPECT_TRUE(agrees(pfe, 1.1 * std::exp(0.15 - 0.6 - variance / 2 + 1.6448536269514722 * std::sqrt(variance))));
  EXPECT_LT(pfe.error, 0.005 * pfe.value);
}

TEST_P(CvaExact, SwaptionsHaveJamshidiansPriceBeforeAndAfterExercise) {
  const Table rows = swap_rows();
  for (const int row : {0, 1}) {
    CvaRun run = run_of(rows[row], 4096);
    run.simulation.times = {1.5, 3.5};
    Trade& trade = run.trades[0];
    trade.type = TradeType::swaption;
    trade.option = row == 0 ? OptionRight::payer : OptionRight::receiver;
    trade.direction = Direction::bought;
    trade.start = 3;
    const double price = exposures_of(rows[row])[2];
    CvaResults results = cva(context(), run);
    EXPECT_NEAR(results.total.npv, price, 1e-9 * price);
    const std::vector<Exposure> profile = results.exposure(results.total);
    EXPECT_TRUE(agrees(profile[1].discounted_ee, price));
    EXPECT_GT(profile[2].discounted_ene.value, 0);
    EXPECT_TRUE(
        agrees(profile[2].discounted_ee, price + profile[2].discounted_ene.value, 4 * profile[2].discounted_ene.error));
    trade.settlement = Settlement::cash;
    results = cva(context(), run);
    EXPECT_EQ(results.exposure(results.total)[2].discounted_ee.value, 0);
  }
}

TEST_P(CvaExact, ASwaptionsValueDoesNotDependOnTheHorizon) {
  for (const double reversion : {0.3, 1.5}) {
    CvaRun run = one_currency({30}, 32);
    run.rates["USD"].mean_reversion = reversion;
    run.trades = {annual_swap("late", Direction::bought, 1e6, 0.03, 30)};
    run.trades[0].type = TradeType::swaption;
    run.trades[0].option = OptionRight::payer;
    run.trades[0].start = 20;
    const double value = cva(context(), run).total.npv;
    run.simulation.times = {1};
    EXPECT_NEAR(cva(context(), run).total.npv, value, 1e-6);
    EXPECT_TRUE(reversion > 1 || std::fabs(value - 9462.04) < 0.01) << value;
  }
}

TEST_P(CvaExact, ACurrencyWithNoTradesChangesNothingHoweverItIsCorrelated) {
  const auto cva_of = [&](CvaRun run) {
    run.trades = {annual_swap("swap", Direction::payer, 1e6, 0.03, 5)};
    run.collateral = {{"A"}};
    return cva(context(), run).total.cva;
  };
  const Figure alone = cva_of(one_currency(regular_times(0.45, 11), 4096));
  CvaRun run = two_currencies(regular_times(0.45, 11), 1024);
  for (const auto& [reversion, volatility, sign] :
       {std::tuple(0.04, 0.0, 1.0), {0.031, 0.0, -1.0}, {0.031, 0.1, 1.0}, {0.03, 0.1, -1.0}}) {
    run.rates["EUR"].mean_reversion = reversion;
    run.fx["EURUSD"].volatility = {{volatility}};
    run.correlation.matrix = {{1, sign, 1}, {sign, 1, sign}, {1, sign, 1}};
    EXPECT_TRUE(agrees(cva_of(run), alone.value, 4 * alone.error)) << reversion << " " << volatility;
  }
}

TEST_P(CvaExact, SchedulesRollOnMonthEndsAndForgiveRoundedYears) {
  using namespace std::chrono;
  CvaRun run = one_currency({1}, 32);
  run.trades = {annual_swap("swap", Direction::payer, 1e6, 0, 4.6667)};
  run.trades[0].payments_per_year = 3;
  run.trades[0].start = -0.3333;
  EXPECT_NEAR(cva(context(), run).total.npv, -1e6 * std::expm1(-0.14), 1e-4);

  run.valuation_date = 2027y / January / 15;
  run.trades[0].payments_per_year = 4;
  run.trades[0].start = 2026y / March / 31;
  run.trades[0].maturity = 2031y / June / 30;
  EXPECT_THAT(error_of([&] { cva(context(), run); }).message(), HasSubstr("at 2026-12-31 is missing"));
}

TEST_P(CvaExact, CalibrationRecoversTheVolatilityThatPricedTheSwaptions) {
  // The payer's and the receiver's prices at a strike near the money give the at-the-money volatility to second order.
  const Table rows = swap_rows();
  CvaRun run = run_of(rows[0], 32);
  RateModel& rates = run.rates["USD"];
  rates.volatility = {};
  rates.calibration = {.maturity = 10};
  const double par = std::expm1(0.03);
  run.trades.clear();
  std::vector<double> prices;
  for (const int expiry : {1, 4, 8}) {
    const double annuity = 1e7 * (std::exp(-0.03 * expiry) - std::exp(-0.3)) / par;
    const double straddle = exposures_of(rows[0])[expiry - 1] + exposures_of(rows[1])[expiry - 1];
    rates.calibration->expiries.emplace_back(expiry);
    rates.calibration->normal_volatilities.push_back(straddle / 2 / annuity / std::sqrt(expiry / (2 * M_PI)));
    prices.push_back(straddle / 2);
    run.trades.push_back(annual_swap(std::to_string(expiry), Direction::bought, 1e7, par, 10));
    run.trades.back().netting_set = run.trades.back().id;
    run.trades.back().type = TradeType::swaption;
    run.trades.back().option = OptionRight::payer;
    run.trades.back().start = expiry;
  }
  const CvaResults results = cva(context(), run);
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(results.netting_sets[i].npv, prices[i], 1e-9 * prices[i]);
    EXPECT_NEAR(results.calibrated.at("USD").values.at(i), 0.01, 2e-5);
  }
}

TEST_P(CvaExact, AdjustmentsFollowTheirDefinitions) {
  // Fixed flows on fixed curves: +100 at 0.6, and then -40 at 3.
  CvaRun run = one_currency({0.5, 0.75, 2, 4}, 32);
  run.rates["USD"] = {{.times = {1, 3}, .discount_factors = {0.96, 0.87}}, 0, {{0}}};
  run.counterparties[0].credit = {{1, 5}, {0.02, 0.05}, {}, 0.4};
  run.bank = {Credit{.cds_spreads = {0.009}, .recovery = 0.25}, 0.01, 0.004};
  run.trades = {{.id = "in",
                 .counterparty = "A",
                 .type = TradeType::fixed_flow,
                 .direction = Direction::receiver,
                 .currency = "USD",
                 .notional = 100,
                 .maturity = 0.6},
                {.id = "out",
                 .counterparty = "A",
                 .type = TradeType::fixed_flow,
                 .currency = "USD",
                 .notional = 40,
                 .maturity = 3}};
  const SetResults set = cva(context(), run).netting_sets.at(0);
  const double owed = 40 * 0.87;
  const double early = 100 * std::pow(0.96, 0.6) - owed;
  EXPECT_NEAR(set.npv, early, 1e-10);
  EXPECT_NEAR(set.cva.value, 0.6 * early * -std::expm1(-0.01), 1e-10);
  EXPECT_NEAR(set.dva.value, 0.75 * owed * (std::exp(-0.006) - std::exp(-0.024)), 1e-10);
  EXPECT_NEAR(set.fca.value, 0.01 * 0.5 * early, 1e-10);
  EXPECT_NEAR(set.fba.value, 0.004 * owed * (0.25 * std::exp(-0.032 * 0.5) + 1.25 * std::exp(-0.032 * 0.75)), 1e-10);
  EXPECT_NEAR(set.fva.value, set.fba.value - set.fca.value, 1e-12);
  EXPECT_NEAR(set.eepe.value, early / std::sqrt(0.96), 1e-10);
  EXPECT_EQ(set.cva.error, 0);
}

TEST_P(CvaExact, CdsSpreadsGiveTheHazardRatesThatMadeThem) {
  const auto annuity = [](double hazard, double years) {
    return -std::expm1(-(0.03 + hazard) * years) / (0.03 + hazard);
  };
  const double later = std::exp(-0.04 * 2) * annuity(0.06, 5);
  CvaRun run = one_currency(regular_times(1, 10), 32);
  run.trades = {annual_swap("swap", Direction::payer, 1e6, 0.03, 10)};
  run.counterparties[0].credit = {{2, 7}, {0.01, 0.06}, {}, 0.4};
  const double expected = cva(context(), run).total.cva.value;
  run.counterparties[0].credit = {
      {2, 7}, {}, {0.006, 0.6 * (0.01 * annuity(0.01, 2) + 0.06 * later) / (annuity(0.01, 2) + later)}, 0.4};
  EXPECT_NEAR(cva(context(), run).total.cva.value, expected, 1e-11 * expected);
}

TEST_P(CvaExact, FiftyYearsOnAThousandPathsKeepTheirBondPrices) {
  CvaRun run = one_currency(regular_times(1, 50), 1000);
  run.rates["USD"].mean_reversion = 0;
  run.trades = {{.id = "bond",
                 .counterparty = "A",
                 .type = TradeType::fixed_flow,
                 .direction = Direction::receiver,
                 .currency = "USD",
                 .notional = 1,
                 .maturity = 50},
                annual_swap("swap", Direction::payer, 1, 0.03, 50)};
  run.trades[1].netting_set = "swap";
  CvaResults results = cva(context(), run);
  EXPECT_NEAR(results.exposure(results.netting_sets[0])[40].discounted_ee.value, std::exp(-1.5), 1e-10);
  const Exposure at = results.exposure(results.netting_sets[1])[20];
  const double forward_swap = (std::exp(-0.6) - std::exp(-1.5)) * (1 - 0.03 / std::expm1(0.03));
  EXPECT_TRUE(
      agrees({at.discounted_ee.value - at.discounted_ene.value, at.discounted_ee.error + at.discounted_ene.error},
             forward_swap));

  run.rates["USD"].volatility = {{0.02}};
  results = cva(context(), run);
  EXPECT_EQ(results.report.outcome, Outcome::inconclusive);
  EXPECT_THAT(results.report.warnings, ::testing::Contains(HasSubstr("have not converged")));
  run.rates["USD"].volatility = {{0.1}};
  EXPECT_THAT(error_of([&] { cva(context(), run); }).message(), HasSubstr("too volatile"));
}

TEST_P(CvaExact, AFixingBetweenDatesHasItsOwnVariance) {
  // After its fixing a coupon is worth max(L, 0) paid at its end, whose value is a caplet: a put on a bond.
  CvaRun run = one_currency({0.25, 2, 3}, 65536);
  run.rates["USD"] = {{.zero_rates = {0}}, 0, {{0.02}}};
  run.trades = {{.id = "coupon",
                 .counterparty = "A",
                 .type = TradeType::floating_flow,
                 .direction = Direction::receiver,
                 .currency = "USD",
                 .notional = 1,
                 .start = 0.6,
                 .maturity = 2.6}};
  const CvaResults results = cva(context(), run);
  EXPECT_TRUE(agrees(results.exposure(results.total)[2].discounted_ee, black(1, 1, 0.02 * 0.02 * 2 * 2 * 0.6)));
}

}  // namespace
}  // namespace certa::testing

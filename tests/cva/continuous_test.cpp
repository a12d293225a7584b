// The adjustments in continuous time, against closed forms and a plain daily simulation.
#include <fmt/core.h>

#include <random>

#include "cva/daily_simulation.hpp"
#include "cva/runs.hpp"

namespace certa::testing {
namespace {

using CvaContinuous = OnEachDevice;
CERTA_ON_EACH_DEVICE(CvaContinuous);

CvaRun continuous(CvaRun run) {
  run.simulation.integration = Integration::continuous;
  return run;
}

/// Simpson's rule in the square root of time, in which an option's value is smooth.
double integral_to(double end, const std::function<double(double)>& function) {
  constexpr int steps = 2000;
  double sum = 0;
  for (int i = 1; i <= steps; ++i) {
    const double root = static_cast<double>(i) / steps;
    sum += (i == steps ? 1 : 2 + 2 * (i % 2)) * function(end * root * root) * 2 * end * root;
  }
  return sum / (3 * steps);
}

/// 100 million EUR at a spot of 1.1, with both rates fixed at 3%, reported quarterly for a year.
CvaRun fx_forward_run(double strike, double maturity) {
  CvaRun run = continuous(two_currencies(regular_times(0.25, 4), 16384));
  run.rates["USD"] = run.rates["EUR"] = {{.zero_rates = {0.03}}, 0.03, {{0}}};
  run.fx["EURUSD"] = {1.1, {{0.1}}};
  run.trades = {fx_trade(TradeType::fx_forward, strike, maturity)};
  run.trades[0].notional = 1e8;
  return run;
}

double discounted_ee_of_forward(double strike, double maturity, double time) {
  return 1e8 * std::exp(-0.03 * maturity) * black(1.1, strike, 0.01 * time);
}

double cva_of_forward(double strike, double maturity) {
  return integral_to(maturity, [&](double time) {
    return 0.6 * 0.02 * std::exp(-0.02 * time) * discounted_ee_of_forward(strike, maturity, time);
  });
}

TEST_P(CvaContinuous, AShortForwardHasTheIntegralOfBlacksFormula) {
  EXPECT_NEAR(cva_of_forward(1, 0.5), 59349, 0.5);
  for (const auto& [strike, maturity] : {std::pair(1.0, 0.5),
                                         {1.1, 0.5},
                                         {1.1, 44.0 / 365},
                                         {1.1, 7.3 / 365},
                                         {1.1, 1.7},
                                         {1.05, 0.6 / 365},
                                         {1.1, 1.25 / 365}}) {
    SCOPED_TRACE(fmt::format("strike {}, maturity {}", strike, maturity));
    CvaRun run = fx_forward_run(strike, maturity);
    // Our own hazard rate steps at the very time of the payment, which a coarse weighting would smear.
    run.bank = {Credit{{maturity, 5}, {0.01, 0.5}, {}, 0.25}, 0.01, 0.004};
    const CvaResults results = cva(context(), run);
    const auto ee = [&, k = strike, t = maturity](double time) { return discounted_ee_of_forward(k, t, time); };
    const double value = 1e8 * std::exp(-0.03 * maturity) * (1.1 - strike);
    const auto ene = [&](double time) { return ee(time) - value; };
    const SetResults& set = results.total;
    EXPECT_TRUE(agrees(set.cva, cva_of_forward(strike, maturity)));
    EXPECT_LE(set.cva.error, 0.005 * set.cva.value);
    EXPECT_TRUE(
        agrees(set.dva, integral_to(maturity, [&](double t) { return 0.0075 * std::exp(-0.01 * t) * ene(t); }), 1e-6));
    EXPECT_TRUE(agrees(set.fca, integral_to(maturity, [&](double t) { return 0.01 * std::exp(-0.03 * t) * ee(t); })));
    EXPECT_TRUE(
        agrees(set.fba, integral_to(maturity, [&](double t) { return 0.004 * std::exp(-0.03 * t) * ene(t); }), 1e-6));
    const double window = std::min(maturity, 1.0);
    EXPECT_TRUE(agrees(set.eepe, integral_to(window, [&](double t) { return std::exp(0.03 * t) * ee(t); }) / window,
                       1e-3 * set.eepe.value));
    EXPECT_EQ(results.report.outcome, Outcome::passed);
    EXPECT_THAT(results.report.method, HasSubstr("continuous integration"));
  }
}

TEST_P(CvaContinuous, TheErrorCoversTheIntegrationOverTime) {
  // A known payment has no randomness but that of the times at which it is valued.
  CvaRun known = continuous(one_currency({1}, 256));
  known.rates["USD"].volatility = {{0}};
  known.trades = {fixed_receipt("due", 100, 1.2345)};
  CvaRun forward = fx_forward_run(1.1, 0.3);
  forward.simulation.paths = 256;
  for (auto [run, expected] : {std::pair(known, 60 * std::exp(-0.03 * 1.2345) * -std::expm1(-0.02 * 1.2345)),
                               {forward, cva_of_forward(1.1, 0.3)}}) {
    int covered = 0;
    for (run.simulation.seed = 1; run.simulation.seed <= 200; ++run.simulation.seed) {
      const Figure found = cva(context(), run).total.cva;
      covered += std::fabs(found.value - expected) <= 2 * found.error ? 1 : 0;
    }
    EXPECT_GE(covered, 180);
    EXPECT_LE(covered, 198);
  }
}

TEST_P(CvaContinuous, TheErrorOfEepeCoversTheBiasOfARunningMaximum) {
  // Collateral with no thresholds leaves the change in value over the margin period. With both rates at 0, the EE of
  // that is an at-the-money option on the forward, which grows for 14 days and then stays flat.
  CvaRun run = fx_forward_run(1.1, 0.3);
  run.rates["USD"].curve = run.rates["EUR"].curve = {.zero_rates = {0}};
  run.collateral = {{"A"}};
  run.simulation.paths = 512;
  const double expected =
      integral_to(0.3, [](double time) { return 1e8 * black(1.1, 1.1, 0.01 * std::min(time, 14.0 / 365)); }) / 0.3;
  int covered = 0;
  for (run.simulation.seed = 1; run.simulation.seed <= 100; ++run.simulation.seed) {
    const Figure found = cva(context(), run).total.eepe;
    covered += std::fabs(found.value - expected) <= 2 * found.error ? 1 : 0;
    EXPECT_TRUE(agrees(found, expected));
    EXPECT_LT(found.error, 0.15 * expected);
  }
  EXPECT_GE(covered, 90);
}

/// Known payments with no interest. A negative amount is one that we pay.
CvaRun payments_run(const std::vector<std::pair<double, double>>& amounts_and_times) {
  CvaRun run = continuous(one_currency({1}, 1024));
  run.rates["USD"] = {{.zero_rates = {0}}, 0.03, {{0}}};
  for (const auto& [amount, time] : amounts_and_times) {
    run.trades.push_back(fixed_receipt(std::to_string(run.trades.size()), std::fabs(amount), time));
    run.trades.back().direction = amount > 0 ? Direction::receiver : Direction::payer;
  }
  return run;
}

TEST_P(CvaContinuous, EepeHoldsAJumpAtItsTrueHeight) {
  constexpr double one_day = 1.0 / 365;
  const auto expect_eepe = [&](const CvaRun& run, double expected) {
    EXPECT_TRUE(agrees(cva(context(), run).total.eepe, expected, 1e-4 * expected));
  };
  // Our payment uncovers a receipt. Half a year ends in the middle of a day.
  expect_eepe(payments_run({{-100, 0.5}, {100, 0.6}}), 100 * 0.1 / 0.6);
  expect_eepe(payments_run({{-100, 90 * one_day}, {-100, 91 * one_day}, {200, 1}}), (100 + 200 * 274) * one_day);
  // Under collateral our payment leaves a spike for one margin period, and the spike after the last does not count.
  for (const int margin_period : {1, 2, 14}) {
    for (const double time : {0.25, 0.5, 91 * one_day}) {
      SCOPED_TRACE(fmt::format("a margin period of {} days after {} years", margin_period, time));
      CvaRun run = payments_run({{-100, time}, {-1e5, 0.7}});
      run.collateral = {{.netting_set = "A", .margin_period_days = margin_period}};
      expect_eepe(run, 100 * (0.7 - time) / 0.7);
    }
  }
}

TEST_P(CvaContinuous, EepeHoldsThePeakBeforeAPayment) {
  for (const double days : {2.0, 7.0, 30.4, 91.25}) {
    SCOPED_TRACE(days);
    const double expiry = days / 365;
    CvaRun run = fx_forward_run(1.1, expiry);
    run.trades.push_back(fixed_receipt("late", 1e-3, 0.5));
    const auto ee = [&](double time) { return std::exp(0.03 * time) * discounted_ee_of_forward(1.1, expiry, time); };
    EXPECT_TRUE(agrees(cva(context(), run).total.eepe, (integral_to(expiry, ee) + (0.5 - expiry) * ee(expiry)) / 0.5));
  }
}

TEST_P(CvaContinuous, EepeOfAShortMarginPeriodLevelsOff) {
  for (const int margin_period : {1, 2}) {
    CvaRun run = fx_forward_run(1.1, 60.0 / 365);
    run.rates["USD"].curve = run.rates["EUR"].curve = {.zero_rates = {0}};
    run.collateral = {{.netting_set = "A", .margin_period_days = margin_period}};
    const double period = margin_period / 365.0;
    const auto ee = [&](double time) { return 1e8 * black(1.1, 1.1, 0.01 * std::min(time, period)); };
    EXPECT_TRUE(agrees(cva(context(), run).total.eepe, integral_to(60.0 / 365, ee) * 365 / 60)) << margin_period;
  }
}

TEST_P(CvaContinuous, AnExposureOfOneDayIsSeenWithFewPaths) {
  CvaRun run = payments_run({{-1e6, 7}});
  run.collateral = {{.netting_set = "A", .margin_period_days = 1}};
  run.simulation.paths = 256;
  for (run.simulation.seed = 1; run.simulation.seed <= 6; ++run.simulation.seed) {
    EXPECT_TRUE(agrees(cva(context(), run).total.cva, 0.6e6 * std::exp(-0.02 * 7) * -std::expm1(-0.02 / 365)));
  }
}

TEST_P(CvaContinuous, ADateJustBeforeAPaymentShowsItsExposure) {
  for (const double time : {0.1, 91.0 / 365, 1.0}) {
    CvaRun run = payments_run({{100, time}});
    // The second date is on the very edge of what counts as the same time.
    for (const double gap : {1e-9, 7.5e-10}) {
      run.simulation.times = {time - gap};
      const CvaResults results = cva(context(), run);
      EXPECT_EQ(results.report.outcome, Outcome::passed);
      EXPECT_TRUE(gap < 1e-9 || agrees(results.exposure(results.total).back().ee, 100, 1e-9));
    }
  }
}

TEST_P(CvaContinuous, ACurrencyWithNoFlowsLeftNeedNotConverge) {
  CvaRun run = fx_forward_run(1.1, 0.5);
  run.fx["EURUSD"] = {1.1, {{0.6}}};
  run.simulation = {.paths = 4096, .times = {0.25, 30}};
  run.trades.push_back(fixed_receipt("late", 1, 30));
  EXPECT_EQ(cva(context(), run).report.outcome, Outcome::passed);
  run.trades.erase(run.trades.begin());
  run.fx["EURUSD"] = {1.1, {{1.5}}};
  EXPECT_TRUE(agrees(cva(context(), run).total.cva, 0.6 * std::exp(-0.03 * 30) * -std::expm1(-0.02 * 30), 1e-9));
}

TEST_P(CvaContinuous, ACollateralisedSwapHasItsSpikesOnce) {
  CvaRun run = continuous(one_currency(regular_times(0.25, 40), 16384));
  run.trades = {annual_swap("swap", Direction::receiver, 1e8, 0.03, 10)};
  run.trades[0].float_payments_per_year = 4;
  run.collateral = {{"A"}};
  const Figure found = cva(context(), run).total.cva;
  // An independent daily simulation gives 37,200 with an error of 100. The sum over these dates is 64,300.
  EXPECT_TRUE(agrees({found.value, std::hypot(found.error, 100)}, 37200));
  EXPECT_LE(found.error, 0.005 * found.value);
}

TEST_P(CvaContinuous, ASetThatSobolPointsServePoorlyGetsMorePaths) {
  // Its exposure jumps with the rate 25 days from now, which the first dimensions of the bridge barely move.
  CvaRun run = continuous(one_currency({1}, 16384));
  run.trades = {annual_swap("option", Direction::sold, 1e7, 0.031, 2.75)};
  run.trades[0].type = TradeType::swaption;
  run.trades[0].option = OptionRight::payer;
  run.trades[0].start = 25.0 / 365;
  run.outputs.allocation = true;
  const CvaResults refined = cva(context(), run);
  run.simulation.paths -= 256;
  const Figure plain = cva(context(), run).total.cva;
  EXPECT_GT(plain.error, 0.005 * plain.value);
  EXPECT_LE(refined.total.cva.error, 0.0045 * refined.total.cva.value);
  EXPECT_TRUE(agrees(plain, refined.total.cva.value));
  EXPECT_NEAR(refined.allocation.at(0).cva.value, refined.total.cva.value, 1e-6);
}

TEST_P(CvaContinuous, AllocationAndCreditSensitivitiesOfKnownPayments) {
  CvaRun run = continuous(one_currency({0.1}, 4096));
  run.trades = {fixed_receipt("early", 100, 0.77), fixed_receipt("late", 50, 3.21)};
  run.counterparties[0].credit = {{0.77, 5}, {0.02, 0.06}, {}, 0.4};
  run.outputs = {.allocation = true, .sensitivities = true};
  const CvaResults results = cva(context(), run);
  const double early = 60 * std::exp(-0.03 * 0.77);
  const double late = 30 * std::exp(-0.03 * 3.21);
  const double first_survival = std::exp(-0.02 * 0.77);
  const double last_survival = first_survival * std::exp(-0.06 * (3.21 - 0.77));
  EXPECT_TRUE(agrees(results.allocation.at(0).cva, early * (1 - first_survival)));
  EXPECT_TRUE(agrees(results.allocation.at(1).cva, late * (1 - last_survival)));
  const std::vector<CreditSensitivity>& credit = results.netting_sets.at(0).credit_sensitivities;
  EXPECT_TRUE(agrees(credit.at(0).change, 1e-4 * 0.77 * (early * first_survival + late * last_survival)));
  EXPECT_TRUE(agrees(credit.at(1).change, 1e-4 * (3.21 - 0.77) * late * last_survival));
  EXPECT_TRUE(agrees(results.total.sensitivities.at(0),
                     -1e-4 * (0.77 * early * (1 - first_survival) + 3.21 * late * (1 - last_survival))));
}

/// One to three trades near the money, with payments on any day, in one netting set that may have collateral.
CvaRun random_book(std::uint64_t seed, int max_days) {
  std::mt19937_64 generator(seed);
  const auto below = [&](int end) { return static_cast<int>(generator() % end); };
  const auto between = [&](double low, double high) { return low + (high - low) * below(1000) / 1000; };
  CvaRun run = continuous(two_currencies({}, 16384));
  run.simulation.seed = seed;
  run.counterparties[0].credit = {{(30 + below(300)) / 365.0, 5}, {between(0.01, 0.05), between(0.01, 0.1)}, {}, 0.4};
  run.bank = {Credit{.hazard_rates = {0.01}, .recovery = 0.3}, 0.01, 0.005};
  for (int count = 1 + below(3); count > 0; --count) {
    const int days = 90 + below(max_days - 90);
    constexpr std::array types{TradeType::swap, TradeType::fx_forward, TradeType::fx_option, TradeType::swaption};
    const TradeType type = types.at(below(4));
    Trade trade = fx_trade(type, between(1.07, 1.15), days / 365.0);
    trade.option = below(2) == 0 ? OptionRight::call : OptionRight::put;
    trade.notional = between(1e6, 2e6);
    if (type == TradeType::swap || type == TradeType::swaption) {
      trade = annual_swap("", Direction::payer, between(2e7, 4e7), between(-0.002, 0.002), days / 365.0);
      trade.type = type;
      trade.currency = below(2) == 0 ? "USD" : "EUR";
      trade.fixed_rate = trade.fixed_rate.value_or(0) + run.rates[trade.currency].curve.zero_rates[0];
      trade.payments_per_year = days < 500 || below(2) == 0 ? 5 : 1;
      trade.start = (type == TradeType::swaption || below(2) == 0 ? 10 + below(days / 2) : 0) / 365.0;
      trade.option = below(2) == 0 ? OptionRight::payer : OptionRight::receiver;
    }
    const int short_side = below(2);
    trade.direction = type == TradeType::swap ? std::array{Direction::receiver, Direction::payer}.at(short_side)
                                              : std::array{Direction::bought, Direction::sold}.at(short_side);
    trade.id = std::to_string(count);
    run.trades.push_back(trade);
  }
  if (seed % 2 == 1) {
    const double threshold = below(2) * between(0, 3e4);
    run.collateral = {{"A", threshold, threshold, seed % 4 == 1 ? between(2e3, 3e4) : 0, 0, {}, 5 + below(20)}};
  }
  return run;
}

TEST_P(CvaContinuous, RandomBooksAgreeWithAPlainDailySimulationOnAnyGrid) {
  const int books = is_thorough() ? 200 : 8;
  int compared = 0;
  int within_two_errors = 0;
  double largest_error = 0;
  for (int seed = 1; seed <= books; ++seed) {
    SCOPED_TRACE(fmt::format("book {}", seed));
    CvaRun run = random_book(seed, is_thorough() ? 1100 : 400);
    run.simulation.paths = is_thorough() ? 16384 : 2048;
    const DailyFigures daily = simulate_daily(run, run.simulation.paths);
    std::vector<SetResults> sets;
    for (const int per_year : {1, 4, 12}) {
      run.simulation.times = regular_times(1.0 / per_year, 2 * per_year);
      sets.push_back(cva(context(), run).total);
    }
    for (const auto& [name, ours, theirs] : {std::tuple("cva", &SetResults::cva, daily.cva),
                                             {"dva", &SetResults::dva, daily.dva},
                                             {"fca", &SetResults::fca, daily.fca},
                                             {"fba", &SetResults::fba, daily.fba},
                                             {"eepe", &SetResults::eepe, daily.eepe}}) {
      const Figure found = sets[0].*ours;
      EXPECT_EQ((sets[1].*ours).value, found.value) << name;
      EXPECT_EQ((sets[2].*ours).value, found.value) << name;
      EXPECT_TRUE(
          agrees({found.value, std::hypot(found.error, theirs.error)}, theirs.value, 1e-3 * theirs.value + 1e-3))
          << name;
      RecordProperty(fmt::format("{}_{}", name, seed),
                     fmt::format("{} {} {} {}", found.value, found.error, theirs.value, theirs.error));
    }
    const Figure found = sets[0].cva;
    if (found.value > 0) {
      ++compared;
      within_two_errors +=
          std::fabs(found.value - daily.cva.value) <= 2 * std::hypot(found.error, daily.cva.error) ? 1 : 0;
    }
    // A set is near the money if its exposure on each side is at least a third of that on the other.
    if (const double ratio = (daily.fca.value / 0.01) / (daily.fba.value / 0.005); ratio > 1.0 / 3 && ratio < 3) {
      largest_error = std::max(largest_error, found.error / found.value);
    }
  }
  if (is_thorough()) {
    EXPECT_GE(within_two_errors, 0.9 * compared);
    EXPECT_LE(within_two_errors, 0.99 * compared);
    EXPECT_LE(largest_error, 0.005);
    fmt::print("{} of {} within two errors; the largest error near the money is {:.2g}\n", within_two_errors, compared,
               largest_error);
  }
}

}  // namespace
}  // namespace certa::testing

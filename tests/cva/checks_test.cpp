// The checks must notice what is wrong and say what it is, and must pass every valid run.
#include <fmt/core.h>

#include <future>
#include <random>

#include "cva/runs.hpp"
#include "cva/validated_run.hpp"
#include "xva/engine/host_checks.hpp"
#include "xva/results/comparison.hpp"

namespace certa::testing {
namespace {

using CvaChecks = OnEachDevice;
CERTA_ON_EACH_DEVICE(CvaChecks);

TEST(CvaHostChecks, NameAWrongValueAndAWrongDrift) {
  CvaRun run = two_currencies({1}, 16384);
  run.trades = {fixed_receipt("due", 1e6, 0.5)};
  run.trades[0].currency = "EUR";
  const ValidatedRun validated(run);
  const xva::ExposureGrid grid(validated.inputs, xva::plan_for(xva::Pass::dates, validated.book.held[0], 512), 1);
  const xva::Chunk chunk(validated.inputs, grid, validated.market, validated.book.held);

  std::vector<double> sampled(64);
  for (const double mistake : {0.0, 0.01, std::nan("")}) {
    std::fill_n(sampled.begin(), 32, 1.1e6 * std::exp(-0.01) + mistake);
    const xva::ExplainedCheck check =
        xva::Revaluation(chunk, {.group = 0, .point = 0, .max_paths = 1, .random = 7}).compare(sampled);
    EXPECT_EQ(check.result.failed(), mistake != 0);
    EXPECT_EQ(check.failure.find("netting set 'A' at 0 years") == std::string::npos, mistake == 0) << check.failure;
  }

  const xva::BasisExpansion expansion = chunk.timelines[0].expansion();
  const auto martingales_with = [&](const std::function<double(int)>& drift_of_scramble) {
    std::vector<double> sums(std::size_t{32} * expansion.first_sparse());
    for (int scramble = 0; scramble < 32; ++scramble) {
      sums[expansion.relative_deflator(1) * 32 + scramble] = sums[expansion.dense(1, 0) * 32 + scramble] = 512;
      sums[expansion.dense(1, 1) * 32 + scramble] = 512 * drift_of_scramble(scramble);
    }
    return xva::test_martingales(chunk, sums).check;
  };
  EXPECT_FALSE(martingales_with([](int) { return 0; }).result.failed());
  // A poorly spread pair of Sobol dimensions puts each scramble far to one side or the other.
  EXPECT_FALSE(martingales_with([](int scramble) { return scramble < 19 ? 0.1 : -0.1; }).result.failed());
  const xva::ExplainedCheck drift = martingales_with([](int) { return 0.1; });
  EXPECT_TRUE(drift.result.failed());
  EXPECT_THAT(drift.failure, HasSubstr("at 1 years the mean of the first Hermite term of the bonds in EUR is 0.1,"));
}

TEST(CvaRepeats, DifferInTheLastBitOfAnyFigure) {
  CvaRun run = benchmark_bank({.netting_sets = 2});
  run.simulation = {.paths = 64, .times = {1.0, 2.0}, .integration = Integration::grid};
  run.outputs = {.pfe_quantile = 0.9, .allocation = true, .sensitivities = true};
  Context context(Device::cpu());
  const runtime::Queue host(context.executor(), Device::cpu(), "test");
  const CvaResults first = cva(context, run);
  CvaResults second = cva(context, run);
  second.report = first.report;
  const std::size_t dates = first.times.size();
  const auto writable = [](const Figure* figure) { return const_cast<Figure*>(figure); };
  SetResults& set = second.netting_sets[1];
  for (double* const number :
       {&set.npv, &set.dva.error, &set.sensitivities.back().value, &set.credit_sensitivities.back().change.value,
        &writable(set.profile.get() + 2 * dates - 1)->error, &writable(set.pfe.get() + dates - 1)->value,
        &writable(second.total.profile.get() + 2 * dates - 1)->value, &second.allocation.back().cva.value,
        &second.counterparties.back().pfe.back().value, &second.discount_factors.back()}) {
    EXPECT_TRUE(xva::are_identical(first, second, host));
    const double kept = std::exchange(*number, std::nextafter(*number, HUGE_VAL));
    EXPECT_FALSE(xva::are_identical(first, second, host));
    *number = kept;
  }
}

/// A swap in each currency.
CvaRun many_currencies(int currencies, std::vector<Time> times, std::int64_t paths) {
  const double maturity = times.back().years;
  CvaRun run = one_currency(std::move(times), paths);
  for (int i = 0; i < currencies; ++i) {
    const std::string code = i == 0 ? "USD" : fmt::format("CC{}", i);
    run.rates[code] = {{.zero_rates = {0.02}}, 0.03, {{0.01}}};
    run.trades.push_back(annual_swap(code, Direction::payer, 1e7, 0.02, maturity));
    run.trades.back().currency = code;
    if (i > 0) {
      run.fx[code + "USD"] = {1, {{0.12}}};
    }
  }
  return run;
}

TEST_P(CvaChecks, PassThreeCurrenciesMonthlyForTenYears) {
  // The median of the scrambles fails on each of these seeds.
  CvaRun run = many_currencies(3, regular_times(1.0 / 12, 120), 16384);
  for (run.simulation.seed = 1; run.simulation.seed <= (is_thorough() ? 4 : 1); ++run.simulation.seed) {
    const Report report = cva(context(), run).report;
    EXPECT_EQ(report.outcome, Outcome::passed);
    EXPECT_EQ(report.retries, 0);
  }
}

/// At full size it has up to 8 currencies, 5,000 dates and 65,536 paths.
CvaRun random_run(int seed, bool is_full) {
  std::mt19937_64 generator(seed);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(generator); };
  const auto spread_between = [&](double low, double high) { return std::exp(between(std::log(low), std::log(high))); };
  const int currencies = 1 + seed % (is_full ? 8 : 3);
  const int dates = is_full && seed % 50 < 4 ? 5000 : static_cast<int>(spread_between(1, is_full ? 5000 : 100));
  const double horizon = spread_between(0.2, is_full ? 30 : 3);
  CvaRun run = many_currencies(currencies, regular_times(horizon / dates, dates),
                               is_full ? std::int64_t{1024} << generator() % 7 : 1024);
  run.simulation.seed = seed;
  run.simulation.integration = generator() % 4 == 0 ? Integration::grid : Integration::continuous;
  const double correlation = between(0, 0.8);
  for (auto& [code, rates] : run.rates) {
    rates = {{.zero_rates = {between(-0.01, 0.08)}}, between(0, 0.3), {{between(0.002, 0.015)}}};
    run.correlation.factors.push_back(code);
  }
  for (auto& [pair, fx] : run.fx) {
    fx.volatility = {{between(0.03, 0.25)}};
    run.correlation.factors.push_back(pair);
  }
  for (int row = 0; row < 2 * currencies - 1; ++row) {
    run.correlation.matrix.emplace_back(2 * currencies - 1, correlation)[row] = 1;
  }
  if (generator() % 3 == 0) {
    run.collateral = {{"A", 1e4, 1e4, generator() % 3 == 0 ? 1e4 : 0}};
  }
  return run;
}

TEST_P(CvaChecks, RaiseNoFalseAlarmOnRandomRuns) {
  const bool is_full = is_thorough() && GetParam().is_cuda();
  std::vector<double> residuals(is_full ? 1000 : 6);
  // One netting set does not fill a GPU, so several runs go at once.
  const int threads = is_full ? 8 : 1;
  const auto run_share = [&](int thread) {
    Context thread_context({.device = GetParam(), .threads = 2});
    for (int seed = thread + 1; seed <= std::ssize(residuals); seed += threads) {
      const Report report = cva(thread_context, random_run(seed, is_full)).report;
      EXPECT_EQ(report.retries, 0) << "seed " << seed << ": " << report.warnings.front();
      residuals[seed - 1] = report.residual;
      if (is_full) {
        fmt::print(stderr, "seed {} took {:.2f} s and used {:.2g} of its bound\n", seed, report.seconds,
                   report.residual);
      }
    }
  };
  std::vector<std::future<void>> shares(threads);
  std::ranges::generate(shares,
                        [&, thread = 0]() mutable { return std::async(std::launch::async, run_share, thread++); });
  std::ranges::for_each(shares, &std::future<void>::get);
  EXPECT_LE(std::ranges::max(residuals), 1);
}

TEST_P(CvaChecks, AllowDailyDatesAndAMonthlyCreditCurveForFiftyYears) {
  CvaRun run = one_currency(regular_times(1.0 / 365, 50 * 365), 32);
  run.trades = {fixed_receipt("due", 100, 50)};
  Credit& credit = run.counterparties[0].credit = {.times = regular_times(1.0 / 12, 600), .recovery = 0.4};
  for (int month = 0; month < 600; ++month) {
    credit.hazard_rates.push_back(month % 2 == 0 ? 0.01 : 0.03);
  }
  run.rates["USD"].volatility = {{0.002}};
  run.simulation.integration = Integration::continuous;
  const CvaResults results = cva(context(), run);
  EXPECT_EQ(results.times.size(), 50 * 365 + 1);
  EXPECT_TRUE(agrees(results.total.cva, 60 * std::exp(-1.5) * -std::expm1(-1)));
}

}  // namespace
}  // namespace certa::testing

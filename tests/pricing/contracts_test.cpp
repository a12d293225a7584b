// Every contract over wide ranges: its identities, and its bound against an independent reference.
#include "pricing/contracts.hpp"

#include <fmt/format.h>

#include <random>

#include "cpu/thread_pool.hpp"
#include "pricing/cpu/solvers.hpp"
#include "pricing/sweeps.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using enum Contract;
using enum OptionType;

using Contracts = OnEachDevice;
CERTA_ON_EACH_DEVICE(Contracts);

/// Each contract in turn, with Asians twice as often. Half of the expiries and moneynesses crowd towards their corners.
std::vector<Option> wide_options(int count, bool with_corners) {
  std::mt19937_64 random(8);
  const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const auto log_uniform = [&](double low, double high) { return std::exp(uniform(std::log(low), std::log(high))); };
  const auto one_in = [&](int n) { return random() % n == 0; };
  std::vector<Option> options(count);
  for (int i = 0; i < count; ++i) {
    Option& option = options[i];
    const int kind = i % (contract_count + 1);
    option.contract = kind == contract_count ? asian_arithmetic : static_cast<Contract>(kind);
    option.type = one_in(2) ? call : put;
    option.spot = log_uniform(0.5, 5000);
    option.expiry = one_in(2) ? uniform(0, 50) : log_uniform(1 / 525'600.0, 50);
    option.volatility = with_corners && one_in(30) ? 0 : one_in(3) ? log_uniform(0.005, 2) : uniform(0, 2);
    option.rate = with_corners && one_in(20) ? 0 : uniform(-0.05, 0.25);
    option.dividend = one_in(10) ? option.rate : one_in(5) ? 0 : uniform(-0.05, 0.25);
    const double deviation = std::min(option.volatility * std::sqrt(option.expiry), 2.0);
    const auto level = [&] {
      return option.spot * (one_in(2) ? log_uniform(0.01, 100) : std::exp(uniform(-2, 2) * deviation));
    };
    option.strike = option.contract == lookback_floating ? blank : level();
    if (pricing::is_barrier(option.contract)) {
      const double distance = std::fabs(std::log(level() / option.spot)) * (one_in(10) ? -1 : 1);
      option.barrier = option.spot * std::exp(pricing::is_down_barrier(option.contract) ? -distance : distance);
      option.rebate = one_in(2) ? blank : uniform(0, 0.1) * option.spot;
    } else if (pricing::is_lookback(option.contract) && one_in(2)) {
      option.extreme =
          option.spot * std::exp(pricing::side_of_lookback(option) * std::fabs(std::log(level() / option.spot)));
    } else if (pricing::is_asian(option.contract)) {
      option.fixings = kind == contract_count || (option.contract == asian_geometric && one_in(2))
                           ? std::floor(log_uniform(1, 400))
                           : blank;
      if (one_in(3)) {
        (std::isnan(option.fixings) ? option.elapsed : option.past_fixings) = std::floor(uniform(1, 20));
        option.average = option.spot * log_uniform(0.5, 2);
      }
    } else if (option.contract == heston) {
      option.correlation = uniform(-0.99, 0.99);
      option.mean_reversion = with_corners && one_in(20) ? 0 : log_uniform(0.05, 10);
      option.long_run_volatility = uniform(0.05, 1);
      option.volatility_of_variance = with_corners && one_in(20) ? 0 : uniform(0.05, 2);
    }
  }
  return options;
}

bool is_moderate(const Option& option) { return option.volatility * option.volatility * option.expiry <= 10; }

/// The knock-out for a knock-in, and the other way round.
Contract opposite_barrier(Contract contract) {
  if (pricing::is_down_barrier(contract)) {
    return contract == barrier_down_in ? barrier_down_out : barrier_down_in;
  }
  return contract == barrier_up_in ? barrier_up_out : barrier_up_in;
}

Prices price_changed(Context& context, std::vector<Option> options, const std::function<void(Option&)>& change) {
  std::ranges::for_each(options, change);
  return price(context, book_of(options));
}

TEST_P(Contracts, KeepTheirIdentitiesAndReachTheToleranceOverWideRanges) {
  const std::vector<Option> options = wide_options(is_thorough() ? 140'000 : 2800, true);
  const Prices original = price(context(), book_of(options));
  const Prices mirror = price_changed(context(), options, [](Option& option) {
    if (pricing::is_barrier(option.contract)) {
      option.contract = opposite_barrier(option.contract);
    } else if (!pricing::is_lookback(option.contract)) {
      option.type = option.type == call ? put : call;
    }
  });
  const Prices vanilla = price_changed(context(), options, [](Option& option) {
    option = {european,      option.type, option.spot,     pricing::or_zero(option.strike),
              option.expiry, option.rate, option.dividend, option.volatility};
  });
  EXPECT_EQ(original.report.retries + mirror.report.retries, 0);
  std::array<int, contract_count> moderate{};
  std::array<int, contract_count> accurate{};
  for (std::size_t i = 0; i < options.size(); ++i) {
    const Option& option = options[i];
    const double value = original.value.values<double>()[i];
    const double other = mirror.value.values<double>()[i];
    const double european_value = vanilla.value.values<double>()[i];
    const double bound = original.error_bound.values<double>()[i] + mirror.error_bound.values<double>()[i] +
                         vanilla.error_bound.values<double>()[i];
    ASSERT_TRUE(value >= 0 && std::isfinite(value + bound)) << text_of(option);
    if (const double parity = parity_of(option); !std::isnan(parity)) {
      ASSERT_NEAR(pricing::sign_of(option) * (value - other), parity, bound) << text_of(option);
    } else if (pricing::is_barrier(option.contract) && std::isnan(option.rebate)) {
      ASSERT_NEAR(value + other, european_value, bound) << text_of(option);
    } else if (option.contract == digital_cash || option.contract == digital_asset) {
      ASSERT_NEAR(value + other,
                  option.contract == digital_cash ? std::exp(-option.rate * option.expiry)
                                                  : option.spot * std::exp(-option.dividend * option.expiry),
                  bound)
          << text_of(option);
    } else if (option.contract == american || option.contract == lookback_fixed) {
      ASSERT_GE(value, european_value - bound) << text_of(option);
    }
    moderate[static_cast<int>(option.contract)] += is_moderate(option) ? 1 : 0;
    accurate[static_cast<int>(option.contract)] +=
        is_moderate(option) && original.status.values<PriceStatus>()[i] == PriceStatus::ok ? 1 : 0;
  }
  for (int contract = 0; contract < contract_count; ++contract) {
    const std::string_view label = name(static_cast<Contract>(contract));
    EXPECT_GE(accurate[contract], 0.99 * moderate[contract]) << label;
    RecordProperty(std::string(label), fmt::format("{}/{}", accurate[contract], moderate[contract]));
  }
}

TEST_P(Contracts, AreWithinTheirBoundsOfAnIndependentReference) {
  static const auto cases = [] {
    std::vector<Option> options = wide_options(is_thorough() ? 4200 : 280, false);
    std::erase_if(options, [](const Option& option) { return !is_moderate(option); });
    std::vector<ReferencePrice> expected(options.size());
    cpu::parallel_for(cpu::default_threads(), std::ssize(options),
                      [&](std::int64_t i) { expected[i] = reference_for(options[i]); });
    return std::pair(options, expected);
  }();
  const auto& [options, expected] = cases;
  const Prices prices = price(context(), book_of(options));
  std::size_t precise_references = 0;
  for (std::size_t i = 0; i < options.size(); ++i) {
    EXPECT_NEAR(prices.value.values<double>()[i], expected[i].value,
                prices.error_bound.values<double>()[i] + expected[i].error)
        << text_of(options[i]);
    precise_references +=
        expected[i].error <= (options[i].contract == american ? 1e-6 : 1e-9) * options[i].spot ? 1 : 0;
  }
  EXPECT_GE(precise_references, options.size() * 85 / 100) << "the references are too coarse";
  RecordProperty("precise_references", fmt::format("{}/{}", precise_references, options.size()));
}

TEST_P(Contracts, GetRightWhatOthersWereReportedToGetWrong) {
  const std::vector<std::tuple<Option, double, double>> cases{
      {{asian_arithmetic, call, 100, 100, 1, 0.04, 0.04, 0.2}, 4.4217937258, 1e-10},
      {{american, call, 100, 80, 3, -0.05, 0, 0.03}, 20, 0},
      {{american, put, 36, 40, 1, -0.012, 0, 0.2}, 5.7950756960, 1e-10},
      {{american, call, 100, 100, 1, 0, 0.02, 0.2}, 7.1108090, 1e-7},
      {{barrier_down_out, call, 0.01, 1.9, 0.5, 0, 0, 0.25, 0.5}, 0, 0},
      {{.contract = heston,
        .spot = 100,
        .strike = 200,
        .expiry = 1 / 365.0,
        .volatility = 0.1,
        .correlation = -0.75,
        .mean_reversion = 4,
        .long_run_volatility = 0.5,
        .volatility_of_variance = 1},
       0,
       0},
      // By Lewis's integral along the real axis, in 25 digits with mpmath.
      {{.contract = heston,
        .type = put,
        .spot = 100,
        .strike = 109.5,
        .expiry = 0.0133,
        .rate = 0.03,
        .volatility = 0.648,
        .correlation = -0.999,
        .mean_reversion = 0.163,
        .long_run_volatility = 0.038,
        .volatility_of_variance = 2.2},
       9.691348931152836,
       1e-14},
      // Lewis's reference value, and Haug's quanto.
      {{.contract = heston,
        .spot = 100,
        .strike = 100,
        .expiry = 1,
        .rate = 0.01,
        .dividend = 0.02,
        .volatility = 0.2,
        .correlation = -0.5,
        .mean_reversion = 4,
        .long_run_volatility = 0.5,
        .volatility_of_variance = 1},
       16.070154917028834,
       1e-14},
      {{.spot = 100,
        .strike = 105,
        .expiry = 0.5,
        .rate = 0.08,
        .dividend = 0.04,
        .volatility = 0.2,
        .exchange_rate = 1.5,
        .exchange_volatility = 0.1,
        .foreign_rate = 0.05,
        .correlation = 0.3},
       5.3280,
       5e-5}};
  for (const auto& [option, expected, digits] : cases) {
    const Price found = price(context(), option);
    EXPECT_NEAR(found.value, expected, found.error_bound + digits) << text_of(option);
    EXPECT_EQ(found.status, PriceStatus::ok);
  }
}

TEST_P(Contracts, AsiansWithFixingsKeepTheirBoundsAtHighVarianceAndGrowth) {
  for (const Option& option :
       {Option{asian_arithmetic, call, 1.228, 1.341, 45.2, 0.193, 0.165, 1.88, blank, blank, 45},
        Option{asian_arithmetic, put, 505.173902, 14.8479558, 4.89569388, 0.0733264448, 0.168375497, 1.24034077, blank,
               blank, 236},
        Option{asian_arithmetic, put, 3504, 779, 40.6, -0.0351, 0.2464, 0.2784, blank, blank, 28},
        Option{asian_arithmetic, call, 276.805278, 3638.36651, 42.7886823, 0.130698324, 0.064515671, 0.0241674469,
               blank, blank, 24}}) {
    const Price found = price(context(), option);
    const ReferencePrice expected = reference_price(option);
    EXPECT_NEAR(found.value, expected.value, found.error_bound + expected.error) << text_of(option);
  }
}

TEST_P(Contracts, AmericansReachTheirLimitsOfNoEndAndNoVolatility) {
  for (const double volatility : {0.01, 0.1, 0.4}) {
    const double half = 0.5 - 0.25 / (volatility * volatility);
    const double power = half - std::sqrt(half * half + 0.6 / (volatility * volatility));
    const double boundary = power / (power - 1);
    const Price found = price(context(), Option{american, put, 1, 1, 100, 0.3, 0.05, volatility});
    EXPECT_NEAR(found.value, (1 - boundary) * std::pow(boundary, -power), found.error_bound) << volatility;
  }
  // With no volatility the holder waits until the spot falls to strike x rate / dividend.
  const double wait = std::log(0.9 * 0.2 / 0.05) / 0.15;
  const Price found = price(context(), Option{american, put, 0.9, 1, 30, 0.05, 0.2, 0});
  EXPECT_NEAR(found.value, std::exp(-0.05 * wait) * 0.75, found.error_bound);
  EXPECT_EQ(found.status, PriceStatus::ok);
}

class ContractsOnAGpu : public OnEachDevice {};
CERTA_ON_DEVICES(ContractsOnAGpu, Device::cuda());

// The two back ends have their own exponentials, roots and quotients, and group the rows differently.
TEST_P(ContractsOnAGpu, AmericansAgreeWithTheCpusAtAFineTolerance) {
  std::vector<Option> options = wide_options(14'000, true);
  std::erase_if(options, [](const Option& option) { return option.contract != american; });
  Context cpu({.device = Device::cpu()});
  const Prices expected = price(cpu, book_of(options), {.tolerance = 1e-11});
  const Prices found = price(context(), book_of(options), {.tolerance = 1e-11});
  EXPECT_EQ(found.report.method, expected.report.method);
  for (std::size_t i = 0; i < options.size(); ++i) {
    ASSERT_NEAR(found.value.values<double>()[i], expected.value.values<double>()[i],
                expected.error_bound.values<double>()[i])
        << text_of(options[i]);
  }
}

TEST_P(Contracts, AmericansWithTwoBoundariesAgreeWithFiniteDifferences) {
  for (const Option& option :
       {Option{american, put, 100, 100, 5, -0.005, -0.01, 0.04}, Option{american, put, 45, 100, 5, -0.005, -0.01, 0.04},
        Option{american, put, 70, 100, 10, -0.02, -0.04, 0.15},
        Option{american, call, 100, 30, 3, -0.04, -0.01, 0.2}}) {
    const ReferencePrice expected = american_by_differences(option, 2);
    on_each_instruction_set([&] {
      const Price found = price(context(), option);
      EXPECT_NEAR(found.value, expected.value, found.error_bound + expected.error) << text_of(option);
      EXPECT_EQ(found.status, PriceStatus::ok) << text_of(option);
    });
    EXPECT_LT(expected.error, 5e-4);
  }
}

TEST_P(Contracts, AreFiniteWithTheirGreeksAtTheCornersOfTheLimits) {
  std::mt19937_64 random(9);
  const auto pick = [&](const std::vector<double>& values) { return values[random() % values.size()]; };
  std::vector<Option> options = wide_options(is_thorough() ? 28'000 : 700, true);
  for (Option& option : options) {
    const double spot = pick({1e-20, 1, 1e20});
    for (double* amount : {&option.strike, &option.barrier, &option.rebate, &option.average, &option.extreme}) {
      *amount = *amount / option.spot * spot;
    }
    option.spot = spot;
    option.strike = std::isnan(option.strike) ? blank : pick({0, 1e-30, spot, spot, option.strike, 1e30});
    option.expiry = pick({0, 5e-324, 1e-9, 1, 100});
    option.rate = pick({-2, 0, 0, 0.05, 2});
    option.dividend = pick({-2, 0, 0, 0.05, 2});
    option.volatility = pick({0, 1e-9, 0.01, 10});
    option.correlation = option.contract == heston ? pick({-1, 0, 1}) : blank;
  }
  const Prices prices = price(context(), book_of(options), {.greeks = GreekSet::five});
  EXPECT_EQ(prices.report.retries, 0);
  for (std::size_t i = 0; i < options.size(); ++i) {
    const double value = prices.value.values<double>()[i];
    ASSERT_TRUE(value >= 0 &&
                std::isfinite(value + prices.error_bound.values<double>()[i] + prices.greeks.gamma.values<double>()[i]))
        << text_of(options[i]);
  }
}

// Each strike is over 30 standard deviations away, on the side where the correlation thins the tail. So each option
// is worth less than 1e-190 of the spot.
TEST_P(Contracts, UnderHestonBoundTheErrorOfARemoteStrikeAtFullCorrelation) {
  std::mt19937_64 random(10);
  const auto power_of_ten = [&](double low, double high) {
    return std::pow(10.0, std::uniform_real_distribution(low, high)(random));
  };
  std::vector<Option> options;
  for (int i = 0; i < 1000; ++i) {
    const double correlation = i % 2 == 0 ? 1 : -1;
    const double expiry = power_of_ten(-9, -5);
    const double volatility = power_of_ten(-0.5, 0.5);
    const double deviations = power_of_ten(1.5, 3);
    options.push_back({.contract = heston,
                       .type = correlation > 0 ? put : call,
                       .spot = 1,
                       .strike = std::exp(-correlation * deviations * volatility * std::sqrt(expiry)),
                       .expiry = expiry,
                       .volatility = volatility,
                       .correlation = correlation,
                       .mean_reversion = 1,
                       .long_run_volatility = 0.3,
                       .volatility_of_variance = power_of_ten(-2, -0.5)});
  }
  const Prices prices = price(context(), book_of(options));
  EXPECT_EQ(prices.report.retries, 0);
  EXPECT_THAT(prices.report.warnings, ::testing::IsEmpty());
  for (std::size_t i = 0; i < options.size(); ++i) {
    ASSERT_LE(prices.value.values<double>()[i], prices.error_bound.values<double>()[i]) << text_of(options[i]);
  }
}

TEST_P(Contracts, RefuseInputsThatAreMissingOrUnused) {
  const Option plain{european, call, 100, 100, 1, 0.05, 0, 0.2};
  for (const auto& [change, words] : std::vector<std::pair<std::function<void(Option&)>, std::string>>{
           {[](Option& o) { o.contract = barrier_up_out; }, "barrier: nan is blank, and this barrier_up_out needs it"},
           {[](Option& o) { o.barrier = 120; }, "barrier: 120 is not used by european"},
           {[](Option& o) { o.contract = lookback_floating; }, "strike: 100 is not used by lookback_floating"},
           {[](Option& o) { o.contract = lookback_fixed, o.extreme = 90; }, "extreme: 90 is below the spot"},
           {[](Option& o) { o.contract = asian_arithmetic, o.fixings = 2.5; }, "fixings: 2.5 is not a whole number"},
           {[](Option& o) { o.contract = asian_arithmetic, o.fixings = 12.5; }, "fixings: 12.5 is not a whole number"},
           {[](Option& o) { o.contract = asian_arithmetic, o.fixings = -12; }, "fixings: -12"},
           {[](Option& o) { o.contract = asian_arithmetic, o.fixings = 2e6; }, "fixings: 2000000"},
           {[](Option& o) { o.fixings = 12; }, "fixings: 12 is not used by european"},
           {[](Option& o) { o.contract = asian_geometric, o.average = 95; }, "without elapsed or past_fixings"},
           {[](Option& o) { o.contract = asian_arithmetic, o.elapsed = 1; }, "average: nan is blank"},
           {[](Option& o) { o.exchange_rate = 1.2; }, "exchange_volatility: nan is blank"},
           {[](Option& o) { o.contract = heston; }, "correlation: nan is blank"}}) {
    Option option = plain;
    change(option);
    EXPECT_THAT(error_of([&] { price(context(), option); }).message(), HasSubstr(words));
  }
}

TEST(Americans, ASecondEvaluationDoesNotKeepABoundaryThatWentWrong) {
  const Option option{american, put, 36, 40, 1, 0.06, 0, 0.2};
  // This is what a fault leaves if it flattens the boundary at every level.
  pricing::SimdAmericanMethod::Memo memo{.scratch = {}, .solved_levels = pricing::BoundaryRules::levels};
  const pricing::SimdAmericanMethod method{.memo = &memo};
  EXPECT_GT(method.price(option, 1e-6).error_bound, 0.1);
  // Longstaff and Schwartz's first example, whose value with continuous exercise is 4.4867.
  EXPECT_NEAR(method.price(option, 1e-6).value, 4.4867, 1e-4);
}

}  // namespace
}  // namespace certa::testing

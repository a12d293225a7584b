// Every Greek of every contract, at and beside the inputs where a price or its method has a kink: rates and dividends
// near 0 or near each other, the strike, barriers, running extremes, the exercise boundary, and the expiry.
#include "pricing/american_sensitivities.hpp"
#include "pricing/contracts.hpp"
#include "pricing/greek_checks.hpp"
#include "pricing/sweeps.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using enum Contract;
using enum OptionType;

using GreeksAtKinks = OnEachDevice;
CERTA_ON_EACH_DEVICE(GreeksAtKinks);

/// An option of a spot of 100, whose rates are often 0, equal, or a tiny distance from either.
Option option_near_kinks(Draws& draws, Contract contract) {
  const auto tiny = [&] { return draws.pick({-1, 0, 1, 1}) * draws.log_uniform(1e-9, 3e-3); };
  Option option{contract, draws.type(), 100};
  option.expiry = draws.one_in(2) ? draws.uniform(0.1, 5) : draws.log_uniform(1e-5, 10);
  option.volatility = draws.log_uniform(0.05, 0.8);
  option.rate = draws.one_in(2) ? tiny() : draws.uniform(-0.03, 0.1);
  option.dividend = draws.one_in(3) ? option.rate + tiny() : draws.one_in(2) ? tiny() : draws.uniform(-0.03, 0.1);
  const double total_vol = option.volatility * std::sqrt(option.expiry);
  option.strike = 100 * std::exp(total_vol * (draws.one_in(4) ? tiny() : draws.uniform(-2.5, 2.5)));
  return option;
}

void add_averaging(Draws& draws, Option& option) {
  option.fixings = draws.pick({blank, blank, blank, 1, 2, 5, 6, 12, 33, 100});
  if (draws.one_in(2)) {
    const double ratio = draws.pick({0.25, 1, 3});
    const bool has_fixings = option.fixings > 0;
    (has_fixings ? option.past_fixings : option.elapsed) =
        has_fixings ? std::ceil(ratio * option.fixings) : ratio * option.expiry;
    const double past = has_fixings ? option.past_fixings / option.fixings : ratio;
    const double total_vol = std::min(option.volatility * std::sqrt(option.expiry), 0.5);
    // At the first of these the average so far just secures the strike.
    option.average = option.strike * (draws.one_in(5) ? 1 + 1 / past : 1 + draws.uniform(-0.5, 0.5) * total_vol);
  }
}

double independent_price(const Option& option) { return reference_for(option).value; }

TEST_P(GreeksAtKinks, OfClosedFormsAreThoseOfQuadrature) {
  static const std::vector<Case> cases = [] {
    constexpr std::array contracts{european,       asian_geometric, barrier_down_in, barrier_down_out,  barrier_up_in,
                                   barrier_up_out, lookback_fixed,  digital_cash,    lookback_floating, digital_asset};
    Draws draws(11);
    std::vector<Option> options(is_thorough() ? 400 : 30);
    for (std::size_t i = 0; i < options.size(); ++i) {
      Option& option = options[i] = option_near_kinks(draws, contracts[i % contracts.size()]);
      const double distance =
          option.volatility * std::sqrt(option.expiry) * draws.pick({0, 1e-9, 1e-3, 0.3, draws.uniform(0, 2)});
      if (pricing::is_barrier(option.contract)) {
        option.barrier = 100 * std::exp(pricing::is_down_barrier(option.contract) ? -distance : distance);
        option.strike = draws.one_in(4) ? option.barrier : option.strike;
        option.rebate = draws.pick({blank, 3});
      } else if (pricing::is_lookback(option.contract)) {
        option.extreme = 100 * std::exp(pricing::side_of_lookback(option) * distance);
        option.strike = option.contract == lookback_floating ? blank : draws.pick({option.extreme, option.strike});
      } else if (option.contract == asian_geometric) {
        add_averaging(draws, option);
      }
    }
    return cases_of(options, [](const Option& option) {
      return greeks_by_differences(independent_price, option, scales_of(option), 10, 3e-4);
    });
  }();
  // The differences set this accuracy. OfClosedFormsAreTheDerivativesOfTheirPrices is sharper, away from the kinks.
  expect_greeks(context(), cases, 10, 1e-5);
}

TEST_P(GreeksAtKinks, OfArithmeticAsiansAreThoseOfTheDensityRecursion) {
  static const std::vector<Case> cases = [] {
    Draws draws(12);
    std::vector<Option> options(is_thorough() ? 300 : 24);
    for (Option& option : options) {
      option = option_near_kinks(draws, asian_arithmetic);
      add_averaging(draws, option);
    }
    return cases_of(options, [](const Option& option) {
      return greeks_by_differences(independent_price, option, scales_of(option), 5, 1e-3);
    });
  }();
  expect_greeks(context(), cases, 5, 1e-4);
}

TEST_P(GreeksAtKinks, UnderHestonAreThoseOfTheTrapezoidRule) {
  static const std::vector<Case> cases = [] {
    Draws draws(13);
    std::vector<Option> options(is_thorough() ? 400 : 16);
    for (Option& option : options) {
      option = option_near_kinks(draws, heston);
      option.expiry = std::max(option.expiry, 0.02);
      option.volatility = std::max(option.volatility, 0.15);
      option.correlation = draws.pick({-0.95, -0.7, 0, 0.5, 0.9});
      option.mean_reversion = draws.pick({0, 1e-6, 0.5, 5});
      option.long_run_volatility = draws.uniform(0.15, 0.5);
      option.volatility_of_variance = draws.log_uniform(0.05, 0.8);
    }
    return cases_of(options, [](const Option& option) {
      // The density's peak is this narrow, which may be far less than its deviation.
      const double peak = std::pow(option.volatility, 2) / option.volatility_of_variance *
                          std::sqrt(1 - std::pow(option.correlation, 2));
      Scales scales = scales_of(option);
      const double shrink = std::min(1.0, option.spot * peak / scales.spot);
      scales.spot *= shrink;
      scales.rate *= shrink;
      scales.expiry *= shrink;
      return greeks_by_differences(independent_price, option, scales, 5, 1e-3);
    });
  }();
  expect_greeks(context(), cases, 5, 1e-6);
}

TEST_P(GreeksAtKinks, OfANewLookbackAtTheMoneyAndOfAnAverageThatHasEnded) {
  const auto greeks = [&](const Option& option) { return price(context(), option, {.greeks = GreekSet::five}).greeks; };
  // By quadrature of the law of the maximum, from spots below the strike.
  EXPECT_NEAR(greeks({lookback_fixed, call, 100, 100, 1, 0.05, 0, 0.2}).gamma, 0.031240, 2e-6);
  Option ended{asian_geometric, put, 90, 100, 0, 0.05, 0, 0.2};
  ended.elapsed = 1;
  ended.average = 100;
  // After a short time t the average is 100 * 0.9^t.
  EXPECT_NEAR(greeks(ended).theta, 100 * std::log(0.9), 1e-4);
}

TEST_P(GreeksAtKinks, OfAnAsianWithFewFixingsAndAHighVolatility) {
  Option option{asian_arithmetic, put, 100, 100, 4, 0.03, 0, 2.9};
  option.fixings = 2;
  const auto greeks = price(context(), option, {.greeks = GreekSet::five}).greeks;
  // Given the first fixing the price is Black's. These are differences of its quadrature over that fixing.
  EXPECT_NEAR(greeks.delta, -0.01407, 1e-5);
  EXPECT_NEAR(greeks.vega, 4.777, 1e-3);
  EXPECT_NEAR(greeks.theta, 0.870, 1e-3);
}

/// The strike at which an American is first exercised as it goes into the money, or NaN if there is none nearby.
double critical_strike(Context& context, Option option) {
  const double reach = -pricing::sign_of(option) * option.volatility * std::sqrt(option.expiry);
  const auto is_exercised = [&](double deviations) {
    option.strike = option.spot * std::exp(reach * deviations);
    return price(context, option, {.greeks = GreekSet::five}).greeks.gamma == 0;
  };
  double high = 0.5;
  while (high < 7 && !is_exercised(high)) {
    high += 0.5;
  }
  double low = high - 0.5;
  for (int round = 0; round < 14 && high < 7; ++round) {
    const double middle = (low + high) / 2;
    if (is_exercised(middle)) {
      high = middle;
    } else {
      low = middle;
    }
  }
  return high < 7 ? option.spot * std::exp(reach * high) : blank;
}

/// Half are beside the exercise boundary, on either side. The product only helps to choose them.
std::vector<Option> americans_near_kinks(int count, std::uint64_t seed) {
  Context cpu({.device = Device::cpu()});
  Draws draws(seed);
  std::vector<Option> options(count);
  for (Option& option : options) {
    option = option_near_kinks(draws, american);
    if (const double critical = draws.one_in(3) ? blank : critical_strike(cpu, option); !std::isnan(critical)) {
      const double total_vol = option.volatility * std::sqrt(option.expiry);
      option.strike = critical * std::exp(pricing::sign_of(option) * total_vol * draws.pick({-3e-3, 3e-3, 0.03, 0.3}));
    }
  }
  return options;
}

TEST_P(GreeksAtKinks, OfAmericansAreThoseOfFiniteDifferences) {
  static const std::vector<Case> cases =
      cases_of(americans_near_kinks(is_thorough() ? 200 : 30, 14),
               [](const Option& option) { return list_of(american_greeks_on_grid(option, is_thorough() ? 5 : 3)); });
  // The grid sets this accuracy.
  expect_greeks(context(), cases, 5, 5e-4);
}

// A change in the unit of time scales the expiry against the variance and both rates, and leaves the price alone. So
// expiry x theta + volatility x vega / 2 + rate x rho + dividend x its own rho = 0. By put-call symmetry, the
// dividend's rho is the rho of the other type with spot and strike, and rate and dividend, exchanged.
TEST_P(GreeksAtKinks, OfAmericansDoNotDependOnTheUnitOfTime) {
  static const std::vector<Option> options = americans_near_kinks(is_thorough() ? 2000 : 100, 15);
  std::vector<Option> mirrored = options;
  for (Option& option : mirrored) {
    option.type = option.type == call ? put : call;
    std::swap(option.spot, option.strike);
    std::swap(option.rate, option.dividend);
  }
  const Greeks<Array> own = price(context(), book_of(options), {.greeks = GreekSet::five}).greeks;
  const Greeks<Array> mirror = price(context(), book_of(mirrored), {.greeks = GreekSet::five}).greeks;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const Option& option = options[i];
    const double sum = option.expiry * own.theta.values<double>()[i] +
                       option.volatility * own.vega.values<double>()[i] / 2 +
                       option.rate * own.rho.values<double>()[i] + option.dividend * mirror.rho.values<double>()[i];
    EXPECT_NEAR(sum, 0, 1e-4 * scales_of(option).value) << text_of(option);
  }
}

TEST_P(GreeksAtKinks, OfAmericansAreRightAtATinyRateAndBesideTheBoundary) {
  const auto greeks = [&](const Option& option) { return price(context(), option, {.greeks = GreekSet::five}).greeks; };
  // This call is never exercised early, so its rho is Black's.
  EXPECT_NEAR(greeks({american, call, 100, 60, 1, 0.0001, 0, 0.2}).rho, 59.570951, 1e-6);
  on_each_instruction_set([&] {
    // From QuantLib and a binomial tree.
    EXPECT_NEAR(greeks({american, put, 70, 100, 1, 0.0001, 0, 0.2}).rho, -64.79, 0.005);
    EXPECT_NEAR(greeks({american, put, 80.88, 100, 1, 0.05, 0, 0.2}).vega, 0.023, 0.001);
  });
}

TEST_P(GreeksAtKinks, OfAmericansAreRightWhereExerciseGainsAlmostNothing) {
  static const std::vector<Case> cases =
      cases_of({{american, put, 100, 115, 20, 0, -7e-10, 0.7},
                {american, put, 100, 988, 23, 0, -2e-6, 0.57},
                {american, put, 100, 21, 2.75, 0, -3e-5, 0.98},
                {american, put, 100, 400, 12, -1e-9, -0.0015, 0.57},
                {american, put, 100, 706, 1, 1.6e-6, 0, 2.4},
                {american, call, 100, 30, 2, -1e-5, 0, 0.6}},
               [](const Option& option) { return list_of(american_greeks_on_grid(option, 2)); });
  expect_greeks(context(), cases, 5, 1e-3);
  for (const Case& each : cases) {
    EXPECT_EQ(price(context(), each.option).status, PriceStatus::ok) << text_of(each.option);
  }
}

/// The price if the spot follows its forward, for a contract that is out of reach of its barrier.
double price_without_volatility(const Option& option) {
  const auto payoff_after = [&](double time, double log_growth) {
    const double gain = option.spot * std::exp(log_growth) - option.strike;
    return std::exp(-option.rate * time) * std::max(pricing::sign_of(option) * gain, 0.0);
  };
  const double growth = (option.rate - option.dividend) * option.expiry;
  const double at_expiry = payoff_after(option.expiry, growth);
  switch (option.contract) {
    case american: return std::max(at_expiry, payoff_after(0, 0));
    case asian_geometric:
      return payoff_after(option.expiry, (growth - option.volatility * option.volatility * option.expiry / 6) / 2);
    case asian_arithmetic: return std::max(pricing::sign_of(option) * parity_of(option), 0.0);
    case digital_cash: return at_expiry > 0 ? std::exp(-option.rate * option.expiry) : 0;
    default: return at_expiry;
  }
}

TEST_P(GreeksAtKinks, WithNoVolatilityOrNoTimeAreThoseOfThePayoff) {
  Draws draws(16);
  std::vector<Case> cases;
  for (int i = 0; i < 280; ++i) {
    constexpr std::array contracts{european, american,     asian_arithmetic, asian_geometric,
                                   heston,   digital_cash, barrier_down_out};
    Option option{contracts[i % contracts.size()], draws.type(), 100, draws.pick({60, 140}), draws.pick({0, 1e-12, 2})};
    option.rate = draws.pick({-0.02, 0.01, 0.05});
    option.dividend = draws.pick({-0.004, 0, 0.06});
    option.volatility = option.expiry > 1 ? 0 : draws.pick({0, 0.3});
    option.barrier = option.contract == barrier_down_out ? 50 : blank;
    option.fixings = option.contract == asian_arithmetic ? draws.pick({blank, 12}) : blank;
    if (option.contract == heston) {
      option.correlation = draws.pick({-1, -0.7, 0.7});
      option.mean_reversion = option.long_run_volatility = 0;
      option.volatility_of_variance = draws.pick({0, 0.1, 1});
    }
    Option limit = option;
    limit.expiry = option.expiry > 1 ? option.expiry : 0;
    const Scales scales{.value = 100, .spot = 100, .volatility = 1, .expiry = 1, .rate = 1};
    cases.push_back({option, greeks_by_differences(price_without_volatility, limit, scales, 5, 1e-4), scales});
  }
  expect_greeks(context(), cases, 5, 1e-6);

  // This put is exercised when the spot has fallen to strike x rate / dividend.
  const double wait = std::log(3.6) / 0.15;
  const double delta = -std::exp(-0.2 * wait);
  const Case waiting{{american, put, 90, 100, 30, 0.05, 0.2, 0},
                     {delta, -delta * 0.2 / 0.15 / 90, 0, 0, -100 * wait * std::exp(-0.05 * wait)},
                     cases.back().scales};
  expect_greeks(context(), {waiting}, 5, 1e-4);
}

TEST_P(GreeksAtKinks, OfQuantosFollowTheirEffectiveDividend) {
  const PriceFunction finer = [&](const Option& option) {
    return price(context(), option, {.tolerance = 1e-12}).value;
  };
  std::vector<Case> cases;
  for (const Contract contract : {american, asian_arithmetic}) {
    for (const OptionType type : {call, put}) {
      const Option option{.contract = contract,
                          .type = type,
                          .spot = 100,
                          .strike = 97,
                          .expiry = 1.5,
                          .rate = 0.05,
                          .dividend = 0.01,
                          .volatility = 0.3,
                          .exchange_rate = 0.8,
                          .exchange_volatility = 0.15,
                          .foreign_rate = 0.02,
                          .correlation = -0.4};
      cases.push_back({option, greeks_by_differences(finer, option, scales_of(option), 5, 3e-3), scales_of(option)});
    }
  }
  expect_greeks(context(), cases, 5, 1e-4);
}

}  // namespace
}  // namespace certa::testing

// Greeks against differences of reference prices, and implied volatility.
#include <random>

#include "pricing/reference.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using enum Contract;
constexpr OptionType call = OptionType::call;
constexpr OptionType put = OptionType::put;

using GreeksAndVolatility = OnEachDevice;
CERTA_ON_EACH_DEVICE(GreeksAndVolatility);

using Function = std::function<double(const Option&)>;

/// A fourth-order central difference.
Function derivative(const Function& f, double Option::* input, double step) {
  return [=](const Option& option) {
    const auto at = [&](double steps) {
      Option shifted = option;
      shifted.*input += steps * step;
      return f(shifted);
    };
    return (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step);
  };
}

/// Each within `accuracy` of its usual size, for a spot of 100.
void expect_five(const Greeks<double>& found, const Option& option, const Function& value, double step,
                 double accuracy) {
  SCOPED_TRACE(name(option.contract));
  const Function delta = derivative(value, &Option::spot, 20 * step);
  EXPECT_NEAR(found.delta, delta(option), accuracy);
  EXPECT_NEAR(found.gamma, derivative(delta, &Option::spot, 20 * step)(option), accuracy * 0.05);
  EXPECT_NEAR(found.vega, derivative(value, &Option::volatility, 0.2 * step)(option), accuracy * 40);
  EXPECT_NEAR(found.theta, -derivative(value, &Option::expiry, step)(option), accuracy * 10);
  EXPECT_NEAR(found.rho, derivative(value, &Option::rate, 0.1 * step)(option), accuracy * 50);
}

TEST_P(GreeksAndVolatility, OfClosedFormsAreTheDerivativesOfTheirPrices) {
  std::vector<Option> options{{european, put, 100, 105, 1.5, 0.05, 0.02, 0.3},
                              {digital_cash, call, 100, 105, 1.5, 0.05, 0.02, 0.3},
                              {digital_asset, put, 100, 95, 1.5, 0.05, 0.02, 0.3},
                              {barrier_down_out, call, 100, 100, 2, -0.02, -0.02, 0.15, 85, 2},
                              {barrier_up_out, call, 100, 90, 0.5, 0.08, 0.04, 0.25, 120, 3},
                              {barrier_down_in, put, 100, 110, 1, 0.03, 0.04, 0.25, 85, 3},
                              {lookback_floating, call, 100, blank, 1, 0.04, 0.04, 0.2},
                              {.contract = lookback_fixed,
                               .spot = 100,
                               .strike = 95,
                               .expiry = 1,
                               .rate = 0.15,
                               .volatility = 0.2,
                               .extreme = 108},
                              {.contract = asian_geometric,
                               .spot = 100,
                               .strike = 95,
                               .expiry = 1,
                               .rate = 0.05,
                               .volatility = 0.3,
                               .elapsed = 0.5,
                               .average = 90},
                              {.contract = asian_geometric,
                               .spot = 100,
                               .strike = 95,
                               .expiry = 1,
                               .rate = 0.05,
                               .volatility = 0.3,
                               .fixings = 12,
                               .exchange_rate = 0.8,
                               .exchange_volatility = 0.15,
                               .foreign_rate = 0.02,
                               .correlation = -0.4}};
  const Function value = [&](const Option& option) { return price(context(), option).value; };
  const Function gamma = [&](const Option& option) {
    return price(context(), option, {.greeks = GreekSet::five}).greeks.gamma;
  };
  const Function delta = [&](const Option& option) {
    return price(context(), option, {.greeks = GreekSet::five}).greeks.delta;
  };
  for (const Option& option : options) {
    const Greeks<double> found = price(context(), option, {.greeks = GreekSet::all}).greeks;
    expect_five(found, option, value, 2e-3, 1e-8);
    EXPECT_NEAR(found.charm, -derivative(delta, &Option::expiry, 1e-3)(option), 1e-9);
    EXPECT_NEAR(found.color, -derivative(gamma, &Option::expiry, 1e-3)(option), 1e-10);
    EXPECT_NEAR(found.speed, derivative(gamma, &Option::spot, 1e-2)(option), 1e-11);
    EXPECT_NEAR(found.vanna, derivative(delta, &Option::volatility, 1e-4)(option), 1e-9);
    EXPECT_NEAR(found.zomma, derivative(gamma, &Option::volatility, 1e-4)(option), 1e-10);
  }
}

TEST_P(GreeksAndVolatility, OfNumericalMethodsAreThoseOfFinerPrices) {
  const auto check = [&](const Option& option, const Function& value, double accuracy) {
    const Greeks<double> found = price(context(), option, {.greeks = GreekSet::all}).greeks;
    expect_five(found, option, value, 0.02, accuracy);
    EXPECT_TRUE(std::isnan(found.vanna));
  };
  const Function finer = [&](const Option& option) { return price(context(), option, {.tolerance = 1e-11}).value; };
  check({asian_arithmetic, call, 100, 104, 1.5, 0.05, 0.02, 0.3}, finer, 1e-4);
  check({.contract = asian_arithmetic,
         .type = put,
         .spot = 100,
         .strike = 98,
         .expiry = 1,
         .rate = 0.03,
         .volatility = 0.25,
         .fixings = 52,
         .past_fixings = 20,
         .average = 97},
        finer, 1e-5);
  check({american, put, 100, 104, 1.5, 0.05, 0.02, 0.3}, finer, 1e-4);
  check({american, call, 100, 95, 2, 0.02, 0.06, 0.25}, finer, 1e-4);
  check(
      {.contract = heston,
       .spot = 100,
       .strike = 104,
       .expiry = 1.5,
       .rate = 0.03,
       .volatility = 0.25,
       .correlation = -0.6,
       .mean_reversion = 2,
       .long_run_volatility = 0.3,
       .volatility_of_variance = 0.5},
      [](const Option& option) { return heston_by_quadrature(option).value; }, 1e-6);

  const Greeks<double> exercised =
      price(context(), Option{american, put, 50, 100, 1, 0.05, 0, 0.2}, {.greeks = GreekSet::five}).greeks;
  EXPECT_THAT((std::array{exercised.delta, exercised.gamma, exercised.vega, exercised.theta, exercised.rho}),
              ::testing::ElementsAre(-1, 0, 0, 0, 0));
}

TEST_P(GreeksAndVolatility, OfEuropeansIsFoundToMachinePrecision) {
  std::mt19937_64 random(3);
  const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  std::vector<Option> options(4000);
  std::vector<double> quotes;
  for (Option& option : options) {
    const double spread = std::exp(uniform(-7, 2));
    option = {european,  random() % 2 == 0 ? call : put, 100, 100 * std::exp(spread * uniform(-6, 6)), 4, 0, 0,
              spread / 2};
    const long double sign = option.type == call ? 1 : -1;
    const long double d = std::log(100.0L / option.strike) / spread + spread / 2;
    quotes.push_back(static_cast<double>(sign *
                                         (100 * std::erfc(-sign * d / std::sqrt(2.0L)) -
                                          option.strike * std::erfc(-sign * (d - spread) / std::sqrt(2.0L))) /
                                         2));
  }
  const ImpliedVolatilities found = implied_volatility(context(), book_of(options), Array::view(quotes));
  for (std::size_t i = 0; i < options.size(); ++i) {
    const Option& option = options[i];
    ASSERT_EQ(found.status.values<PriceStatus>()[i], PriceStatus::ok) << i;
    ASSERT_NEAR(found.volatility.values<double>()[i], option.volatility, found.error_bound.values<double>()[i]) << i;
    // In the money, or at a high volatility, the quote's own last digit hides most of what it says.
    if ((option.type == call) == (option.strike > 100) && option.volatility < 1) {
      ASSERT_NEAR(found.volatility.values<double>()[i], option.volatility, 1e-14 * option.volatility) << i;
    }
  }
}

TEST_P(GreeksAndVolatility, OfAmericansAndAsiansGivesBackTheVolatility) {
  for (const Option& option : std::vector<Option>{{american, put, 36, 40, 1, 0.06, 0, 0.2},
                                                  {american, call, 100, 100, 2, -0.02, 0, 0.07},
                                                  {asian_arithmetic, call, 2, 2, 1, 0.05, 0, 0.5},
                                                  {asian_geometric, call, 100, 40, 2, 0.05, 0, 0.2},
                                                  {asian_geometric, call, 30, 32, 2, 0.05, 0.05, 0.45},
                                                  {asian_geometric, put, 80, 85, 0.25, 0.05, -0.03, 1.7},
                                                  {.contract = asian_arithmetic,
                                                   .type = put,
                                                   .spot = 100,
                                                   .strike = 98,
                                                   .expiry = 1,
                                                   .volatility = 0.25,
                                                   .fixings = 12,
                                                   .past_fixings = 6,
                                                   .average = 97}}) {
    const ImpliedVolatility found =
        implied_volatility(context(), option, price(context(), option, {.tolerance = 1e-10}).value);
    EXPECT_NEAR(found.volatility, option.volatility, found.error_bound) << name(option.contract);
    EXPECT_LT(found.error_bound, option.contract == american ? 2e-5 : 1e-6);
  }
  // Exercised at once, it is worth its payoff at any volatility up to about 0.45.
  const ImpliedVolatility flat = implied_volatility(context(), Option{american, put, 50, 100, 1, 0.05}, 50);
  EXPECT_EQ(flat.status, PriceStatus::ok);
  EXPECT_GT(flat.volatility + flat.error_bound, 0.45);
}

TEST_P(GreeksAndVolatility, OfAQuoteWithNoSolutionNamesTheLimitThatItBreaks) {
  const auto expect = [&](const Option& option, double quote, PriceStatus status, double limit) {
    const ImpliedVolatility found = implied_volatility(context(), option, quote);
    EXPECT_EQ(found.status, status);
    EXPECT_NEAR(found.limit, limit, 5e-4);
    EXPECT_THAT(found.report.warnings, ::testing::ElementsAre(HasSubstr("no implied volatility")));
  };
  expect({european, call, 4127.83, 2600, 133.0 / 252, 0.01}, 1529.75, PriceStatus::below_floor, 1541.516);
  expect({european, put, 100, 90, 1, 0.05}, 88, PriceStatus::above_ceiling, 90 * std::exp(-0.05));
  expect({american, put, 36, 40, 1, 0.06}, 3.9, PriceStatus::below_floor, 4);
  expect({american, call, 36, 40, 10, 0.06}, 37, PriceStatus::above_ceiling, 36);
  EXPECT_THAT(error_of([&] { implied_volatility(context(), Option{digital_cash, call, 1, 1, 1}, 0.5); }).message(),
              HasSubstr("has no implied volatility"));
}

}  // namespace
}  // namespace certa::testing

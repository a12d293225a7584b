// Implied volatility: its accuracy, the choice among roots, the limits, and quotes that do not fix it.
#include "pricing/sweeps.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using enum Contract;
using enum OptionType;

using TheImpliedVolatility = OnEachDevice;
CERTA_ON_EACH_DEVICE(TheImpliedVolatility);

TEST_P(TheImpliedVolatility, OfEuropeansIsFoundToMachinePrecision) {
  std::mt19937_64 random(3);
  const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  std::vector<Option> options(4000);
  std::vector<double> quotes;
  for (Option& option : options) {
    const double total_vol = std::exp(uniform(-7, 2));
    option = {european,     random() % 2 == 0 ? call : put, 100, 100 * std::exp(total_vol * uniform(-6, 6)), 4, 0, 0,
              total_vol / 2};
    const long double sign = option.type == call ? 1 : -1;
    const long double d = std::log(100.0L / option.strike) / total_vol + total_vol / 2;
    quotes.push_back(static_cast<double>(sign *
                                         (100 * std::erfc(-sign * d / std::sqrt(2.0L)) -
                                          option.strike * std::erfc(-sign * (d - total_vol) / std::sqrt(2.0L))) /
                                         2));
  }
  const ImpliedVolatilities found = implied_volatility(context(), book_of(options), Array::view(quotes));
  for (std::size_t i = 0; i < options.size(); ++i) {
    const Option& option = options[i];
    // Deep in the money, the time value may be lost in the quote's last digits.
    const double intrinsic = std::max((option.type == call ? 1 : -1) * (100 - option.strike), 0.0);
    if (intrinsic > 0 &&
        std::min(quotes[i] - intrinsic, std::min(100.0, option.strike) - (quotes[i] - intrinsic)) < 1e-12 * quotes[i] &&
        found.status.values<PriceStatus>()[i] != PriceStatus::ok) {
      continue;
    }
    ASSERT_EQ(found.status.values<PriceStatus>()[i], PriceStatus::ok) << i;
    ASSERT_NEAR(found.volatility.values<double>()[i], option.volatility, found.error_bound.values<double>()[i]) << i;
    // In the money, or at a high volatility, the quote's own last digit hides most of what it says.
    if ((option.type == call) == (option.strike > 100) && option.volatility < 1) {
      ASSERT_NEAR(found.volatility.values<double>()[i], option.volatility, 1e-14 * option.volatility) << i;
    }
  }
}

TEST_P(TheImpliedVolatility, OfAmericansAndAsiansGivesBackTheVolatility) {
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
}

TEST_P(TheImpliedVolatility, OfAQuoteWithNoSolutionNamesTheLimitThatItBreaks) {
  const auto expect = [&](const Option& option, double quote, PriceStatus status, double limit) {
    const ImpliedVolatility found = implied_volatility(context(), option, quote);
    EXPECT_EQ(found.status, status);
    EXPECT_NEAR(found.limit, limit, limit > 1000 ? 5e-4 : 1e-6);
    EXPECT_THAT(found.report.warnings, ::testing::ElementsAre(HasSubstr("no implied volatility")));
  };
  expect({european, call, 4127.83, 2600, 133.0 / 252, 0.01}, 1529.75, PriceStatus::below_floor, 1541.516);
  expect({european, put, 100, 90, 1, 0.05}, 88, PriceStatus::above_ceiling, 90 * std::exp(-0.05));
  expect({american, put, 36, 40, 1, 0.06}, 3.9, PriceStatus::below_floor, 4);
  expect({american, call, 36, 40, 10, 0.06}, 37, PriceStatus::above_ceiling, 36);
  // No finite volatility reaches a ceiling.
  expect({european, call, 50, 50, 1, 0.03}, 50, PriceStatus::above_ceiling, 50);
  expect({american, put, 36, 40, 0.01, 0.06}, 40, PriceStatus::above_ceiling, 40);
  expect({american, put, 36, 40, 1, -0.01, -0.03}, 41, PriceStatus::above_ceiling, 40 * std::exp(0.01));
  expect({asian_arithmetic, put, 100, 90, 0.01, 0.05}, 90, PriceStatus::above_ceiling, 90 * std::exp(-0.0005));
  expect({asian_arithmetic, call, 100, 90, 1, 0.05}, 98, PriceStatus::above_ceiling, -2000 * std::expm1(-0.05));
  expect({asian_geometric, put, 100, 90, 0.01, 0.05}, 90, PriceStatus::above_ceiling, 90 * std::exp(-0.0005));
  // The best time to exercise this put is after log(3.6) / 0.15 years.
  expect({american, put, 90, 100, 30, 0.05, 0.2}, 40, PriceStatus::below_floor, 75 / std::cbrt(3.6));
  // This call is cheapest at a volatility of about 0.4.
  expect({asian_geometric, call, 100, 90, 0.02, 0.03}, 9, PriceStatus::below_floor, 9.987293);
  expect({european, call, 100, 90, 0, 0.05}, 11, PriceStatus::above_ceiling, 10);
  EXPECT_THAT(error_of([&] { implied_volatility(context(), Option{digital_cash, call, 1, 1, 1}, 0.5); }).message(),
              HasSubstr("has no implied volatility"));
}

TEST_P(TheImpliedVolatility, IsUndeterminedWhereAWideRangeGivesTheQuote) {
  const Option secured{
      .contract = asian_arithmetic, .spot = 100, .strike = 40, .expiry = 1, .elapsed = 1, .average = 100};
  for (const auto& [option, quote] : std::vector<std::pair<Option, double>>{{{american, put, 100, 130, 0.5, 0.05}, 30},
                                                                            {{american, put, 50, 100, 1, 0.05}, 50},
                                                                            {{american, put, 100, 50, 0.02, 0.05}, 0},
                                                                            {{european, put, 100, 50, 0.02, 0.05}, 0},
                                                                            {{european, call, 100, 50, 0.02, 0}, 50},
                                                                            {{european, call, 100, 90, 0, 0.05}, 10},
                                                                            {{european, call, 100, 0, 1, 0.05}, 100},
                                                                            {{asian_geometric, call, 100, 150, 0.1}, 0},
                                                                            {{asian_arithmetic, put, 100, 50, 0.1}, 0},
                                                                            {secured, 60}}) {
    const ImpliedVolatility found = implied_volatility(context(), option, quote);
    EXPECT_EQ(name(found.status), "undetermined") << text_of(option);
    EXPECT_THAT(found.report.warnings, ::testing::ElementsAre(HasSubstr("do not determine a volatility")));
  }
}

TEST_P(TheImpliedVolatility, MayLieAboveTheVolatilitiesThatABookHolds) {
  for (const Contract contract : {european, american}) {
    const ImpliedVolatility found = implied_volatility(context(), Option{contract, call, 25, 50, 0.00034, 0.03}, 0.01);
    EXPECT_EQ(found.status, PriceStatus::ok);
    EXPECT_NEAR(found.volatility, 13.9874, 5e-5);
  }
  for (const Contract contract : {american, asian_arithmetic, asian_geometric}) {
    const Option option{contract, put, 50, 25, 0.00034, 0.03, 0.01, 30};
    const ReferencePrice quote = reference_for(option);
    const ImpliedVolatility found = implied_volatility(context(), option, quote.value);
    EXPECT_EQ(found.status, PriceStatus::ok) << name(contract);
    // Vega is above 0.004.
    EXPECT_NEAR(found.volatility, 30, found.error_bound + quote.error / 0.004) << name(contract);
  }
}

TEST_P(TheImpliedVolatility, IsFoundNearTheEndOfTheRecursionsRange) {
  const Option option{asian_arithmetic, put, 100, 70, 0.14, 0.03, 0, 19, blank, blank, 4};
  const ImpliedVolatility found = implied_volatility(context(), option, reference_for(option).value);
  EXPECT_EQ(found.status, PriceStatus::ok);
  EXPECT_NEAR(found.volatility, 19, found.error_bound);
}

TEST_P(TheImpliedVolatility, OfAGeometricCallIsTheLowestRoot) {
  const auto volatility = [&](const Option& option, double quote) {
    return implied_volatility(context(), option, quote).volatility;
  };
  EXPECT_NEAR(volatility({asian_geometric, call, 100, 96, 0.02, 0.06, 0.05}, 4.002), 0.1394287, 1e-7);
  EXPECT_NEAR(volatility({asian_geometric, call, 100, 95, 0.9, 0.1}, 8.748115405903201), 0.07, 1e-9);
  // This is the price at 0.15 and at 1.32 too.
  EXPECT_NEAR(volatility({asian_geometric, call, 100, 75, 4.6, 0.085, 0.075}, 18.127422643084746), 0.146433139, 1e-9);

  // A scan of the prices must find no lower root, and no price beyond a limit.
  std::vector<double> scanned(2000);
  for (std::size_t i = 0; i < scanned.size(); ++i) {
    scanned[i] = 10 * std::pow(static_cast<double>(i) / (scanned.size() - 1), 3);
  }
  Draws draws(21);
  std::array<int, price_status_count> counts{};
  for (int i = 0; i < (is_thorough() ? 3000 : 300); ++i) {
    Option option{asian_geometric, call, 100, draws.uniform(40, 130), draws.log_uniform(0.005, 20)};
    option.rate = draws.uniform(-0.02, 0.1);
    option.fixings = draws.pick({blank, blank, 2, 12});
    if (draws.one_in(3)) {
      (option.fixings > 0 ? option.past_fixings : option.elapsed) = draws.pick({1, 4});
      option.average = draws.uniform(80, 120);
    }
    OptionBook book = book_of({&option, 1});
    book.volatility = Array::view(scanned);
    const Array values = price(context(), book).value;
    const std::span<const double> prices = values.values<double>();
    const double quote = prices[static_cast<int>(draws.uniform(200, 1400))] * draws.pick({0.9, 0.999, 1.001, 1.1, 2});
    const ImpliedVolatility found = implied_volatility(context(), option, quote);
    SCOPED_TRACE(text_of(option) + " quote " + std::to_string(quote));
    ++counts[static_cast<int>(found.status)];
    const auto [lowest, highest] = std::ranges::minmax(prices);
    if (found.status == PriceStatus::ok) {
      for (std::size_t j = 0; j < scanned.size() && scanned[j] < found.volatility - found.error_bound; ++j) {
        ASSERT_EQ(prices[j] < quote, prices[0] < quote) << "there is a root below " << scanned[j];
      }
      option.volatility = found.volatility;
      EXPECT_NEAR(reference_for(option).value, quote, 1e-9);
    } else if (found.status == PriceStatus::below_floor) {
      EXPECT_LT(quote, found.limit);
      EXPECT_THAT(lowest - found.limit, ::testing::AllOf(::testing::Gt(-1e-11), ::testing::Lt(1e-4)));
    } else if (found.status == PriceStatus::above_ceiling) {
      EXPECT_GT(quote, found.limit);
      EXPECT_GT(found.limit, highest - 1e-11);
      // The scan reaches the peak unless the price still rises at its end.
      EXPECT_TRUE(found.limit < highest + 1e-3 || prices.back() > prices[prices.size() - 2]);
    } else {
      EXPECT_LT(quote, 1e-11) << name(found.status);
    }
  }
  for (const PriceStatus status : {PriceStatus::ok, PriceStatus::below_floor, PriceStatus::above_ceiling}) {
    EXPECT_GT(counts[static_cast<int>(status)], 5) << name(status);
  }
}

TEST_P(TheImpliedVolatility, OfARisingPriceIsWithinItsBoundOrTrulyUndetermined) {
  Draws draws(22);
  std::vector<Option> options(is_thorough() ? 10'000 : 500);
  for (std::size_t i = 0; i < options.size(); ++i) {
    constexpr std::array contracts{european, american, american, asian_arithmetic, asian_geometric};
    Option& option = options[i] = {contracts[i % contracts.size()], draws.type(), 100};
    option.type = option.contract == asian_geometric ? put : option.type;
    option.expiry = draws.log_uniform(1e-3, 10);
    option.volatility = draws.log_uniform(0.02, 0.8);
    option.strike = 100 * std::exp(option.volatility * std::sqrt(option.expiry) * draws.uniform(-5, 5));
    option.rate = draws.pick({-0.01, 0, 1e-4, 0.03, 0.08});
    option.dividend = draws.pick({-0.02, 0, 0, 0.02, 0.08});
    option.fixings = option.contract == asian_arithmetic ? draws.pick({blank, blank, 1, 4, 12}) : blank;
  }
  const auto prices_at = [&](double shift) {
    std::vector<Option> moved = options;
    for (Option& option : moved) {
      option.volatility += shift;
    }
    return price(context(), book_of(moved), {.tolerance = 1e-11});
  };
  const Prices quotes = prices_at(0);
  const Prices lower = prices_at(-0.01);
  const ImpliedVolatilities found = implied_volatility(context(), book_of(options), quotes.value);
  std::size_t undetermined = 0;
  for (std::size_t i = 0; i < options.size(); ++i) {
    SCOPED_TRACE(text_of(options[i]));
    const double move = quotes.value.values<double>()[i] - lower.value.values<double>()[i];
    if (found.status.values<PriceStatus>()[i] == PriceStatus::undetermined) {
      ++undetermined;
      EXPECT_LT(move, 1e-6) << "a volatility point moves the price";
    } else {
      EXPECT_EQ(name(found.status.values<PriceStatus>()[i]), "ok");
      EXPECT_NEAR(found.volatility.values<double>()[i], options[i].volatility,
                  found.error_bound.values<double>()[i] + 0.01 * quotes.error_bound.values<double>()[i] / move);
    }
  }
  EXPECT_GT(undetermined, options.size() / 50);
  EXPECT_LT(undetermined, options.size() / 2);
}

}  // namespace
}  // namespace certa::testing

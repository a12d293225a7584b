// Europeans and Asians against independent references, and what a call does with its book: errors, placement and
// cancellation.
#include <cmath>
#include <random>

#include "cpu/thread_pool.hpp"
#include "pricing/methods/asian/embedded_table.hpp"
#include "pricing/methods/asian/method.hpp"
#include "pricing/reference.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

constexpr Contract asian = Contract::asian_arithmetic;
using enum Contract;
using enum OptionType;

/// A fifth of the inputs come from a list of corners.
std::vector<Option> random_options(int count) {
  std::mt19937_64 random(1);
  const auto draw = [&](double low, double high, const std::vector<double>& corners) {
    return random() % 5 == 0 ? corners[random() % corners.size()] : std::uniform_real_distribution(low, high)(random);
  };
  std::vector<Option> options(count);
  for (Option& option : options) {
    option.contract = random() % 5 == 0 ? european : asian;
    option.type = random() % 2 == 0 ? call : put;
    option.spot = draw(25, 35, {1e-3, 1, 1e6});
    option.strike = option.spot * draw(0.55, 1.65, {0, 0.05, 1, 1, 1.001, 8});
    option.expiry = draw(0.1, 10, {0, 1e-8, 1e-4, 1.0 / 365, 10, 25});
    option.rate = draw(-0.02, 0.1, {0, -0.03, 0.25});
    option.dividend = draw(0, 0.06, {0, option.rate, option.rate + 1e-12, 0.2});
    option.volatility = draw(0.1, 0.5, {0, 1e-9, 1e-3, 0.02, 0.5, 0.7});
  }
  return options;
}

struct Cases {
  std::vector<Option> options = random_options(1000);
  std::vector<ReferencePrice> expected{options.size()};

  Cases() {
    cpu::parallel_for(cpu::default_threads(), std::ssize(options), [this](std::int64_t i) {
      for (int fineness = 1; fineness <= 4 && (fineness == 1 || expected[i].error > 2e-10 * options[i].spot);
           fineness *= 2) {
        expected[i] = reference_price(options[i], fineness);
      }
    });
  }
};

void expect_independent_prices(Context& context) {
  static const Cases cases;
  const Prices prices = price(context, book_of(cases.options));
  EXPECT_EQ(prices.report.outcome, Outcome::passed);
  EXPECT_EQ(prices.report.retries, 0);
  for (std::size_t i = 0; i < cases.options.size(); ++i) {
    const double bound = prices.error_bound.values<double>()[i];
    ASSERT_LE(cases.expected[i].error, 1e-9 * cases.options[i].spot) << "the reference is too coarse for row " << i;
    EXPECT_NEAR(prices.value.values<double>()[i], cases.expected[i].value, bound + cases.expected[i].error)
        << "row " << i;
    EXPECT_LE(bound, 1e-8 * cases.options[i].spot) << "row " << i;
  }
}

using Pricing = OnEachDevice;
CERTA_ON_EACH_DEVICE(Pricing);

TEST_P(Pricing, MatchesPublishedAndHighPrecisionValues) {
  const Table table = parse_table(read_file(fixture("options.csv")));
  ASSERT_EQ(table.size(), 69);
  for (const auto& row : table) {
    const auto number = [&](const char* column) { return row.at(column).empty() ? blank : std::stod(row.at(column)); };
    const Option option{.contract = parse_contract(row.at("contract")).value(),
                        .type = row.at("type") == "call" ? call : put,
                        .spot = number("spot"),
                        .strike = number("strike"),
                        .expiry = number("expiry"),
                        .rate = number("rate"),
                        .dividend = number("dividend"),
                        .volatility = number("volatility"),
                        .barrier = number("barrier"),
                        .rebate = number("rebate"),
                        .fixings = number("fixings")};
    const double usual = option.contract == Contract::american ? 1e-6 : 1e-8;
    for (const double tolerance : {100 * usual, usual, usual / 100}) {
      const Price found = price(context(), option, {.tolerance = tolerance});
      EXPECT_NEAR(found.value, number("price"), found.error_bound + number("tolerance")) << row.at("id");
      EXPECT_LE(found.error_bound, tolerance * option.spot) << row.at("id");
      EXPECT_EQ(found.report.device, GetParam());
    }
  }
}

TEST_P(Pricing, MatchesAnIndependentMethodOnRandomOptions) { expect_independent_prices(context()); }

TEST(PricingOnTheCpu, MatchesAnIndependentMethodOnEveryInstructionSet) {
  Context context(Device::cpu());
  on_each_instruction_set([&] { expect_independent_prices(context); });
}

/// A put on a spot of 1 in a cell of the table. Of each 800 seeds, the last 200 lie just beyond its strikes.
Option option_in_table(std::int64_t seed, double fixings) {
  using namespace pricing;
  std::mt19937_64 random(seed);
  const auto draw = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const auto in_cell = [&](auto axis, std::int64_t cell) {
    return axis.low + (axis.high - axis.low) * (static_cast<double>(cell % axis.cells) + draw(0, 1)) / axis.cells;
  };
  const bool is_inside = seed % (table_cells + 200) < table_cells;
  const std::int64_t column = is_inside ? seed / moneyness_axis().cells : seed / 2;
  const double total_vol = in_cell(total_vol_axis(), column);
  const double growth = in_cell(growth_axis(), column / total_vol_axis().cells);
  const double outside = seed % 2 == 0 ? moneyness_axis().low - draw(0, 0.3) : moneyness_axis().high + draw(0, 0.3);
  const double moneyness = is_inside ? in_cell(moneyness_axis(), seed) : outside;
  const double step = fixings > 0 ? 1 / fixings : 0;
  const double mean = average_growth(growth) / average_growth(-growth * step);
  return {.contract = asian,
          .type = put,
          .spot = 1,
          .strike = mean * std::exp(moneyness * table_deviation(total_vol, growth, step)),
          .expiry = 1,
          .rate = growth,
          .volatility = total_vol,
          .fixings = fixings};
}

TEST(AsianTable, StaysWithinItsBoundInEveryCellAndBeyondTheEdges) {
  using namespace pricing;
  cpu::parallel_for(cpu::default_threads(), table_cells + 200, [](std::int64_t seed) {
    const PlainOption<double> row = plain_option_of(option_in_table(seed, 0));
    const Valuation<double> fast = fast_price(embedded_table(), row);
    const Valuation<double> general = price_by_laplace_inversion(row);
    EXPECT_NEAR(fast.value, general.value, fast.error_bound + general.error_bound) << seed;
    EXPECT_LT(fast.error_bound, 1e-5);
  });
}

TEST(AsianTable, StaysWithinItsBoundAtAnyNumberOfFixings) {
  using namespace pricing;
  constexpr std::array counts{6, 7, 9, 11, 12, 13, 18, 21, 24, 36, 52, 104, 252};
  cpu::parallel_for(cpu::default_threads(), is_thorough() ? 208'000 : 4000, [&](std::int64_t seed) {
    const Option option = option_in_table(seed, seed % 199 == 0 ? 1000 : counts[seed % counts.size()]);
    const Valuation<double> fast = fast_price(embedded_table(), plain_option_of(option));
    const ReferencePrice expected = reference_price(option);
    EXPECT_NEAR(fast.value, expected.value, fast.error_bound + expected.error) << seed;
    EXPECT_LT(fast.error_bound, 1e-5);
  });
}

TEST_P(Pricing, TakesFixingsFromTheTableAndAgreesWithTheRecursion) {
  for (const double fixings : {5, 6, 12, 252, 1'000'000}) {
    OptionBook book = benchmark_book(100);
    book.fixings = Array::scalar(fixings);
    const Prices fine = price(context(), book, {.tolerance = 1e-11});
    EXPECT_THAT(fine.report.method, HasSubstr("recursion"));
    Context tight({.device = GetParam(), .memory_limit = 1 << 20});
    for (const Prices& prices : {price(context(), book), price(tight, book)}) {
      for (int i = 0; i < 100; ++i) {
        EXPECT_NEAR(prices.value.values<double>()[i], fine.value.values<double>()[i],
                    prices.error_bound.values<double>()[i] + fine.error_bound.values<double>()[i]);
        EXPECT_EQ(prices.status.values<PriceStatus>()[i], PriceStatus::ok);
      }
    }
    const std::string method = price(context(), book, {.tolerance = 1e-7}).report.method;
    EXPECT_EQ(method.find("recursion") == std::string::npos, fixings > 5) << fixings;
  }
}

TEST_P(Pricing, GivesTheLimitsAtZeroVolatilityAndZeroTime) {
  EXPECT_NEAR(price(context(), Option{asian, call, 100, 90, 2, 0.05, 0, 0}).value,
              100 * (1 - std::exp(-0.1)) / 0.1 - 90 * std::exp(-0.1), 1e-12);
  EXPECT_EQ(price(context(), Option{asian, put, 100, 110, 0, 0.05, 0, 0.3}).value, 10);
  EXPECT_NEAR(price(context(), Option{european, call, 100, 100, 0, 0.05, 0, 0.3}).value, 0, 1e-90);
}

/// With a falling drift and no end, the integral of the spot is inverse gamma (Dufresne 1990).
TEST_P(Pricing, ReachesThePerpetuityAtHugeVariance) {
  for (const double volatility : {2.0, 5.0, 10.0}) {
    const double expiry = 100;
    const double strike = 3 / (volatility * volatility * expiry);
    const double z = 2.0 / 3;
    const double expected = strike * (std::exp(-z) + z * std::expint(-z));
    const Price found = price(context(), Option{asian, put, 1, strike, expiry, 0, 0, volatility});
    EXPECT_NEAR(found.value, expected, found.error_bound);
    EXPECT_EQ(found.status, PriceStatus::ok);
  }
}

TEST_P(Pricing, IsFiniteAtEveryCornerOfTheLimits) {
  std::vector<Option> options;
  for (int corner = 0; corner < 4 * 2 * 3 * 3 * 3 * 3 * 3; ++corner) {
    int rest = corner;
    const auto pick = [&](const std::vector<double>& values) {
      return values[std::exchange(rest, rest / std::ssize(values)) % values.size()];
    };
    options.push_back({static_cast<Contract>(pick({0, 1})), static_cast<OptionType>(pick({0, 1})), pick({1e-30, 1e30}),
                       pick({0, 1e-30, 1e30}), pick({0, 5e-324, 100}), pick({-2, 0, 2}), pick({-2, 0, 2}),
                       pick({0, 0.01, 10})});
  }
  const Prices prices = price(context(), book_of(options));
  for (std::size_t i = 0; i < options.size(); ++i) {
    const double value = prices.value.values<double>()[i];
    const double bound = prices.error_bound.values<double>()[i];
    ASSERT_TRUE(value >= 0 && std::isfinite(value) && std::isfinite(bound)) << i;
    ASSERT_EQ(prices.status.values<PriceStatus>()[i],
              bound <= 1e-8 * options[i].spot ? PriceStatus::ok : PriceStatus::tolerance_not_met)
        << i;
  }
}

TEST_P(Pricing, NamesTheFirstBadRowOrMarksItAndGoesOn) {
  std::vector<Option> options(40, {european, call, 42, 40, 0.5, 0.1, 0, 0.2});
  options[21].volatility = -0.2;
  options[33].spot = NAN;
  options[39].contract = static_cast<Contract>(99);
  const Error error = error_of([&] { price(context(), book_of(options)); });
  EXPECT_EQ(error.code(), ErrorCode::invalid_input);
  EXPECT_THAT(error.message(), HasSubstr("row 21 (from 0), column volatility: -0.2 is negative"));

  const Prices prices = price(context(), book_of(options), {.keep_going = true});
  for (std::size_t i = 0; i < options.size(); ++i) {
    const bool bad = i == 21 || i == 33 || i == 39;
    EXPECT_EQ(prices.status.values<PriceStatus>()[i], bad ? PriceStatus::invalid : PriceStatus::ok);
    EXPECT_NEAR(prices.value.values<double>()[i], bad ? 0 : 4.75942239287153, 1e-11);
  }
}

// A GPU's check always recomputes the last row on the CPU.
TEST_P(Pricing, MarksABadTypeOrCountOfFixingsInTheLastRow) {
  const Option valid{asian, call, 42, 40, 0.5, 0.1, 0, 0.2};
  std::array<Option, 2> invalid{valid, valid};
  invalid[0].type = static_cast<OptionType>(7);
  invalid[1].fixings = -3;
  for (const Option& last : invalid) {
    const Prices prices = price(context(), book_of(std::array{valid, last}), {.keep_going = true});
    EXPECT_THAT(prices.status.values<PriceStatus>(), ::testing::ElementsAre(PriceStatus::ok, PriceStatus::invalid));
    EXPECT_EQ(prices.report.retries, 0);
  }
}

TEST_P(Pricing, BroadcastsSingleElementsAndRefusesOtherLengths) {
  OptionBook book = book_of({{Option{asian, call, 2, 2, 1, 0.05, 0, 0.5}}});
  book.spot = Array::from(std::vector{1.9, 2.0, 2.1});
  EXPECT_THAT(price(context(), book).value.values<double>()[2], ::testing::DoubleNear(0.3062203648, 2e-8));
  book.strike = Array::from(std::vector{1.0, 2.0});
  EXPECT_THAT(error_of([&] { price(context(), book); }).message(), HasSubstr("spot has 3 rows, but strike has 2"));
  book.strike = Array::scalar(2.0F);
  EXPECT_THAT(error_of([&] { price(context(), book); }).message(), HasSubstr("strike holds float32"));
  EXPECT_EQ(price(context(), benchmark_book(0)).value.size(), 0);
}

TEST_P(Pricing, GivesTheSameBitsWhateverThePlacementThreadsOrMemoryLimit) {
  OptionBook book = benchmark_book();
  const Prices plain = price(context(), book);
  EXPECT_THAT(plain.report.method, Not(HasSubstr("Laplace")));
  const auto expect_same = [&](const Array& values) {
    EXPECT_TRUE(std::ranges::equal(values.values<double>(), plain.value.values<double>()));
  };
  Context tight({.device = GetParam(), .threads = 3, .memory_limit = 1 << 20, .check = Check::strict});
  expect_same(price(tight, book).value);
  EXPECT_LE(tight.peak_memory(), 1 << 20);

  book.spot = book.spot.to_device(context());
  const Prices resident = price(context(), book);
  EXPECT_EQ(resident.value.device(), GetParam());
  expect_same(resident.value.to_host(context()));
}

TEST_P(Pricing, NamesTheFunctionThatWasCalledInErrorsAndWarnings) {
  using ::testing::ElementsAre;
  using ::testing::StartsWith;
  const Option option{european, call, 42, 40, 0.5, 0.1, 0, 0.2};
  EXPECT_THAT(error_of([&] { implied_volatility(context(), option, -1); }).message(),
              StartsWith("implied_volatility: row 0 (from 0), column quote: -1 is negative"));
  EXPECT_THAT(error_of([&] { implied_volatility(context(), option, 5, {.tolerance = 2}); }).message(),
              StartsWith("implied_volatility: the tolerance is 2, which is out of range"));
  EXPECT_THAT(implied_volatility(context(), option, 50).report.warnings,
              ElementsAre(StartsWith("implied_volatility: 1 of 1 quotes have no implied volatility, because")));
  EXPECT_THAT(price(context(), option, {.tolerance = 1e-15}).report.warnings,
              ElementsAre(StartsWith("price: 1 of 1 rows have an error bound above the tolerance")));
  context().cancel();
  EXPECT_THAT(error_of([&] { implied_volatility(context(), option, 5); }).message(),
              StartsWith("implied_volatility: cancelled"));
}

TEST(PricingSchema, HasOneFieldForEachMemberOfABook) {
  OptionBook book;
  int fields = 0;
  pricing::for_each_field(book, [&](pricing::Field field, const Array& member) {
    EXPECT_EQ(index_of(field), fields++);
    EXPECT_EQ(&column(book, pricing::field_name(field)), &member);
  });
  EXPECT_EQ(fields, pricing::field_count);
  EXPECT_EQ(sizeof(OptionBook), pricing::field_count * sizeof(Array));
}

TEST(PricingOnTheCpu, StopsAtTheFirstPollAfterItIsCancelled) {
  OptionBook book = benchmark_book(1'000'000);
  book.contract = Array::scalar(american);
  int slices = 0;
  std::int64_t finished_rows = 0;
  std::optional<Context> context;
  ContextOptions options{.device = Device::cpu(), .threads = 2};
  options.on_progress = [&](const Progress& progress) {
    ++slices;
    finished_rows = progress.done;
    context->cancel();
  };
  context.emplace(options);
  EXPECT_EQ(error_of([&] { price(*context, book, {.greeks = GreekSet::five}); }).code(), ErrorCode::cancelled);
  EXPECT_EQ(slices, 1);
  EXPECT_LT(finished_rows, 100);
}

TEST_P(Pricing, CanBeCancelledAndCanSkipItsCheck) {
  context().cancel();
  EXPECT_EQ(error_of([&] { price(context(), benchmark_book(10)); }).code(), ErrorCode::cancelled);
  Context unchecked({.device = GetParam(), .check = Check::off});
  EXPECT_EQ(price(unchecked, benchmark_book(10)).report.outcome, Outcome::off);
}

}  // namespace
}  // namespace certa::testing

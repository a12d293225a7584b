// bench/error_bars.cpp measures the same over more seeds and integrands.
#include <set>

#include "functors/cases.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using namespace functors;
using ::testing::ElementsAre;
using Kind = Integrand::Kind;

class ErrorBars : public OnEachDevice {
 protected:
  Coverage over_100_seeds(const Integrand& integrand, int sobol_dimensions) {
    Coverage coverage;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      const auto run =
          integrate(context(), {integrand}, {.paths = 4096, .seed = seed, .sobol_dimensions = sobol_dimensions});
      coverage.count(integrand, run.value[0], run.report.outcome);
    }
    return coverage;
  }
};
CERTA_ON_EACH_DEVICE(ErrorBars);

// Even an ideal bar from 16 scrambles misses in 0.9% of runs, and so in at most 4 of 100 with probability 99.8%.
constexpr int max_misses = 4;

TEST_P(ErrorBars, CoverTheMeanOfRareEventsAndHeavyTailsOrAreInconclusive) {
  for (const Integrand integrand :
       {Integrand{Kind::exceeds, 3.5}, Integrand{Kind::stays_below, 3.5}, Integrand{Kind::call, 1.8},
        Integrand{Kind::lognormal, 3}, Integrand{Kind::lognormal, 5}, Integrand{Kind::pareto, 1.1},
        Integrand{Kind::pareto_loss, 1.5}}) {
    for (const int dimensions : {0, 2}) {
      EXPECT_LE(over_100_seeds(integrand, dimensions).missed, max_misses) << integrand.p << " " << dimensions;
    }
  }
}

TEST_P(ErrorBars, OfOrdinaryIntegrandsPassAndCoverTheMean) {
  for (const Integrand integrand : {Integrand{Kind::shifted_normal, 1e9}, Integrand{Kind::exceeds, 2},
                                    Integrand{Kind::call, 1}, Integrand{Kind::lognormal, 0.5}}) {
    for (const int dimensions : {0, 1}) {
      const Coverage coverage = over_100_seeds(integrand, dimensions);
      EXPECT_EQ(coverage.inconclusive, 0) << integrand.p << " " << dimensions;
      EXPECT_LE(coverage.missed, max_misses) << integrand.p << " " << dimensions;
    }
  }
}

TEST_P(ErrorBars, OfSobolPointsCoverAStepInASlopingPayoffWhereverItLies) {
  std::vector<Integrand> integrands(200);
  for (int i = 0; i < std::ssize(integrands); ++i) {
    integrands[i] = {Kind::knocked_out, 1.1 + 0.002 * i};
  }
  const auto run = integrate(context(), integrands, {.paths = 1 << 14, .sobol_dimensions = 1});
  EXPECT_EQ(run.report.outcome, Outcome::passed);
  Coverage coverage;
  for (std::size_t i = 0; i < integrands.size(); ++i) {
    coverage.count(integrands[i], run.value[i], run.report.outcome);
  }
  EXPECT_LE(coverage.missed, max_misses);
}

// The put hides this tail from the paths' variance. In a few runs it hides it altogether.
TEST_P(ErrorBars, OfSobolPointsAllowForATailThatOnlyTheScramblesExtremesShow) {
  const Integrand integrand{Kind::put_with_tail, 4};
  Coverage coverage;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const auto run = integrate(context(), {integrand}, {.seed = seed, .sobol_dimensions = 1});
    coverage.count(integrand, run.value[0], run.report.outcome);
  }
  EXPECT_LE(coverage.missed, max_misses);
}

TEST_P(ErrorBars, AreTheTextbookOnesUnlessTheSampleIsSkewed) {
  const std::int64_t paths = 1 << 16;
  const auto run = integrate(context(), {{Kind::exceeds, 2}, {Kind::exceeds, 3.5}}, {.paths = paths});
  const auto binomial_error = [&](double mean) { return std::sqrt(mean * (1 - mean) / (paths - 1)); };
  EXPECT_EQ(run.report.outcome, Outcome::passed);
  EXPECT_NEAR(run.value[0].standard_error / binomial_error(run.value[0].mean), 1, 1e-12);
  EXPECT_GT(run.value[1].standard_error / binomial_error(run.value[1].mean), 1.01);
}

TEST_P(ErrorBars, GiveTheReasonForTheirDoubt) {
  const auto reason = [&](const Integrand& integrand, const MonteCarloOptions& options) {
    const Report report = integrate(context(), {integrand}, options).report;
    return report.outcome == Outcome::inconclusive ? report.warnings.at(0) : "it passed";
  };
  EXPECT_THAT(reason({Kind::exceeds, 5}, {}), HasSubstr("all 65536 paths gave 0."));
  EXPECT_THAT(reason({Kind::exceeds, 3.8}, {}), ::testing::AllOf(::testing::ContainsRegex("only . of the 65536 paths"),
                                                                 Not(HasSubstr("only 1 ")), Not(HasSubstr("only 0 "))));
  EXPECT_THAT(reason({Kind::lognormal, 5}, {}), HasSubstr("the highest values have a tail index"));
  EXPECT_THAT(reason({Kind::pareto_loss, 1.1}, {}), HasSubstr("the lowest values have a tail index"));
  EXPECT_THAT(reason({Kind::call, 1}, {.paths = 30}), HasSubstr("only 30 paths"));
  EXPECT_THAT(reason({Kind::call, 1}, {.sobol_dimensions = 1, .scrambles = 4}), HasSubstr("only 4 scrambles"));
}

TEST_P(ErrorBars, NameEachDoubtfulItem) {
  std::vector<Integrand> integrands(100, {Kind::call, 1});
  std::fill_n(integrands.begin() + 40, 13, Integrand{Kind::exceeds, 6});
  integrands[99] = {Kind::lognormal, 5};
  const Report report = integrate(context(), integrands, {.paths = 2048}).report;
  EXPECT_EQ(report.outcome, Outcome::inconclusive);
  ASSERT_EQ(report.warnings.size(), 11);
  EXPECT_THAT(report.warnings.front(), HasSubstr("of item 40 cannot be trusted"));
  EXPECT_THAT(report.warnings.back(), ::testing::EndsWith(": 50-52, 99"));
  EXPECT_THAT(integrate(context(), {}, {}).value, ElementsAre());
}

// With 64 items a block holds four paths, which in Sobol's own order would be neighbours in the first dimension.
TEST_P(ErrorBars, SeeTheSameTailsInBlocksOfSeveralPaths) {
  std::vector<Integrand> integrands(64, {Kind::exceeds, 0});
  integrands[1] = {Kind::lognormal, 1.25};
  integrands[2] = {Kind::lognormal, 4};
  const Report report = integrate(context(), integrands, {.paths = 1 << 16, .sobol_dimensions = 1}).report;
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("of item 2 cannot be trusted")));
}

TEST(ShuffledPoints, AreEachPointOnceAndSpreadAStratumOverTheBlocks) {
  for (const std::int64_t points : {1, 63, 64, 1000, 4096}) {
    std::set<std::int64_t> seen;
    for (std::int64_t index = 0; index < points; ++index) {
      seen.insert(detail::shuffled_point(index, points));
    }
    EXPECT_EQ(std::ssize(seen), points);
    EXPECT_EQ(*seen.rbegin(), points - 1);
  }
  std::set<std::int64_t> strata_of_a_block;
  for (std::int64_t index = 0; index < 4096; index += 64) {
    strata_of_a_block.insert(detail::shuffled_point(index, 4096) % 64);
  }
  EXPECT_GT(strata_of_a_block.size(), 32);
}

}  // namespace
}  // namespace certa::testing

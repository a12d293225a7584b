#include <set>

#include "support/support.hpp"

namespace certa::testing {
namespace {

using ::testing::ElementsAre;

// Random123's known answers.
TEST(Random, BitsArePhilox) {
  EXPECT_THAT(random_bits(0, 0, 0).word, ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(random_bits(0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88).word,
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST(Random, QuantilesInvertTheDistribution) {
  for (int step = 0; step <= 3600; ++step) {
    const long double x = 2 - step / 100.0L;
    EXPECT_NEAR(normal_quantile(static_cast<double>(std::erfc(-x / std::sqrt(2.0L)) / 2)), x,
                2e-15 * (1 + std::abs(x)));
  }
}

// The expected numbers are SciPy's.
TEST(Random, SobolDirectionsAreJoeAndKuos) {
  const std::vector<std::uint32_t> directions = sobol_directions(most_sobol_dimensions);
  const auto odd_number = [&](int dimension, int k) {
    std::uint32_t number = 0;
    for (int digit = 0; digit <= k; ++digit) {
      number = 2 * number + (directions[32 * dimension + k] >> digit & 1);
    }
    return number;
  };
  EXPECT_EQ(odd_number(0, 5), 1);
  EXPECT_EQ(odd_number(1, 7), 255);
  EXPECT_EQ(odd_number(6, 2), 5);
  EXPECT_EQ(odd_number(6, 20), 1298203);
  EXPECT_EQ(odd_number(100, 31), 692223879);
  EXPECT_EQ(odd_number(3666, 24), 16597789);
  EXPECT_EQ(error_of([] { sobol_directions(most_sobol_dimensions + 1); }).code(), ErrorCode::invalid_argument);
}

TEST(Random, ScrambledSobolPointsKeepTheirStrata) {
  const std::vector<std::uint32_t> directions = sobol_directions(2);
  for (int across = 1; across <= 256; across *= 2) {
    std::set<std::pair<int, int>> boxes;
    for (std::uint32_t point = 0; point < 256; ++point) {
      boxes.emplace(sobol_uniform(directions.data(), 5, across, point, 0) * across,
                    sobol_uniform(directions.data(), 5, across, point, 1) * 256 / across);
    }
    EXPECT_EQ(boxes.size(), 256);
  }
}

TEST(Random, BridgeHasBrownianCovariance) {
  const std::vector<double> times{0.1, 0.5, 0.6, 2, 3.5, 3.75, 9};
  const std::vector<BridgeStep> bridge = brownian_bridge(times);
  double loadings[7][7];
  for (int draw = 0; draw < 7; ++draw) {
    brownian_path(bridge.data(), 7, [&](int k) { return k == draw ? 1.0 : 0.0; }, loadings[draw]);
  }
  for (int pair = 0; pair < 49; ++pair) {
    double covariance = 0;
    for (const auto& loading : loadings) {
      covariance += loading[pair / 7] * loading[pair % 7];
    }
    EXPECT_NEAR(covariance, times[std::min(pair / 7, pair % 7)], 1e-14);
  }
  EXPECT_THAT(error_of([] { brownian_bridge({1, 1}); }).message(), HasSubstr("time 1 is 1"));
}

}  // namespace
}  // namespace certa::testing

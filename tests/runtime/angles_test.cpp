// The host's own sine, cosine and arctangent, against the C library's in extended precision.
#include "math/angles.hpp"

#include <numbers>
#include <random>

#include "math/roots.hpp"
#include "support/support.hpp"
#include "support/values.hpp"

namespace certa::testing {
namespace {

double units_in_last_place(double found, long double expected) {
  return static_cast<double>(std::abs(found - expected) / std::ldexp(1.0L, std::ilogb(expected) - 52));
}

TEST(Angles, AreWithinThreeUnitsInTheLastPlace) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  double worst = 0;
  for (int i = 0; i < 50'000; ++i) {
    const double scale = i % 2 == 0 ? 4 : std::pow(10, 8 * uniform(random));
    const math::Complex<double> z{uniform(random), scale * uniform(random)};
    const long double angle = z.im;
    worst = std::max({worst, units_in_last_place(math::unit_phasor(z.im).re, precise_cosine(angle)),
                      units_in_last_place(math::unit_phasor(z.im).im, precise_sine(angle)),
                      units_in_last_place(math::argument(z), std::atan2(angle, static_cast<long double>(z.re)))});
  }
  EXPECT_LE(worst, 3);
  EXPECT_EQ(math::argument({-1, -0.0}), -std::numbers::pi);
  EXPECT_EQ(math::argument({0, 0}), 0);
}

TEST(RootsOfUnity, AreWithinOneRoundingInEveryQuadrant) {
  for (const std::int64_t length : {1, 2, 3, 8, 1000, 4096, 10007}) {
    const math::RootTable root(length);
    for (std::int64_t k = 0; k < length; ++k) {
      const long double angle = -2 * std::numbers::pi_v<long double> * k / length;
      ASSERT_LE(std::abs(root(k).re - precise_cosine(angle)), 0x1.1p-54) << k << " of " << length;
      ASSERT_LE(std::abs(root(k).im - precise_sine(angle)), 0x1.1p-54) << k << " of " << length;
    }
  }
}

}  // namespace
}  // namespace certa::testing

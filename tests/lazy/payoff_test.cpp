// The draws of a payoff of lazy arrays, against those of a functor.
#include "certa/detail/lazy_payoff.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using LazyPayoffs = OnEachDevice;
CERTA_ON_EACH_DEVICE(LazyPayoffs);

TEST_P(LazyPayoffs, GetTheDrawsOfAFunctor) {
  const MonteCarloOptions options{.paths = 3 << 20, .seed = ~0ULL - 5, .sobol_dimensions = 40, .scrambles = 3};
  const auto source =
      std::make_shared<detail::DrawSource>(detail::DrawSource{.options = options, .directions = sobol_directions(40)});
  constexpr int first_point = 700'001;
  constexpr int points = 5000;
  const detail::LazyDraws slice(std::make_shared<detail::ImmediateRunner>(context(), detail::NonFinite::warn),
                                context().device(), source, first_point, points);
  for (const int k : {0, 39, 40, 1'000'000}) {
    const Array uniforms = slice.uniform(k).evaluate().array.to_host(context());
    const Array normals = slice.normal(k).evaluate().array.to_host(context());
    for (std::uint32_t i = 0; i < 3 * points; ++i) {
      const Draws draws{.path = (i / points << 20) + first_point + i % points,
                        .seed = options.seed,
                        .directions = source->directions.data(),
                        .sobol_dimensions = 40,
                        .scramble = i / points,
                        .point = first_point + i % points};
      ASSERT_EQ(uniforms.values<double>()[i], draws.uniform(k));
      ASSERT_NEAR(normals.values<double>()[i], draws.normal(k), 4e-15);
    }
  }
}

TEST_P(LazyPayoffs, HaveTheNormalQuantileOverItsWholeRange) {
  // The first three are from SciPy's ndtri.
  const LazyArray probabilities(context(), Array::from<double>({1e-300, 1e-11, 0.975, 0.5, 0, 1, 2}));
  const Array found = apply(Operation::normal_quantile, probabilities).evaluate().array.to_host(context());
  using ::testing::DoubleNear;
  EXPECT_THAT(std::vector(found.values<double>().begin(), found.values<double>().end()),
              ::testing::ElementsAre(DoubleNear(-37.0470962993612, 1e-13), DoubleNear(-6.706023155495136, 1e-14),
                                     DoubleNear(1.959963984540054, 1e-14), 0, -HUGE_VAL, HUGE_VAL, ::testing::IsNan()));
}

}  // namespace
}  // namespace certa::testing

#include "pricing/greek_checks.hpp"

#include <fmt/format.h>

#include "cpu/thread_pool.hpp"
#include "pricing/contracts.hpp"
#include "pricing/sweeps.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

using enum Contract;

/// Derivatives of the polynomial through `count` points, which are `step` apart and start `first` steps away.
struct Stencil {
  double Option::* input;
  double step;
  int first, count;

  /// The value and its first three derivatives, for each entry of the array that `f` gives.
  template <class F>
  auto operator()(const F& f, const Option& option) const {
    std::array<decltype(f(option)), 4> sums{};
    for (int i = first; i < first + count; ++i) {
      // The first Taylor coefficients of point i's Lagrange polynomial.
      std::array<long double, 4> taylor{1, 0, 0, 0};
      for (int j = first; j < first + count; ++j) {
        for (int order = 3; order >= 0 && j != i; --order) {
          taylor[order] = ((order > 0 ? taylor[order - 1] : 0) - j * taylor[order]) / (i - j);
        }
      }
      Option moved = option;
      moved.*input += i * step;
      const auto values = f(moved);
      long double factor = 1;
      for (int order = 0; order < 4; ++order) {
        for (std::size_t entry = 0; entry < values.size(); ++entry) {
          sums[order][entry] += factor * taylor[order] * values[entry];
        }
        factor *= (order + 1) / static_cast<long double>(step);
      }
    }
    return sums;
  }
};

/// A power of two, so that the moved inputs are exact.
double exact_step(double step) { return std::exp2(std::floor(std::log2(step))); }

}  // namespace

GreekList list_of(const Greeks<double>& g) {
  return {g.delta, g.gamma, g.vega, g.theta, g.rho, g.charm, g.color, g.speed, g.vanna, g.zomma};
}

Scales scales_of(const Option& option) {
  const bool averages = pricing::is_asian(option.contract);
  const double weight = weight_to_come(option);
  const double width = std::min((averages ? 0.6 : 1) * option.volatility * std::sqrt(option.expiry), 0.5);
  const double carry = std::fabs(option.rate - option.dividend);
  const bool jumps = pricing::is_barrier(option.contract) || option.contract == digital_asset;
  Scales scales{.value = option.contract == digital_cash ? 1 : option.spot * weight * (jumps ? 1 : width),
                .spot = option.spot * width,
                .volatility = option.volatility,
                .expiry = std::min(option.expiry, width / carry),
                .rate = width / option.expiry};
  if (pricing::is_barrier(option.contract) || pricing::is_lookback(option.contract)) {
    // A strong drift leaves a thin layer beside a barrier or an extreme.
    scales.spot /= std::max(1.0, 2 * carry * option.expiry / width);
  }
  return scales;
}

GreekList greeks_by_differences(const PriceFunction& price, const Option& option, const Scales& scales, int count,
                                double relative_step) {
  const double edge = std::isnan(option.barrier) ? option.extreme : option.barrier;
  const bool is_down = option.contract == barrier_down_in || option.contract == barrier_down_out;
  const bool is_below_edge = pricing::is_barrier(option.contract)
                                 ? option.spot < edge || (option.spot == edge && is_down)
                                 : pricing::side_of_lookback(option) > 0;
  const double spot_step = exact_step(0.04 * scales.spot);
  // The nine points are centred on the spot, unless they would then straddle a barrier or an extreme.
  int first = -4;
  if (std::fabs(edge - option.spot) <= 4 * spot_step) {
    first = is_below_edge ? -8 : 0;
  }
  const auto value = [&](const Option& moved) { return std::array<long double, 1>{price(moved)}; };
  const auto by_spot = [&](const Option& moved) {
    const auto slopes = Stencil{&Option::spot, spot_step, first, 9}(value, moved);
    return std::array{slopes[0][0], slopes[1][0], slopes[2][0], slopes[3][0]};
  };
  const auto slope = [&](const auto& f, double Option::* input, double scale) {
    const bool is_at_edge = input != &Option::rate && option.*input == 0;
    return Stencil{input, exact_step(relative_step * scale), is_at_edge ? 0 : -1, 3}(f, option)[1];
  };
  const auto slopes = [&](double Option::* input, double scale) {
    return count > 5 ? slope(by_spot, input, scale) : std::array<long double, 4>{slope(value, input, scale)[0]};
  };
  const auto plain = by_spot(option);
  const auto by_volatility = slopes(&Option::volatility, scales.volatility);
  const auto by_expiry = slopes(&Option::expiry, scales.expiry);
  const std::array<long double, 10> greeks{
      plain[1],      plain[2],      by_volatility[0], -by_expiry[0],    slope(value, &Option::rate, scales.rate)[0],
      -by_expiry[1], -by_expiry[2], plain[3],         by_volatility[1], by_volatility[2]};
  GreekList result{};
  std::ranges::copy(greeks, result.begin());
  return result;
}

std::vector<Case> cases_of(const std::vector<Option>& options, const std::function<GreekList(const Option&)>& greeks) {
  std::vector<Case> cases(options.size());
  cpu::parallel_for(cpu::default_threads(), std::ssize(options),
                    [&](std::int64_t i) { cases[i] = {options[i], greeks(options[i]), scales_of(options[i])}; });
  return cases;
}

void expect_greeks(Context& context, const std::vector<Case>& cases, int count, double accuracy) {
  std::vector<Option> options(cases.size());
  std::ranges::transform(cases, options.begin(), &Case::option);
  const Prices prices = price(context, book_of(options), {.greeks = GreekSet::all});
  const std::vector<Array> columns = pricing::greek_columns(prices.greeks, GreekSet::all);
  for (int greek = 0; greek < count; ++greek) {
    double worst = 0;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const double found = columns[greek].values<double>()[i];
      const double expected = cases[i].expected[greek];
      const double size = std::max(cases[i].scales.sizes()[greek], std::fabs(expected));
      EXPECT_NEAR(found, expected, accuracy * size) << pricing::greek_names[greek] << " of " << text_of(options[i]);
      worst = std::max(worst, std::fabs(found - expected) / size);
    }
    ::testing::Test::RecordProperty(std::string(pricing::greek_names[greek]), fmt::format("{:.1e}", worst));
  }
}

}  // namespace certa::testing

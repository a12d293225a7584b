// Reference prices of Europeans, by quadrature, and of arithmetic Asians, by a forward recursion on the density.
#include "pricing/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace certa::testing {
namespace {

const double root_two_pi = std::sqrt(2 * std::numbers::pi);

/// E max(strike - exp(mean + deviation Z), 0), by tanh-sinh quadrature up to the kink.
double put_by_quadrature(double strike, double mean, double deviation) {
  const double low = -10;
  const double high = std::min((std::log(strike) - mean) / deviation, 10.0);
  if (high <= low) {
    return 0;
  }
  long double sum = 0;
  constexpr double step = 1.0 / 256;
  for (int i = -1000; i <= 1000; ++i) {
    const double inner = std::sinh(i * step);
    const double z = 0.5 * (low + high) + 0.5 * (high - low) * std::tanh(inner);
    const double slope = 0.5 * (high - low) * std::cosh(i * step) / std::pow(std::cosh(inner), 2);
    sum += (strike - std::exp(mean + deviation * z)) * std::exp(-0.5 * z * z) * slope;
  }
  return static_cast<double>(sum) * step / root_two_pi;
}

struct Mass {
  double at;
  double weight;
};

/// The put on the average of `steps` trapezoids, with the strike scaled to that average's own mean.
/// The average is (1/2 + R1 (1 + R2 (1 + ... Rn / 2))) / steps, with independent lognormal R.
/// With `has_fixings` it is R1 (1 + R2 (1 + ... Rn)) / steps.
double trapezoid_put(double strike_over_mean, double total_vol, double growth, int steps, bool has_fixings = false) {
  const double last = has_fixings ? 1 : 0.5;
  const double deviation = total_vol / std::sqrt(steps);
  const double drift = growth / steps - 0.5 * deviation * deviation;
  const double fineness = std::min(steps < 4 ? 0.4 : 0.6, 0.5 / deviation);
  const double spacing = fineness * deviation;
  const int reach = static_cast<int>(8.5 / fineness);

  const double ratio_of_ratios = std::exp(-fineness * fineness);
  double mean = last;
  std::vector<Mass> log_inner{{std::log(last), 1}};
  for (int step = 1; step < steps; ++step) {
    const double origin = log_inner.front().at + drift - reach * spacing;
    std::vector<double> grid(std::lround((log_inner.back().at - log_inner.front().at) / spacing) + 2 * reach + 2);
    for (const Mass& mass : log_inner) {
      const double centre = (mass.at + drift - origin) / spacing;
      const long first = std::lround(centre) - reach;
      const double z = fineness * (static_cast<double>(first) - centre);
      double gaussian = mass.weight * fineness / root_two_pi * std::exp(-0.5 * z * z);
      double ratio = std::exp(-fineness * (z + fineness / 2));
      for (long i = first; i <= first + 2L * reach; ++i) {
        grid[i] += gaussian;
        gaussian *= ratio;
        ratio *= ratio_of_ratios;
      }
    }
    log_inner.clear();
    for (int i = 0; i < std::ssize(grid); ++i) {
      if (grid[i] > 1e-17) {
        log_inner.push_back({std::log1p(std::exp(origin + i * spacing)), grid[i]});
      }
    }
    mean = 1 + std::exp(growth / steps) * mean;
  }
  mean = 1 - last + std::exp(growth / steps) * mean;

  const double strike = strike_over_mean * mean - (1 - last);
  if (strike <= 0) {
    return 0;
  }
  long double put = 0;
  long double total = 0;
  for (const Mass& mass : log_inner) {
    total += mass.weight;
    const double d = (std::log(strike) - mass.at - drift) / deviation;
    put += 0.5 * mass.weight *
           (strike * std::erfc(-d / std::numbers::sqrt2) -
            std::exp(mass.at + growth / steps) * std::erfc((deviation - d) / std::numbers::sqrt2));
  }
  return static_cast<double>(put / total) / mean;
}

/// Neville's scheme in 1 / steps^2. The error is the change that the finest count makes, plus a floor.
ReferencePrice asian_put(double strike_over_mean, double total_vol, double growth, int fineness) {
  const std::vector<int> counts{12, 16, 24, 32, 48, 64};
  std::vector<double> estimates;
  estimates.reserve(counts.size());
  for (const int count : counts) {
    estimates.push_back(trapezoid_put(strike_over_mean, total_vol, growth, count * fineness));
  }
  double without_finest = 0;
  for (std::size_t level = 1; level < counts.size(); ++level) {
    without_finest = estimates[0];
    for (std::size_t i = 0; i + level < counts.size(); ++i) {
      const double ratio = std::pow(static_cast<double>(counts[i + level]) / counts[i], 2);
      estimates[i] = (ratio * estimates[i + 1] - estimates[i]) / (ratio - 1);
    }
  }
  return {estimates[0], std::abs(estimates[0] - without_finest) + 1e-12 * (1 + strike_over_mean)};
}

}  // namespace

ReferencePrice reference_price(const Option& option, int fineness) {
  const double total_vol = option.volatility * std::sqrt(option.expiry);
  const double growth = (option.rate - option.dividend) * option.expiry;
  const bool asian = option.contract == Contract::asian_arithmetic;
  const double first_fixing = option.fixings > 0 ? -option.fixings * std::expm1(-growth / option.fixings) : growth;
  const double forward = option.spot * (asian && growth != 0 ? std::expm1(growth) / first_fixing : std::exp(growth));
  const double strike = option.strike / forward;

  ReferencePrice put{std::max(strike - 1, 0.0), 1e-14 * (1 + strike)};
  if (total_vol > 0 && option.fixings > 0) {
    put = {trapezoid_put(strike, total_vol, growth, static_cast<int>(option.fixings), true), 1e-12 * (1 + strike)};
  } else if (total_vol > 0 && asian) {
    // The expansion in the step holds only while the variance of a step is small.
    put = asian_put(strike, total_vol, growth, fineness * (total_vol > 2 ? 2 : 1));
  } else if (total_vol > 0) {
    put.value = put_by_quadrature(strike, -0.5 * total_vol * total_vol, total_vol);
  }
  const double scale = forward * std::exp(-option.rate * option.expiry);
  return {scale * (put.value + (option.type == OptionType::call ? 1 - strike : 0)), scale * put.error};
}

}  // namespace certa::testing

// Quadrature of each payoff against the law of the path, and finite differences for Americans.
#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <vector>

#include "pricing/reference.hpp"

namespace certa::testing {
namespace {

using Long = long double;
using Integrand = std::function<Long(Long)>;

constexpr Long pi = std::numbers::pi_v<Long>;

double or_else(double value, double otherwise) { return std::isnan(value) ? otherwise : value; }
Long density(Long x) { return std::exp(-x * x / 2) / std::sqrt(2 * pi); }
Long normal_cdf(Long x) { return std::erfc(-x / std::sqrt(2.0L)) / 2; }

/// Tanh-sinh on each piece between `cuts` that lies in the range.
Long integrate(const Integrand& f, Long low, Long high, std::vector<Long> cuts, int points = 300) {
  std::erase_if(cuts, [&](Long cut) { return !(cut > low && cut < high); });
  cuts.insert(cuts.end(), {low, std::max(low, high)});
  std::ranges::sort(cuts);
  Long sum = 0;
  for (std::size_t piece = 1; piece < cuts.size(); ++piece) {
    const Long length = cuts[piece] - cuts[piece - 1];
    for (int i = -points; i <= points && length > 0; ++i) {
      const Long t = 3.5L * i / points;
      const Long odds = std::exp(pi * std::sinh(t));
      sum += f(cuts[piece - 1] + length * odds / (1 + odds)) * length * pi * std::cosh(t) * odds / (1 + odds) /
             (1 + odds) * 3.5L / points;
    }
  }
  return sum;
}

/// The normal distribution of the logarithm of the spot's growth by expiry.
struct LogReturn {
  Long mean, deviation;

  /// The mean of `f` over ends from `low` to `high`.
  Long expect(const Integrand& f, Long kink, Long low = -HUGE_VALL, Long high = HUGE_VALL) const {
    const auto score = [&](Long x) { return (x - mean) / deviation; };
    return integrate([&](Long z) { return f(mean + deviation * z) * density(z); }, std::max(score(low), -12.0L),
                     std::min(score(high), 12 + deviation), {score(kink), 0});
  }
};

Long barrier_value(const Option& option, const LogReturn& log_return, const Integrand& payoff) {
  const bool is_down = option.contract == Contract::barrier_down_in || option.contract == Contract::barrier_down_out;
  const bool knocks_in = option.contract == Contract::barrier_down_in || option.contract == Contract::barrier_up_in;
  const Long level = std::log(Long{option.barrier} / option.spot);
  const Long kink = std::log(Long{option.strike} / option.spot);
  const Long rebate = or_else(option.rebate, 0);
  const Long discount = std::exp(-Long{option.rate} * option.expiry);
  const Long vanilla = discount * log_return.expect(payoff, kink);
  if (is_down ? level >= 0 : level <= 0) {
    return knocks_in ? vanilla : rebate;
  }
  const Long variance = log_return.deviation * log_return.deviation;
  const auto unless_hit = [&](const Integrand& paid) {
    return discount *
           log_return.expect([&](Long x) { return -std::expm1(-2 * level * (level - x) / variance) * paid(x); }, kink,
                             is_down ? level : -HUGE_VALL, is_down ? HUGE_VALL : level);
  };
  if (knocks_in) {
    return vanilla + unless_hit([&](Long x) { return rebate - payoff(x); });
  }
  // The time of the first touch, in the logarithm of its share of the expiry, is inverse Gaussian.
  const auto touch = [&](Long log_time) {
    const Long time = std::exp(log_time);
    const Long deviation = log_return.deviation * std::sqrt(time);
    return std::exp(-option.rate * option.expiry * time) * std::fabs(level) / deviation *
           density((level - log_return.mean * time) / deviation);
  };
  const Long by_drift = std::log(std::fabs(level / log_return.mean));
  const Long by_diffusion = std::log(level * level / variance);
  return unless_hit(payoff) +
         rebate * integrate(touch, std::min({by_drift, by_diffusion, 0.0L}) - 12, 0, {by_drift, by_diffusion}, 1500);
}

Long lookback_value(const Option& option, const LogReturn& log_return, Long sign) {
  const bool is_fixed = option.contract == Contract::lookback_fixed;
  const Long side = is_fixed ? sign : -sign;
  const Long extreme = or_else(option.extreme, option.spot);
  const Long level = is_fixed && side * (option.strike - extreme) > 0 ? option.strike : extreme;
  const Long mean = side * log_return.mean;
  // Given the end, the probability of having passed a level is that of a Brownian bridge.
  const auto passes = [&](Long x) {
    const Long far = (x + mean) / log_return.deviation;
    const Long mills =
        far < 100 ? normal_cdf(-far) / density(far) : (1 - (1 - (3 - 15 / far / far) / far / far) / far / far) / far;
    const Long returned = far < 0
                              ? std::exp(2 * mean * x / log_return.deviation / log_return.deviation) * normal_cdf(-far)
                              : density((x - mean) / log_return.deviation) * mills;
    return option.spot * std::exp(side * x) * (normal_cdf((mean - x) / log_return.deviation) + returned);
  };
  const Long low = side * std::log(level / option.spot);
  const Long beyond = integrate(passes, low, std::max(mean, 0.0L) + log_return.deviation * (12 + log_return.deviation),
                                {mean - 12 * log_return.deviation, mean});
  const Long against = is_fixed
                           ? option.strike
                           : option.spot * std::exp(log_return.mean + log_return.deviation * log_return.deviation / 2);
  return std::exp(-Long{option.rate} * option.expiry) * (beyond + side * (level - against));
}

LogReturn geometric_average(const Option& option, const LogReturn& log_return) {
  Long mean = 0.5;
  Long variance = 1.0L / 3;
  Long weight = option.expiry / (option.expiry + Long{or_else(option.elapsed, 0)});
  if (const Long n = option.fixings; n > 0) {
    mean = variance = 0;
    for (int later = 1; later <= n; ++later) {
      mean += later / (n * n);
      variance += later / n * later / (n * n);
    }
    weight = n / (n + or_else(option.past_fixings, 0));
  }
  return {weight * mean * log_return.mean +
              (1 - weight) * std::log(Long{or_else(option.average, option.spot)} / option.spot),
          weight * std::sqrt(variance) * log_return.deviation};
}

/// A put of strike 1, by second-order backward differences in the root of time. Each step solves its complementarity
/// problem exactly, by policy iteration, so any number of boundaries will do.
double american_put(double log_spot, double rate, double dividend, double volatility, double expiry, int fineness) {
  const double drift = rate - dividend - volatility * volatility / 2;
  const double reach = 6 * volatility * std::sqrt(expiry);
  const double low = log_spot + std::min(drift * expiry, 0.0) - reach;
  const double high = log_spot + std::max(drift * expiry, 0.0) + reach;
  const double step = (high - low) / (500 * fineness);
  const int centre = static_cast<int>((log_spot - low) / step);
  const int count = 500 * fineness + 1;
  std::vector<double> payoff(count);
  std::vector<double> now(count);
  for (int i = 0; i < count; ++i) {
    const double x = log_spot + (i - centre) * step;
    payoff[i] = std::max(-std::expm1(x), 0.0);
    now[i] = std::fabs(x) < step / 2 ? (step / 2 - x + std::expm1(x - step / 2)) / step : payoff[i];
  }
  // Fitted so that the spot itself grows at its exact rate.
  const double diffusion = volatility * volatility / 2 / (step * step);
  const double advection = (rate - dividend - diffusion * 4 * std::pow(std::sinh(step / 2), 2)) / (2 * std::sinh(step));
  std::vector<double> before = now;
  std::vector<double> right(count);
  std::vector<double> carried(count);
  std::vector<char> is_exercised(count);
  const int times = 150 * fineness;
  for (int time = 1; time <= times; ++time) {
    const double dt = 2.0 * time / times * expiry / times;
    const double below = -dt * (diffusion - advection);
    const double above = -dt * (diffusion + advection);
    const double middle = 1.5 + dt * (2 * diffusion + rate);
    for (int i = 0; i < count; ++i) {
      right[i] = 2 * now[i] - 0.5 * before[i];
    }
    before = now;
    for (bool has_changed = true; has_changed;) {
      for (int i = 1; i < count - 1; ++i) {
        const double pivot = middle - below * carried[i - 1];
        carried[i] = is_exercised[i] != 0 ? 0 : above / pivot;
        now[i] = is_exercised[i] != 0 ? payoff[i] : (right[i] - below * now[i - 1]) / pivot;
      }
      for (int i = count - 2; i > 0; --i) {
        now[i] -= carried[i] * now[i + 1];
      }
      has_changed = false;
      for (int i = 1; i < count - 1; ++i) {
        if (is_exercised[i] != 0 ? below * now[i - 1] + middle * now[i] + above * now[i + 1] < right[i] - 1e-13
                                 : now[i] < payoff[i] - 1e-13) {
          is_exercised[i] ^= 1;
          has_changed = true;
        }
      }
    }
  }
  return now[centre];
}

}  // namespace

ReferencePrice price_by_quadrature(const Option& option) {
  const Long sign = option.type == OptionType::call ? 1 : -1;
  const Long variance = Long{option.volatility} * option.volatility * option.expiry;
  LogReturn log_return{(Long{option.rate} - option.dividend) * option.expiry - variance / 2, std::sqrt(variance)};
  const Long kink = std::log(Long{option.strike} / option.spot);
  const Long discount = std::exp(-Long{option.rate} * option.expiry);
  Integrand payoff = [&](Long x) { return std::max(sign * (option.spot * std::exp(x) - option.strike), 0.0L); };
  Long value = 0;
  if (option.contract == Contract::lookback_fixed || option.contract == Contract::lookback_floating) {
    value = lookback_value(option, log_return, sign);
  } else if (!std::isnan(option.barrier)) {
    value = barrier_value(option, log_return, payoff);
  } else if (option.contract == Contract::digital_cash || option.contract == Contract::digital_asset) {
    payoff = [&](Long x) { return option.contract == Contract::digital_cash ? 1 : option.spot * std::exp(x); };
    value = discount * log_return.expect(payoff, kink, sign > 0 ? kink : -HUGE_VALL, sign > 0 ? HUGE_VALL : kink);
  } else {
    log_return = option.contract == Contract::asian_geometric ? geometric_average(option, log_return) : log_return;
    value = discount * log_return.expect(payoff, kink);
  }
  return {static_cast<double>(value), 1e-14 * (static_cast<double>(value) + option.spot)};
}

ReferencePrice american_by_differences(const Option& option, int fineness) {
  const bool is_put = option.type == OptionType::put;
  const double unit = is_put ? option.strike : option.spot;
  const auto solve = [&](int grid_fineness) {
    return unit * american_put(std::log((is_put ? option.spot : option.strike) / unit),
                               is_put ? option.rate : option.dividend, is_put ? option.dividend : option.rate,
                               option.volatility, option.expiry, grid_fineness);
  };
  const double coarse = solve(fineness);
  const double middle = solve(2 * fineness);
  const double fine = solve(4 * fineness);
  // The boundary falls anywhere between two nodes. That error, of the value's curvature there, does not extrapolate.
  const double variance = option.volatility * option.volatility;
  const double step = (12 * std::sqrt(variance * option.expiry) +
                       (std::fabs(option.rate - option.dividend) + variance / 2) * option.expiry) /
                      (2000 * fineness);
  const double misplacement = std::fabs(is_put ? option.rate : option.dividend) / variance * step * step / 12;
  const double extrapolated = fine + (fine - middle) / 3;
  return {extrapolated, std::fabs(extrapolated - middle - (middle - coarse) / 3) + 0.3 * std::fabs(fine - middle) +
                            (1e-8 + misplacement) * unit};
}

ReferencePrice heston_by_quadrature(const Option& option) {
  using Complex = std::complex<Long>;
  const Long xi = option.volatility_of_variance;
  const Long kappa = option.mean_reversion;
  const Long expiry = option.expiry;
  const Long forward = option.spot * std::exp(-option.dividend * expiry);
  const Long strike = option.strike * std::exp(-option.rate * expiry);
  // Heston's characteristic function in the form of Albrecher and others (2007), for the moment of order `z`.
  const auto moment = [&](Complex z) {
    const Complex b = kappa - option.correlation * xi * z;
    const Complex d = std::sqrt(b * b - xi * xi * z * (z - 1.0L));
    const Complex g = (b - d) / (b + d);
    const Complex decay = std::exp(-d * expiry);
    return std::exp(z * std::log(forward / strike) +
                    kappa * std::pow(Long{option.long_run_volatility} / xi, 2) *
                        ((b - d) * expiry - 2.0L * std::log((1.0L - g * decay) / (1.0L - g))) +
                    std::pow(Long{option.volatility} / xi, 2) * (b - d) * (1.0L - decay) / (1.0L - g * decay));
  };
  // The trapezoid rule on the line of order 1/2, whose aliases fall as exp(-pi / step).
  constexpr Long step = 0.1L;
  Long sum = 2 * moment(0.5L).real();
  Long tail = 1;
  for (int i = 1; i < 30'000 && tail > 1e-13L; ++i) {
    const Complex term = moment({0.5L, i * step}) / (i * step * i * step + 0.25L);
    sum += term.real();
    tail = std::abs(term) * i * step;
  }
  const Long value = (option.type == OptionType::call ? forward : strike) - strike * step * sum / pi;
  return {static_cast<double>(value), static_cast<double>(strike * tail + 1e-12L * (forward + strike))};
}

}  // namespace certa::testing

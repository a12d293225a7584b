// The unknown is the early exercise premium P of a put of strike 1. It solves the Black-Scholes equation where the put
// is held, and is the payoff less the European where it is exercised. So it keeps its digits however small the rate is.
// Its derivative by an input solves that equation differentiated, and is minus the European's where the put is
// exercised.
#include "pricing/american_sensitivities.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace certa::testing {
namespace {

using Values = std::vector<double>;

double chance_below(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// A function on the grid, stepped by second-order backward differences.
struct Unknown {
  Values now, before, right, if_exercised;

  explicit Unknown(int count) : now(count), before(count), right(count), if_exercised(count) {}

  template <class Source>
  void start_step(double duration, const Source& source) {
    for (int i = 1; i + 1 < std::ssize(now); ++i) {
      right[i] = 2 * now[i] - 0.5 * before[i] + duration * source(i);
    }
    before = now;
  }
};

/// The weights of the differences from a node to its two neighbours.
struct Weights {
  double below, above;

  double of(const Values& f, int i) const { return below * (f[i - 1] - f[i]) + above * (f[i + 1] - f[i]); }
};

/// Row i is `diagonal` x[i] - `rows[i]`.of(x, i) = right[i].
struct Tridiagonal {
  std::vector<Weights> rows;
  double diagonal;

  /// Exercised nodes are fixed, and the two ends stay at 0 unless they are exercised.
  void solve(Unknown& unknown, const std::vector<char>& is_exercised) const {
    Values& x = unknown.now;
    Values carried(x.size());
    for (int i = 0; i < std::ssize(x); ++i) {
      if (is_exercised[i] != 0 || i == 0 || i + 1 == std::ssize(x)) {
        x[i] = is_exercised[i] != 0 ? unknown.if_exercised[i] : 0;
        continue;
      }
      const double inverse = 1 / (diagonal + rows[i].above + rows[i].below * (1 - carried[i - 1]));
      carried[i] = rows[i].above * inverse;
      x[i] = (unknown.right[i] + rows[i].below * x[i - 1]) * inverse;
    }
    for (auto i = std::ssize(x) - 2; i > 0; --i) {
      x[i] += carried[i] * x[i + 1];
    }
  }

  /// The complementarity problem, by policy iteration. The values only rise after its first round, so no later round
  /// may add a node to the exercise region, which rounding could do for ever.
  void solve_with_exercise(Unknown& unknown, std::vector<char>& is_exercised) const {
    const Values& x = unknown.now;
    is_exercised.front() = unknown.if_exercised.front() > 0 ? 1 : 0;
    is_exercised.back() = unknown.if_exercised.back() > 0 ? 1 : 0;
    for (bool has_changed = true, is_first = true; has_changed; is_first = false) {
      solve(unknown, is_exercised);
      has_changed = false;
      for (int i = 1; i + 1 < std::ssize(x); ++i) {
        const double rounding = 1e-14 * (diagonal + rows[i].below + rows[i].above) * std::fabs(x[i]);
        if (is_exercised[i] != 0 ? diagonal * x[i] - rows[i].of(x, i) < unknown.right[i] - rounding
                                 : is_first && x[i] < unknown.if_exercised[i] - rounding) {
          is_exercised[i] ^= 1;
          has_changed = true;
        }
      }
    }
  }
};

/// Spots that crowd around today's, so that a boundary beside it is placed sharply.
struct Grid {
  Values spots;
  int centre;
  /// Of S f' and S^2 f''.
  std::vector<Weights> first, second;

  Grid(double spot, double travel, double total_vol, int count) : spots(count), first(count), second(count) {
    const double core = 0.03 * total_vol;
    const double lowest = std::asinh((std::min(travel, 0.0) - 6 * total_vol) / core);
    const double step = (std::asinh((std::max(travel, 0.0) + 6 * total_vol) / core) - lowest) / (count - 1);
    centre = static_cast<int>(-lowest / step);
    for (int i = 0; i < count; ++i) {
      spots[i] = spot * std::exp(core * std::sinh((i - centre) * step));
    }
    for (int i = 1; i + 1 < count; ++i) {
      const double down = (spots[i] - spots[i - 1]) / spots[i];
      const double up = (spots[i + 1] - spots[i]) / spots[i];
      first[i] = {.below = -up / (down * (down + up)), .above = down / (up * (down + up))};
      second[i] = {.below = 2 / (down * (down + up)), .above = 2 / (up * (down + up))};
    }
  }
};

/// Black's formula for a put of strike 1.
struct European {
  double share_leg, strike_leg, density, excess_of_payoff;

  European(double spot, double rate, double dividend, double volatility, double expiry) {
    const double total_vol = volatility * std::sqrt(expiry);
    const double d1 = (std::log(spot) + (rate - dividend) * expiry) / total_vol + total_vol / 2;
    const double share_gain = std::expm1(-dividend * expiry);
    const double strike_gain = std::expm1(-rate * expiry);
    const double share_of_call = spot * (1 + share_gain) * chance_below(d1);
    const double strike_of_call = (1 + strike_gain) * chance_below(d1 - total_vol);
    share_leg = spot * (1 + share_gain) - share_of_call;
    strike_leg = 1 + strike_gain - strike_of_call;
    density = spot * (1 + share_gain) * std::exp(-d1 * d1 / 2) / std::sqrt(2 * std::numbers::pi);
    // By parity, which keeps the digits of a tiny excess.
    excess_of_payoff = spot * share_gain - strike_gain - (share_of_call - strike_of_call);
  }
};

}  // namespace

Greeks<double> american_greeks_on_grid(const Option& option, int fineness) {
  // A call is a put with spot and strike, and rate and dividend, exchanged.
  const bool is_put = option.type == OptionType::put;
  const double unit = is_put ? option.strike : option.spot;
  const double spot = (is_put ? option.spot : option.strike) / unit;
  const double rate = is_put ? option.rate : option.dividend;
  const double dividend = is_put ? option.dividend : option.rate;
  const double variance = option.volatility * option.volatility;
  const auto european_rho = [&](const European& put, double expiry) {
    return expiry * (is_put ? -put.strike_leg : put.share_leg);
  };

  const int count = 400 * fineness + 1;
  const Grid grid(spot, (rate - dividend - variance / 2) * option.expiry, std::sqrt(variance * option.expiry), count);
  Unknown premium(count);
  Unknown by_volatility(count);
  Unknown by_rate(count);
  const auto first = [&](int i) { return grid.first[i].of(premium.now, i); };
  const auto second = [&](int i) { return grid.second[i].of(premium.now, i); };

  std::vector<char> is_exercised(count);
  Tridiagonal system{std::vector<Weights>(count), 0};
  const int times = 100 * fineness;
  for (int time = 1; time <= times; ++time) {
    // The steps are even in the root of time.
    const double duration = 2.0 * time / times * option.expiry / times;
    const double elapsed = option.expiry * time / times * time / times;
    system.diagonal = 1.5 + duration * rate;
    for (int i = 0; i < count; ++i) {
      system.rows[i] = {duration * (variance / 2 * grid.second[i].below + (rate - dividend) * grid.first[i].below),
                        duration * (variance / 2 * grid.second[i].above + (rate - dividend) * grid.first[i].above)};
      const European put(grid.spots[i], rate, dividend, option.volatility, elapsed);
      premium.if_exercised[i] = put.excess_of_payoff;
      by_volatility.if_exercised[i] = -put.density * std::sqrt(elapsed);
      by_rate.if_exercised[i] = -european_rho(put, elapsed);
    }
    premium.start_step(duration, [](int) { return 0.0; });
    system.solve_with_exercise(premium, is_exercised);
    by_volatility.start_step(duration, [&](int i) { return option.volatility * second(i); });
    system.solve(by_volatility, is_exercised);
    by_rate.start_step(duration, [&](int i) { return is_put ? first(i) - premium.now[i] : -first(i); });
    system.solve(by_rate, is_exercised);
  }

  const int centre = grid.centre;
  if (is_exercised[centre] != 0) {
    return {.delta = is_put ? -1.0 : 1.0};
  }
  const European put(spot, rate, dividend, option.volatility, option.expiry);
  const double value = premium.now[centre] + put.strike_leg - put.share_leg;
  const double slope = first(centre) - put.share_leg;
  const double curvature = second(centre) + put.density / std::sqrt(variance * option.expiry);
  return {.delta = unit / option.spot * (is_put ? slope : value - slope),
          .gamma = unit / option.spot * curvature / option.spot,
          .vega = unit * (by_volatility.now[centre] + put.density * std::sqrt(option.expiry)),
          .theta = unit * (rate * value - (rate - dividend) * slope - variance / 2 * curvature),
          .rho = unit * (by_rate.now[centre] + european_rho(put, option.expiry))};
}

}  // namespace certa::testing

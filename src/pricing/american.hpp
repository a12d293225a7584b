// Americans: the European plus what early exercise earns, which is an integral over the exercise boundary.
#pragma once

#include "certa/random.hpp"
#include "pricing/exercise_boundary.hpp"
#include "pricing/fields.hpp"

namespace certa::pricing {

struct AmericanScratch {
  BoundaryScratch upper, lower;
};

/// With its first two derivatives by the spot.
struct Slopes {
  double value, first, second;
};

struct AmericanQuote {
  Quote<double> quote;
  double delta, gamma;
  bool is_exercised;
};

/// A put of strike 1.
template <class Team>
class AmericanPut {
 public:
  struct Premium {
    Slopes slopes;
    double error;
    bool is_exercised;
  };

  CERTA_INLINE AmericanPut(const BoundaryRules& rules, AmericanScratch& scratch, PutTerms terms, double expiry)
      : terms_(terms),
        expiry_(expiry),
        has_two_(terms.rate < 0),
        settling_(terms.rate + 0.5 * terms.drift() * terms.drift() / (terms.volatility * terms.volatility)),
        log_start_(terms.rate > 0 && terms.dividend > terms.rate ? log(terms.rate / terms.dividend) : 0),
        log_lowest_(has_two_ ? log(terms.rate / terms.dividend) : log_of_perpetual()),
        upper_(rules, scratch.upper, terms, 1, log_start_, clamp(log_start_ - log_lowest_, 0.0, 40.0)),
        lower_(rules, scratch.lower, terms, -1, log_lowest_, fmin(-log_lowest_, 40.0)) {}

  CERTA_INLINE Premium premium(double spot, double tolerance, bool wants_slopes) {
    const double log_spot = log(spot);
    if (!has_two_ && log_spot <= log_lowest_) {
      return {{}, 0, true};
    }
    // The boundary nears the perpetual one at the rate `settling_`.
    const double settled = settling_ > 0 ? (2 - log(fmin(tolerance, 1e-4))) / settling_ : HUGE_VAL;
    double horizon = fmin(expiry_, settled);
    horizon = has_two_ ? latest_meeting(horizon) : horizon;
    const double growth = exp(fmax(-terms_.rate, 0.0) * expiry_);
    const double goal = tolerance / growth;
    double miss = 0;
    double meeting = expiry_;
    for (int level = 0; level < BoundaryRules::levels; ++level) {
      for (int side = 0; side < (has_two_ ? 2 : 1); ++side) {
        solve(side == 0 ? upper_ : lower_, level, horizon, goal);
      }
      meeting = has_two_ ? find_meeting(horizon, horizon == fmin(expiry_, settled)) : expiry_;
      miss = 0;
      for (int side = 0; side < (has_two_ ? 2 : 1); ++side) {
        miss = fmax(miss, 1.5 * (side == 0 ? upper_ : lower_).largest_miss(fmin(meeting, horizon)));
      }
      if (!has_two_ && is_safely_inside(log_spot, miss)) {
        return {{}, 0, true};
      }
      if (miss < 0.8 * goal) {
        break;
      }
      horizon = fmin(horizon, 1.05 * meeting);
    }
    const double error =
        growth * miss +
        (expiry_ > settled ? exp(-settling_ * settled) * (log_start_ - upper_.at_root_of(sqrt(horizon))) : 0);
    const double root = sqrt(expiry_);
    if (meeting == expiry_ && log_spot <= upper_.at_root_of(root) &&
        (!has_two_ || log_spot >= lower_.at_root_of(root))) {
      return {{}, error, true};
    }
    Premium total{{}, error, false};
    integrate(total, log_spot, expiry_ - meeting, 0.02 * tolerance, wants_slopes);
    return total;
  }

 private:
  using Real = typename Team::Real;

  CERTA_INLINE double log_of_perpetual() const {
    const double drift = terms_.drift();
    const double root = terms_.volatility * sqrt(2 * settling_);
    return -std::log1p(drift > 0 ? terms_.volatility * terms_.volatility / (drift + root)
                                 : (root - drift) / fmax(2 * terms_.rate, 1e-280));
  }

  /// Beyond it the European is above the payoff at every spot.
  CERTA_INLINE double latest_meeting(double horizon) const {
    const auto quantile = [](double exponent) {
      return -normal_quantile(clamp(-expm1(exponent), 1e-300, 1 - epsilon));
    };
    const auto is_open = [&](double time) {
      return quantile(terms_.dividend * time) + terms_.volatility * sqrt(time) < quantile(terms_.rate * time);
    };
    double shrink = 1e-16;
    for (int round = 0; round < 12; ++round) {
      shrink = sqrt(shrink);
      horizon *= is_open(horizon * shrink) ? 1 : shrink;
    }
    return horizon;
  }

  /// The expiry if they stay apart to the end.
  CERTA_INLINE double find_meeting(double horizon, bool horizon_is_the_end) const {
    double root = sqrt(horizon);
    if (upper_.at_root_of(root) > lower_.at_root_of(root)) {
      return horizon_is_the_end ? expiry_ : horizon;
    }
    double step = root;
    for (int round = 0; round < 24; ++round) {
      step /= 2;
      root -= upper_.at_root_of(root - step) > lower_.at_root_of(root - step) ? 0 : step;
    }
    return root * root;
  }

  CERTA_INLINE static void solve(ExerciseBoundary<Team>& boundary, int level, double horizon, double goal) {
    boundary.start_level(level, horizon);
    // A level's own error makes it pointless to go far below these.
    const double enough = fmax(0.35 * goal, level == 0 ? 1e-7 : level == 1 ? 3e-9 : level == 2 ? 1e-10 : 1e-13);
    for (int round = 0; round < (level < 2 ? 24 : 48) && boundary.improve() > enough; ++round) {
    }
  }

  /// The value leaves the payoff with a known curvature, so a small miss confines the true boundary.
  CERTA_INLINE bool is_safely_inside(double log_spot, double miss) const {
    const double log_boundary = upper_.at_root_of(sqrt(expiry_));
    const double gain = terms_.rate - terms_.dividend * exp(log_boundary);
    return gain > 0 &&
           log_spot < log_boundary - 8 * terms_.volatility * sqrt(miss / gain) - 0.02 * (log_start_ - log_boundary);
  }

  struct Earnings {
    Real value = 0.0, first = 0.0, second = 0.0;
  };

  /// Adds the rate at which exercise below a boundary earns, after a wait.
  CERTA_INLINE void add_earnings(Earnings& sums, Real weight, double log_spot, Real wait, Real log_boundary,
                                 bool wants_slopes) const {
    const auto [rate, dividend, volatility] = terms_;
    const Real spread = volatility * sqrt(wait);
    const Real d = clamp((log_spot - log_boundary + terms_.drift() * wait) / spread, Real(-1e9), Real(1e9));
    const Real discount = weight * exp(-rate * wait);
    const Real share = dividend * weight * exp(log_spot - dividend * wait) * normal_cdf(-(d + spread));
    sums.value = sums.value + rate * discount * normal_cdf(-d) - share;
    if (wants_slopes) {
      const Real density = normal_density(0) * discount * exp(-0.5 * d * d) / spread;
      const Real gain = rate - dividend * exp(log_boundary);
      sums.first = sums.first - share - gain * density;
      sums.second = sums.second + density * (rate + gain * d / spread);
    }
  }

  /// Over waits from `first` to the expiry, by the tanh-sinh rule, which crowds towards the ends of each piece. A piece
  /// ends where the drift alone would carry the spot to a boundary. The slopes are in the spot's own units.
  CERTA_INLINE void integrate(Premium& total, double log_spot, double first, double tolerance,
                              bool wants_slopes) const {
    double cuts[4] = {first, first, first, expiry_};
    for (int side = 0; side < (has_two_ ? 2 : 1); ++side) {
      const double wait = ((side == 0 ? upper_ : lower_).at_root_of(sqrt(expiry_ - first)) - log_spot) / terms_.drift();
      cuts[1 + side] =
          wait > first && wait < expiry_ && 2 * terms_.volatility < fabs(terms_.drift()) * sqrt(wait) ? wait : first;
    }
    const double earlier = fmin(cuts[1], cuts[2]);
    cuts[2] = fmax(cuts[1], cuts[2]);
    cuts[1] = earlier;
    for (int piece = 0; piece < 3; ++piece) {
      const double length = cuts[piece + 1] - cuts[piece];
      Earnings sums;
      Slopes found{};
      for (int level = 0; length > 0; ++level) {
        const int count = 48 << (level == 0 ? 0 : level - 1);
        const double spacing = 6.4 / count;
        for (int j = 0; j < count; j += Team::size) {
          const Real rise = exp((Team::index() + (j + (level == 0 ? 0 : 0.5))) * spacing - 3.2);
          const Real odds = exp(0.5 * pi * (rise - 1.0 / rise));
          const Real rest = 1.0 / (1.0 + odds);
          const Real weight = 0.5 * pi * length * (rise + 1.0 / rise) * odds * rest * rest;
          const Real wait = cuts[piece] + length * odds * rest;
          const Real root = sqrt(expiry_ - cuts[piece + 1] + length * rest);
          for (int side = 0; side < (has_two_ ? 2 : 1); ++side) {
            add_earnings(sums, side == 0 ? weight : -weight, log_spot, wait,
                         (side == 0 ? upper_ : lower_).at_root_of(root), wants_slopes);
          }
        }
        const double step = level == 0 ? spacing : spacing / 2;
        const Slopes before = found;
        found = {step * Team::sum(sums.value), step * Team::sum(sums.first), step * Team::sum(sums.second)};
        const double change = fabs(found.value - before.value);
        if (level == 6 || (level > 0 && change < tolerance &&
                           fabs(found.second - before.second) <= 1e-6 * (1 + fabs(found.second)))) {
          total.error += change + tolerance;
          break;
        }
      }
      total.slopes = {total.slopes.value + found.value, total.slopes.first + found.first,
                      total.slopes.second + found.second};
    }
  }

  PutTerms terms_;
  double expiry_;
  bool has_two_;
  double settling_, log_start_, log_lowest_;
  ExerciseBoundary<Team> upper_, lower_;
};

/// `tolerance` is a fraction of spot. A call is a put with spot and strike, and rate and dividend, exchanged.
template <class Team>
CERTA_INLINE AmericanQuote american_quote(const BoundaryRules& rules, AmericanScratch& scratch, const Option& option,
                                          double tolerance, bool wants_slopes) {
  const bool is_put = option.type == OptionType::put;
  const double unit = is_put ? fmax(option.strike, 1e-60) : option.spot;
  const double spot = (is_put ? option.spot : fmax(option.strike, 1e-60)) / unit;
  const double expiry = fmax(option.expiry, 1e-30);
  const double least_spread = 1e-11;
  const PutTerms terms{is_put ? option.rate : option.dividend, is_put ? option.dividend : option.rate,
                       fmax(option.volatility, least_spread / sqrt(expiry))};

  const double spread = terms.volatility * sqrt(expiry);
  const double d = (log(spot) + terms.drift() * expiry) / spread;
  const double forward = spot * exp(-terms.dividend * expiry);
  const double discount = exp(-terms.rate * expiry);
  const double share = forward * normal_cdf(-d - spread);
  const double european = discount * normal_cdf(-d) - share;
  const double rounding =
      epsilon * conditioning_of(option.rate, option.dividend, expiry) * (discount + 1) +
      (terms.volatility > option.volatility ? least_spread * fmin(forward + spot, discount + 1) : 0);

  typename AmericanPut<Team>::Premium premium{};
  if (terms.rate > 0 || terms.dividend < terms.rate) {
    premium = AmericanPut<Team>(rules, scratch, terms, expiry)
                  .premium(spot, fmax(tolerance * option.spot / unit - rounding, 1e-13), wants_slopes);
  }
  const double payoff = is_put ? option.strike - option.spot : option.spot - option.strike;
  if (premium.is_exercised && premium.error < 1) {
    return {{fmax(payoff, 0.0), unit * (premium.error + epsilon), 0}, sign_of(option), 0, true};
  }
  const Slopes put{european + premium.slopes.value, premium.slopes.first - share,
                   premium.slopes.second + forward * normal_density(d + spread) / spread};
  const double low = fmax(fmax(unit * european, payoff), 0.0);
  const double high = unit * fmax(discount, 1.0);
  if (!(unit * premium.error < high && std::isfinite(put.value + put.first + put.second))) {
    return {{low, high - low + unit * rounding, 0}, 0, 0, false};
  }
  return {limited({unit * put.value, unit * (premium.error + rounding)}, low, high),
          unit / option.spot * (is_put ? put.first : put.value - put.first),
          unit / option.spot * put.second / option.spot, false};
}

/// On SIMD lanes.
AmericanQuote american_quote_on_cpu(const Option& option, double tolerance, bool wants_slopes);

}  // namespace certa::pricing

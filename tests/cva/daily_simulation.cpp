#include "cva/daily_simulation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>
#include <thread>

#include "certa/random.hpp"
#include "cpu/thread_pool.hpp"

namespace certa::testing {
namespace {

constexpr double day = 1.0 / 365;
constexpr int replicates = 32;
enum Driver { usd, eur, fx, drivers };

int day_of(const Time& time) { return static_cast<int>(std::lround(time.years * 365)); }
double normal(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }

/// A call if `sign` is 1 and a put if it is -1, on two present values.
double black(double sign, double asset, double strike, double variance) {
  if (variance <= 0) {
    return std::max(sign * (asset - strike), 0.0);
  }
  const double deviation = std::sqrt(variance);
  const double d = std::log(asset / strike) / deviation + deviation / 2;
  return sign * (asset * normal(sign * d) - strike * normal(sign * (d - deviation)));
}

/// The short rate is x plus a function of time, with dx = -a x dt + sigma dW (Brigo and Mercurio, sections 3.3
/// and 4.2).
struct HullWhite {
  HullWhite(const RateModel& model, int days)
      : rate(model.curve.zero_rates[0]), a(model.mean_reversion), sigma(model.volatility.values[0]) {
    for (int span = 0; span <= days; ++span) {
      b.push_back((1 - std::exp(-a * span * day)) / a);
      integral_variance.push_back(sigma * sigma / (a * a) *
                                  (span * day - 2 * b.back() + (1 - std::exp(-2 * a * span * day)) / (2 * a)));
    }
  }

  double bond(int now, int maturity, double x) const {
    const int span = maturity - now;
    return std::exp(-rate * span * day - b[span] * x +
                    (integral_variance[span] - integral_variance[maturity] + integral_variance[now]) / 2);
  }

  double rate, a, sigma;
  /// By the days to maturity.
  std::vector<double> b, integral_variance;
};

/// Pays `amount` at `end`, and the floating interest on `notional` from `start`.
struct Coupon {
  int currency, start, end;
  double amount, notional;
};

struct Instrument {
  const Trade* trade;
  double position;
  /// What a swap or a forward pays, or what exercising an option brings.
  std::vector<Coupon> coupons{};
  int expiry = 0;
  /// Of an FX forward's logarithm, by the days to expiry.
  std::vector<double> forward_variances{};
  /// The x at which a swaption's swap is worth nothing.
  double critical_x = 0;
};

struct Path {
  /// By day: each currency's x, the value of one unit of it, and the discount factor.
  std::array<std::vector<double>, 2> x, unit;
  std::vector<double> discount;
};

class Simulator {
 public:
  explicit Simulator(const CvaRun& run) : run_(run) {
    for (const Trade& trade : run.trades) {
      maturity_ = std::max(maturity_, day_of(trade.maturity));
    }
    days_ = maturity_ + (run.collateral.empty() ? 0 : run.collateral[0].margin_period_days);
    models_ = {HullWhite(run.rates.at("USD"), days_), HullWhite(run.rates.at("EUR"), days_)};
    for (const Trade& trade : run.trades) {
      instruments_.push_back(instrument_of(trade));
    }
    std::vector<double> times(days_);
    std::ranges::generate(times, [i = 0]() mutable { return ++i * day; });
    bridge_ = brownian_bridge(times);
  }

  int days() const { return days_; }
  int maturity() const { return maturity_; }

  /// Discounted EE and ENE, by day, side of that day's payments, and sign.
  std::vector<double> mean_exposures(int replicate, int paths) const {
    std::vector<double> sums(std::size_t{4} * (days_ + 1));
    std::mt19937_64 generator(run_.simulation.seed * replicates + replicate);
    for (int point = 0; point < paths; ++point) {
      const Path path = simulate(replicate, point, generator);
      std::array<std::vector<double>, 2> values;
      for (int now = 0; now <= days_; ++now) {
        const auto [before, paid] = value(path, now);
        values[0].push_back(before);
        values[1].push_back(before - paid);
      }
      for (const int side : {0, 1}) {
        double balance = run_.collateral.empty() ? 0 : called_for(values[1][0]);
        for (int now = 0; now <= days_; ++now) {
          balance = balance_at(now, side, values[side], balance);
          const double exposure = (values[side][now] - balance) * path.discount[now] / paths;
          sums[(now * 2 + side) * 2 + (exposure > 0 ? 0 : 1)] += std::fabs(exposure);
        }
      }
    }
    return sums;
  }

 private:
  double correlation(int row, int column) const { return run_.correlation.matrix[row][column]; }
  double fx_volatility() const { return run_.fx.at("EURUSD").volatility.values[0]; }

  Instrument instrument_of(const Trade& trade) const {
    const int end = day_of(trade.maturity);
    const bool is_long = trade.direction == Direction::bought || trade.direction == Direction::receiver;
    Instrument instrument{.trade = &trade, .position = is_long ? 1.0 : -1.0};
    if (trade.type == TradeType::fx_forward || trade.type == TradeType::fx_option) {
      instrument.coupons = {{eur, end, end, trade.notional, 0}, {usd, end, end, -trade.notional * trade.strike, 0}};
      instrument.forward_variances = {0};
      for (int span = 1; span <= end; ++span) {
        const auto bond_volatility = [&](int currency) {
          return models_[currency].sigma * (models_[currency].b[span] + models_[currency].b[span - 1]) / 2;
        };
        const std::array<double, drivers> loads{bond_volatility(usd), -bond_volatility(eur), fx_volatility()};
        double variance = instrument.forward_variances.back();
        for (int i = 0; i < drivers * drivers; ++i) {
          variance += loads[i / drivers] * loads[i % drivers] * correlation(i / drivers, i % drivers) * day;
        }
        instrument.forward_variances.push_back(variance);
      }
      return instrument;
    }
    const int currency = trade.currency == "USD" ? usd : eur;
    const int period = 365 / trade.payments_per_year;
    instrument.expiry = day_of(trade.start);
    for (int paid = end; paid > instrument.expiry; paid -= period) {
      const int start = std::max(paid - period, instrument.expiry);
      instrument.coupons.push_back({currency, start, paid,
                                    trade.notional * trade.fixed_rate.value_or(0) * (paid - start) * day,
                                    -trade.notional});
    }
    for (int bit = 1; bit < 50 && trade.type == TradeType::swaption; ++bit) {
      const double step = std::ldexp(1.0, -bit);
      double fixed_bond = trade.notional * models_[currency].bond(instrument.expiry, end, instrument.critical_x);
      for (const Coupon& coupon : instrument.coupons) {
        fixed_bond += coupon.amount * models_[currency].bond(instrument.expiry, coupon.end, instrument.critical_x);
      }
      instrument.critical_x += fixed_bond > trade.notional ? step : -step;
    }
    return instrument;
  }

  /// Sobol points take the first steps of the bridge, and a Mersenne twister the rest.
  Path simulate(int replicate, int point, std::mt19937_64& generator) const {
    std::array<std::vector<double>, drivers> motions;
    for (int driver = 0; driver < drivers; ++driver) {
      motions[driver].resize(days_ + 1);
      const auto draw = [&](int step) {
        return step < sobol_steps ? normal_quantile(sobol_uniform(directions_.data(), ~run_.simulation.seed, replicate,
                                                                  point, step * drivers + driver))
                                  : normal_quantile((static_cast<double>(generator() >> 12) + 0.5) * 0x1p-52);
      };
      brownian_path(bridge_.data(), days_, draw, &motions[driver][1]);
    }
    // The Cholesky factor of the correlations.
    const double eur_own = std::sqrt(1 - std::pow(correlation(usd, eur), 2));
    const double fx_on_eur = (correlation(eur, fx) - correlation(usd, eur) * correlation(usd, fx)) / eur_own;
    const double fx_own = std::sqrt(1 - std::pow(correlation(usd, fx), 2) - fx_on_eur * fx_on_eur);
    for (int now = 1; now <= days_; ++now) {
      motions[fx][now] =
          correlation(usd, fx) * motions[usd][now] + fx_on_eur * motions[eur][now] + fx_own * motions[fx][now];
      motions[eur][now] = correlation(usd, eur) * motions[usd][now] + eur_own * motions[eur][now];
    }

    Path path;
    std::array<std::vector<double>, 2> log_accounts;
    for (const int currency : {usd, eur}) {
      const HullWhite& model = models_[currency];
      const double quanto_drift = currency == eur ? -correlation(eur, fx) * fx_volatility() * day : 0;
      const double half_decay = std::exp(-model.a * day / 2);
      std::vector<double>& x = path.x[currency] = {0};
      double integral = 0;
      log_accounts[currency] = {0};
      for (int now = 1; now <= days_; ++now) {
        const double move = motions[currency][now] - motions[currency][now - 1] + quanto_drift;
        x.push_back((x.back() * half_decay + model.sigma * move) * half_decay);
        integral += (x[now - 1] + x[now]) * day / 2;
        log_accounts[currency].push_back(model.rate * now * day + model.integral_variance[now] / 2 + integral);
      }
    }
    const double spot = run_.fx.at("EURUSD").spot;
    const double volatility = fx_volatility();
    path.unit[usd].assign(days_ + 1, 1);
    for (int now = 0; now <= days_; ++now) {
      path.discount.push_back(std::exp(-log_accounts[usd][now]));
      path.unit[eur].push_back(spot * std::exp(log_accounts[usd][now] - log_accounts[eur][now] +
                                               volatility * (motions[fx][now] - volatility * now * day / 2)));
    }
    return path;
  }

  double bond(const Path& path, int currency, int now, int maturity) const {
    return models_[currency].bond(now, maturity, path.x[currency][now]);
  }

  double coupon_value(const Path& path, const Coupon& coupon, int now) const {
    const double to_end = bond(path, coupon.currency, now, coupon.end);
    const double grown = coupon.notional == 0  ? 0
                         : now <= coupon.start ? bond(path, coupon.currency, now, coupon.start)
                                               : to_end / bond(path, coupon.currency, coupon.start, coupon.end);
    return path.unit[coupon.currency][now] * (coupon.amount * to_end + coupon.notional * (grown - to_end));
  }

  /// Jamshidian's sum of options on bonds. A receiver is a call.
  double swaption_value(const Path& path, const Instrument& instrument, double sign, int now) const {
    const int currency = instrument.coupons[0].currency;
    const HullWhite& model = models_[currency];
    const double variance =
        model.sigma * model.sigma * (1 - std::exp(-2 * model.a * (instrument.expiry - now) * day)) / (2 * model.a);
    const double to_expiry = bond(path, currency, now, instrument.expiry);
    double sum = 0;
    for (const Coupon& coupon : instrument.coupons) {
      const double strike = model.bond(instrument.expiry, coupon.end, instrument.critical_x);
      sum += (coupon.amount + (&coupon == instrument.coupons.data() ? instrument.trade->notional : 0)) *
             black(sign, bond(path, currency, now, coupon.end), strike * to_expiry,
                   variance * std::pow(model.b[coupon.end - instrument.expiry], 2));
    }
    return path.unit[currency][now] * sum;
  }

  /// The value before the day's payments, and those payments.
  std::pair<double, double> value(const Path& path, int now) const {
    double before = 0;
    double paid = 0;
    for (const Instrument& instrument : instruments_) {
      const Trade& trade = *instrument.trade;
      const double sign = trade.option == OptionRight::call || trade.option == OptionRight::receiver ? 1 : -1;
      const int end = instrument.coupons[0].end;
      double position = instrument.position;
      if (now > end) {
        continue;
      }
      if (trade.type == TradeType::fx_option) {
        const double option =
            position * black(sign, coupon_value(path, instrument.coupons[0], now),
                             -coupon_value(path, instrument.coupons[1], now), instrument.forward_variances[end - now]);
        before += option;
        paid += now == end ? option : 0;
        continue;
      }
      if (trade.type == TradeType::swaption && now <= instrument.expiry) {
        before += position * swaption_value(path, instrument, sign, now);
        continue;
      }
      if (trade.type == TradeType::swaption) {
        position *=
            sign * (instrument.critical_x - path.x[instrument.coupons[0].currency][instrument.expiry]) > 0 ? sign : 0;
      }
      for (const Coupon& coupon : instrument.coupons) {
        const double worth = now <= coupon.end ? position * coupon_value(path, coupon, now) : 0;
        before += worth;
        paid += now == coupon.end ? worth : 0;
      }
    }
    return {before, paid};
  }

  double called_for(double value) const {
    const Collateral& terms = run_.collateral[0];
    const double owed = value + terms.independent_amount;
    return owed >= 0 ? std::max(owed - terms.threshold_receive, 0.0) : std::min(owed + terms.threshold_pay, 0.0);
  }

  /// There is a call every day, on the value a margin period before.
  double balance_at(int now, int side, const std::vector<double>& values, double balance) const {
    if (run_.collateral.empty()) {
      return 0;
    }
    const int called = now - run_.collateral[0].margin_period_days;
    if (called + side > maturity_) {
      return 0;
    }
    const double target = called > 0 ? called_for(values[called]) : balance;
    return std::fabs(target - balance) >= run_.collateral[0].minimum_transfer ? target : balance;
  }

  static constexpr int sobol_steps = 64;
  const CvaRun& run_;
  int maturity_ = 0, days_ = 0;
  std::vector<HullWhite> models_;
  std::vector<Instrument> instruments_;
  std::vector<BridgeStep> bridge_;
  std::vector<std::uint32_t> directions_ = sobol_directions(sobol_steps * drivers);
};

std::vector<double> survival_by_day(const Credit& credit, int days) {
  std::vector<double> survival{1};
  std::size_t quote = 0;
  for (int now = 0; now < days; ++now) {
    quote += quote + 1 < credit.times.size() && now >= day_of(credit.times[quote]) ? 1 : 0;
    survival.push_back(survival.back() * std::exp(-credit.hazard_rates[quote] * day));
  }
  return survival;
}

Figure mean_and_error(const std::array<double, replicates>& samples) {
  double mean = 0;
  double squares = 0;
  for (const double sample : samples) {
    mean += sample / replicates;
  }
  for (const double sample : samples) {
    squares += (sample - mean) * (sample - mean);
  }
  return {mean, std::sqrt(squares / (replicates - 1) / replicates)};
}

using Exposures = std::array<std::vector<double>, replicates>;

/// Each replicate gives its own EE at the time of the running maximum of the selectors' mean.
Figure eepe_of(const Exposures& exposures, double rate, int window, const std::function<bool(int, int)>& chooses_for) {
  std::array<double, replicates> samples{};
  for (int replicate = 0; replicate < replicates; ++replicate) {
    double peak = -1;
    double replicate_peak = 0;
    for (int half_day = 1; half_day <= 2 * window; ++half_day) {
      const int now = half_day / 2;
      const auto ee = [&](int of) { return exposures[of][std::size_t{2} * half_day] * std::exp(rate * now * day); };
      double sum = 0;
      for (int selector = 0; selector < replicates; ++selector) {
        sum += chooses_for(selector, replicate) ? ee(selector) : 0;
      }
      replicate_peak = sum > peak ? ee(replicate) : replicate_peak;
      peak = std::max(peak, sum);
      samples[replicate] += replicate_peak / (2 * window);
    }
  }
  return mean_and_error(samples);
}

/// The true value lies between what all replicates choose and what the other half of them chooses.
Figure eepe_of(const Exposures& exposures, double rate, int window) {
  const Figure high = eepe_of(exposures, rate, window, [](int, int) { return true; });
  const Figure low =
      eepe_of(exposures, rate, window, [](int selector, int replicate) { return (selector + replicate) % 2 == 1; });
  return {(high.value + low.value) / 2, std::hypot(high.error, (high.value - low.value) / 2)};
}

}  // namespace

DailyFigures simulate_daily(const CvaRun& run, int paths) {
  const Simulator simulator(run);
  Exposures exposures;
  cpu::parallel_for(static_cast<int>(std::thread::hardware_concurrency()), replicates, [&](std::int64_t replicate) {
    exposures[replicate] = simulator.mean_exposures(static_cast<int>(replicate), paths / replicates);
  });

  const Credit& their_credit = run.counterparties[0].credit;
  const Credit our_credit = run.bank.credit.value_or(Credit{.hazard_rates = {0}});
  const std::vector<double> theirs = survival_by_day(their_credit, simulator.days());
  const std::vector<double> ours = survival_by_day(our_credit, simulator.days());
  const auto integral = [&](int sign, double factor, const auto& weight_of_day) {
    std::array<double, replicates> samples{};
    for (int replicate = 0; replicate < replicates; ++replicate) {
      for (int now = 0; now < simulator.days(); ++now) {
        const double* const after_payments = &exposures[replicate][(now * 2 + 1) * 2 + sign];
        samples[replicate] += factor * weight_of_day(now) * (after_payments[0] + after_payments[2]) / 2;
      }
    }
    return mean_and_error(samples);
  };
  const auto both_survive = [&](int now) {
    return (theirs[now] * ours[now] + theirs[now + 1] * ours[now + 1]) * day / 2;
  };
  return {integral(0, 1 - their_credit.recovery, [&](int now) { return theirs[now] - theirs[now + 1]; }),
          integral(1, 1 - our_credit.recovery, [&](int now) { return ours[now] - ours[now + 1]; }),
          integral(0, run.bank.borrowing_spread, both_survive), integral(1, run.bank.lending_spread, both_survive),
          eepe_of(exposures, run.rates.at("USD").curve.zero_rates[0], std::min(simulator.maturity(), 365))};
}

}  // namespace certa::testing

#include "cva/reference.hpp"

#include "cva/validated_run.hpp"
#include "xva/simulation/simulation_grid.hpp"

namespace certa::testing {
namespace {

using namespace std::chrono;

/// Values trades on one of the engine's paths, by the textbook formulas. Times are days from today.
class ReferencePath {
 public:
  ReferencePath(const CvaRun& run, const xva::SimulationGrid& grid, std::int64_t path) : run_(run), grid_(grid) {
    states_ = grid.path(path, storage_);
  }

  int day_of(const Time& time) const {
    return time.date ? static_cast<int>((sys_days(*time.date) - sys_days(*run_.valuation_date)).count()) : 0;
  }

  double account(const std::string& currency, int now) const {
    const double h = loading(currency, now);
    return std::exp(zero_rate(currency) * now / 365 + h * rate(currency, now) + h * h * variance(currency, now) / 2);
  }

  double value(const Trade& trade, int now) const {
    const double sign = trade.direction == Direction::receiver || trade.direction == Direction::bought ? 1 : -1;
    const int end = day_of(trade.maturity);
    const int float_frequency =
        trade.float_payments_per_year > 0 ? trade.float_payments_per_year : trade.payments_per_year;
    switch (trade.type) {
      case TradeType::fixed_flow: return sign * trade.notional * payment(trade.currency, now, end);
      case TradeType::fx_forward:
        return sign * trade.notional * (payment(trade.currency, now, end) - trade.strike * payment("USD", now, end));
      case TradeType::floating_flow:
        return sign * trade.notional *
               coupon(trade, {trade.currency, {}, trade.index, trade.spread}, now, day_of(trade.start), end) *
               payment(trade.currency, now, end);
      case TradeType::swap:
        return sign * (leg(trade, {trade.currency, trade.fixed_rate}, trade.payments_per_year, now) -
                       leg(trade, {trade.currency, {}, trade.index, trade.spread}, float_frequency, now));
      default:
        return sign *
               (leg(trade, {trade.currency, trade.fixed_rate, trade.index, trade.spread, true},
                    trade.fixed_rate ? trade.payments_per_year : float_frequency, now) -
                (trade.resets ? resetting_leg(trade, now)
                              : trade.other_notional / notional(trade, day_of(trade.start)) *
                                    leg(trade, {"USD", {}, "", trade.other_spread, true}, float_frequency, now)));
    }
  }

 private:
  struct Terms {
    std::string currency;
    std::optional<double> fixed_rate;
    std::string index{};
    double spread = 0;
    bool exchanges = false;
  };

  int node(int now) const { return grid_.find(now / 365.0); }
  double zero_rate(const std::string& currency) const { return run_.rates.at(currency).curve.zero_rates[0]; }
  double rate(const std::string& currency, int now) const {
    return states_.rate(node(now), currency == "EUR" ? 1 : 0, 0);
  }
  double variance(const std::string& currency, int now) const {
    return states_.moments_at(node(now), currency == "EUR" ? 1 : 0).rate_variance;
  }
  double loading(const std::string& currency, int maturity) const {
    const double a = run_.rates.at(currency).mean_reversion;
    return (1 - std::exp(-a * (maturity - day_of(run_.simulation.times.back())) / 365)) / a;
  }

  double bond(const std::string& currency, int now, int maturity) const {
    const double near = loading(currency, now);
    const double far = loading(currency, maturity);
    return std::exp(-zero_rate(currency) * (maturity - now) / 365 - (far - near) * rate(currency, now) -
                    (far * far - near * near) * variance(currency, now) / 2);
  }

  double fx(const std::string& currency, int now) const {
    return currency == "USD"
               ? 1
               : run_.fx.at("EURUSD").spot *
                     std::exp(states_.at(node(now), 2, 0) - states_.moments_at(node(now), 1).fx_variance / 2) *
                     account("USD", now) / account("EUR", now);
  }

  double payment(const std::string& currency, int now, int paid) const {
    return paid > now ? fx(currency, now) * bond(currency, now, paid) : 0;
  }

  double past(const std::string& index, int when) const {
    for (const Fixing& fixing : run_.fixings) {
      if (fixing.index == index && day_of(fixing.date) == when) {
        return fixing.value;
      }
    }
    return std::nan("");
  }

  double coupon(const Trade& trade, const Terms& terms, int now, int start, int end) const {
    const DayCount day_count = terms.fixed_rate ? trade.day_count : trade.float_day_count;
    const double years = day_count == DayCount::thirty_360
                             ? 1.0 / trade.payments_per_year
                             : (end - start) / (day_count == DayCount::act_360 ? 360.0 : 365.0);
    if (terms.fixed_rate) {
      return *terms.fixed_rate * years;
    }
    if (start < 0) {
      return (past(terms.index.empty() ? terms.currency : terms.index, start) + terms.spread) * years;
    }
    const double basis =
        terms.index.empty() ? 0 : run_.indices.at(terms.index).curve.zero_rates[0] - zero_rate(terms.currency);
    const int seen = std::min(now, start);
    return std::exp(basis * (end - start) / 365) * bond(terms.currency, seen, start) / bond(terms.currency, seen, end) -
           1 + terms.spread * years;
  }

  std::vector<int> schedule(const Trade& trade, int per_year) const {
    std::vector<int> days;
    for (year_month_day date = *trade.start.date; date <= *trade.maturity.date; date += months(12 / per_year)) {
      days.push_back(day_of(date));
    }
    return days;
  }

  double notional(const Trade& trade, int when) const {
    const std::vector<int> days = schedule(trade, trade.payments_per_year);
    return when >= days.back()       ? 0
           : trade.notionals.empty() ? trade.notional
                                     : trade.notionals[std::ranges::upper_bound(days, when) - days.begin() - 1];
  }

  double leg(const Trade& trade, const Terms& terms, int per_year, int now) const {
    const std::vector<int> days = schedule(trade, per_year);
    double sum = terms.exchanges ? -notional(trade, days[0]) * payment(terms.currency, now, days[0]) : 0;
    for (std::size_t i = 1; i < days.size(); ++i) {
      if (const double owed = notional(trade, days[i - 1]); days[i] > now) {
        const double repaid = terms.exchanges ? owed - notional(trade, days[i]) : 0;
        sum +=
            (owed * coupon(trade, terms, now, days[i - 1], days[i]) + repaid) * payment(terms.currency, now, days[i]);
      }
    }
    return sum;
  }

  /// A period that has not begun lends at the floating rate, which is worth nothing.
  double resetting_leg(const Trade& trade, int now) const {
    const std::vector<int> days = schedule(trade, trade.payments_per_year);
    const auto end = std::ranges::upper_bound(days, now);
    if (end == days.begin() || end == days.end()) {
      return 0;
    }
    const int start = *(end - 1);
    return trade.notional * (start < 0 ? past("EURUSD", start) : fx("EUR", start)) *
           (1 + coupon(trade, {"USD", {}}, now, start, *end)) * payment("USD", now, *end);
  }

  const CvaRun& run_;
  const xva::SimulationGrid& grid_;
  std::vector<double> storage_;
  xva::States states_{};
};

double called_for(const Collateral& terms, double value) {
  const double owed = value + terms.independent_amount;
  return owed >= 0 ? std::max(owed - terms.threshold_receive, 0.0) : std::min(owed + terms.threshold_pay, 0.0);
}

}  // namespace

std::vector<std::vector<PathPoint>> reference_paths(const CvaRun& run) {
  const ValidatedRun validated(run);
  const xva::Market& market = validated.market;
  xva::SimulationGrid grid(validated.model, market.times, run.simulation.seed);
  for (int day = 0; day < market.times.back() * 365; ++day) {
    grid.add(day / 365.0);
  }
  grid.finish(validated.host);

  std::vector<std::vector<PathPoint>> paths(run.simulation.paths);
  for (std::int64_t path = 0; path < run.simulation.paths; ++path) {
    const ReferencePath reference(run, grid, path);
    const auto point_at = [&](int now) {
      PathPoint point{0, 0, reference.account("USD", now), {}};
      for (const Trade& trade : run.trades) {
        point.value += point.trade_values.emplace_back(reference.value(trade, now));
      }
      return point;
    };
    double balance = 0;
    for (const double time : market.times) {
      const int now = static_cast<int>(std::lround(time * 365));
      for (const Collateral& terms : run.collateral) {
        const int called = now - terms.margin_period_days;
        const double target = called_for(terms, point_at(std::max(called, 0)).value);
        if (now == 0) {
          balance = terms.opening_balance.value_or(target);
        } else if (std::ranges::all_of(
                       run.trades, [&](const Trade& trade) { return reference.day_of(trade.maturity) <= called; })) {
          balance = 0;
        } else if (called > 0 && std::fabs(target - balance) >= terms.minimum_transfer) {
          balance = target;
        }
      }
      paths[path].push_back(point_at(now));
      paths[path].back().collateral = balance;
    }
  }
  return paths;
}

}  // namespace certa::testing

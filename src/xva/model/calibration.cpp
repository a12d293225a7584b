// Bootstraps a Hull-White volatility from co-terminal at-the-money swaptions.
//
// A swaption's market price is Bachelier's: annuity x normal volatility x sqrt(expiry / (2 pi)). Its model price
// depends only on the variance of the rate at its expiry, which a root finder solves for. The rise of that variance
// from one expiry to the next gives the constant volatility between them.
//
// The rate here is the state x of states.hpp, and model.cpp gives its dynamics. The model price is Jamshidian's
// (path_pricing.hpp).
#include <fmt/core.h>

#include "math/find_root.hpp"
#include "xva/model/options.hpp"
#include "xva/source.hpp"

namespace certa::xva {
namespace {

/// The variance at which an at-the-money swaption on `fixed`, a leg that pays a rate of 1, has its market price.
double implied_variance(const MarketView& market, const Leg& fixed, double normal_volatility,
                        const runtime::Queue& host) {
  std::vector<PathCashFlow> cash_flows;
  append_cash_flows(cash_flows, market, Legs::of(fixed));
  double annuity = 0;
  for (const PathCashFlow& cash_flow : cash_flows) {
    annuity += cash_flow.flow.value;
  }
  const double start_bond = market.present_value(fixed.currency, fixed.start);
  const double end_bond = market.present_value(fixed.currency, fixed.end);
  // The fixed leg pays the par rate, and the floating leg is worth a bond at its start less a bond at its end.
  for (PathCashFlow& cash_flow : cash_flows) {
    cash_flow.flow.value *= (start_bond - end_bond) / annuity;
  }
  cash_flows.back().flow.value += end_bond;
  cash_flows.push_back(cash_flow_of(
      market, {.value = -start_bond, .time = fixed.start, .until = 0, .currency = fixed.currency}, fixed.currency));

  const double price = annuity * normal_volatility * std::sqrt(fixed.start / (2 * math::pi));
  const auto price_error = [&](double deviation) {
    host.throw_if_cancelled();
    EuropeanOption option{.first_cash_flow = 0,
                          .cash_flow_count = static_cast<int>(cash_flows.size()),
                          .position = 1,
                          .expiry = fixed.start,
                          .end = fixed.end,
                          .is_swaption = true,
                          .variance = deviation * deviation};
    find_boundary(market, option, cash_flows.data());
    double value = 0;
    for (const PathCashFlow& cash_flow : cash_flows) {
      value += cash_flow.flow.value * option.exercise_probability(cash_flow, -option.boundary, option.variance);
    }
    return value - price;
  };
  // At this deviation the logarithm of the last bond has a deviation of 5, and the price is near its limit.
  const double max_deviation = 5 / market.loading_between(fixed.currency, fixed.start, fixed.end);
  return price_error(max_deviation) > 0 ? std::pow(math::find_root(price_error, 0, max_deviation), 2) : HUGE_VAL;
}

}  // namespace

PiecewiseConstant calibrate(const CvaRun& run, const Market& market, int currency, const runtime::Queue& host) {
  const RateModel& rates = run.rates.at(market.currencies[currency]);
  const Calibration& quotes = *rates.calibration;
  const std::string table = fmt::format("rates.{}.calibration", market.currencies[currency]);
  const auto source_of = [&](const char* key) { return Source::of_key(run, fmt::format("{}.{}", table, key)); };
  if (!rates.volatility.values.empty()) {
    source_of("").refuse(fmt::format("{} has both a volatility and a calibration", market.currencies[currency]),
                         "Remove one of them.");
  }
  const std::vector<double> expiries = source_of("expiries").rising_years("expiries", quotes.expiries);
  source_of("expiries").within("the number of expiries", static_cast<double>(expiries.size()), 1, 1000);
  const Source source = source_of("normal_volatilities");
  source.require_count("normal_volatilities", quotes.normal_volatilities.size(), expiries.size(),
                       "Give one for each expiry.");

  Leg fixed{};
  fixed.notional = 1;
  fixed.rate = 1;
  fixed.notionals = -1;
  fixed.currency = fixed.notional_currency = currency;
  fixed.per_year = static_cast<std::int16_t>(
      source_of("payments_per_year").within("payments_per_year", quotes.payments_per_year, 1, 12));
  fixed.is_dated = quotes.maturity.date && 12 % fixed.per_year == 0;
  fixed.end = source_of("maturity").years("maturity", quotes.maturity);
  source_of("maturity")
      .within("maturity", fixed.end, expiries.back() + 1 / days_per_year, HUGE_VAL, "It must follow the last expiry.");

  // The fit must not depend on the reporting dates, even in its last bit.
  const MarketView view = market.view(nullptr, fixed.end);
  const double reversion = rates.mean_reversion;
  PiecewiseConstant volatility{.times = {expiries.begin(), expiries.end() - 1}, .values = {}};
  double variance_so_far = 0;
  for (std::size_t i = 0; i < expiries.size(); ++i) {
    const double previous_expiry = fixed.start;
    fixed.start = expiries[i];
    lay_out_periods(fixed, market.today);
    const double variance = implied_variance(
        view, fixed, source.rate("one of normal_volatilities", quotes.normal_volatilities[i], 1e-6, 0.25), host);
    if (!(variance >= variance_so_far && std::isfinite(variance))) {
      source.refuse(fmt::format("no volatility gives the swaption at {} its normal volatility of {}, which is too {}",
                                text_of(quotes.expiries[i]), quotes.normal_volatilities[i],
                                variance < variance_so_far ? "low after those before it" : "high"),
                    "Check the quote, leave it out, or change mean_reversion.");
    }
    // The variance rises by volatility^2 times the integral of exp(2 a (t - horizon)) between the two expiries, where a
    // is the mean reversion.
    const double span = fixed.start - previous_expiry;
    const double growth = std::fabs(reversion) < 1e-100 ? span : std::expm1(2 * reversion * span) / (2 * reversion);
    volatility.values.push_back(std::sqrt((variance - variance_so_far) /
                                          (growth * std::exp(2 * reversion * (previous_expiry - view.horizon)))));
    variance_so_far = variance;
  }
  return volatility;
}

}  // namespace certa::xva

// Co-terminal swaptions fix the rate's variance at each expiry, one at a time.
#include <fmt/core.h>

#include "math/find_root.hpp"
#include "xva/deal.hpp"
#include "xva/inputs.hpp"
#include "xva/options.hpp"

namespace certa::xva {
namespace {

/// The variance at which an at-the-money swaption on `fixed`, a leg that pays a rate of 1, has its market price.
double implied_variance(const MarketView& market, const Leg& fixed, double normal_volatility) {
  std::vector<Claim> claims;
  append_claims(claims, market, {{fixed}, 1, false});
  double annuity = 0;
  for (const Claim& claim : claims) {
    annuity += claim.flow.value;
  }
  const double first = market.present_value(fixed.currency, fixed.start);
  const double last = market.present_value(fixed.currency, fixed.end);
  for (Claim& claim : claims) {
    claim.flow.value *= (first - last) / annuity;
  }
  claims.back().flow.value += last;
  claims.push_back(claim_of(market, {-first, fixed.start, 0, fixed.currency}, fixed.currency));

  const double price = annuity * normal_volatility * std::sqrt(fixed.start / (2 * math::pi));
  const auto miss = [&](double deviation) {
    Choice choice{0, static_cast<int>(claims.size()), 1, fixed.start, fixed.end, true};
    choice.variance = deviation * deviation;
    find_boundary(market, choice, claims.data());
    double value = 0;
    for (const Claim& claim : claims) {
      value += claim.flow.value * choice.exercise_probability(claim, -choice.boundary, choice.variance);
    }
    return value - price;
  };
  const double most = 5 / market.loading_between(fixed.currency, fixed.start, fixed.end);
  return miss(most) > 0 ? std::pow(math::find_root(miss, 0, most), 2) : HUGE_VAL;
}

}  // namespace

Piecewise calibrate(const CvaRun& run, const Market& market, int currency) {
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
  fixed.notional = fixed.rate = 1;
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
  Piecewise volatility{{expiries.begin(), expiries.end() - 1}, {}};
  double reached = 0;
  for (std::size_t i = 0; i < expiries.size(); ++i) {
    const double before = fixed.start;
    fixed.start = expiries[i];
    lay_out_periods(fixed, market.today);
    const double variance = implied_variance(
        view, fixed, source.rate("one of normal_volatilities", quotes.normal_volatilities[i], 1e-6, 0.25));
    if (!(variance >= reached && std::isfinite(variance))) {
      source.refuse(fmt::format("no volatility gives the swaption at {} its normal volatility of {}, which is too {}",
                                text_of(quotes.expiries[i]), quotes.normal_volatilities[i],
                                variance < reached ? "low after those before it" : "high"),
                    "Check the quote, leave it out, or change mean_reversion.");
    }
    const double span = fixed.start - before;
    const double growth = std::fabs(reversion) < 1e-100 ? span : std::expm1(2 * reversion * span) / (2 * reversion);
    volatility.values.push_back(
        std::sqrt((variance - reached) / (growth * std::exp(2 * reversion * (before - view.horizon)))));
    reached = variance;
  }
  return volatility;
}

}  // namespace certa::xva

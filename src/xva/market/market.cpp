// Validates a run's reporting dates, yield curves and FX spots. Each curve becomes pillars (curve.hpp), which hold the
// integrated rate: -log(discount factor), or zero rate x time.
#include "xva/market/market.hpp"

#include <fmt/format.h>

#include <ranges>

#include "io/text/text.hpp"
#include "xva/source.hpp"

namespace certa::xva {
namespace {

constexpr int max_pillars = 2000;

/// Validates the curve in the run file's `table`, and appends its pillars to the market with a risk factor for each.
Curve add_curve(Market& market, const CvaRun& run, const std::string& table, const YieldCurve& curve,
                RiskFactor factor) {
  const bool has_factors = !curve.discount_factors.empty();
  if (has_factors == !curve.zero_rates.empty()) {
    Source::of_key(run, table)
        .refuse(fmt::format("{} has {}", table, has_factors ? "both zero rates and discount factors" : "no curve"),
                "Give zero_rate, or times with either zero_rates or discount_factors.");
  }
  const std::vector<double>& quotes = has_factors ? curve.discount_factors : curve.zero_rates;
  const bool is_flat = !has_factors && quotes.size() == 1 && curve.times.empty();
  const std::string rates_key = is_flat ? ".zero_rate" : ".zero_rates";
  const std::string key = table + (has_factors ? ".discount_factors" : rates_key);
  const Source source = Source::of_key(run, key);
  const std::vector<double> times =
      is_flat ? std::vector{1.0} : Source::of_key(run, table + ".times").rising_years(table + ".times", curve.times);
  source.require_count(key, quotes.size(), times.size(), "Give one for each of the curve's times.");
  source.within("the number of pillars", static_cast<double>(times.size()), 1, max_pillars);
  const Curve range{.first = static_cast<int>(market.pillars.size()), .count = static_cast<int>(times.size())};
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double integrated_rate = has_factors ? -std::log(source.within(key, quotes[i], 1e-30, 100))
                                               : source.rate(key, quotes[i], -0.5) * times[i];
    market.pillars.push_back({.time = times[i], .integrated_rate = integrated_rate});
    factor.time = is_flat ? std::nullopt : std::optional(times[i]);
    market.factors.push_back(factor);
  }
  // The last forward rate is extrapolated for ever, so it must not make a long bond overflow or vanish.
  const double last_integrated_rate = integrated_rate_at(market.pillars.data(), range, 2 * longest_years);
  source.within(fmt::format("the forward rate that {} ends on", key),
                (last_integrated_rate - market.pillars.back().integrated_rate) / (2 * longest_years - times.back()),
                -0.6, 2);
  return range;
}

/// The advice for an unknown currency. It lists the known codes first, as a mistyped code is likelier than a missing
/// curve.
std::string remedy_for_currency(const CvaRun& run) {
  return fmt::format("Write a code as the run file's [rates] tables have it ({}), or add a table for it.",
                     fmt::join(std::views::keys(run.rates), ", "));
}

std::vector<std::string> currencies_of(const CvaRun& run) {
  if (!run.rates.contains(run.currency)) {
    Source::of_key(run, "currency")
        .refuse(fmt::format("the run's currency, {}, has no curve", io::quoted(run.currency)),
                remedy_for_currency(run));
  }
  std::vector<std::string> currencies{run.currency};
  for (const auto& entry : run.rates) {
    if (entry.first != run.currency) {
      currencies.push_back(entry.first);
    }
  }
  Source::of_key(run, "rates")
      .within("the number of currencies", static_cast<double>(currencies.size()), 1, max_currencies);
  return currencies;
}

void add_spots(Market& market, const CvaRun& run) {
  std::vector<std::string> pairs;
  for (int currency = 1; currency < std::ssize(market.currencies); ++currency) {
    pairs.push_back(market.pair(currency));
  }
  for (const auto& entry : run.fx) {
    if (std::ranges::find(pairs, entry.first) == pairs.end()) {
      Source::of_key(run, "fx." + entry.first)
          .refuse(
              fmt::format("{} is not one of the run's pairs ({})", io::quoted(entry.first), fmt::join(pairs, ", ")),
              fmt::format("Name a currency that has a [rates] table and then {0}, and quote {0} for one unit of it.",
                          run.currency));
    }
  }
  for (int currency = 1; currency < std::ssize(market.currencies); ++currency) {
    const std::string& pair = pairs[currency - 1];
    if (!run.fx.contains(pair)) {
      Source::of_key(run, "rates." + market.currencies[currency])
          .refuse(fmt::format("{} has no FX rate", io::quoted(market.currencies[currency])),
                  fmt::format("Add the table [fx.{}], with spot and volatility.", pair));
    }
    const std::string key = fmt::format("fx.{}.spot", pair);
    market.economies[currency].spot = Source::of_key(run, key).within(key, run.fx.at(pair).spot, 1e-9, 1e9);
    market.factors.push_back({.kind = RiskFactor::Kind::fx, .name = pair});
  }
}

}  // namespace

Market::Market(const CvaRun& run) : currencies(currencies_of(run)) {
  if (run.valuation_date && !run.valuation_date->ok()) {
    Source::of_key(run, "valuation_date")
        .refuse(fmt::format("valuation_date is {}", text_of(*run.valuation_date)), "Give a day of the calendar.");
  }
  today = run.valuation_date ? std::chrono::sys_days(*run.valuation_date) : std::chrono::sys_days();
  const Source grid = Source::of_key(run, "simulation.times");
  const std::vector<Time>& given = run.simulation.times;
  const bool lists_today = !given.empty() && grid.years("simulation.times", given[0]) == 0;
  times = grid.rising_years("simulation.times", {given.begin() + (lists_today ? 1 : 0), given.end()});
  grid.within("the number of simulation.times", static_cast<double>(times.size()), 1, max_dates);
  times.insert(times.begin(), 0);

  for (const std::string& currency : currencies) {
    const RateModel& rates = run.rates.at(currency);
    const std::string key = fmt::format("rates.{}.mean_reversion", currency);
    const Curve discount =
        add_curve(*this, run, "rates." + currency, rates.curve, {.kind = RiskFactor::Kind::discount, .name = currency});
    const double mean_reversion = Source::of_key(run, key).within(key, rates.mean_reversion, -0.5, 2);
    economies.push_back({.discount = discount, .spot = 1, .mean_reversion = mean_reversion});
  }
  for (const auto& [name, index] : run.indices) {
    const auto currency = std::ranges::find(currencies, index.currency);
    if (currency == currencies.end()) {
      Source::of_key(run, fmt::format("indices.{}.currency", name))
          .refuse(
              fmt::format("the index {} is in {}, which has no curve", io::quoted(name), io::quoted(index.currency)),
              remedy_for_currency(run));
    }
    indices[name] = {.currency = static_cast<int>(currency - currencies.begin()),
                     .curve = add_curve(*this, run, "indices." + name, index.curve,
                                        {.kind = RiskFactor::Kind::index, .name = name})};
  }
  add_spots(*this, run);
}

int Market::currency_of(const Source& source, const std::string& code) const {
  const auto found = std::ranges::find(currencies, code);
  if (found == currencies.end()) {
    source.refuse(fmt::format("there is no curve for its currency {}", io::quoted(code)),
                  remedy_for_currency(source.run));
  }
  return static_cast<int>(found - currencies.begin());
}

Curve Market::projection_of(const Source& source, const std::string& index, int currency) const {
  const std::string& code = currencies[currency];
  const auto found = indices.find(index);
  if (!index.empty() && (found == indices.end() || found->second.currency != currency)) {
    source.refuse(
        fmt::format("there is no curve in {} for its index {}", code, io::quoted(index)),
        fmt::format("Add the table [indices.{}] to the run file, with currency = \"{}\".", io::printable(index), code));
  }
  return index.empty() ? economies[currency].discount : found->second.curve;
}

Market Market::shifted(int factor, double sign) const {
  Market market = *this;
  if (factor < std::ssize(pillars)) {
    market.pillars[factor].integrated_rate += sign * basis_point * pillars[factor].time;
  } else {
    market.economies[factor - pillars.size() + 1].spot *= 1 + sign * spot_shift;
  }
  return market;
}

}  // namespace certa::xva

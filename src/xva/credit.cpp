#include "xva/credit.hpp"

#include <fmt/core.h>

#include "math/find_root.hpp"
#include "xva/inputs.hpp"
#include "xva/runner.hpp"

namespace certa::xva {
namespace {

constexpr double highest_hazard = 50;
/// Monthly for a hundred years.
constexpr double max_quotes = 1200;

const std::vector<double>& quotes_of(const Credit& credit) {
  return credit.cds_spreads.empty() ? credit.hazard_rates : credit.cds_spreads;
}

/// The value of 1 a year from `from` to `to` while a name survives, which it has until `from`.
double risky_annuity(const MarketView& market, double from, double to, double hazard) {
  const int steps = static_cast<int>(std::ceil(4 * (to - from)));
  const double step = (to - from) / steps;
  double sum = 0;
  double before = market.present_value(0, from);
  for (int i = 1; i <= steps; ++i) {
    const double after = market.present_value(0, from + i * step);
    const double decay = std::log(before / after) + hazard * step;
    sum += before * std::exp(-hazard * (i - 1) * step) * step * (decay == 0 ? 1 : -std::expm1(-decay) / decay);
    before = after;
  }
  return sum;
}

/// Sets the decays of `pillars`, whose times are set. Premiums accrue continuously. `shift` is added to one quote.
void fill_decays(const MarketView& market, const Credit& credit, Pillar* pillars, int shifted = -1, double shift = 0) {
  Pillar before{0, 0};
  double annuity = 0;
  double protection = 0;
  for (int i = 0; i < std::ssize(quotes_of(credit)); ++i) {
    const double quote = quotes_of(credit)[i] + (i == shifted ? shift : 0);
    double hazard = quote;
    if (!credit.cds_spreads.empty()) {
      const auto further = [&](double rate) {
        return std::exp(-before.decay) * risky_annuity(market, before.time, pillars[i].time, rate);
      };
      const auto value = [&](double rate) {
        return protection - quote * annuity + ((1 - credit.recovery) * rate - quote) * further(rate);
      };
      double high = 0.25;
      while (value(high) < 0 && high <= highest_hazard) {
        high *= 2;
      }
      hazard = value(-0.25) > 0 ? -HUGE_VAL : value(high) < 0 ? HUGE_VAL : math::find_root(value, -0.25, high);
      annuity += further(hazard);
      protection += (1 - credit.recovery) * hazard * further(hazard);
    }
    pillars[i].decay = before.decay + hazard * (pillars[i].time - before.time);
    before = pillars[i];
  }
}

/// `source_of(quote, key)` says where that value stands.
template <class SourceOf>
void build_curve(const MarketView& market, const Credit& credit, const SourceOf& source_of, Pillar* pillars,
                 HazardPiece* pieces) {
  const bool has_spreads = !credit.cds_spreads.empty();
  const std::string_view key = has_spreads ? "cds_spread" : "hazard_rate";
  const std::vector<double>& quotes = quotes_of(credit);
  if (has_spreads == !credit.hazard_rates.empty()) {
    source_of(0, key).refuse(
        has_spreads ? "it has both hazard_rate and cds_spread" : "it has neither hazard_rate nor cds_spread",
        "Give one of them.");
  }
  source_of(0, "recovery")
      .within("recovery", credit.recovery, 0, has_spreads ? 0.99 : 1, "It is a fraction: 0.4 is 40%.");
  source_of(0, key).within("the number of credit quotes", static_cast<double>(quotes.size()), 1, max_quotes);
  if (quotes.size() > 1 || !credit.times.empty()) {
    source_of(0, key).require_count(key, quotes.size(), credit.times.size(), "Give each a time, up to which it holds.");
  }
  for (int i = 0; i < std::ssize(quotes); ++i) {
    source_of(i, key).rate(key, quotes[i], 0, has_spreads ? 1 : highest_hazard);
    pillars[i].time = credit.times.empty()
                          ? 1
                          : source_of(i, "times").next_years("time", credit.times, i, i == 0 ? 0 : pillars[i - 1].time);
  }
  fill_decays(market, credit, pillars);
  for (int i = 0; i < std::ssize(quotes); ++i) {
    const Pillar before = i == 0 ? Pillar{0, 0} : pillars[i - 1];
    const double rise = pillars[i].decay - before.decay;
    pieces[i] = {before.time, i + 1 < std::ssize(quotes) ? pillars[i].time : HUGE_VAL, before.decay,
                 rise / (pillars[i].time - before.time)};
    if (!(rise > -1e-12 && std::isfinite(rise))) {
      source_of(i, key).refuse(
          fmt::format("no hazard rate from 0 to {} gives the cds_spread {}", highest_hazard, quotes[i]),
          "Check it against the spreads before it.");
    }
  }
}

}  // namespace

Credits::Credits(const CvaRun& run, const Market& market, int threads)
    : run_(run), market_(market), ids_(std::ssize(run.counterparties), threads) {
  const auto source_of = [&](const Counterparty& counterparty, std::size_t quote) {
    return Source{run, run.sources.counterparties, quote < counterparty.lines.size() ? counterparty.lines[quote] : 0,
                  "counterparty", counterparty.id};
  };
  int count = 0;
  for (const Counterparty& counterparty : run.counterparties) {
    const int index = static_cast<int>(curves_.size());
    const auto is_same = [&](int other) { return run.counterparties[other].id == counterparty.id; };
    if (ids_.insert(index, std::hash<std::string_view>()(counterparty.id), is_same) != index) {
      source_of(counterparty, 0).refuse("it is listed twice", "List it once, or give each of its rows a time.");
    }
    curves_.push_back({count, static_cast<int>(quotes_of(counterparty.credit).size())});
    count += curves_.back().count;
  }
  const Credit bank = run.bank.credit.value_or(Credit{.hazard_rates = {0}});
  bank_curve_ = {count, static_cast<int>(quotes_of(bank).size())};
  pillars_.resize(count + bank_curve_.count);
  pieces_.resize(pillars_.size());
  for_blocks(threads, std::ssize(curves_), 256, [&](std::int64_t i) {
    const Counterparty& counterparty = run.counterparties[i];
    build_curve(
        market.view(), counterparty.credit, [&](int quote, std::string_view) { return source_of(counterparty, quote); },
        pillars_.data() + curves_[i].first, pieces_.data() + curves_[i].first);
  });

  build_curve(
      market.view(), bank, [&](int, std::string_view key) { return Source::of_key(run, fmt::format("bank.{}", key)); },
      pillars_.data() + count, pieces_.data() + count);
  for (const double time : market.times) {
    bank_survival_.push_back(std::exp(-decay_at(pillars_.data(), bank_curve_, time)));
  }
  Source::of_key(run, "bank.borrowing_spread").rate("bank.borrowing_spread", run.bank.borrowing_spread);
  Source::of_key(run, "bank.lending_spread").rate("bank.lending_spread", run.bank.lending_spread);
}

int Credits::find(std::string_view id) const {
  return ids_.find(std::hash<std::string_view>()(id), [&](int other) { return run_.counterparties[other].id == id; });
}

std::vector<double> Credits::decay_changes(int counterparty, int quote) const {
  constexpr double share = 1.0 / 64;
  const Curve own = curves_[counterparty];
  std::vector<Pillar> moved(pillars_.begin() + own.first, pillars_.begin() + own.first + own.count);
  std::vector<double> changes(own.count);
  for (const double sign : {1.0, -1.0}) {
    fill_decays(market_.view(), run_.counterparties[counterparty].credit, moved.data(), quote,
                sign * share * basis_point);
    for (int i = 0; i < own.count; ++i) {
      changes[i] += sign * moved[i].decay / (2 * share);
    }
  }
  return changes;
}

}  // namespace certa::xva

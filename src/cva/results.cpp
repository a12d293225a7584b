#include "cva/results.hpp"

#include <numeric>

#include "core/hash.hpp"
#include "cva/totals.hpp"

namespace certa::xva {
namespace {

std::uint64_t fingerprint_of(const Setting& setting) {
  std::uint64_t hash = core::mix(setting.run.simulation.seed) + setting.points;
  const auto add = [&](std::span<const double> values) {
    for (const double value : values) {
      hash = core::random_word(hash, std::bit_cast<std::uint64_t>(value));
    }
  };
  const CvaOutputs& outputs = setting.run.outputs;
  const Bank& bank = setting.run.bank;
  add(setting.market.times);
  add(setting.model.covariance(0, setting.market.times.back()));
  add(setting.credits.bank_survival());
  add({{outputs.pfe_quantile.value_or(0), outputs.allocation ? 1.0 : 0, outputs.sensitivities ? 1.0 : 0,
        bank.borrowing_spread, bank.lending_spread, bank.credit ? bank.credit->recovery : 0}});
  for (const Pillar& pillar : setting.market.pillars) {
    add({{pillar.time, pillar.decay}});
  }
  for (const Economy& economy : setting.market.economies) {
    add({{economy.spot, economy.mean_reversion}});
  }
  return hash;
}

CvaResults heading_of(const Setting& setting) {
  const Market& market = setting.market;
  CvaResults results{.times = market.times,
                     .paths = setting.points * scrambles,
                     .outputs = setting.run.outputs,
                     .fingerprint = fingerprint_of(setting)};
  for (const double time : market.times) {
    results.discount_factors.push_back(market.view().present_value(0, time));
  }
  if (results.outputs.sensitivities) {
    results.risk_factors = market.factors;
  }
  for (int currency = 0; currency < setting.model.currencies(); ++currency) {
    if (const Piecewise& fitted = setting.model.volatility(currency);
        setting.run.rates.at(market.currencies[currency]).calibration) {
      results.calibrated[market.currencies[currency]] = {fitted.values, {fitted.times.begin(), fitted.times.end()}};
    }
  }
  return results;
}

void add_row(ExactSum* sums, const double* values, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    sums[i].add(values[i]);
  }
}

class Collector {
 public:
  Collector(const Setting& setting, const Valuation& valuation, CvaResults& results)
      : setting_(setting), held_(setting.book.held), valuation_(valuation), results_(results), first_credits_{0} {
    for (const NettingSet& set : held_.sets) {
      first_credits_.push_back(first_credits_.back() + setting.credits.curve(set.counterparty).count);
    }
  }

  void collect() {
    const std::int64_t count = std::ssize(held_.sets);
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int set) { return held_.members[held_.sets[set].first_member]; });
    results_.netting_sets.resize(count);
    results_.allocation.resize(results_.outputs.allocation ? setting_.run.trades.size() : 0);
    Tally tally(results_);
    std::ranges::copy(valuation_.total_exposures, tally.exposures());
    const std::int64_t parts = std::min<std::int64_t>(setting_.threads, count / 64 + 1);
    core::parallel_for(setting_.threads, parts, [&](std::int64_t part) {
      Tally own(results_);
      for (std::int64_t i = count * part / parts; i < count * (part + 1) / parts; ++i) {
        collect_set(order[i], results_.netting_sets[i], own);
      }
      tally.add(own);
    });
    std::erase_if(results_.allocation, [](const TradeResults& proposed) { return proposed.trade.empty(); });
    tally.conclude(results_);
  }

 private:
  void collect_set(std::int64_t place, SetResults& set, Tally& tally) const {
    const NettingSet& own = held_.sets[place];
    const Trade& first = setting_.run.trades[held_.members[own.first_member]];
    const std::int64_t dates = std::ssize(results_.times);
    set.netting_set = netting_set_of(first);
    set.counterparty = first.counterparty;
    set.npv = valuation_.npv[place];
    set.maturity = own.bulk.maturity;
    set.profile = {valuation_.profiles, &valuation_.profiles[place * dates * 2]};
    set_adjustments(set, cva_samples(valuation_, place));
    tally.npv().add(set.npv);
    add_row(tally.samples(), cva_samples(valuation_, place), adjustments * scrambles);
    if (valuation_.pfe) {
      set.pfe = {valuation_.pfe, &valuation_.pfe[place * dates]};
      for (std::int64_t date = 0; date < dates; ++date) {
        tally.pfe()[2 * date].add(set.pfe.get()[date].value);
        tally.pfe()[2 * date + 1].add(set.pfe.get()[date].error);
      }
    }
    if (valuation_.changes) {
      collect_sensitivities(place, set, tally);
    }
    if (valuation_.allocation) {
      allocate(place, set);
    }
  }

  void collect_sensitivities(std::int64_t place, SetResults& set, Tally& tally) const {
    const std::int64_t factors = std::ssize(results_.risk_factors);
    const double* const changes = &valuation_.changes[place * factors * scrambles];
    add_row(tally.changes(), changes, factors * scrambles);
    set.sensitivities.resize(factors);
    for (std::int64_t factor = 0; factor < factors; ++factor) {
      set.sensitivities[factor] = figure_of(changes + factor * scrambles);
    }
    const int counterparty = held_.sets[place].counterparty;
    const Curve curve = setting_.credits.curve(counterparty);
    const bool is_flat = setting_.run.counterparties[counterparty].credit.times.empty();
    for (int quote = 0; quote < curve.count; ++quote) {
      const std::vector<double> moves = setting_.credits.decay_changes(counterparty, quote);
      std::array<double, scrambles> change{};
      for (int i = 0; i < curve.count * scrambles; ++i) {
        change[i % scrambles] += moves[i / scrambles] * valuation_.credit[first_credits_[place] * scrambles + i];
      }
      add_row(tally.changes() + factors * scrambles, change.data(), scrambles);
      set.credit_sensitivities.push_back(
          {is_flat ? std::nullopt : std::optional(setting_.credits.pillars()[curve.first + quote].time),
           figure_of(change.data())});
    }
  }

  /// The exposure on paths where the set's value is too near 0 to divide by is shared equally.
  void allocate(std::int64_t place, const SetResults& set) const {
    const NettingSet& own = held_.sets[place];
    const double* const shares = &valuation_.allocation[std::int64_t{own.first_member} * scrambles];
    std::array<double, scrambles> rest{};
    std::copy_n(cva_samples(valuation_, place), scrambles, rest.begin());
    for (std::int64_t i = 0; i < std::int64_t{own.members} * scrambles; ++i) {
      rest[i % scrambles] -= shares[i];
    }
    for (std::int64_t member = 0; member < own.members; ++member) {
      std::array<double, scrambles> share{};
      for (int scramble = 0; scramble < scrambles; ++scramble) {
        share[scramble] = shares[member * scrambles + scramble] + rest[scramble] / own.members;
      }
      const int trade = held_.members[own.first_member + member];
      results_.allocation[trade] = {setting_.run.trades[trade].id, set.netting_set, figure_of(share.data())};
    }
  }

  const Setting& setting_;
  const Portfolio& held_;
  const Valuation& valuation_;
  CvaResults& results_;
  std::vector<std::int64_t> first_credits_;
};

}  // namespace

const double* cva_samples(const Valuation& valuation, std::int64_t set) {
  return &valuation.samples[(set * adjustments + cva_row) * scrambles];
}

CvaResults collect_results(const Setting& setting, const Valuation& valuation) {
  CvaResults results = heading_of(setting);
  Collector(setting, valuation, results).collect();
  return results;
}

}  // namespace certa::xva

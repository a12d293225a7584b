#include "xva/results.hpp"

#include "cpu/thread_pool.hpp"
#include "math/hash.hpp"
#include "xva/totals.hpp"

namespace certa::xva {
namespace {

std::uint64_t fingerprint_of(const Setting& setting) {
  std::uint64_t hash = math::mix(setting.run.simulation.seed) + setting.points;
  const auto add = [&](std::span<const double> values) {
    for (const double value : values) {
      hash = math::random_word(hash, std::bit_cast<std::uint64_t>(value));
    }
  };
  const CvaOutputs& outputs = setting.run.outputs;
  const Bank& bank = setting.run.bank;
  add(setting.market.times);
  add(setting.model.covariance(0, setting.market.times.back()));
  add(setting.credits.bank_survival());
  for (const Pillar& pillar : std::span(setting.credits.pillars()).subspan(setting.credits.bank_curve().first)) {
    add({{pillar.time, pillar.decay}});
  }
  // Continuous integration also uses the volatilities after the last date.
  for (int factor = 0; factor < setting.model.factors(); ++factor) {
    add(setting.model.volatility(factor).times);
    add(setting.model.volatility(factor).values);
  }
  hash = math::random_word(hash, static_cast<std::uint64_t>(setting.run.simulation.integration));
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
                     .integration = setting.run.simulation.integration,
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
  Collector(const Setting& setting, const Valuations& valuations, CvaResults& results)
      : setting_(setting),
        book_(setting.book),
        dates_(valuations.dates),
        valuation_(valuations.adjustments()),
        results_(results) {}

  void collect() {
    const std::int64_t count = std::ssize(book_.held);
    results_.netting_sets.resize(count);
    results_.allocation.resize(results_.outputs.allocation ? setting_.run.trades.size() : 0);
    Tally tally(results_);
    std::ranges::copy(dates_.total_exposures, tally.exposures());
    const std::int64_t parts = std::min<std::int64_t>(setting_.threads, count / 64 + 1);
    cpu::parallel_for(setting_.threads, parts, [&](std::int64_t part) {
      Tally own(results_);
      for (std::int64_t i = count * part / parts; i < count * (part + 1) / parts; ++i) {
        collect_set(book_.held[i], results_.netting_sets[i], own);
      }
      tally.add(own);
    });
    std::erase_if(results_.allocation, [](const TradeResults& proposed) { return proposed.trade.empty(); });
    collect_proposals();
    if (results_.outputs.pfe_quantile) {
      collect_counterparties();
    }
    tally.conclude(results_);
  }

 private:
  std::int64_t position_of(int trade) const {
    const std::vector<std::int64_t>& positions = setting_.run.sources.trade_positions;
    return positions.size() == setting_.run.trades.size() ? positions[trade] : -1;
  }

  void collect_set(const NettingSet& own, SetResults& set, Tally& tally) const {
    const int first = book_.members_of(own).front();
    const std::int64_t dates = std::ssize(results_.times);
    const std::int64_t on_dates = dates_.places[own.id].set;
    const double* const samples = cva_samples(valuation_, valuation_.places[own.id].set);
    set.netting_set = netting_set_of(setting_.run.trades[first]);
    set.counterparty = setting_.run.trades[first].counterparty;
    set.npv = dates_.npv[on_dates];
    set.maturity = own.bulk.maturity;
    set.position = position_of(first);
    set.profile = {dates_.profiles, &dates_.profiles[on_dates * dates * 2]};
    set_adjustments(set, samples);
    tally.npv().add(set.npv);
    add_row(tally.samples(), samples, adjustments * scrambles);
    if (dates_.pfe) {
      set.pfe = {dates_.pfe, &dates_.pfe[on_dates * dates]};
    }
    if (valuation_.changes) {
      collect_sensitivities(own, set, tally);
    }
    if (valuation_.allocation) {
      allocate(own, set);
    }
  }

  /// In the order of the trades.
  void collect_proposals() const {
    std::vector<NettingSet> proposals = book_.proposals;
    std::ranges::sort(proposals, {}, [&](const NettingSet& proposal) { return book_.members_of(proposal).front(); });
    for (const NettingSet& proposal : proposals) {
      const double* const change = cva_samples(valuation_, valuation_.places[proposal.id].set);
      const int index = book_.members_of(proposal).front();
      const Trade& trade = setting_.run.trades[index];
      results_.incremental.push_back({trade.id, netting_set_of(trade), figure_of(change), position_of(index)});
    }
  }

  /// A counterparty with one set has that set's PFE.
  void collect_counterparties() const {
    const std::int64_t dates = std::ssize(results_.times);
    int rows = 0;
    for (const NettingSet& own : book_.held) {
      const SetResults& set = results_.netting_sets[own.id];
      if (own.counterparty_row < 0 || own.counterparty_row == rows) {
        const Figure* const pfe = own.counterparty_row < 0 ? set.pfe.get() : &dates_.counterparty_pfe[rows++ * dates];
        results_.counterparties.push_back({set.counterparty, {pfe, pfe + dates}});
      }
    }
  }

  void collect_sensitivities(const NettingSet& own, SetResults& set, Tally& tally) const {
    const Offsets place = valuation_.places[own.id];
    const std::int64_t factors = std::ssize(results_.risk_factors);
    const double* const changes = &valuation_.changes[place.set * factors * scrambles];
    add_row(tally.changes(), changes, factors * scrambles);
    set.sensitivities.resize(factors);
    for (std::int64_t factor = 0; factor < factors; ++factor) {
      set.sensitivities[factor] = figure_of(changes + factor * scrambles);
    }
    const int counterparty = own.counterparty;
    const Curve curve = setting_.credits.curve(counterparty);
    const bool is_flat = setting_.run.counterparties[counterparty].credit.times.empty();
    for (int quote = 0; quote < curve.count; ++quote) {
      const std::vector<double> moves = setting_.credits.decay_changes(counterparty, quote);
      std::array<double, scrambles> change{};
      for (int i = 0; i < curve.count * scrambles; ++i) {
        change[i % scrambles] += moves[i / scrambles] * valuation_.credit[place.credit * scrambles + i];
      }
      add_row(tally.changes() + factors * scrambles, change.data(), scrambles);
      set.credit_sensitivities.push_back(
          {is_flat ? std::nullopt : std::optional(setting_.credits.pillars()[curve.first + quote].time),
           figure_of(change.data())});
    }
  }

  /// The exposure on paths where the set's value is too near 0 to divide by is shared equally.
  void allocate(const NettingSet& own, const SetResults& set) const {
    const Offsets place = valuation_.places[own.id];
    const double* const shares = &valuation_.allocation[place.member * scrambles];
    std::array<double, scrambles> rest{};
    std::copy_n(cva_samples(valuation_, place.set), scrambles, rest.begin());
    for (std::int64_t i = 0; i < std::int64_t{own.members} * scrambles; ++i) {
      rest[i % scrambles] -= shares[i];
    }
    for (std::int64_t member = 0; member < own.members; ++member) {
      std::array<double, scrambles> share{};
      for (int scramble = 0; scramble < scrambles; ++scramble) {
        share[scramble] = shares[member * scrambles + scramble] + rest[scramble] / own.members;
      }
      const int trade = book_.members_of(own)[member];
      results_.allocation[trade] = {setting_.run.trades[trade].id, set.netting_set, figure_of(share.data()),
                                    position_of(trade)};
    }
  }

  const Setting& setting_;
  const Book& book_;
  /// The profiles come from the first, and the adjustments from the second.
  const Valuation& dates_;
  const Valuation& valuation_;
  CvaResults& results_;
};

}  // namespace

CvaResults collect_results(const Setting& setting, Valuations valuations) {
  CvaResults results = heading_of(setting);
  results.path_exposures = std::move(valuations.dates.path_exposures);
  results.path_deflators = std::move(valuations.dates.path_deflators);
  Collector(setting, valuations, results).collect();
  return results;
}

}  // namespace certa::xva

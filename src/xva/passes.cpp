#include "xva/passes.hpp"

#include "xva/refinement.hpp"
#include "xva/summary_tasks.hpp"

namespace certa::xva {
namespace {

/// A base and its proposals must fit in one chunk, so more than this many get another copy of it.
constexpr int max_proposals_per_base = 255;

NettingSet planned(NettingSet set, Pass pass, const Setting& setting) {
  set.plan = plan_for(pass, set, setting.points);
  return set;
}

std::vector<NettingSet> held_sets(Pass pass, const Setting& setting) {
  std::vector<NettingSet> sets(setting.book.held.size());
  std::ranges::transform(setting.book.held, sets.begin(),
                         [&](const NettingSet& set) { return planned(set, pass, setting); });
  return sets;
}

/// Puts each proposal behind its base. One that outlasts its base may need another plan, and then a copy of the base is
/// valued on the same paths as it.
std::vector<NettingSet> held_and_proposed_sets(Pass pass, const Setting& setting) {
  const std::vector<NettingSet> held = held_sets(pass, setting);
  std::vector<NettingSet> proposals;
  proposals.reserve(setting.book.proposals.size());
  for (const NettingSet& proposal : setting.book.proposals) {
    proposals.push_back(planned(proposal, pass, setting));
  }
  std::ranges::stable_sort(proposals, {}, [](const NettingSet& set) { return std::pair(set.base, set.plan); });

  auto next = std::ranges::find_if(proposals, [](const NettingSet& set) { return set.base >= 0; });
  std::vector<NettingSet> sets(proposals.begin(), next);
  sets.reserve(held.size() + proposals.size());
  for (const NettingSet& base : held) {
    sets.push_back(base);
    for (; next != proposals.end() && next->base == base.id; ++next) {
      if (next->plan != sets.back().plan || sets.back().base_distance == max_proposals_per_base) {
        sets.push_back(base);
        sets.back().id = -1;
        sets.back().plan = next->plan;
      }
      next->base_distance = sets.back().base_distance + 1;
      // This keeps it in its base's block of counterparties.
      next->counterparty_row = base.counterparty_row;
      sets.push_back(*next);
    }
  }
  return sets;
}

/// The held sets whose sensitivities the adjoint cannot give.
std::vector<NettingSet> sets_to_shift(Pass pass, const Setting& setting) {
  std::vector<NettingSet> sets;
  for (const NettingSet& set : setting.book.held) {
    if (setting.run.outputs.sensitivities && !set.bulk.is_linear) {
      sets.push_back(planned(set, pass, setting));
    }
  }
  return sets;
}

/// Central differences on the same paths, which see the jumps at a minimum transfer that derivatives would miss.
void revalue_shifted(Engine& engine, const Market& market, const std::vector<NettingSet>& sets, Valuation& valuation) {
  const std::int64_t factors = std::ssize(market.factors);
  for (int factor = 0; factor < factors && !sets.empty(); ++factor) {
    const Request request{.pass = sets.front().plan.pass, .wants_adjustments = true};
    const Valuation up = engine.value(market.shifted(factor, 1), sets, request);
    const Valuation down = engine.value(market.shifted(factor, -1), sets, request);
    for (const NettingSet& set : sets) {
      const double* const above = cva_samples(up, up.places[set.id].set);
      std::transform(above, above + scrambles, cva_samples(down, down.places[set.id].set),
                     &valuation.changes[(valuation.places[set.id].set * factors + factor) * scrambles],
                     [](double high, double low) { return (high - low) / 2; });
    }
  }
}

/// Turns the CVA of each proposal with its base into what it adds, while both are on the same paths.
void subtract_bases(Valuation& valuation) {
  for (std::int64_t place = 0; place < std::ssize(valuation.sets); ++place) {
    if (const int distance = valuation.sets[place].base_distance; distance > 0) {
      double* const own = cva_samples(valuation, place);
      std::transform(own, own + scrambles, cva_samples(valuation, place - distance), own, std::minus());
    }
  }
}

}  // namespace

double* cva_samples(const Valuation& valuation, std::int64_t place) {
  return &valuation.samples[(place * adjustments + cva_row) * scrambles];
}

Valuations value_book(const runtime::Queue& queue, const Setting& setting) {
  const Market& market = setting.market;
  const CvaOutputs& outputs = setting.run.outputs;
  const bool is_continuous = setting.run.simulation.integration == Integration::continuous;
  const Pass pass = is_continuous ? Pass::integrals : Pass::dates;
  std::vector<NettingSet> sets = held_and_proposed_sets(pass, setting);
  const std::vector<NettingSet> shifted = sets_to_shift(pass, setting);
  Engine engine(queue, setting,
                std::ssize(sets) + (is_continuous ? 2 * std::ssize(setting.book.held) : 0) +
                    2 * std::ssize(shifted) * std::ssize(market.factors));

  const Request integration{
      .pass = Pass::integrals, .outputs = {{}, outputs.allocation, outputs.sensitivities}, .wants_adjustments = true};
  Valuations valuations;
  if (is_continuous) {
    valuations.dates = engine.value(market, held_sets(Pass::dates, setting),
                                    {.pass = Pass::dates, .outputs = {outputs.pfe_quantile}, .wants_profiles = true});
    valuations.integrals = engine.value(market, std::move(sets), integration);
    const Valuation first_year = engine.value(market, held_sets(Pass::first_year, setting), {Pass::first_year});
    for (const NettingSet& set : setting.book.held) {
      std::copy_n(&first_year.eepe[first_year.places[set.id].set * scrambles], scrambles,
                  cva_samples(*valuations.integrals, valuations.integrals->places[set.id].set) + eepe_row * scrambles);
    }
  } else {
    valuations.dates = engine.value(market, std::move(sets), {pass, outputs, true, true});
  }
  revalue_shifted(engine, market, shifted, valuations.adjustments());
  subtract_bases(valuations.adjustments());
  if (is_continuous) {
    refine_integrals(engine, setting, integration, *valuations.integrals);
  }
  valuations.scrutiny = engine.scrutiny();
  return valuations;
}

}  // namespace certa::xva

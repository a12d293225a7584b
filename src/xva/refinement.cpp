#include "xva/refinement.hpp"

#include "xva/passes.hpp"
#include "xva/summary_tasks.hpp"

namespace certa::xva {
namespace {

/// These are shares of a set's CVA. The aim is lower, because an error from 32 scrambles is itself uncertain by 13%.
constexpr double largest_error = 0.0045;
constexpr double aimed_error = 0.004;
/// A set is near the money if its mean EE and its mean ENE differ by less than this factor. Further out of the money a
/// small relative error would take far more paths, for a CVA that hardly matters.
constexpr double widest_imbalance = 4;
/// Of the run's paths.
constexpr int largest_multiple = 16;

/// The sets that need more paths, with their new plans.
std::vector<NettingSet> sets_to_refine(const Valuation& valuation, const Setting& setting) {
  std::vector<NettingSet> sets;
  for (std::int64_t place = 0; place < std::ssize(valuation.sets); ++place) {
    NettingSet set = valuation.sets[place];
    const double ee = valuation.exposure_integrals[2 * place];
    const double ene = valuation.exposure_integrals[2 * place + 1];
    if (set.id < 0 || set.id >= std::ssize(setting.book.held) ||
        std::max(ee, ene) >= widest_imbalance * std::min(ee, ene)) {
      continue;
    }
    const Figure cva = figure_of(cva_samples(valuation, place));
    // A plan's points are rounded up, so they may end a little above the largest multiple.
    const auto may_grow = [&] { return 2 * set.plan.points < largest_multiple * setting.points; };
    if (cva.error > largest_error * cva.value && may_grow()) {
      // Four times the paths at least halve the error.
      for (int gain = 1; cva.error > gain * aimed_error * cva.value && may_grow(); gain *= 2) {
        set.plan.points *= 4;
      }
      sets.push_back(set);
    }
  }
  return sets;
}

void replace_figures(const NettingSet& set, const Setting& setting, const Valuation& from, Valuation& to) {
  const Offsets source = from.places[set.id];
  const Offsets target = to.places[set.id];
  const auto copy_rows = [](const auto& from_rows, std::int64_t from_row, const auto& to_rows, std::int64_t to_row,
                            std::int64_t rows) {
    if (from_rows) {
      std::copy_n(&from_rows[from_row * scrambles], rows * scrambles, &to_rows[to_row * scrambles]);
    }
  };
  // EEPE is the last row, and comes from another pass.
  copy_rows(from.samples, source.set * adjustments, to.samples, target.set * adjustments, eepe_row);
  copy_rows(from.allocation, source.member, to.allocation, target.member, set.members);
  copy_rows(from.credit, source.credit, to.credit, target.credit, setting.credits.curve(set.counterparty).count);
  if (const std::int64_t factors = std::ssize(setting.market.factors); set.bulk.is_linear) {
    copy_rows(from.changes, source.set * factors, to.changes, target.set * factors, factors);
  }
}

}  // namespace

void refine_integrals(Engine& engine, const Setting& setting, const Request& request, Valuation& integrals) {
  if (setting.points * scrambles < Simulation().paths) {
    return;
  }
  for (std::vector<NettingSet> sets = sets_to_refine(integrals, setting); !sets.empty();) {
    const Valuation refined = engine.value(setting.market, std::move(sets), request);
    for (const NettingSet& set : refined.sets) {
      replace_figures(set, setting, refined, integrals);
    }
    sets = sets_to_refine(refined, setting);
  }
}

}  // namespace certa::xva

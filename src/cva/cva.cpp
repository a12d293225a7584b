// Validates a run, and decides which portfolios to value in which markets.
#include "certa/cva.hpp"

#include <fmt/core.h>

#include "core/stopwatch.hpp"
#include "cva/engine.hpp"
#include "cva/inputs.hpp"
#include "cva/results.hpp"
#include "cva/totals.hpp"
#include "platform/arithmetic.hpp"

namespace certa {
namespace xva {
namespace {

constexpr double most_paths = 1 << 26;
constexpr double most_paths_with_pfe = 1 << 20;
constexpr double most_cells = 1e8;

std::int64_t points_of(const CvaRun& run) {
  if (run.outputs.pfe_quantile) {
    Source::of_key(run, "outputs.pfe_quantile").rate("outputs.pfe_quantile", *run.outputs.pfe_quantile, 0.5, 0.9999);
  }
  Source::of_key(run, "simulation.paths")
      .within("simulation.paths", static_cast<double>(run.simulation.paths), 1,
              run.outputs.pfe_quantile ? most_paths_with_pfe : most_paths);
  return (run.simulation.paths + scrambles - 1) / scrambles;
}

/// The places, in `held`, of the sets that need revaluing for their sensitivities.
std::vector<int> sets_to_shift(const Setting& setting) {
  std::vector<int> places;
  for (int i = 0; setting.run.outputs.sensitivities && i < std::ssize(setting.book.held.sets); ++i) {
    if (!setting.book.held.sets[i].bulk.is_linear) {
      places.push_back(i);
    }
  }
  return places;
}

/// Central differences on the same paths, which see the jumps at a minimum transfer that derivatives would miss.
void revalue_shifted(Engine& engine, const Setting& setting, const std::vector<int>& places, Valuation& valuation) {
  const Portfolio& held = setting.book.held;
  Portfolio shifted;
  for (const int place : places) {
    shifted.add(held.sets[place], held.members_of(held.sets[place]));
  }
  const std::int64_t factors = std::ssize(setting.market.factors);
  for (int factor = 0; factor < factors && !places.empty(); ++factor) {
    const Valuation up = engine.value(setting.market.shifted(factor, 1), shifted, {});
    const Valuation down = engine.value(setting.market.shifted(factor, -1), shifted, {});
    for (std::int64_t i = 0; i < std::ssize(places); ++i) {
      std::transform(cva_samples(up, i), cva_samples(up, i) + scrambles, cva_samples(down, i),
                     &valuation.changes[(places[i] * factors + factor) * scrambles],
                     [](double above, double below) { return (above - below) / 2; });
    }
  }
}

std::vector<TradeResults> value_proposals(Engine& engine, const Setting& setting, const Valuation& without) {
  const Book& book = setting.book;
  const Valuation with = engine.value(setting.market, book.proposals, {});
  std::map<int, TradeResults> by_trade;
  for (std::int64_t i = 0; i < std::ssize(book.proposals.sets); ++i) {
    std::array<double, scrambles> change{};
    for (int scramble = 0; scramble < scrambles; ++scramble) {
      change[scramble] = cva_samples(with, i)[scramble] -
                         (book.proposal_bases[i] < 0 ? 0 : cva_samples(without, book.proposal_bases[i])[scramble]);
    }
    const int index = book.proposals.members_of(book.proposals.sets[i]).back();
    by_trade[index] = {setting.run.trades[index].id, netting_set_of(setting.run.trades[index]),
                       figure_of(change.data())};
  }
  std::vector<TradeResults> results;
  results.reserve(by_trade.size());
  for (auto& entry : by_trade) {
    results.push_back(std::move(entry.second));
  }
  return results;
}

core::Verdict attempt(const core::Worker& worker, const Setting& setting, CvaResults& results) {
  const Book& book = setting.book;
  const std::vector<int> shifted = sets_to_shift(setting);
  Engine engine(worker, setting,
                std::ssize(book.held.sets) + std::ssize(book.proposals.sets) +
                    2 * std::ssize(shifted) * std::ssize(setting.market.factors));
  Valuation valuation = engine.value(setting.market, book.held, setting.run.outputs);
  revalue_shifted(engine, setting, shifted, valuation);
  results = collect_results(setting, valuation);
  results.incremental = value_proposals(engine, setting, valuation);

  core::Verdict verdict = core::open_verdict(
      worker,
      fmt::format("{} paths in {} Sobol scrambles; trades collapsed to Hermite weights", results.paths, scrambles),
      "martingales, and a sample revalued trade by trade");
  verdict.residual = engine.scrutiny().residual;
  verdict.warnings = setting.run.sources.warnings;
  std::ranges::copy(warnings_about(results), std::back_inserter(verdict.warnings));
  if (const int date = engine.scrutiny().unconverged_date; date >= 0) {
    verdict.outcome = Outcome::inconclusive;
    verdict.warnings.push_back(fmt::format(
        "the paths have not converged: at {:.4g} years they miss today's bond prices by over 5%; use more paths",
        results.times[date]));
  }
  return verdict;
}

}  // namespace
}  // namespace xva

CvaResults cva(Context& context, const CvaRun& run) {
  const core::Stopwatch watch;
  const platform::DefaultArithmetic arithmetic;
  const std::int64_t points = xva::points_of(run);
  const xva::Market market(run);
  const xva::Model model(run, market);
  const xva::Credits credits(run, market, context.threads());
  const xva::Book book(run, market, credits, context.threads());
  xva::Source::of_key(run, "simulation.times")
      .within("the number of netting sets times dates",
              static_cast<double>(book.held.sets.size() * market.times.size()), 0, xva::most_cells, "Split the run.");
  const xva::Setting setting{run, market, model, credits, book, points, context.threads()};
  CvaResults results;
  Report report = core::run_checked(context.executor(), "cva", core::Inputs::on_host, [&](Device device) {
    return xva::attempt(core::Worker(context.executor(), device, "cva", xva::cva_kernels), setting, results);
  });
  report.seconds = watch.seconds();
  results.report = std::move(report);
  return results;
}

}  // namespace certa

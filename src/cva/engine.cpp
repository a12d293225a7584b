#include "cva/engine.hpp"

#include "cva/chunk_run.hpp"

namespace certa::xva {
namespace {

/// More would be no faster, and memory stays flat in the paths from here on.
constexpr int most_batch_points = 10 * segment_points;
constexpr std::int64_t gpu_budget = 1'850'000'000;
constexpr std::int64_t cpu_budget = 300'000'000;

std::vector<double> inverse_roots() {
  std::vector<double> roots(most_terms + adjoint_columns + 1);
  for (std::size_t k = 1; k < roots.size(); ++k) {
    roots[k] = 1 / std::sqrt(static_cast<double>(k));
  }
  return roots;
}

std::int64_t budget_of(const core::Worker& worker, std::int64_t deal_bytes) {
  const std::int64_t limit = worker.executor().options().memory_limit;
  if (!worker.on_gpu()) {
    return limit > 0 ? std::min(limit, cpu_budget) : cpu_budget;
  }
  const std::int64_t wanted = std::max(gpu_budget, 2 * deal_bytes);
  return std::min(wanted, worker.available(wanted) / 20 * 19) - deal_bytes;
}

/// Alike for all the sets of a chunk.
bool needs_adjoint(const NettingSet& set, const CvaOutputs& outputs) {
  return outputs.allocation || (outputs.sensitivities && set.collateral == nullptr);
}

Valuation empty_valuation(const Setting& setting, const Portfolio& portfolio, const CvaOutputs& outputs) {
  const std::int64_t sets = std::ssize(portfolio.sets);
  const std::int64_t dates = std::ssize(setting.market.times);
  std::int64_t credit_pillars = 0;
  for (const NettingSet& set : portfolio.sets) {
    credit_pillars += setting.credits.curve(set.counterparty).count;
  }
  return {host_array<double>(sets * adjustments * scrambles),
          host_array<double>(sets),
          host_array<Figure>(sets * dates * 2),
          std::vector<ExactSum>(dates * 2 * scrambles),
          outputs.pfe_quantile ? host_array<Figure>(sets * dates) : nullptr,
          outputs.allocation ? host_array<double>(std::ssize(portfolio.members) * scrambles) : nullptr,
          outputs.sensitivities ? host_array<double>(sets * std::ssize(setting.market.factors) * scrambles) : nullptr,
          outputs.sensitivities ? host_array<double>(credit_pillars * scrambles) : nullptr};
}

}  // namespace

Engine::Engine(const core::Worker& worker, const Setting& setting, std::int64_t expected_sets)
    : setting_(setting),
      runner_(worker),
      arena_(worker),
      width_(Timeline(setting, setting.market.view(), stages_of_dates(setting.market)).sheet().width),
      budget_(budget_of(worker, static_cast<std::int64_t>(setting.run.trades.size() * sizeof(Deal)))),
      deals_(arena_.place(setting.book.deals.get(), std::ssize(setting.run.trades))),
      notionals_(arena_.place(setting.book.notionals)),
      hazards_(arena_.place(setting.credits.pillars())),
      bank_survival_(arena_.place(setting.credits.bank_survival())),
      host_inverse_roots_(inverse_roots()),
      inverse_roots_(arena_.place(host_inverse_roots_)),
      expected_sets_(expected_sets) {}

std::pair<std::int64_t, std::int64_t> Engine::bytes_of(const NettingSet& set, const CvaOutputs& outputs) const {
  constexpr std::int64_t row = scrambles * sizeof(double);
  const std::int64_t dates = std::ssize(setting_.market.times);
  const std::int64_t timelines = set.collateral != nullptr ? 2 : 1;
  const bool has_adjoint = needs_adjoint(set, outputs);
  const std::int64_t per_date = timelines * (8 * width_ + 20 * std::int64_t{set.bulk.slots} + 4) + 2 * row + 56 +
                                (outputs.pfe_quantile ? (setting_.points + most_tile_points) * row / 2 : 0) +
                                (has_adjoint ? (width_ + set.bulk.slots) * row : 0);
  const std::int64_t rows =
      adjustments + 1 + (outputs.allocation ? set.members : 0) +
      (outputs.sensitivities ? std::ssize(setting_.market.factors) + setting_.credits.curve(set.counterparty).count
                             : 0);
  return {dates * per_date + rows * row + 12 * std::int64_t{set.members}, has_adjoint ? dates * row / 2 : 0};
}

Valuation Engine::value(const Market& market, const Portfolio& portfolio, const CvaOutputs& outputs) {
  Valuation valuation = empty_valuation(setting_, portfolio, outputs);
  const std::int64_t most_points =
      Batch{0, static_cast<int>(std::min<std::int64_t>(setting_.points, most_batch_points))}.padded_points();
  const std::int64_t fewest_points = std::min<std::int64_t>(most_points, segment_points);
  Offsets offsets;
  std::size_t most_sets = portfolio.sets.size();
  for (std::span<const NettingSet> rest = portfolio.sets; !rest.empty();) {
    std::size_t count = 0;
    std::int64_t fixed = 0;
    std::int64_t per_point = 0;

    while (count < std::min(rest.size(), most_sets) && rest[count].margin_period() == rest[0].margin_period() &&
           (count % group_size != 0 || count == 0 || fixed + per_point * (most_points / 2) < budget_ / 8 * 7)) {
      const auto [own_fixed, own_per_point] = bytes_of(rest[count], outputs);
      fixed += own_fixed;
      per_point += own_per_point;

      ++count;
    }
    const Chunk chunk(setting_, market, portfolio, rest.first(count));
    // Columns' sums and padding take about three points' room.
    const std::int64_t fitting = (budget_ - fixed) / (per_point + chunk.bytes_per_path() * scrambles) - 3;
    if (fitting < fewest_points && count > group_size) {
      most_sets = std::max<std::size_t>(count / 2 / group_size, 1) * group_size;
      continue;
    }
    const std::int64_t points =
        fitting >= most_points ? most_points : std::max(fitting / segment_points * segment_points, fewest_points);
    ChunkRun(*this, chunk, market, outputs, needs_adjoint(rest[0], outputs), static_cast<int>(points))
        .run(valuation, offsets);
    offsets = {offsets.set + chunk.set_count, offsets.member + chunk.member_count,
               offsets.credit + chunk.credit_pillars};
    sets_done_ += chunk.set_count;
    rest = rest.subspan(count);
  }
  if (runner_.worker().checks()) {
    runner_.require_that_all_ran();
  }
  return valuation;
}

}  // namespace certa::xva

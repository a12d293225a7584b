#include "xva/footprint.hpp"

#include "xva/pfe.hpp"
#include "xva/summary_tasks.hpp"
#include "xva/tensor_tasks.hpp"

namespace certa::xva {

Bytes bytes_of_columns(const Chunk& chunk) {
  constexpr std::int64_t number = sizeof(double);
  const Timeline& dates = chunk.timelines.front();
  Bytes bytes{.fixed = (dates.sheet().first_sparse() + std::ssize(dates.sparse)) * (scrambles + 1) * number,
              .per_path = chunk.lattice.states_per_path() * number,
              .per_path_and_stage = number};  // For the times of the strata.
  for (const Timeline& timeline : chunk.simulated_timelines()) {
    bytes.per_path_and_stage += (timeline.max_columns(1) + Paths::fields_for(chunk.grid.model.currencies())) * number;
  }
  return bytes;
}

Bytes bytes_for_tensor_cores(const Chunk& chunk) {
  const std::span<const Timeline> timelines = chunk.simulated_timelines();
  const std::int64_t steps =
      Streams::steps_for(std::max(timelines.front().max_columns(1), timelines.back().max_columns(1)));
  // A ninth byte for each value covers the lists of terms.
  return {.fixed = std::ssize(timelines) * chunk.table_bytes(),
          .per_path_and_stage = std::ssize(timelines) * steps * step_terms * 9};
}

Footprint::Footprint(const Setting& setting, const TimeGrid& grid, const Request& request,
                     std::span<const NettingSet> sets)
    : setting_(setting), grid_(grid), request_(request) {
  const double end = last_end_of(sets);
  const Timeline timeline(setting, grid, setting.market.view(nullptr, grid.model.horizon()), grid.stages(end, 0), end);
  const Sheet sheet = timeline.sheet();
  stages_ = sheet.stages;
  width_ = sheet.width;
  for (const ClaimKey& key : setting.book.claims.all()) {
    const auto [first, last] = sheet.stages_with_column(key);
    claim_columns_ += last - first;
  }
}

Bytes Footprint::of(const NettingSet& set) const {
  constexpr std::int64_t row = scrambles * sizeof(double);
  const CvaOutputs& outputs = request_.outputs;
  const bool integrates = request_.pass == Pass::integrals;
  const bool has_adjoint = needs_adjoint(set, outputs);
  const bool is_daily = grid_.plan.is_daily;
  const std::int64_t timelines = set.collateral != nullptr && !is_daily ? 2 : 1;
  const std::int64_t balances = set.collateral == nullptr ? 0
                                : is_daily                ? grid_.plan.stages_in(set.margin_period()) + 1
                                                          : 1;
  // Margin calls fall between the dates, where more coupons have fixed.
  const std::int64_t own_claims = set.bulk.floating_legs * stages_ + (grid_.has_spans() ? set.bulk.flows : 0);
  const std::int64_t entries =
      (timelines == 1 ? std::min(own_claims, claim_columns_) : own_claims) + (set.bulk.options + 1) * stages_;
  // The last term is for the profile's figures, the survival probability and the check.
  const std::int64_t per_stage = timelines * (8 * width_ + 8) + (integrates ? sum_rows : cva_sum) * row +
                                 (outputs.pfe_quantile ? 4 * PfeSums::stride_for(grid_.plan.points) + 16 : 0) +
                                 (has_adjoint ? width_ * row : 0) + 48;
  const std::int64_t rows =
      adjustments + 1 + (outputs.allocation ? set.members : 0) + (has_adjoint ? entries : 0) +
      (outputs.sensitivities ? std::ssize(setting_.market.factors) + setting_.credits.curve(set.counterparty).count
                             : 0);
  const std::int64_t floats_per_path = (has_adjoint ? 1 : 0) + (integrates && outputs.sensitivities ? 1 : 0);
  return {stages_ * per_stage + timelines * entries * static_cast<std::int64_t>(sizeof(Entry)) + rows * row +
              set.members * static_cast<std::int64_t>(sizeof(Member)),
          balances * std::int64_t{sizeof(double)}, floats_per_path * std::int64_t{sizeof(float)}};
}

std::int64_t Footprint::table_bytes_of(const NettingSet& set) const {
  constexpr std::int64_t sets_that_differ = 64;
  return 9 * std::min({std::ssize(setting_.book.claims.all()), claim_columns_, sets_that_differ * set.bulk.flows});
}

}  // namespace certa::xva

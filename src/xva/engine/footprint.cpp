// Counts the bytes that ChunkRun will allocate, and chooses the largest batch of paths that fits.
// exposure/basis_expansion.hpp defines the terms, such as bucket, cell and entry.
#include "xva/engine/footprint.hpp"

#include "xva/engine/pfe.hpp"

namespace certa::xva {

BatchShape largest_batch(const Chunk& chunk, MemoryEstimate bytes, BatchLimits limits) {
  // The bytes for each path may take half of what the fixed bytes leave, and at least one bucket's columns must fit.
  const auto fits = [&](int points) {
    return 2 * bytes.of_batch(points, 0) - bytes.fixed <= limits.budget && bytes.of_batch(points, 1) <= limits.budget;
  };
  int points = limits.max_points;
  while (points > segment_points && !fits(points)) {
    points = (points - 1) / segment_points * segment_points;
  }
  const std::int64_t column_bytes = std::min(limits.budget - bytes.of_batch(points, 0), limits.max_column_bytes);
  const std::int64_t buckets = column_bytes / (bytes.of_batch(points, 1) - bytes.of_batch(points, 0));
  return {
      .points = points,
      .buckets = static_cast<int>(std::clamp<std::int64_t>(buckets, 1, std::ssize(chunk.timelines.front().buckets)))};
}

MemoryEstimate bytes_of_columns(const Chunk& chunk) {
  constexpr std::int64_t number = sizeof(double);
  const Timeline& valuations = chunk.timelines.front();
  // The fixed bytes are each column's sum in every scramble, and its mean.
  MemoryEstimate bytes{
      .fixed = (valuations.expansion().first_sparse() + std::ssize(valuations.sparse)) * (scrambles + 1) * number,
      .per_path = chunk.simulation_grid.states_per_path() * number,
      .per_path_and_bucket = number};  // For the times of the strata.
  for (const Timeline& timeline : chunk.simulated_timelines()) {
    bytes.per_path_and_bucket +=
        (timeline.max_columns(1) + SimulatedPaths::fields_for(chunk.grid.model.currencies())) * number;
  }
  return bytes;
}

Footprint::Footprint(const RunInputs& inputs, const ExposureGrid& grid, const PassRequest& request,
                     std::span<const NettingSet> sets)
    : inputs_(inputs), grid_(grid), request_(request) {
  const double end = last_end_of(sets);
  const Timeline timeline(inputs, grid, inputs.market.view(nullptr, grid.model.horizon()), grid.buckets(end, 0), end);
  const BasisExpansion expansion = timeline.expansion();
  buckets_ = expansion.bucket_count;
  width_ = expansion.width;
  for (const CashFlowKey& key : inputs.book.cash_flows.all()) {
    const auto [first, last] = expansion.buckets_with_column(key);
    cash_flow_columns_ += last - first;
  }
}

std::int64_t Footprint::entries_of(const NettingSet& set, std::int64_t timelines) const {
  // A floating leg has a fixed coupon running in each bucket. With spans, each flow also falls inside one of them.
  std::int64_t cash_flows = set.metrics.floating_legs * buckets_ + (grid_.has_spans() ? set.metrics.flows : 0);
  // The book's count of columns does not bound the margin calls. They fall between the dates, where more coupons have
  // fixed.
  if (timelines == 1) {
    cash_flows = std::min(cash_flows, cash_flow_columns_);
  }
  // Each option has an entry in each bucket, and so may a base.
  return cash_flows + (set.metrics.options + 1) * buckets_;
}

MemoryEstimate Footprint::of(const NettingSet& set) const {
  constexpr std::int64_t number = sizeof(double);
  constexpr std::int64_t short_number = sizeof(float);
  constexpr std::int64_t row = scrambles * number;
  const CvaOutputs& outputs = request_.outputs;
  const bool integrates = request_.pass == Pass::integrals;
  const bool has_collateral = set.collateral != nullptr;
  const std::int64_t timelines = has_collateral && !grid_.plan.is_daily ? 2 : 1;
  const std::int64_t entries = entries_of(set, timelines);

  // Each cell has its weights and its range of entries, its sums, and then EE, ENE and the survival probability.
  std::int64_t per_cell = timelines * (width_ * number + std::int64_t{sizeof(EntryRange)});
  per_cell += (integrates ? sum_rows : cva_sum) * row;
  per_cell += 2 * std::int64_t{sizeof(Figure)} + number;
  // These rows have a number for each scramble, and do not depend on the buckets.
  std::int64_t rows = adjustment_count + 1;
  MemoryEstimate bytes;
  if (has_collateral) {
    const std::int64_t balances = grid_.plan.is_daily ? grid_.plan.buckets_in(set.margin_period()) + 1 : 1;
    bytes.per_path = balances * number;
  }
  if (outputs.pfe_quantile) {
    per_cell += PfeSums::stride_for(grid_.plan.points) * short_number + std::int64_t{sizeof(Figure)};
  }
  if (needs_adjoint(set, outputs)) {
    per_cell += width_ * row;
    rows += entries;
    bytes.per_path_and_bucket += short_number;
  }
  if (outputs.allocation) {
    rows += set.member_count;
  }
  if (outputs.sensitivities) {
    rows += std::ssize(inputs_.market.factors) + inputs_.credits.curve(set.counterparty).count;
    bytes.per_path_and_bucket += integrates ? short_number : 0;
  }
  bytes.fixed = buckets_ * per_cell + timelines * entries * std::int64_t{sizeof(SparseEntry)} + rows * row +
                set.member_count * std::int64_t{sizeof(Member)};
  return bytes;
}

std::int64_t Footprint::table_bytes_of(const NettingSet& set) const {
  // The table has a place for each distinct cash flow of any set in the chunk. This guesses that `sets_that_differ`
  // sets like this one have all of those between them.
  constexpr std::int64_t sets_that_differ = 64;
  return CashFlowTable::bytes_per_place * std::min({std::ssize(inputs_.book.cash_flows.all()), cash_flow_columns_,
                                                    sets_that_differ * set.metrics.flows});
}

}  // namespace certa::xva

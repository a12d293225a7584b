// Sorts netting sets by how they are simulated, and cuts them into chunks that fit the device's memory by the estimates
// of footprint.hpp. instruments/netting_set.hpp defines plans, proposals and bases, and exposure/basis_expansion.hpp
// the other terms, such as batch, bucket and column.
#include "xva/engine/engine.hpp"

#include "xva/engine/pfe.hpp"
#include "xva/engine/twin_runs.hpp"

namespace certa::xva {
namespace {

/// The most Sobol points in a batch. More would be no faster, and with this cap a batch's memory stops growing with the
/// run's paths.
constexpr int max_batch_points = 10 * segment_points;
/// A chunk leaves room to fill at least this many buckets at once.
constexpr int buckets_worth_filling = 8;
/// The host revalues this many paths of the run's first chunk, and one path of each later chunk.
constexpr int paths_revalued_at_first = 8;

/// The table of 1 / sqrt(k), with 0 at k = 0. It covers the longest Hermite series and the columns that pad it.
std::vector<double> inverse_roots() {
  std::vector<double> roots(max_terms + adjoint_columns + 1);
  for (std::size_t k = 1; k < roots.size(); ++k) {
    roots[k] = 1 / std::sqrt(static_cast<double>(k));
  }
  return roots;
}

/// Allocates the arrays that `request` asks for, and finds each set's offsets in them.
Valuation empty_valuation(const RunInputs& inputs, std::vector<NettingSet> sets, const PassRequest& request) {
  Valuation valuation;
  valuation.offsets.resize(inputs.book.held.size() + inputs.book.proposals.size());
  Offsets end;
  for (const NettingSet& set : sets) {
    if (set.id >= 0) {
      valuation.offsets[set.id] = end;
    }
    ++end.set;
    end.member += set.member_count;
    end.credit += inputs.credits.curve(set.counterparty).count;
  }
  valuation.sets = std::move(sets);
  const std::int64_t dates = std::ssize(inputs.market.times);
  if (request.wants_adjustments) {
    valuation.samples = host_array<double>(end.set * adjustment_count * scrambles);
  }
  if (request.pass == Pass::integrals) {
    valuation.exposure_integrals = host_array<double>(2 * end.set);
  }
  if (request.pass == Pass::first_year) {
    valuation.eepe = host_array<double>(end.set * scrambles);
  }
  if (request.wants_profiles) {
    valuation.npv = host_array<double>(end.set);
    valuation.profiles = host_array<Figure>(end.set * dates * 2);
    valuation.total_exposures.resize(dates * 2 * scrambles);
  }
  if (request.outputs.pfe_quantile) {
    valuation.pfe = host_array<Figure>(end.set * dates);
    valuation.counterparty_pfe = host_array<Figure>(inputs.book.counterparty_rows * dates);
  }
  if (request.outputs.allocation) {
    valuation.allocation = host_array<double>(end.member * scrambles);
  }
  if (request.outputs.sensitivities) {
    valuation.changes = host_array<double>(end.set * std::ssize(inputs.market.factors) * scrambles);
    valuation.credit = host_array<double>(end.credit * scrambles);
  }
  return valuation;
}

/// The leading sets that `key_of` does not tell apart.
template <class KeyOf>
std::span<const NettingSet> leading_run(std::span<const NettingSet> sets, const KeyOf& key_of) {
  const auto key = key_of(sets.front());
  return {sets.begin(), std::ranges::find_if(sets, [&](const NettingSet& set) { return key_of(set) != key; })};
}

std::int64_t chunk_budget(const Backend& backend, const RunInputs& inputs) {
  const auto leg_bytes = static_cast<std::int64_t>(inputs.run.trades.size() * sizeof(Legs));
  if (inputs.twins == nullptr) {
    return backend.memory_budget(leg_bytes, 1);
  }
  if (inputs.is_repeat) {
    return inputs.twins->take_chunk_budget();
  }
  // Each run takes a share, and the sums that pass between them take a third.
  const std::int64_t budget = backend.memory_budget(leg_bytes, inputs.twins->can_share_sums() ? 3 : 1);
  inputs.twins->give_chunk_budget(budget);
  return budget;
}

struct ChunkSize {
  std::size_t count = 0;
  /// This leaves out the chunk's columns and its table of cash flows.
  MemoryEstimate bytes;
};

/// Takes whole groups from the front of `sets` until they nearly fill the budget, or number `max_sets`. A proposal is
/// never parted from its base.
ChunkSize size_next_chunk(std::span<const NettingSet> sets, const Footprint& footprint, BatchLimits limits,
                          std::size_t max_sets) {
  ChunkSize size;
  std::int64_t table_bytes = 0;
  for (const NettingSet& set : sets) {
    if (size.count > 0 && set.base_distance == 0) {
      // An eighth of the budget is left for the columns.
      const bool is_full =
          size.bytes.of_batch(limits.max_points, buckets_worth_filling) + table_bytes >= limits.budget / 8 * 7;
      if (size.count >= max_sets || (size.count % group_size == 0 && is_full)) {
        break;
      }
    }
    size.bytes = size.bytes + footprint.of(set);
    table_bytes += footprint.table_bytes_of(set);
    ++size.count;
  }
  return size;
}

}  // namespace

Engine::Engine(const runtime::Queue& queue, const RunInputs& inputs, std::int64_t expected_sets)
    : inputs_(inputs),
      backend_(queue.select(make_cpu_backend, make_cuda_backend)(queue)),
      budget_(chunk_budget(*backend_, inputs)),
      arena_(queue),
      inverse_roots_(inverse_roots()),
      tables_{.legs = arena_.place(inputs.book.legs.get(), std::ssize(inputs.run.trades)),
              .notionals = arena_.place(inputs.book.notionals),
              .hazard_pillars = arena_.place(inputs.credits.pillars()),
              .hazard_pieces = arena_.place(inputs.credits.pieces()),
              .bank_survival = arena_.place(inputs.credits.bank_survival()),
              .inverse_roots = arena_.place(inverse_roots_)},
      expected_sets_(expected_sets) {}

const ExposureGrid& Engine::grid_for(const SimulationPlan& plan, std::span<const NettingSet> sets) {
  double end = 0;
  for (const NettingSet& set : sets) {
    if (set.plan == plan) {
      end = std::max(end, set.end());
    }
  }
  // A grid's spans stop at the end of the sets that it was made for.
  if (const auto known = grids_.find(plan);
      known != grids_.end() && known->second.has_spans() && known->second.times.back() < end - time_tolerance) {
    grids_.erase(known);
  }
  return grids_.try_emplace(plan, inputs_, plan, end).first->second;
}

Valuation Engine::value(const Market& market, std::vector<NettingSet> sets, const PassRequest& request) {
  // For PFE, the counterparties with several sets are taken a block at a time, since each holds a sum for every path. A
  // block may use a quarter of the budget.
  const int dates = static_cast<int>(inputs_.market.times.size());
  const int rows = request.outputs.pfe_quantile ? inputs_.book.counterparty_rows : 0;
  const std::int64_t row_bytes = PfeSums::bytes_per_row(dates, inputs_.points);
  const int rows_per_block =
      static_cast<int>(std::min<std::int64_t>(std::max<std::int64_t>(budget_ / 4 / row_bytes, 1), rows));
  const auto block_of = [&](const NettingSet& set) {
    return rows > 0 ? std::max(set.counterparty_row, 0) / rows_per_block : 0;
  };
  const auto key_of = [&](const NettingSet& set) { return std::tuple(block_of(set), set.plan, set.margin_period()); };
  if (!std::ranges::is_sorted(sets, {}, key_of)) {
    std::ranges::stable_sort(sets, {}, key_of);
  }

  Valuation valuation = empty_valuation(inputs_, std::move(sets), request);
  std::optional<PfeSums> pfe;
  if (request.outputs.pfe_quantile && !valuation.sets.empty()) {
    pfe.emplace(*backend_, dates, inputs_.points, *request.outputs.pfe_quantile, rows_per_block);
  }
  ChunkJob job{.market = market, .request = request, .valuation = valuation, .pfe = pfe ? &*pfe : nullptr};
  // The whole book's sums take one more row.
  const std::int64_t budget = budget_ - (pfe ? (rows_per_block + 1) * row_bytes : 0);
  for (std::span<const NettingSet> rest = valuation.sets; !rest.empty();) {
    const std::span<const NettingSet> alike = leading_run(rest, key_of);
    value_in_chunks(job, alike, budget);
    rest = rest.subspan(alike.size());
    if (const int block = block_of(alike.front()); pfe && (rest.empty() || block_of(rest.front()) != block)) {
      const int first_row = block * rows_per_block;
      pfe->finish_block(std::min(rows_per_block, rows - first_row),
                        valuation.counterparty_pfe.get() + std::int64_t{first_row} * dates);
    }
  }
  if (pfe) {
    pfe->fetch_total(valuation.path_exposures, valuation.path_deflators);
  }
  // The wait verifies that every kernel has run.
  if (backend_->queue().checks()) {
    backend_->queue().wait();
  }
  return valuation;
}

void Engine::value_in_chunks(ChunkJob& job, std::span<const NettingSet> sets, std::int64_t budget) {
  const ExposureGrid& grid = grid_for(sets.front().plan, job.valuation.sets);
  const Footprint footprint(inputs_, grid, job.request, sets);
  const PathBatch largest{.first_point = 0,
                          .points = static_cast<int>(std::min<std::int64_t>(grid.plan.points, max_batch_points))};
  const BatchLimits limits{.budget = budget, .max_points = largest.padded_points()};
  std::size_t max_sets = sets.size();
  while (!sets.empty()) {
    const auto [count, set_bytes] = size_next_chunk(sets, footprint, limits, max_sets);
    const Chunk chunk(inputs_, grid, job.market, sets.first(count));
    const MemoryEstimate bytes = set_bytes + bytes_of_columns(chunk);
    // The table of cash flows is gone before the columns come, unless there is room to keep it.
    const bool fits = set_bytes.fixed + chunk.table_bytes() <= budget &&
                      bytes.of_batch(std::min(limits.max_points, segment_points), 1) <= budget;
    // The table and the columns were only guessed at, so a chunk may have to be halved.
    if (const std::size_t tried = std::min(count, max_sets); !fits && tried > group_size) {
      max_sets = std::max<std::size_t>(tried / 2 / group_size, 1) * group_size;
      continue;
    }
    value_chunk(job, chunk, bytes, limits);
    sets = sets.subspan(count);
  }
}

void Engine::value_chunk(ChunkJob& job, const Chunk& chunk, MemoryEstimate estimate, BatchLimits limits) {
  job.check_seed = math::random_word(inputs_.check_seed, sets_done_);
  job.revalued_paths = sets_done_ == 0 ? paths_revalued_at_first : 1;
  const BatchShape shape = backend_->batch_shape(chunk, estimate, limits);
  ChunkRun chunk_run(*backend_, tables_, job, chunk, shape);
  Diagnostics found = chunk_run.run([&](std::int64_t points_done) { report_progress(chunk, points_done); });
  found.workspace_over_estimate = static_cast<double>(chunk_run.workspace_bytes()) /
                                  static_cast<double>(estimate.of_batch(shape.points, shape.buckets));
  diagnostics_.merge(found);
  job.offsets.set += chunk.set_count;
  job.offsets.member += chunk.member_count;
  job.offsets.credit += chunk.credit_pillars;
  sets_done_ += chunk.set_count;
}

void Engine::report_progress(const Chunk& chunk, std::int64_t points_done) const {
  // Passes differ in their points, so each set counts as the run's points.
  const std::int64_t per_set = inputs_.points;
  const std::int64_t total = expected_sets_ * per_set;
  const std::int64_t done = sets_done_ * per_set + chunk.set_count * (points_done * per_set / chunk.grid.plan.points);
  // Sets that are valued again with more paths come last, and were not expected.
  if (inputs_.twins != nullptr) {
    inputs_.twins->report_progress(inputs_.is_repeat, std::min(done, total), total);
  } else {
    backend_->queue().executor().report_progress("cva", std::min(done, total), total);
  }
}

}  // namespace certa::xva

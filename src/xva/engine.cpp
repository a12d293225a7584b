#include "xva/engine.hpp"

#include "cuda/build.hpp"
#include "xva/chunk_run.hpp"
#include "xva/footprint.hpp"
#include "xva/pfe.hpp"

namespace certa::xva {
namespace {

/// More would be no faster, and memory stays flat in the paths from here on.
constexpr int max_batch_points = 10 * segment_points;
constexpr std::int64_t gpu_budget = 4'000'000'000;
constexpr std::int64_t cpu_budget = 300'000'000;
/// A chunk leaves room to fill at least this many stages at once.
constexpr int stages_worth_filling = 8;
/// A CPU fills about as many columns at once as its caches hold.
constexpr std::int64_t cached_bytes_per_thread = 2 << 20;

std::vector<double> inverse_roots() {
  std::vector<double> roots(max_terms + adjoint_columns + 1);
  for (std::size_t k = 1; k < roots.size(); ++k) {
    roots[k] = 1 / std::sqrt(static_cast<double>(k));
  }
  return roots;
}

std::int64_t budget_of(const runtime::Queue& queue, std::int64_t deal_bytes) {
  const std::int64_t limit = queue.executor().options().memory_limit;
  if (!queue.on_gpu()) {
    return limit > 0 ? std::min(limit, cpu_budget) : cpu_budget;
  }
  const std::int64_t wanted = std::max(gpu_budget, 2 * deal_bytes);
  return std::min(wanted, queue.available(wanted) / 20 * 19) - deal_bytes;
}

/// Hopper's tensor cores multiply FP64 twice as fast as its other units. The kernels that use them are compiled only
/// for sm_90, so a build that runs from another GPU's PTX lacks them.
bool has_tensor_cores(const runtime::Queue& queue) {
  return queue.on_gpu() && cuda::compute_capability(queue.device().index) == 90 &&
         std::string_view(cuda::built_architectures).find("sm_90") != std::string_view::npos;
}

/// As many points as leave half of the room for columns, and then as many stages as fit.
BatchShape batch_shape(const Runner& runner, const Chunk& chunk, Bytes bytes, std::int64_t budget, int max_points) {
  const bool on_cpu = !runner.queue().on_gpu();
  const bool has_room_for_tensor_cores = has_tensor_cores(runner.queue()) &&
                                         chunk.set_count >= TensorProduct::fewest_sets &&
                                         (bytes + bytes_for_tensor_cores(chunk)).of_batch(max_points, 1) <= budget;
  if (has_room_for_tensor_cores) {
    bytes = bytes + bytes_for_tensor_cores(chunk);
  }
  // A CPU gains from a large batch only if there are too many sets for their sums to stay in its caches.
  int points =
      on_cpu ? std::min(max_points, (chunk.set_count / (2 * segment_points) + 1) * segment_points) : max_points;
  while (points > segment_points &&
         std::max(2 * bytes.of_batch(points, 0) - bytes.fixed, bytes.of_batch(points, 1)) > budget) {
    points = (points - 1) / segment_points * segment_points;
  }
  std::int64_t room = budget - bytes.of_batch(points, 0);
  room = on_cpu ? std::min(room, cached_bytes_per_thread * runner.threads()) : room;
  const std::int64_t stages = room / (bytes.of_batch(points, 1) - bytes.of_batch(points, 0));
  return {points, static_cast<int>(std::clamp<std::int64_t>(stages, 1, std::ssize(chunk.timelines.front().stages))),
          has_room_for_tensor_cores};
}

/// Also finds each set's place.
Valuation empty_valuation(const Setting& setting, std::vector<NettingSet> sets, const Request& request) {
  Valuation valuation;
  valuation.places.resize(setting.book.held.size() + setting.book.proposals.size());
  Offsets end;
  for (const NettingSet& set : sets) {
    if (set.id >= 0) {
      valuation.places[set.id] = end;
    }
    end = {end.set + 1, end.member + set.members, end.credit + setting.credits.curve(set.counterparty).count};
  }
  valuation.sets = std::move(sets);
  const std::int64_t dates = std::ssize(setting.market.times);
  if (request.wants_adjustments) {
    valuation.samples = host_array<double>(end.set * adjustments * scrambles);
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
    valuation.counterparty_pfe = host_array<Figure>(setting.book.counterparty_rows * dates);
  }
  if (request.outputs.allocation) {
    valuation.allocation = host_array<double>(end.member * scrambles);
  }
  if (request.outputs.sensitivities) {
    valuation.changes = host_array<double>(end.set * std::ssize(setting.market.factors) * scrambles);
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

}  // namespace

Engine::Engine(const runtime::Queue& queue, const Setting& setting, std::int64_t expected_sets)
    : setting_(setting),
      runner_(queue),
      arena_(queue),
      budget_(budget_of(queue, static_cast<std::int64_t>(setting.run.trades.size() * sizeof(Deal)))),
      deals_(arena_.place(setting.book.deals.get(), std::ssize(setting.run.trades))),
      notionals_(arena_.place(setting.book.notionals)),
      hazard_pillars_(arena_.place(setting.credits.pillars())),
      hazard_pieces_(arena_.place(setting.credits.pieces())),
      bank_survival_(arena_.place(setting.credits.bank_survival())),
      host_inverse_roots_(inverse_roots()),
      inverse_roots_(arena_.place(host_inverse_roots_)),
      expected_sets_(expected_sets) {}

const TimeGrid& Engine::grid_for(const Plan& plan, std::span<const NettingSet> sets) {
  double end = 0;
  for (const NettingSet& set : sets) {
    end = set.plan == plan ? std::max(end, set.end()) : end;
  }
  // A grid's spans stop at the end of the sets that it was made for.
  if (const auto known = grids_.find(plan);
      known != grids_.end() && known->second.has_spans() && known->second.times.back() < end - tie) {
    grids_.erase(known);
  }
  return grids_.try_emplace(plan, setting_, plan, end).first->second;
}

Valuation Engine::value(const Market& market, std::vector<NettingSet> sets, const Request& request) {
  // For PFE, the counterparties with several sets are taken a block at a time, since each holds a sum for every path.
  const int dates = static_cast<int>(setting_.market.times.size());
  const int rows = request.outputs.pfe_quantile ? setting_.book.counterparty_rows : 0;
  const std::int64_t row_bytes = PfeSums::bytes_per_row(dates, setting_.points);
  const int rows_per_block =
      static_cast<int>(std::min<std::int64_t>(std::max<std::int64_t>(budget_ / 4 / row_bytes, 1), rows));
  const auto block_of = [&](const NettingSet& set) {
    return rows > 0 ? std::max(set.counterparty_row, 0) / rows_per_block : 0;
  };
  const auto key_of = [&](const NettingSet& set) { return std::tuple(block_of(set), set.plan, set.margin_period()); };
  if (!std::ranges::is_sorted(sets, {}, key_of)) {
    std::ranges::stable_sort(sets, {}, key_of);
  }

  Valuation valuation = empty_valuation(setting_, std::move(sets), request);
  std::optional<PfeSums> pfe;
  if (request.outputs.pfe_quantile && !valuation.sets.empty()) {
    pfe.emplace(runner_, dates, setting_.points, *request.outputs.pfe_quantile, rows_per_block);
  }
  Job job{market, request, valuation, pfe ? &*pfe : nullptr, budget_ - (pfe ? (rows_per_block + 1) * row_bytes : 0)};
  for (std::span<const NettingSet> rest = valuation.sets; !rest.empty();) {
    const std::span<const NettingSet> alike = leading_run(rest, key_of);
    value_alike(job, alike);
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
  if (runner_.queue().checks()) {
    runner_.queue().wait();
  }
  return valuation;
}

void Engine::value_alike(Job& job, std::span<const NettingSet> sets) {
  const TimeGrid& grid = grid_for(sets.front().plan, job.valuation.sets);
  const Footprint footprint(setting_, grid, job.request, sets);
  const int max_points =
      Batch{0, static_cast<int>(std::min<std::int64_t>(grid.plan.points, max_batch_points))}.padded_points();
  std::size_t max_sets = sets.size();
  while (!sets.empty()) {
    std::size_t count = 0;
    Bytes bytes;
    std::int64_t table_bytes = 0;
    const auto takes_next = [&] {
      const bool has_room = bytes.of_batch(max_points, stages_worth_filling) + table_bytes < job.budget / 8 * 7;
      return sets[count].base_distance > 0 || (count < max_sets && (count % group_size != 0 || count == 0 || has_room));
    };
    for (; count < sets.size() && takes_next(); ++count) {
      bytes = bytes + footprint.of(sets[count]);
      table_bytes += footprint.table_bytes_of(sets[count]);
    }
    const Chunk chunk(setting_, grid, job.market, sets.first(count));
    // The table of claims is gone before the columns come, unless there is room to keep it for the tensor cores.
    const bool table_fits = bytes.fixed + chunk.table_bytes() <= job.budget;
    bytes = bytes + bytes_of_columns(chunk);
    const bool fits = table_fits && bytes.of_batch(std::min(max_points, segment_points), 1) <= job.budget;
    if (!fits && std::min(count, max_sets) > group_size) {
      max_sets = std::max<std::size_t>(std::min(count, max_sets) / 2 / group_size, 1) * group_size;
      continue;
    }
    ChunkRun(*this, job, chunk, batch_shape(runner_, chunk, bytes, job.budget, max_points)).run();
    job.offsets = {job.offsets.set + chunk.set_count, job.offsets.member + chunk.member_count,
                   job.offsets.credit + chunk.credit_pillars};
    sets_done_ += chunk.set_count;
    sets = sets.subspan(count);
  }
}

}  // namespace certa::xva

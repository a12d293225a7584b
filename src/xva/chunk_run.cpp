// The simulation of a chunk: collapsing its trades, and valuing them on each batch of paths.
#include "xva/chunk_run.hpp"

#include <future>

#include "xva/integral_tasks.hpp"
#include "xva/pfe.hpp"

namespace certa::xva {

ChunkRun::ChunkRun(Engine& engine, const Engine::Job& job, const Chunk& chunk, BatchShape shape)
    : engine_(engine),
      runner_(engine.runner_),
      job_(job),
      chunk_(chunk),
      outputs_(job.request.outputs),
      points_(chunk.grid.plan.points),
      check_seed_(math::random_word(chunk.setting.check_seed, engine.sets_done_)),
      shape_(shape),
      stride_(Batch{0, shape.points}.padded_paths() + scrambles),
      arena_(runner_.queue()),
      terms_(arena_.place(chunk.terms)),
      claims_(arena_.place(chunk.claims)),
      choices_(arena_.place(chunk.choices)),
      days_(chunk.grid.place_day_bridges(arena_)) {
  holdings_ = {{arena_.place(job.market.economies), arena_.place(job.market.pillars), engine.notionals_,
                chunk.market.horizon, chunk.market.today},
               engine.deals_,
               arena_.place(chunk.members.get(), chunk.member_count),
               chunk.member_count};
  product_.sets = chunk.set_count;
  product_.integrates = job.request.pass == Pass::integrals;
  product_.hazards = engine.hazard_pieces_;
  product_.watched_group = static_cast<int>(math::random_word(check_seed_, 0) % chunk.set_count) / group_size;
  product_.watched_point =
      static_cast<std::int64_t>(math::random_word(check_seed_, 1) % points_) / max_tile_points * max_tile_points;
}

ChunkRun::PlacedTimeline ChunkRun::collapse(const Timeline& timeline, bool wants_adjoint) {
  PlacedTimeline placed{
      timeline, timeline.sheet(), {}, {}, arena_.place(timeline.first_columns), arena_.place(timeline.base_columns), 0};
  Sheet& sheet = placed.sheet;
  const std::int64_t sets = std::ssize(chunk_.terms);
  sheet.groups = static_cast<int>(sets / group_size);
  sheet.clock.stages = arena_.place(timeline.stages);
  sheet.clock.offsets = arena_.place(chunk_.grid.offsets.data(), scrambles);
  sheet.deviations = arena_.place(timeline.deviations);
  sheet.inverse_roots = engine_.inverse_roots_;
  sheet.sets = terms_;
  sheet.sparse = arena_.place(timeline.sparse);
  sheet.weights = arena_.zeroed<double>(sets * sheet.stages * sheet.width);
  sheet.stride = stride_;
  placed.paths.clock = sheet.clock;
  placed.paths.covariances = arena_.place(timeline.covariances());

  Arena brief(runner_.queue());
  Arena& table = claim_table_ ? *claim_table_ : brief;
  const std::int64_t keys = std::ssize(timeline.keys);
  placed.claims = {arena_.place(timeline.keys), static_cast<int>(keys), table.zeroed<double>(sets * keys),
                   wants_adjoint ? table.zeroed<bool>(sets * keys) : nullptr};
  const CollapseLegs legs{sheet, holdings_, placed.claims};
  for_each_leg(legs, 1, legs, leg_cost);
  runner_.run(CarryWeights{sheet}, sets * sheet.width, 30 * std::int64_t{sheet.stages});
  if (!timeline.sparse.empty()) {
    list_entries(placed);
  }
  return placed;
}

void ChunkRun::list_entries(PlacedTimeline& placed) {
  Sheet& sheet = placed.sheet;
  const std::int64_t cells = sheet.cell(sheet.stages, 0);
  const std::int64_t cost = 10 + 5 * std::ssize(placed.timeline.sparse) / sheet.stages;
  const int* const first_columns = placed.first_columns;
  sheet.entry_ranges = arena_.make<EntryRange>(cells);
  runner_.run(ListEntries{sheet, placed.claims, first_columns}, cells, cost);
  const PlaceEntries place{sheet, arena_.zeroed<std::uint64_t>(1)};
  runner_.run(place, std::ssize(chunk_.terms), 5 * std::int64_t{sheet.stages});
  placed.entry_count = static_cast<std::int64_t>(runner_.queue().read(place.total));
  runner_.queue().require_that(
      placed.entry_count >= 0 && placed.entry_count <= std::ssize(chunk_.terms) * std::ssize(placed.timeline.sparse),
      "the netting sets were counted to hold more claims than there are");
  if (placed.entry_count > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(
        ErrorCode::unsupported, "cva: a few netting sets hold over 4 billion distinct claims over all their dates",
        "Ask for fewer dates, or give the trades dates instead of times in years, so that more of them coincide.");
  }
  sheet.entries = arena_.make<Entry>(placed.entry_count);
  runner_.run(ListEntries{sheet, placed.claims, first_columns}, cells, cost);
}

void ChunkRun::make_room_for_paths(bool wants_adjoint) {
  lattice_ = chunk_.lattice.place(arena_, stride_);
  const int fields = Paths::fields_for(chunk_.grid.model.currencies());
  for (PlacedTimeline& placed : timelines_) {
    placed.paths.states = lattice_.draw.states;
    placed.paths.snapshots = arena_.make<double>(stride_ * shape_.stages * fields);
    placed.sheet.columns = arena_.make<double>(placed.timeline.max_columns(shape_.stages) * stride_);
  }
  const Sheet& dates = product_.dates = timelines_.front().sheet;
  const std::int64_t cells = dates.cell(dates.stages, 0);
  const std::int64_t filled_values = dates.cell(shape_.stages, 0) * stride_;
  if (chunk_.timelines.size() > 1) {
    product_.call_lag =
        chunk_.calls_reuse_valuations() ? chunk_.grid.plan.stages_in(chunk_.sets.front().margin_period()) : 0;
    product_.balances = arena_.make<double>(dates.cell(product_.call_lag + 1, 0) * stride_);
  }
  product_.sums = arena_.zeroed<double>(cells * product_.rows() * scrambles);
  column_sums_ = arena_.zeroed<double>(column_count() * scrambles);
  product_.watched = arena_.zeroed<double>(std::int64_t{dates.stages} * group_size * scrambles);
  const std::int64_t strata = std::int64_t{shape_.stages} * Batch{0, shape_.points}.strata();
  if (product_.integrates) {
    product_.strata = {.table = arena_.make<double>(strata * TimeStrata::fields * scrambles),
                       .clock = dates.clock,
                       .first_stage = 0,
                       .batch = {},
                       .hazards = product_.hazards,
                       .bank_hazard = chunk_.setting.credits.bank_curve()};
  }
  if (claim_table_) {
    make_room_for_streams();
  }
  if (job_.pfe != nullptr) {
    product_.exposure_stride = job_.pfe->stride();
    product_.exposures = arena_.make<float>(cells * product_.exposure_stride);
  }
  if (wants_adjoint) {
    product_.shares = arena_.make<float>(filled_values);
    dense_adjoints_ = arena_.make<double>(cells * dates.width * scrambles);
    entry_adjoints_ = arena_.zeroed<double>(timelines_.front().entry_count * scrambles);
  }
  if (outputs_.sensitivities) {
    credit_derivatives_ = arena_.zeroed<double>(std::int64_t{chunk_.credit_pillars} * scrambles);
    product_.surviving_exposures = product_.integrates ? arena_.make<float>(filled_values) : nullptr;
  }
}

void ChunkRun::fill_columns(const PlacedTimeline& placed, float* deflators) const {
  const Sheet& sheet = placed.sheet;
  const Batch batch = product_.batch;
  const StageRange stages = sheet.filled;
  const std::int64_t factors = chunk_.grid.model.factors();
  runner_.run_rows(TakeSnapshots{placed.paths, days_, lattice_.draw.seed, batch.first_point * scrambles, batch.paths()},
                   stages.count, batch.paths(),
                   (sheet.clock.has_spans() ? 300 : 10) * factors + 20 * factors * factors);
  runner_.run_rows(FillDenseColumns{sheet, holdings_.market, placed.paths, batch, deflators, product_.exposure_stride},
                   stages.count, batch.padded_paths(), 100 + 5 * sheet.width);

  const std::int64_t claims_per_column =
      std::ssize(chunk_.claims) / (std::ssize(chunk_.choices) + std::ssize(placed.timeline.keys) + 1);
  runner_.run_rows(FillSparseColumns{sheet, placed.paths, batch, claims_, choices_}, stages.sparse_count,
                   batch.padded_paths(), 100 * (1 + claims_per_column));

  const std::vector<int>& bases = placed.timeline.base_columns;
  const auto first_base = std::ranges::lower_bound(bases, stages.first_sparse);
  const auto end_base = std::ranges::lower_bound(bases, stages.first_sparse + stages.sparse_count);
  const StoreBaseValues store{sheet, batch, placed.base_columns + (first_base - bases.begin())};
  runner_.run_rows(store, (end_base - first_base) * batch.strata(), scrambles,
                   std::int64_t{stratum_points} * (sheet.width + stages.sparse_count / stages.count));
}

void ChunkRun::run_stages(int first) {
  const Batch batch = product_.batch;
  for (PlacedTimeline& placed : timelines_) {
    placed.sheet.filled = placed.timeline.range(first, shape_.stages);
    placed.paths.first_stage = first;
    fill_columns(placed, &placed == &timelines_.front() && job_.pfe != nullptr ? job_.pfe->deflators() : nullptr);
  }
  const Sheet& dates = product_.dates = timelines_.front().sheet;
  product_.calls = timelines_.size() > 1 ? timelines_.back().sheet : Sheet{};
  runner_.run_rows(SumColumns{dates, batch, column_sums_}, dates.filled_dense() + dates.filled.sparse_count, scrambles,
                   batch.points);
  if (product_.integrates) {
    product_.strata.first_stage = first;
    product_.strata.batch = batch;
    runner_.run(product_.strata, std::int64_t{dates.filled.count} * batch.strata() * scrambles, 50);
  }
  multiply();
  if (dense_adjoints_ != nullptr) {
    transpose();
  }
  if (product_.surviving_exposures != nullptr) {
    runner_.run(DifferentiateDefaultDensity{product_, engine_.hazard_pillars_, points_, credit_derivatives_},
                std::int64_t{chunk_.set_count} * scrambles, 10 * std::int64_t{batch.points} * dates.filled.count);
  }
}

void ChunkRun::run() {
  // The host revalues its sample while a GPU works.
  const runtime::Queue& queue = runner_.queue();
  std::future<Revaluation> revaluation =
      std::async(queue.on_gpu() && queue.checks() ? std::launch::async | std::launch::deferred : std::launch::deferred,
                 [this, group = product_.watched_group, point = product_.watched_point,
                  samples = std::exchange(engine_.scrutiny_.samples, 1)] {
                   return Revaluation(chunk_, group, point, samples, math::random_word(check_seed_, 2));
                 });
  const bool wants_adjoint = needs_adjoint(chunk_.sets.front(), outputs_);
  if (shape_.has_room_for_tensor_cores) {
    claim_table_.emplace(queue);
  }
  for (const Timeline& timeline : chunk_.simulated_timelines()) {
    timelines_.push_back(collapse(timeline, wants_adjoint && timelines_.empty()));
  }
  if (!are_tensor_cores_faster()) {
    claim_table_.reset();
  }
  make_room_for_paths(wants_adjoint);
  // Passes differ in their points, so each set counts as the run's.
  const std::int64_t units = chunk_.setting.points;
  for (std::int64_t first = 0; first < points_; first += shape_.points) {
    const int count = static_cast<int>(std::min<std::int64_t>(shape_.points, points_ - first));
    product_.batch = {first, count};
    chunk_.lattice.simulate(runner_, lattice_, first * scrambles, product_.batch.paths());
    for (int stage = 0; stage < product_.dates.stages; stage += shape_.stages) {
      // A GPU's queue is kept short, so that a cancellation takes effect soon.
      if (first > 0 || stage > 0) {
        queue.wait();
      }
      run_stages(stage);
    }
    chunk_.lattice.retire(runner_, lattice_, product_.batch.paths());
    // Sets that are valued again with more paths come last, and were not expected.
    const std::int64_t total = engine_.expected_sets_ * units;
    const std::int64_t done = engine_.sets_done_ * units + chunk_.set_count * ((first + count) * units / points_);
    queue.executor().report_progress("cva", std::min(done, total), total);
  }
  const Summary summary = summarise();
  if (job_.pfe != nullptr) {
    job_.pfe->add_chunk(product_.dates, chunk_.set_count, product_.exposures,
                        &job_.valuation.pfe[job_.offsets.set * summary.dates.stages]);
  }
  if (wants_adjoint) {
    attribute(summary);
  }
  if (outputs_.sensitivities) {
    fetch_credit_derivatives(summary);
  }
  if (queue.checks()) {
    check(revaluation.get());
  }
}

}  // namespace certa::xva

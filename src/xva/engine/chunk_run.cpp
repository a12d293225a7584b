// The simulation of a chunk of netting sets: collapsing its trades to weights, and valuing them on each batch of paths.
// chunk_run.hpp lists the steps, and exposure/basis_expansion.hpp defines the terms.
//
// Each cost here is a rough count of one item's operations, which only sizes the slices of work.
#include "xva/engine/chunk_run.hpp"

#include "xva/cuda/kernel_list.hpp"
#include "xva/engine/pfe.hpp"
#include "xva/engine/twin_runs.hpp"

namespace certa::xva {

ChunkRun::ChunkRun(const Backend& backend, const DeviceTables& tables, const ChunkJob& job, const Chunk& chunk,
                   BatchShape shape)
    : backend_(backend),
      queue_(backend.queue()),
      tables_(tables),
      job_(job),
      chunk_(chunk),
      outputs_(job.request.outputs),
      has_adjoint_(needs_adjoint(chunk.sets.front(), outputs_)),
      sums_are_(!shares_sums()           ? Sums::own
                : chunk.inputs.is_repeat ? Sums::taken
                                         : Sums::given),
      points_(chunk.grid.plan.points),
      shape_(shape),
      stride_(PathBatch{.first_point = 0, .points = shape.points}.padded_paths() + scrambles),
      copies_(queue_),
      workspace_(queue_),
      terms_(copies_.place(chunk.terms.data(), std::ssize(chunk.terms))),
      cash_flows_(copies_.place(chunk.cash_flows)),
      options_(copies_.place(chunk.options)),
      day_bridges_(chunk.grid.place_day_bridges(copies_)),
      trades_{.market = {.economies = copies_.place(job.market.economies),
                         .pillars = copies_.place(job.market.pillars),
                         .notionals = tables.notionals,
                         .horizon = chunk.market.horizon,
                         .today = chunk.market.today},
              .legs = tables.legs,
              .members = copies_.place(chunk.members.get(), chunk.member_count),
              .member_count = chunk.member_count} {
  gemm_.set_count = chunk.set_count;
  gemm_.integrates = job.request.pass == Pass::integrals;
  gemm_.hazards = tables.hazard_pieces;
  gemm_.sampled_group = static_cast<int>(math::random_word(job.check_seed, 0) % chunk.set_count) / group_size;
  // A tile of the GEMM can record only its first point, and a stratum's first point always begins a tile.
  const auto random_point = static_cast<std::int64_t>(math::random_word(job.check_seed, 1) % points_);
  gemm_.sampled_point = random_point / stratum_points * stratum_points;
}

bool ChunkRun::shares_sums() const {
  const TwinRuns* const twins = chunk_.inputs.twins;
  return twins != nullptr && twins->can_share_sums() && chunk_.sets.front().collateral == nullptr &&
         job_.pfe == nullptr && !has_adjoint_;
}

Diagnostics ChunkRun::run(const std::function<void(std::int64_t)>& on_progress) {
  const SampleChoice sample{.group = gemm_.sampled_group,
                            .point = gemm_.sampled_point,
                            .max_paths = job_.revalued_paths,
                            .random = math::random_word(job_.check_seed, 2)};
  // These checks are for errors of the method, which a repeat would only make again.
  const bool checks_paths = queue_.checks() && !chunk_.inputs.is_repeat;
  PendingRevaluation revaluation(chunk_, sample, /*in_background=*/checks_paths && backend_.leaves_host_idle());
  collapse();
  allocate_for_paths();
  for (std::int64_t first = 0; first < points_; first += shape_.points) {
    const int count = static_cast<int>(std::min<std::int64_t>(shape_.points, points_ - first));
    run_batch({.first_point = first, .points = count});
    on_progress(first + count);
  }
  pass_sums_on();
  summarise();
  if (checks_paths) {
    check_paths(revaluation.get());
  }
  return diagnostics_;
}

void ChunkRun::pass_sums_on() {
  if (sums_are_ == Sums::given) {
    chunk_.inputs.twins->give_sums(sums_, sum_count());
  } else if (sums_are_ == Sums::taken) {
    gemm_.sums = chunk_.inputs.twins->take_sums(sum_count());
  }
}

void ChunkRun::collapse() {
  std::unique_ptr<runtime::Arena> kept_tables;
  if (shape_.keeps_cash_flow_tables) {
    kept_tables = std::make_unique<runtime::Arena>(queue_);
  }
  for (const Timeline& timeline : chunk_.simulated_timelines()) {
    runtime::Arena temporary(queue_);
    // The adjoint runs only on the valuations, which come first.
    timelines_.push_back(
        collapse(timeline, kept_tables ? *kept_tables : temporary, has_adjoint_ && timelines_.empty()));
  }
  if (sums_are_ != Sums::taken) {
    gemm_plan_ = backend_.plan_gemm(timelines_, chunk_.set_count, shape_, std::move(kept_tables));
  }
}

DeviceTimeline ChunkRun::collapse(const Timeline& timeline, runtime::Arena& table_arena, bool marks_held_flows) {
  DeviceTimeline placed{.timeline = timeline,
                        .expansion = timeline.expansion(),
                        .first_columns = copies_.place(timeline.first_columns),
                        .base_columns = copies_.place(timeline.base_columns)};
  BasisExpansion& expansion = placed.expansion;
  const std::int64_t padded_sets = std::ssize(chunk_.terms);
  expansion.groups = static_cast<int>(padded_sets / group_size);
  expansion.clock.buckets = copies_.place(timeline.buckets);
  expansion.clock.offsets = copies_.place(chunk_.grid.offsets.data(), scrambles);
  expansion.deviations = copies_.place(timeline.deviations);
  expansion.inverse_roots = tables_.inverse_roots;
  expansion.sets = terms_;
  expansion.sparse = copies_.place(timeline.sparse);
  expansion.weights = workspace_.zeroed<double>(padded_sets * expansion.bucket_count * expansion.width);
  expansion.stride = stride_;
  placed.paths.clock = expansion.clock;
  placed.paths.covariances = copies_.place(timeline.covariances());

  const std::int64_t keys = std::ssize(timeline.keys);
  placed.cash_flows = {.keys = copies_.place(timeline.keys),
                       .key_count = static_cast<int>(keys),
                       .weights = table_arena.zeroed<double>(padded_sets * keys),
                       .is_held = marks_held_flows ? table_arena.zeroed<bool>(padded_sets * keys) : nullptr};
  backend_.collapse_legs(chunk_, {.expansion = expansion, .trades = trades_, .cash_flows = placed.cash_flows});
  queue_.run(CarryWeights{expansion}, padded_sets * expansion.width,
             /*cost=*/30 * std::int64_t{expansion.bucket_count});
  if (!timeline.sparse.empty()) {
    list_entries(placed);
  }
  return placed;
}

/// Compresses the table of cash flows into each cell's entries. It counts them, allocates them and then writes them.
void ChunkRun::list_entries(DeviceTimeline& placed) {
  BasisExpansion& expansion = placed.expansion;
  const std::int64_t cells = expansion.cell(expansion.bucket_count, 0);
  const std::int64_t padded_sets = std::ssize(chunk_.terms);
  const std::int64_t sparse_columns = std::ssize(placed.timeline.sparse);
  const std::int64_t cost = 10 + 5 * sparse_columns / expansion.bucket_count;
  const auto list = [&] {
    return ListEntries{.expansion = expansion,
                       .cash_flows = placed.cash_flows,
                       .first_columns = placed.first_columns,
                       .entry_count = placed.entry_count};
  };

  expansion.entry_ranges = workspace_.make<EntryRange>(cells);
  queue_.run(list(), cells, cost);
  const PlaceEntries place{.expansion = expansion, .total = workspace_.zeroed<std::uint64_t>(1)};
  queue_.run(place, padded_sets, /*cost=*/5 * std::int64_t{expansion.bucket_count});
  placed.entry_count = static_cast<std::int64_t>(queue_.read(place.total));
  queue_.require_that(placed.entry_count >= 0 && placed.entry_count <= padded_sets * sparse_columns,
                      "the netting sets were counted to hold more cash flows than there are");
  if (placed.entry_count > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(
        ErrorCode::unsupported, "cva: a few netting sets hold over 4 billion distinct cash flows over all their dates",
        "Ask for fewer dates, or give the trades dates instead of times in years, so that more of them coincide.");
  }
  expansion.entries = workspace_.make<SparseEntry>(placed.entry_count);
  queue_.run(list(), cells, cost);
  if (queue_.checks()) {
    queue_.run(DropStrayEntries{list()}, cells, cost);
  }
}

void ChunkRun::allocate_for_paths() {
  double* const states = workspace_.make<double>(chunk_.simulation_grid.states_per_path() * stride_);
  bridge_ = chunk_.simulation_grid.place(copies_, states, stride_);
  const int fields = SimulatedPaths::fields_for(chunk_.grid.model.currencies());
  for (DeviceTimeline& placed : timelines_) {
    placed.paths.states = bridge_.draw.states;
    placed.paths.snapshots = workspace_.make<double>(stride_ * shape_.buckets * fields);
    placed.expansion.columns = workspace_.make<double>(placed.timeline.max_columns(shape_.buckets) * stride_);
  }
  gemm_.expansion = timelines_.front().expansion;
  const BasisExpansion& expansion = gemm_.expansion;
  const std::int64_t cells = expansion.cell(expansion.bucket_count, 0);
  const std::int64_t filled_values = expansion.cell(shape_.buckets, 0) * stride_;
  if (const int margin_period = chunk_.sets.front().margin_period(); margin_period >= 0) {
    gemm_.call_lag = chunk_.calls_reuse_valuations() ? chunk_.grid.plan.buckets_in(margin_period) : 0;
    gemm_.balances = workspace_.make<double>(expansion.cell(gemm_.call_lag + 1, 0) * stride_);
  }
  if (sums_are_ != Sums::taken) {
    sums_ = workspace_.shared_zeros(sum_count());
    gemm_.sums = sums_.get();
  } else if (gemm_.integrates) {
    time_weight_sums_ = workspace_.zeroed<double>(cells * scrambles);
  }
  column_sums_ = workspace_.zeroed<double>(column_count() * scrambles);
  gemm_.sampled = workspace_.zeroed<double>(std::int64_t{expansion.bucket_count} * group_size * scrambles);
  if (gemm_.integrates) {
    const std::int64_t strata =
        std::int64_t{shape_.buckets} * PathBatch{.first_point = 0, .points = shape_.points}.strata();
    gemm_.strata = {.table = workspace_.make<double>(strata * TimeStrata::fields * scrambles),
                    .clock = expansion.clock,
                    .first_bucket = 0,
                    .batch = {},
                    .hazards = gemm_.hazards,
                    .bank_hazard = chunk_.inputs.credits.bank_curve()};
  }
  if (job_.pfe != nullptr) {
    gemm_.exposure_stride = job_.pfe->stride();
    gemm_.exposures = workspace_.make<float>(cells * gemm_.exposure_stride);
  }
  if (has_adjoint_) {
    gemm_.shares = workspace_.make<float>(filled_values);
    dense_adjoints_ = workspace_.make<double>(cells * expansion.width * scrambles);
    entry_adjoints_ = workspace_.zeroed<double>(timelines_.front().entry_count * scrambles);
  }
  if (outputs_.sensitivities) {
    credit_derivatives_ = workspace_.zeroed<double>(std::int64_t{chunk_.credit_pillars} * scrambles);
    gemm_.surviving_exposures = gemm_.integrates ? workspace_.make<float>(filled_values) : nullptr;
  }
}

void ChunkRun::run_batch(PathBatch batch) {
  gemm_.batch = batch;
  simulate_states();
  for (int bucket = 0; bucket < gemm_.expansion.bucket_count; bucket += shape_.buckets) {
    // A GPU's queue is kept short, so that a cancellation takes effect soon.
    if (batch.first_point > 0 || bucket > 0) {
      queue_.wait();
    }
    run_buckets(bucket);
  }
}

/// Draws all the normal numbers at once, and then takes the Brownian bridge's steps, one depth of its tree at a time.
void ChunkRun::simulate_states() const {
  const std::int64_t paths = gemm_.batch.paths();
  const std::int64_t factors = chunk_.grid.model.factors();
  DrawNormals draw = bridge_.draw;
  draw.first_path = gemm_.batch.first_point * scrambles;
  draw.paths = paths;
  backend_.run_rows(draw,
                    {.count = chunk_.simulation_grid.step_count(), .items_per_row = paths, .item_cost = 100 * factors});

  TakeSteps take = bridge_.take;
  take.paths = paths;
  int begin = 0;
  for (const int end : chunk_.simulation_grid.depth_ends()) {
    take.order = bridge_.take.order + begin;
    backend_.run_rows(take, {.count = end - begin, .items_per_row = paths, .item_cost = 4 * factors * factors});
    begin = end;
  }
}

void ChunkRun::run_buckets(int first) {
  const PathBatch batch = gemm_.batch;
  for (DeviceTimeline& placed : timelines_) {
    placed.expansion.filled = placed.timeline.range(first, shape_.buckets);
    placed.paths.first_bucket = first;
    const bool keeps_deflators = &placed == &timelines_.front() && job_.pfe != nullptr;
    fill_columns(placed, keeps_deflators ? job_.pfe->deflators() : nullptr);
  }
  gemm_.expansion = timelines_.front().expansion;
  gemm_.calls = timelines_.size() > 1 ? timelines_.back().expansion : BasisExpansion{};
  const BasisExpansion& expansion = gemm_.expansion;
  backend_.run_rows(SumColumns{.expansion = expansion, .batch = batch, .sums = column_sums_},
                    {.count = expansion.filled_dense() + expansion.filled.sparse_count,
                     .items_per_row = scrambles,
                     .item_cost = batch.points});
  if (gemm_.integrates) {
    gemm_.strata.first_bucket = first;
    gemm_.strata.batch = batch;
    queue_.run(gemm_.strata, std::int64_t{expansion.filled.count} * batch.strata() * scrambles, /*cost=*/50);
  }
  if (time_weight_sums_ != nullptr) {
    backend_.run_rows(SumTimeWeights{.gemm = gemm_, .sums = time_weight_sums_},
                      {.count = std::int64_t{expansion.filled.count} * chunk_.set_count,
                       .items_per_row = scrambles,
                       .item_cost = 50 * std::int64_t{batch.strata()}});
  }
  if (sums_are_ == Sums::taken) {
    return;
  }
  gemm_plan_->multiply(gemm_);
  if (has_adjoint_) {
    transpose();
  }
  if (gemm_.surviving_exposures != nullptr) {
    const DifferentiateDefaultDensity task{
        .gemm = gemm_, .pillars = tables_.hazard_pillars, .points = points_, .derivatives = credit_derivatives_};
    queue_.run(task, std::int64_t{chunk_.set_count} * scrambles,
               /*cost=*/10 * std::int64_t{batch.points} * expansion.filled.count);
  }
}

void ChunkRun::fill_columns(const DeviceTimeline& placed, float* deflators) const {
  const BasisExpansion& expansion = placed.expansion;
  const PathBatch batch = gemm_.batch;
  const BucketRange buckets = expansion.filled;
  const std::int64_t factors = chunk_.grid.model.factors();
  const std::int64_t snapshot_cost = (expansion.clock.has_spans() ? 300 : 10) * factors + 20 * factors * factors;
  const TakeSnapshots snapshots{.paths = placed.paths,
                                .days = day_bridges_,
                                .seed = bridge_.draw.seed,
                                .first_path = batch.first_point * scrambles,
                                .count = batch.paths()};
  backend_.run_rows(snapshots, {.count = buckets.count, .items_per_row = batch.paths(), .item_cost = snapshot_cost});

  const FillDenseColumns dense{.expansion = expansion,
                               .market = trades_.market,
                               .paths = placed.paths,
                               .batch = batch,
                               .deflators = deflators,
                               .deflator_stride = gemm_.exposure_stride};
  backend_.run_rows(
      dense, {.count = buckets.count, .items_per_row = batch.padded_paths(), .item_cost = 100 + 5 * expansion.width});

  const std::int64_t cash_flows_per_column =
      std::ssize(chunk_.cash_flows) / (std::ssize(chunk_.options) + std::ssize(placed.timeline.keys) + 1);
  const FillSparseColumns sparse{
      .expansion = expansion, .paths = placed.paths, .batch = batch, .cash_flows = cash_flows_, .options = options_};
  backend_.run_rows(sparse, {.count = buckets.sparse_count,
                             .items_per_row = batch.padded_paths(),
                             .item_cost = 100 * (1 + cash_flows_per_column)});

  // A base is a set that a proposed trade would join. Its column comes last, because it is made from the other columns.
  const std::vector<int>& bases = placed.timeline.base_columns;
  const auto first_base = std::ranges::lower_bound(bases, buckets.first_sparse);
  const auto end_base = std::ranges::lower_bound(bases, buckets.first_sparse + buckets.sparse_count);
  const std::int64_t base_cost =
      std::int64_t{stratum_points} * (expansion.width + buckets.sparse_count / buckets.count);
  const StoreBaseValues store{
      .expansion = expansion, .batch = batch, .base_columns = placed.base_columns + (first_base - bases.begin())};
  backend_.run_rows(
      store, {.count = (end_base - first_base) * batch.strata(), .items_per_row = scrambles, .item_cost = base_cost});
}

void ChunkRun::transpose() const {
  gemm_plan_->transpose({.gemm = gemm_, .sums = dense_adjoints_});
  if (const BasisExpansion& expansion = gemm_.expansion; expansion.entries != nullptr) {
    const std::int64_t cost = gemm_.batch.points * (1 + timelines_.front().entries_per_cell(chunk_.set_count));
    queue_.run(TransposeEntries{.gemm = gemm_, .sums = entry_adjoints_},
               std::int64_t{expansion.filled.count} * chunk_.set_count * scrambles, cost);
  }
}

}  // namespace certa::xva

#include "cva/chunk_run.hpp"

#include <future>

#include "core/one_thread.hpp"
#include "cva/product_tasks.hpp"
#include "cva/quantile.hpp"

namespace certa::xva {
namespace {

struct OneSelector : core::OneThread {
  template <class T>
  static T load(const void* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  static void add(std::uint32_t& count, std::uint32_t weight) { count += weight; }
};

/// The operations of a typical leg.
constexpr std::int64_t leg_cost = 20'000;

}  // namespace

ChunkRun::ChunkRun(Engine& engine, const Chunk& chunk, const Market& market, const CvaOutputs& outputs,
                   bool wants_adjoint, int batch_points)
    : engine_(engine),
      runner_(engine.runner_),
      chunk_(chunk),
      market_(market),
      outputs_(outputs),
      points_(chunk.setting.points),
      batch_points_(batch_points),
      stride_(Batch{0, batch_points}.padded_paths() + scrambles),
      arena_(runner_.worker()),
      terms_(arena_.place(chunk.terms)),
      claims_(arena_.place(chunk.claims)),
      choices_(arena_.place(chunk.choices)),
      lattice_(chunk.lattice.place(arena_, stride_)) {
  holdings_ = {{arena_.place(market.economies), arena_.place(market.pillars), engine.notionals_, chunk.market.horizon,
                chunk.market.today},
               engine.deals_,
               arena_.place(chunk.members.get(), chunk.member_count),
               chunk.member_count};
  for (const Timeline& timeline : chunk.timelines) {
    timelines_.push_back(collapse(timeline, wants_adjoint && timelines_.empty()));
  }
  const Sheet& dates = product_.dates = timelines_.front().sheet;
  product_.calls = timelines_.size() > 1 ? timelines_.back().sheet : Sheet{};
  const std::int64_t cells = dates.cell(dates.stages, 0);
  product_.sums = arena_.zeroed<double>(cells * 2 * scrambles);
  column_sums_ = arena_.zeroed<double>((dates.first_sparse() + timelines_.front().sparse_count) * scrambles);
  product_.watched = arena_.zeroed<double>(group_size * dates.stages * scrambles);
  product_.watched_group = static_cast<int>(core::fresh_seed() % dates.groups);
  product_.watched_point =
      static_cast<std::int64_t>(core::fresh_seed() % points_) / most_tile_points * most_tile_points;
  if (outputs.pfe_quantile) {
    product_.exposure_stride = (points_ + most_tile_points) * scrambles;
    product_.exposures = arena_.make<float>(cells * product_.exposure_stride);
    deflators_ = arena_.make<float>(dates.stages * product_.exposure_stride);
  }
  if (wants_adjoint) {
    product_.shares = arena_.make<float>(cells * stride_);
    dense_adjoints_ = arena_.make<double>(cells * dates.width * scrambles);
    entry_adjoints_ =
        dates.entries != nullptr ? arena_.zeroed<double>(chunk.slots * dates.stages * scrambles) : nullptr;
  }
}

template <class GpuTask, class CpuTask>
void ChunkRun::for_each_leg(const GpuTask& on_gpu, int threads_per_leg, const CpuTask& on_cpu,
                            std::int64_t cost) const {
  const std::int64_t members = chunk_.member_count;
  if (runner_.worker().on_gpu()) {
    runner_.on_gpu(on_gpu, 2 * members * threads_per_leg, cost);
    return;
  }
  const auto run_set = [&](std::int64_t set) {
    const SetTerms& terms = chunk_.terms[set];
    for (int leg = 0; leg < 2 * terms.members; ++leg) {
      on_cpu(terms.first_member + leg / 2 + leg % 2 * members);
    }
  };
  runner_.on_cpu(run_set, chunk_.set_count, cost * 2 * members / chunk_.set_count);
}

ChunkRun::PlacedTimeline ChunkRun::collapse(const Timeline& timeline, bool wants_adjoint) {
  PlacedTimeline placed{timeline.sheet(), arena_.place(timeline.sparse), std::ssize(timeline.sparse)};
  Sheet& sheet = placed.sheet;
  const std::int64_t sets = std::ssize(chunk_.terms);
  sheet.groups = static_cast<int>(sets / group_size);
  sheet.moments = arena_.place(timeline.moments);
  sheet.deviations = arena_.place(timeline.deviations);
  sheet.inverse_roots = engine_.inverse_roots_;
  sheet.sets = terms_;
  sheet.weights = arena_.zeroed<double>(sets * sheet.stages * sheet.width);
  sheet.stride = stride_;
  sheet.columns = arena_.make<double>((sheet.first_sparse() + placed.sparse_count) * stride_);
  if (placed.sparse_count > 0) {
    sheet.entries = arena_.zeroed<Entry>(chunk_.slots * sheet.stages);
    sheet.entry_counts = arena_.make<int>(sets * sheet.stages);
    sheet.entry_places = wants_adjoint ? arena_.make<int>(chunk_.slots * sheet.stages) : nullptr;
  }
  const CollapseLegs legs{sheet, holdings_, arena_.place(timeline.periods), arena_.place(timeline.period_columns),
                          static_cast<int>(timeline.periods.size())};
  for_each_leg(legs, 1, legs, leg_cost);
  runner_.run(CarryWeights{sheet}, sets * sheet.width, 30 * sheet.stages);
  if (placed.sparse_count > 0) {
    runner_.run(EnterOptions{sheet, placed.sparse}, placed.sparse_count, 10);
    runner_.run(PackEntries{sheet}, sets * sheet.stages, 10 + 100 * chunk_.slots / sets);
  }
  return placed;
}

void ChunkRun::fill_columns(const PlacedTimeline& timeline, float* deflators) const {
  const Sheet& sheet = timeline.sheet;
  const Batch batch = product_.batch;
  const States& states = lattice_.draw.states;
  runner_.run(FillDenseColumns{sheet, holdings_.market, states, batch, deflators, product_.exposure_stride},
              sheet.stages * batch.padded_paths(), 100 + 5 * sheet.width);
  const std::int64_t claims_per_column =
      std::ssize(chunk_.claims) / (std::ssize(chunk_.choices) + std::ssize(chunk_.timelines.front().periods) + 1);
  const std::int64_t cost = 100 * (1 + claims_per_column);
  const FillSparseColumns task{sheet, states, batch, timeline.sparse, claims_, choices_};
  if (runner_.worker().on_gpu()) {
    runner_.on_gpu(task, timeline.sparse_count * batch.padded_paths(), cost);
  } else {
    runner_.on_cpu([&](std::int64_t index) { fill_sparse_column_on_cpu(task, static_cast<int>(index)); },
                   timeline.sparse_count, cost * batch.paths() / 4);
  }
}

void ChunkRun::multiply() const {
  const Sheet& dates = product_.dates;
  const std::int64_t value_cost = dates.width + 3 + (dates.entries != nullptr ? chunk_.slots / chunk_.set_count : 0);
  const std::int64_t group_cost = value_cost * group_size * product_.batch.paths() / 4;
  const auto launch = [&](const auto& task) { runner_.on_gpu(task, task.items(), value_cost * task.item_values); };
  if (!runner_.worker().on_gpu() && product_.has_collateral()) {
    runner_.on_cpu([&](std::int64_t group) { expose_with_collateral_on_cpu(product_, static_cast<int>(group)); },
                   dates.groups, 2 * group_cost * dates.stages);
  } else if (!runner_.worker().on_gpu()) {
    // Enough groups to pay for bringing a segment's columns into the cache.
    constexpr int run = 16;
    const int runs = (dates.groups + run - 1) / run;
    const auto expose_run = [&](std::int64_t item) {
      const int first = static_cast<int>(item % runs) * run;
      expose_on_cpu(product_, static_cast<int>(item / runs), first, std::min(first + run, dates.groups));
    };
    runner_.on_cpu(expose_run, std::int64_t{runs} * dates.stages, std::min(run, dates.groups) * group_cost);
  } else if (product_.has_collateral()) {
    const ExposeWithCollateral task{product_};
    runner_.on_gpu(task, task.items(), 2 * value_cost * task.sets * task.points * dates.stages);
  } else if (product_.keeps_paths()) {
    launch(ExposeAndKeep{{product_}});
  } else if (dates.entries != nullptr) {
    launch(ExposeEntries{{product_}});
  } else {
    launch(ExposeDense{{product_}});
  }
}

void ChunkRun::transpose() const {
  const Sheet& dates = product_.dates;
  const TransposeProduct task{{product_, dense_adjoints_}};
  const std::int64_t points = product_.batch.points;
  if (runner_.worker().on_gpu()) {
    runner_.on_gpu(task, task.items(), group_size * adjoint_columns * points);
  } else {
    const auto transpose_group = [&](std::int64_t item) {
      transpose_product_on_cpu(task.adjoint, static_cast<int>(item / dates.groups),
                               static_cast<int>(item % dates.groups));
    };
    runner_.on_cpu(transpose_group, std::int64_t{dates.stages} * dates.groups,
                   group_size * dates.width * points * scrambles / 4);
  }
  if (entry_adjoints_ != nullptr) {
    runner_.run(TransposeEntries{product_, chunk_.set_count, entry_adjoints_},
                std::int64_t{dates.stages} * chunk_.set_count * scrambles,
                points * (1 + chunk_.slots / chunk_.set_count));
  }
}

void ChunkRun::run_batch(Batch batch) {
  product_.batch = batch;
  chunk_.lattice.simulate(runner_, lattice_, batch.first_point * scrambles, batch.paths());
  for (const PlacedTimeline& timeline : timelines_) {
    fill_columns(timeline, &timeline == &timelines_.front() ? deflators_ : nullptr);
  }
  runner_.run(SumColumns{product_.dates, batch, column_sums_},
              (product_.dates.first_sparse() + timelines_.front().sparse_count) * scrambles, batch.points);
  multiply();
  if (dense_adjoints_ != nullptr) {
    transpose();
  }
}

Summary ChunkRun::summarise(Valuation& valuation, Offsets offsets) {
  const Sheet& dates = product_.dates;
  const std::int64_t sets = chunk_.set_count;
  const std::int64_t columns = dates.first_sparse() + timelines_.front().sparse_count;
  const Summary summary{dates,         chunk_.set_count, points_,
                        product_.sums, engine_.hazards_, arena_.make<double>(dates.cell(dates.stages, 0))};
  column_means_ = arena_.make<double>(columns);
  runner_.run(AverageColumns{column_sums_, column_means_, points_}, columns, 100);
  const SummariseCells cells{summary,
                             column_means_,
                             product_.has_collateral(),
                             arena_.make<Figure>(sets * dates.stages * 2),
                             arena_.make<double>(sets),
                             arena_.zeroed<core::Findings>(1)};
  runner_.run(cells, sets * dates.stages, 400);
  const Bank& bank = chunk_.setting.run.bank;
  const Funding funding{engine_.bank_survival_, bank.credit ? 1 - bank.credit->recovery : 0, bank.borrowing_spread,
                        bank.lending_spread};
  const SummariseSets adjust{summary, funding, cells.profiles, arena_.make<double>(sets * adjustments * scrambles)};
  runner_.run(adjust, sets * scrambles, 100 * dates.stages);
  std::vector<ExactSum> totals(valuation.total_exposures.size());
  const TotalExposures total{summary, arena_.zeroed<ExactSum>(std::ssize(totals))};
  runner_.run(total, (sets + total.run - 1) / total.run * std::ssize(totals), 30 * total.run);

  arena_.fetch(&valuation.profiles[offsets.set * dates.stages * 2], cells.profiles, sets * dates.stages * 2);
  arena_.fetch(&valuation.npv[offsets.set], cells.npv, sets);
  arena_.fetch(&valuation.samples[offsets.set * adjustments * scrambles], adjust.samples,
               sets * adjustments * scrambles);
  arena_.fetch(totals.data(), total.totals, std::ssize(totals));
  for (std::size_t i = 0; i < totals.size(); ++i) {
    totals[i].add_to(valuation.total_exposures[i]);
  }
  const core::Findings findings = runner_.worker().read(cells.findings);
  engine_.scrutiny_.residual = std::max(engine_.scrutiny_.residual, findings.finished != 0 ? findings.worst : HUGE_VAL);
  return summary;
}

void ChunkRun::select_quantiles(Figure* figures) {
  const Sheet& dates = product_.dates;
  const std::int64_t items = std::int64_t{chunk_.set_count} * dates.stages;
  Quantiles all{chunk_.set_count,
                dates.stages,
                std::ssize(chunk_.terms),
                points_ * scrambles,
                product_.exposure_stride,
                product_.exposures,
                deflators_,
                column_sums_ + dates.deflator(0) * scrambles,
                column_means_ + dates.deflator(0),
                dates.dense(1, 0),
                *outputs_.pfe_quantile,
                arena_.make<Figure>(items),
                0};
  if (runner_.worker().on_gpu()) {
    runner_.in_slices(items, 10 * all.paths, [&](std::int64_t first, std::int64_t count) {
      all.first_item = first;
      all.launches = runner_.count_launch();
      runner_.worker().launch("select_quantile", {static_cast<unsigned>(count), quantile_threads}, all);
    });
  } else {
    const auto select = [&](std::int64_t item) {
      Selection<OneSelector>::Scratch scratch;
      Selection<OneSelector>(all, item, scratch).run();
    };
    runner_.on_cpu(select, items, 10 * all.paths + 20'000);
  }
  arena_.fetch(figures, all.figures, items);
}

void ChunkRun::attribute(const Summary& summary, Valuation& valuation, Offsets offsets) {
  const std::int64_t sets = chunk_.set_count;
  const int factors = static_cast<int>(market_.factors.size());
  runner_.run(CarryAdjoints{summary, dense_adjoints_}, sets * summary.dates.width * scrambles,
              50 * summary.dates.stages);
  const Attribution all{
      summary,
      holdings_,
      dense_adjoints_,
      entry_adjoints_,
      outputs_.allocation ? arena_.zeroed<double>(std::int64_t{chunk_.member_count} * scrambles) : nullptr,
      outputs_.sensitivities ? arena_.zeroed<double>(sets * factors * scrambles) : nullptr,
      static_cast<int>(market_.pillars.size()),
      factors};
  for_each_leg(AttributeLegsOnGpu{all}, AttributeLegsOnGpu::spacing, AttributeLegs<1>{all}, leg_cost);
  if (outputs_.allocation) {
    arena_.fetch(&valuation.allocation[offsets.member * scrambles], all.allocation,
                 std::int64_t{chunk_.member_count} * scrambles);
  }
  if (outputs_.sensitivities) {
    arena_.fetch(&valuation.changes[offsets.set * factors * scrambles], all.changes, sets * factors * scrambles);
  }
}

void ChunkRun::check(const Revaluation& revaluation) {
  const Sheet& dates = product_.dates;
  std::vector<double> watched(group_size * dates.stages * scrambles);
  std::vector<double> sums(std::int64_t{dates.first_sparse()} * scrambles);
  arena_.fetch(watched.data(), product_.watched, std::ssize(watched));
  arena_.fetch(sums.data(), column_sums_, std::ssize(sums));
  Scrutiny& scrutiny = engine_.scrutiny_;
  const Martingales martingales = test_martingales(chunk_, sums);
  scrutiny.residual = std::max({scrutiny.residual, martingales.residual, revaluation.residual(watched)});
  scrutiny.unconverged_date = std::max(scrutiny.unconverged_date, martingales.unconverged_date);
}

void ChunkRun::run(Valuation& valuation, Offsets offsets) {
  // The host revalues its sample while a GPU works.
  const core::Worker& worker = runner_.worker();
  std::future<Revaluation> revaluation = std::async(
      worker.on_gpu() && worker.checks() ? std::launch::async : std::launch::deferred,
      [this, group = product_.watched_group, point = product_.watched_point,
       samples = std::exchange(engine_.scrutiny_.samples, 1)] { return Revaluation(chunk_, group, point, samples); });
  for (std::int64_t first = 0; first < points_; first += batch_points_) {
    const int count = static_cast<int>(std::min<std::int64_t>(batch_points_, points_ - first));
    run_batch({first, count});
    if (first + count < points_) {
      worker.wait();
    }
    worker.executor().report_progress("cva", engine_.sets_done_ * points_ + chunk_.set_count * (first + count),
                                      engine_.expected_sets_ * points_);
  }
  const Summary summary = summarise(valuation, offsets);
  if (outputs_.pfe_quantile) {
    select_quantiles(&valuation.pfe[offsets.set * summary.dates.stages]);
  }
  if (dense_adjoints_ != nullptr) {
    attribute(summary, valuation, offsets);
  }
  if (outputs_.sensitivities) {
    const DifferentiateCredit credit{summary, arena_.zeroed<double>(std::int64_t{chunk_.credit_pillars} * scrambles)};
    runner_.run(credit, std::int64_t{chunk_.set_count} * scrambles, 50 * summary.dates.stages);
    arena_.fetch(&valuation.credit[offsets.credit * scrambles], credit.derivatives,
                 std::int64_t{chunk_.credit_pillars} * scrambles);
  }
  if (worker.checks()) {
    check(revaluation.get());
  }
}

}  // namespace certa::xva

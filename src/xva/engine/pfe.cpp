// Runs the tasks that sum exposures over netting sets (exposure/pfe_tasks.hpp), and selects their quantiles
// (exposure/quantile.hpp). pfe.hpp defines the rows and the blocks.
#include "xva/engine/pfe.hpp"

#include "xva/cuda/kernel_list.hpp"

namespace certa::xva {

PfeSums::PfeSums(const Backend& backend, int dates, std::int64_t points, double quantile, int rows_per_block)
    : backend_(backend),
      arena_(backend.queue()),
      dates_(dates),
      points_(points),
      quantile_(quantile),
      rows_per_block_(rows_per_block),
      deflators_(arena_.zeroed<float>(dates * stride())),
      deflator_sums_(arena_.make<double>(std::int64_t{dates} * scrambles)),
      total_(arena_.zeroed<ExactSum>(dates * points * scrambles)),
      counterparties_(arena_.zeroed<ExactSum>(dates * stride() * rows_per_block)) {}

void PfeSums::add_chunk(const BasisExpansion& expansion, int set_count, const float* exposures, Figure* figures) {
  const runtime::Queue& queue = backend_.queue();
  const std::int64_t paths = points_ * scrambles;
  const SumDeflators sum{.deflators = deflators_, .stride = stride(), .points = points_, .sums = deflator_sums_};
  queue.run(sum, std::int64_t{dates_} * scrambles, /*cost=*/points_);
  const AddExposures add{.expansion = expansion,
                         .set_count = set_count,
                         .exposures = exposures,
                         .stride = stride(),
                         .paths = paths,
                         .total = total_,
                         .counterparties = counterparties_,
                         .rows_per_block = rows_per_block_};
  queue.run(add, dates_ * paths, /*cost=*/20 * std::int64_t{set_count});
  select(exposures, set_count, expansion.cell(1, 0), figures);
}

void PfeSums::finish_block(int rows, Figure* figures) {
  if (rows > 0) {
    runtime::Arena arena(backend_.queue());
    const std::int64_t count = dates_ * stride() * rows_per_block_;
    const RoundExposures round{.sums = counterparties_, .exposures = arena.make<float>(count)};
    backend_.queue().run(round, count, /*cost=*/10);
    select(round.exposures, rows, rows_per_block_, figures);
  }
}

void PfeSums::select(const float* exposures, int rows, std::int64_t padded_rows, Figure* figures) const {
  runtime::Arena arena(backend_.queue());
  const std::int64_t items = std::int64_t{rows} * dates_;
  const QuantileProblem problem{.set_count = rows,
                                .dates = dates_,
                                .padded_sets = padded_rows,
                                .paths = points_ * scrambles,
                                .stride = stride(),
                                .exposures = exposures,
                                .deflators = deflators_,
                                .deflator_sums = deflator_sums_,
                                .quantile = quantile_,
                                .figures = arena.make<Figure>(items)};
  backend_.select_quantiles(problem);
  arena.fetch(figures, problem.figures, items);
}

void PfeSums::fetch_total(std::vector<std::uint64_t>& exposures, std::vector<float>& deflators) const {
  const std::int64_t paths = points_ * scrambles;
  // Each ExactSum is two 64-bit words.
  exposures.resize(2 * paths * dates_);
  backend_.queue().download(exposures.data(), total_, dates_ * paths * static_cast<std::int64_t>(sizeof(ExactSum)));
  deflators.resize(dates_ * stride());
  arena_.fetch(deflators.data(), deflators_, dates_ * stride());
  // The results hold the deflators without their padding.
  for (int date = 1; date < dates_; ++date) {
    std::memmove(&deflators[date * paths], &deflators[date * stride()], paths * sizeof(float));
  }
  deflators.resize(dates_ * paths);
}

}  // namespace certa::xva

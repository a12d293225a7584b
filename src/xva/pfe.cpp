#include "xva/pfe.hpp"

#include "math/one_thread.hpp"

namespace certa::xva {
namespace {

struct OneSelector : math::OneThread {
  template <class T>
  static T load(const void* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  static void add(std::uint32_t& count, std::uint32_t weight) { count += weight; }
};

void select_on_host(const Quantiles& all, std::int64_t item) {
  Selection<OneSelector>::Scratch scratch;
  Selection<OneSelector>(all, item, scratch).run();
}

}  // namespace

PfeSums::PfeSums(const Runner& runner, int dates, std::int64_t points, double quantile, int rows_per_block)
    : runner_(runner),
      arena_(runner.queue()),
      dates_(dates),
      points_(points),
      quantile_(quantile),
      rows_per_block_(rows_per_block),
      deflators_(arena_.zeroed<float>(dates * stride())),
      deflator_sums_(arena_.make<double>(std::int64_t{dates} * scrambles)),
      total_(arena_.zeroed<ExactSum>(dates * points * scrambles)),
      counterparties_(arena_.zeroed<ExactSum>(dates * stride() * rows_per_block)) {}

void PfeSums::add_chunk(const Sheet& dates, int sets, const float* exposures, Figure* figures) {
  const std::int64_t paths = points_ * scrambles;
  runner_.run(SumDeflators{deflators_, stride(), points_, deflator_sums_}, std::int64_t{dates_} * scrambles, points_);
  runner_.run(AddExposures{dates, sets, exposures, stride(), paths, total_, counterparties_, rows_per_block_},
              dates_ * paths, 20 * std::int64_t{sets});
  select(exposures, sets, dates.cell(1, 0), figures);
}

void PfeSums::finish_block(int rows, Figure* figures) {
  if (rows > 0) {
    Arena arena(runner_.queue());
    const std::int64_t count = dates_ * stride() * rows_per_block_;
    const RoundExposures round{counterparties_, arena.make<float>(count)};
    runner_.run(round, count, 10);
    select(round.exposures, rows, rows_per_block_, figures);
  }
}

void PfeSums::select(const float* exposures, int rows, std::int64_t padded_rows, Figure* figures) const {
  Arena arena(runner_.queue());
  const std::int64_t items = std::int64_t{rows} * dates_;
  Quantiles all{.sets = rows,
                .dates = dates_,
                .padded_sets = padded_rows,
                .paths = points_ * scrambles,
                .stride = stride(),
                .exposures = exposures,
                .deflators = deflators_,
                .deflator_sums = deflator_sums_,
                .quantile = quantile_,
                .figures = arena.make<Figure>(items)};
  if (runner_.queue().on_gpu()) {
    runner_.in_slices(items, 10 * all.paths, [&](std::int64_t first, std::int64_t count) {
      all.first_item = first;
      runner_.queue().launch({static_cast<unsigned>(count), quantile_threads}, all);
    });
  } else {
    runner_.on_cpu([&](std::int64_t item) { select_on_host(all, item); }, items, 10 * all.paths + 20'000);
  }
  arena.fetch(figures, all.figures, items);
}

void PfeSums::fetch_total(std::vector<std::uint64_t>& exposures, std::vector<float>& deflators) const {
  const std::int64_t paths = points_ * scrambles;
  exposures.resize(2 * paths * dates_);
  runner_.queue().download(exposures.data(), total_, dates_ * paths * static_cast<std::int64_t>(sizeof(ExactSum)));
  deflators.resize(dates_ * stride());
  arena_.fetch(deflators.data(), deflators_, dates_ * stride());
  for (int date = 1; date < dates_; ++date) {
    std::memmove(&deflators[date * paths], &deflators[date * stride()], paths * sizeof(float));
  }
  deflators.resize(dates_ * paths);
}

std::vector<Figure> total_pfe(const CvaResults& results) {
  const std::int64_t paths = results.paths;
  std::vector<Figure> figures(results.times.size());
  std::vector<float> exposures(paths);
  std::array<double, scrambles> deflator_sums{};
  for (std::int64_t date = 0; date < std::ssize(figures) && !results.path_exposures.empty(); ++date) {
    const std::uint64_t* const words = &results.path_exposures[2 * date * paths];
    for (std::int64_t path = 0; path < paths; ++path) {
      exposures[path] = static_cast<float>(ExactSum{words[2 * path], words[2 * path + 1]}.value());
    }
    const SumDeflators sum{&results.path_deflators[date * paths], paths, paths / scrambles, deflator_sums.data()};
    for (int scramble = 0; scramble < scrambles; ++scramble) {
      sum(scramble);
    }
    select_on_host({.sets = 1,
                    .dates = 1,
                    .padded_sets = 1,
                    .paths = paths,
                    .stride = paths,
                    .exposures = exposures.data(),
                    .deflators = sum.deflators,
                    .deflator_sums = deflator_sums.data(),
                    .quantile = *results.outputs.pfe_quantile,
                    .figures = &figures[date]},
                   0);
  }
  return figures;
}

}  // namespace certa::xva

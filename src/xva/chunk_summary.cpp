// What follows the simulation of a chunk: its profiles, adjustments, allocation and sensitivities, and its checks.
#include <fmt/core.h>

#include <numeric>

#include "xva/chunk_run.hpp"
#include "xva/eepe_tasks.hpp"
#include "xva/integral_tasks.hpp"

namespace certa::xva {

Summary ChunkRun::summarise() {
  const Sheet& dates = product_.dates;
  const Summary summary{
      .dates = dates,
      .sets = chunk_.set_count,
      .points = points_,
      .has_collateral = product_.has_collateral(),
      .integrates = product_.integrates,
      .sums = product_.sums,
      .rows = product_.rows(),
      .hazards = engine_.hazard_pillars_,
      .survival = dates.clock.has_spans() ? nullptr : arena_.make<double>(dates.cell(dates.stages, 0))};
  const SummariseCells cells = summarise_cells(summary);
  if (job_.request.wants_profiles) {
    fetch_profiles(cells);
  }
  if (job_.request.wants_adjustments) {
    fetch_adjustments(cells);
  }
  if (job_.request.pass == Pass::first_year) {
    const std::int64_t count = std::int64_t{chunk_.set_count} * scrambles;
    const AverageEffectiveExposure average{summary, cells.profiles, arena_.make<double>(count),
                                           arena_.make<double>(count)};
    runner_.run(average, count, 100 * std::int64_t{dates.stages});
    const RemoveBiasOfMaximum correct{average.samples, average.halves, arena_.make<double>(count)};
    runner_.run(correct, count, 200);
    arena_.fetch(&job_.valuation.eepe[job_.offsets.set * scrambles], correct.samples, count);
  }
  if (runner_.queue().checks()) {
    const NetExposureFindings found = runner_.queue().read(cells.found);
    Finding finding{found.findings.worst_ratio, "the mean of EE - ENE differs from the mean value of the flows"};
    if (found.failed_item >= 1 && found.failed_item <= static_cast<double>(summary.sets) * dates.stages) {
      const auto item = static_cast<std::int64_t>(found.failed_item) - 1;
      finding.text += fmt::format(
          " by {:.3g} for {}", runner_.queue().read(cells.misses + item),
          name_of_cell(chunk_, static_cast<int>(item % summary.sets), static_cast<int>(item / summary.sets)));
    }
    accept(finding);
  }
  return summary;
}

SummariseCells ChunkRun::summarise_cells(const Summary& summary) {
  const std::int64_t items = std::int64_t{summary.sets} * summary.dates.stages;
  const AverageColumns average{column_sums_, arena_.make<double>(column_count()), points_};
  runner_.run(average, column_count(), 100);
  const SummariseCells cells{summary,
                             average.means,
                             arena_.make<Figure>(2 * items),
                             arena_.make<double>(summary.sets),
                             arena_.make<double>(items),
                             arena_.zeroed<NetExposureFindings>(1)};
  runner_.run(cells, items, 400);
  return cells;
}

void ChunkRun::fetch_profiles(const SummariseCells& cells) {
  Valuation& valuation = job_.valuation;
  const std::int64_t sets = chunk_.set_count;
  const std::int64_t per_set = 2 * std::int64_t{product_.dates.stages};
  std::vector<ExactSum> totals(valuation.total_exposures.size());
  const TotalExposures total{cells.summary, arena_.zeroed<ExactSum>(std::ssize(totals))};
  runner_.run(total, (sets + TotalExposures::run - 1) / TotalExposures::run * std::ssize(totals),
              30 * TotalExposures::run);
  arena_.fetch(&valuation.profiles[job_.offsets.set * per_set], cells.profiles, sets * per_set);
  arena_.fetch(&valuation.npv[job_.offsets.set], cells.npv, sets);
  arena_.fetch(totals.data(), total.totals, std::ssize(totals));
  for (std::size_t i = 0; i < totals.size(); ++i) {
    totals[i].add_to(valuation.total_exposures[i]);
  }
}

void ChunkRun::fetch_adjustments(const SummariseCells& cells) {
  const Bank& bank = chunk_.setting.run.bank;
  const Funding funding{engine_.bank_survival_, bank.credit ? 1 - bank.credit->recovery : 0, bank.borrowing_spread,
                        bank.lending_spread};
  const std::int64_t items = std::int64_t{chunk_.set_count} * scrambles;
  const std::int64_t stages = product_.dates.stages;
  double* const samples = arena_.make<double>(items * adjustments);
  if (product_.integrates) {
    runner_.run(SumIntegrals{cells.summary, funding, samples}, items, 20 * stages);
    const std::int64_t sides = 2 * std::int64_t{chunk_.set_count};
    const IntegrateProfiles profiles{product_.dates, cells.profiles, arena_.make<double>(sides)};
    runner_.run(profiles, sides, 2 * stages);
    arena_.fetch(&job_.valuation.exposure_integrals[2 * job_.offsets.set], profiles.integrals, sides);
  } else {
    runner_.run(SummariseSets{cells.summary, funding, cells.profiles, samples}, items, 100 * stages);
  }
  arena_.fetch(&job_.valuation.samples[job_.offsets.set * adjustments * scrambles], samples, items * adjustments);
}

void ChunkRun::attribute(const Summary& summary) {
  Valuation& valuation = job_.valuation;
  const std::int64_t sets = chunk_.set_count;
  const std::int64_t members = chunk_.member_count;
  const int factors = static_cast<int>(job_.market.factors.size());
  runner_.run(CarryAdjoints{summary, dense_adjoints_}, sets * summary.dates.width * scrambles,
              50 * std::int64_t{summary.dates.stages});
  const Attribution all{summary,
                        holdings_,
                        timelines_.front().claims,
                        dense_adjoints_,
                        entry_adjoints_,
                        outputs_.allocation ? arena_.zeroed<double>(members * scrambles) : nullptr,
                        outputs_.sensitivities ? arena_.zeroed<double>(sets * factors * scrambles) : nullptr,
                        static_cast<int>(job_.market.pillars.size()),
                        factors};
  for_each_leg(AttributeLegsOnGpu{all}, AttributeLegsOnGpu::spacing, AttributeLegs<1>{all}, leg_cost);
  if (outputs_.allocation) {
    arena_.fetch(&valuation.allocation[job_.offsets.member * scrambles], all.allocation, members * scrambles);
  }
  if (outputs_.sensitivities) {
    arena_.fetch(&valuation.changes[job_.offsets.set * factors * scrambles], all.changes, sets * factors * scrambles);
  }
}

void ChunkRun::fetch_credit_derivatives(const Summary& summary) {
  if (!product_.integrates) {
    runner_.run(DifferentiateCredit{summary, credit_derivatives_}, std::int64_t{chunk_.set_count} * scrambles,
                50 * std::int64_t{summary.dates.stages});
  }
  arena_.fetch(&job_.valuation.credit[job_.offsets.credit * scrambles], credit_derivatives_,
               std::int64_t{chunk_.credit_pillars} * scrambles);
}

void ChunkRun::accept(const Finding& finding) {
  runner_.queue().require_that(finding.residual <= 1, finding.text);
  engine_.scrutiny_.residual = std::max(engine_.scrutiny_.residual, finding.residual);
}

void ChunkRun::check(const Revaluation& revaluation) {
  const Sheet& dates = product_.dates;
  std::vector<double> watched(std::int64_t{dates.stages} * group_size * scrambles);
  std::vector<double> sums(std::int64_t{dates.first_sparse()} * scrambles);
  arena_.fetch(watched.data(), product_.watched, std::ssize(watched));
  arena_.fetch(sums.data(), column_sums_, std::ssize(sums));
  std::vector<std::uint64_t> words(stride_);
  arena_.fetch(words.data(), lattice_.draw.checksum.words, stride_);
  runner_.queue().require_that(std::reduce(words.begin(), words.end(), std::uint64_t{0}, std::bit_xor()) == 0,
                               "a state of the paths changed between being simulated and being used");
  const Martingales martingales = test_martingales(chunk_, sums);
  accept(martingales.worst);
  accept(revaluation.compare(watched));
  engine_.scrutiny_.unconverged_time = std::min(engine_.scrutiny_.unconverged_time, martingales.unconverged_time);
}

}  // namespace certa::xva

// What follows the simulation of a chunk: its profiles, adjustments, allocation and sensitivities, and its checks.
//
// A bucket is a date or a span of time, and a cell is one netting set in one bucket. EE and ENE are the expected
// positive and negative exposures. A "sample" of a figure is its estimate from one Sobol scramble. Each `fetch_`
// function computes its results on the device, and copies them to the chunk's place in the Valuation.
#include <fmt/core.h>

#include <numeric>

#include "xva/cuda/kernel_list.hpp"
#include "xva/engine/chunk_run.hpp"
#include "xva/engine/pfe.hpp"

namespace certa::xva {

void ChunkRun::summarise() {
  const BasisExpansion& expansion = gemm_.expansion;
  const ExposureSums summary{.expansion = expansion,
                             .set_count = chunk_.set_count,
                             .points = points_,
                             .has_collateral = gemm_.has_collateral(),
                             .integrates = gemm_.integrates,
                             .sums = gemm_.sums,
                             .rows = gemm_.rows(),
                             .hazards = tables_.hazard_pillars,
                             .survival = expansion.clock.has_spans()
                                             ? nullptr
                                             : workspace_.make<double>(expansion.cell(expansion.bucket_count, 0))};
  const SummariseCells cells = summarise_cells(summary);
  if (job_.request.wants_profiles) {
    fetch_profiles(cells);
  }
  if (job_.request.wants_adjustments) {
    fetch_adjustments(cells);
  }
  if (job_.request.pass == Pass::first_year) {
    fetch_eepe(cells);
  }
  // The check comes after the sums' last use.
  if (queue_.checks() && sums_are_ != Sums::given) {
    check_sums(summary);
  }
  if (job_.pfe != nullptr) {
    job_.pfe->add_chunk(expansion, chunk_.set_count, gemm_.exposures,
                        &job_.valuation.pfe[job_.offsets.set * expansion.bucket_count]);
  }
  if (has_adjoint_) {
    attribute(summary);
  }
  if (outputs_.sensitivities) {
    fetch_credit_derivatives(summary);
  }
}

/// Finds each cell's EE and ENE. Returns the task that it ran, which points to the results.
SummariseCells ChunkRun::summarise_cells(const ExposureSums& summary) {
  const std::int64_t items = std::int64_t{summary.set_count} * summary.expansion.bucket_count;
  const AverageColumns average{
      .sums = column_sums_, .means = workspace_.make<double>(column_count()), .points = points_};
  queue_.run(average, column_count(), /*cost=*/100);
  const SummariseCells cells{.summary = summary,
                             .column_means = average.means,
                             .profiles = workspace_.make<Figure>(2 * items),
                             .npv = workspace_.make<double>(summary.set_count)};
  queue_.run(cells, items, /*cost=*/400);
  return cells;
}

/// Fetches each set's EE and ENE by bucket and its NPV, and adds the held sets' EE and ENE to the book's totals.
void ChunkRun::fetch_profiles(const SummariseCells& cells) {
  constexpr std::int64_t sets_per_item = TotalExposures::sets_per_item;
  Valuation& valuation = job_.valuation;
  const std::int64_t sets = chunk_.set_count;
  const std::int64_t per_set = 2 * std::int64_t{gemm_.expansion.bucket_count};
  std::vector<ExactSum> totals(valuation.total_exposures.size());
  const TotalExposures total{.summary = cells.summary, .totals = workspace_.zeroed<ExactSum>(std::ssize(totals))};
  queue_.run(total, (sets + sets_per_item - 1) / sets_per_item * std::ssize(totals), /*cost=*/30 * sets_per_item);
  copies_.fetch(&valuation.profiles[job_.offsets.set * per_set], cells.profiles, sets * per_set);
  copies_.fetch(&valuation.npv[job_.offsets.set], cells.npv, sets);
  copies_.fetch(totals.data(), total.totals, std::ssize(totals));
  for (std::size_t i = 0; i < totals.size(); ++i) {
    totals[i].add_to(valuation.total_exposures[i]);
  }
}

/// Fetches each set's samples of the rows of `Adjustment`. They are integrals over spans, or else sums over dates.
void ChunkRun::fetch_adjustments(const SummariseCells& cells) {
  const Bank& given = chunk_.inputs.run.bank;
  const BankTerms bank{.survival = tables_.bank_survival,
                       .loss = given.credit ? 1 - given.credit->recovery : 0,
                       .borrowing_spread = given.borrowing_spread,
                       .lending_spread = given.lending_spread};
  const std::int64_t items = std::int64_t{chunk_.set_count} * scrambles;
  const std::int64_t buckets = gemm_.expansion.bucket_count;
  double* const samples = workspace_.make<double>(items * adjustment_count);
  if (gemm_.integrates) {
    queue_.run(SumIntegrals{.summary = cells.summary, .bank = bank, .samples = samples}, items, /*cost=*/20 * buckets);
    const std::int64_t sides = 2 * std::int64_t{chunk_.set_count};
    const IntegrateProfiles profiles{
        .spans = gemm_.expansion, .profiles = cells.profiles, .integrals = workspace_.make<double>(sides)};
    queue_.run(profiles, sides, /*cost=*/2 * buckets);
    copies_.fetch(&job_.valuation.exposure_integrals[2 * job_.offsets.set], profiles.integrals, sides);
  } else {
    queue_.run(SumOverDates{.summary = cells.summary, .bank = bank, .profiles = cells.profiles, .samples = samples},
               items, /*cost=*/100 * buckets);
  }
  copies_.fetch(&job_.valuation.samples[job_.offsets.set * adjustment_count * scrambles], samples,
                items * adjustment_count);
}

/// EEPE is the first year's mean of the running maximum of EE. Noise biases that maximum upwards, which is corrected.
void ChunkRun::fetch_eepe(const SummariseCells& cells) {
  const std::int64_t items = std::int64_t{chunk_.set_count} * scrambles;
  const AverageEffectiveExposure average{.summary = cells.summary,
                                         .profiles = cells.profiles,
                                         .samples = workspace_.make<double>(items),
                                         .halves = workspace_.make<double>(items)};
  queue_.run(average, items, /*cost=*/100 * std::int64_t{gemm_.expansion.bucket_count});
  const RemoveBiasOfMaximum correct{
      .biased = average.samples, .halves = average.halves, .samples = workspace_.make<double>(items)};
  queue_.run(correct, items, /*cost=*/200);
  copies_.fetch(&job_.valuation.eepe[job_.offsets.set * scrambles], correct.samples, items);
}

/// Turns the adjoint's sums into each trade's share of CVA, and each set's sensitivities to the curves and the spots.
void ChunkRun::attribute(const ExposureSums& summary) {
  Valuation& valuation = job_.valuation;
  const std::int64_t sets = chunk_.set_count;
  const std::int64_t members = chunk_.member_count;
  const int factors = static_cast<int>(job_.market.factors.size());
  queue_.run(CarryAdjoints{.summary = summary, .sums = dense_adjoints_}, sets * summary.expansion.width * scrambles,
             /*cost=*/50 * std::int64_t{summary.expansion.bucket_count});
  const Attribution operands{
      .summary = summary,
      .trades = trades_,
      .cash_flows = timelines_.front().cash_flows,
      .dense_sums = dense_adjoints_,
      .entry_sums = entry_adjoints_,
      .allocation = outputs_.allocation ? workspace_.zeroed<double>(members * scrambles) : nullptr,
      .changes = outputs_.sensitivities ? workspace_.zeroed<double>(sets * factors * scrambles) : nullptr,
      .pillars = static_cast<int>(job_.market.pillars.size()),
      .factors = factors};
  backend_.attribute_legs(chunk_, operands);
  if (outputs_.allocation) {
    copies_.fetch(&valuation.allocation[job_.offsets.member * scrambles], operands.allocation, members * scrambles);
  }
  if (outputs_.sensitivities) {
    copies_.fetch(&valuation.changes[job_.offsets.set * factors * scrambles], operands.changes,
                  sets * factors * scrambles);
  }
}

void ChunkRun::fetch_credit_derivatives(const ExposureSums& summary) {
  // When integrating, they were summed batch by batch.
  if (!gemm_.integrates) {
    queue_.run(DifferentiateCredit{.summary = summary, .derivatives = credit_derivatives_},
               std::int64_t{chunk_.set_count} * scrambles, /*cost=*/50 * std::int64_t{summary.expansion.bucket_count});
  }
  copies_.fetch(&job_.valuation.credit[job_.offsets.credit * scrambles], credit_derivatives_,
                std::int64_t{chunk_.credit_pillars} * scrambles);
}

void ChunkRun::require(const ExplainedCheck& check) {
  queue_.require_that(check.result.worst_ratio <= 1, check.failure);
  diagnostics_.check.merge(check.result);
}

void ChunkRun::check_sums(const ExposureSums& summary) {
  const int sets = chunk_.set_count;
  const std::int64_t cells = std::int64_t{sets} * gemm_.expansion.bucket_count;
  const CheckSums task{.summary = summary,
                       .column_sums = column_sums_,
                       .time_weights = time_weight_sums_,
                       .findings = copies_.zeroed<SumsFinding>(CheckSums::finding_count)};
  backend_.run_rows(task,
                    {.count = cells, .items_per_row = scrambles, .item_cost = 4 * timelines_.front().value_cost(sets)});

  std::vector<SumsFinding> findings(CheckSums::finding_count);
  copies_.fetch(findings.data(), task.findings, std::ssize(findings));
  SumsFinding found{};
  for (const SumsFinding& finding : findings) {
    found.result.merge(finding.result);
    found.failed_cell = std::max(found.failed_cell, finding.failed_cell);
  }
  ExplainedCheck check{
      .result = found.result,
      .failure = fmt::format("the sums of exposure over paths miss their checksum by {:.3g} times its bound",
                             found.result.worst_ratio)};
  // A faulty device may have written anything, so the cell's number is not trusted.
  if (found.failed_cell >= 1 && found.failed_cell <= static_cast<double>(cells)) {
    const auto cell = static_cast<std::int64_t>(found.failed_cell) - 1;
    check.failure += " for " + name_of_cell(chunk_, static_cast<int>(cell % sets), static_cast<int>(cell / sets));
  }
  require(check);
}

/// Requires that both checks of host_checks.hpp pass.
void ChunkRun::check_paths(const Revaluation& revaluation) {
  const BasisExpansion& expansion = gemm_.expansion;
  std::vector<double> sampled(std::int64_t{expansion.bucket_count} * group_size * scrambles);
  std::vector<double> column_sums(std::int64_t{expansion.first_sparse()} * scrambles);
  copies_.fetch(sampled.data(), gemm_.sampled, std::ssize(sampled));
  copies_.fetch(column_sums.data(), column_sums_, std::ssize(column_sums));
  const MartingaleTest martingales = test_martingales(chunk_, column_sums);
  require(martingales.check);
  require(revaluation.compare(sampled));
  diagnostics_.unconverged_time = martingales.unconverged_time;
}

}  // namespace certa::xva

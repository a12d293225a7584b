// The entry point of the CVA engine: it validates a run, values it with checks, and collects the results.
//
// The folders follow the data. market/, instruments/ and model/ validate the inputs. simulation/ draws the paths, and
// exposure/ has the formulas from paths to adjustments. engine/ schedules those on a device, through backend.hpp, and
// results/ turns their sums into figures.
#include "certa/cva.hpp"

#include <fmt/core.h>

#include "xva/engine/twin_runs.hpp"
#include "xva/names.hpp"
#include "xva/results/comparison.hpp"
#include "xva/results/results.hpp"
#include "xva/results/totals.hpp"
#include "xva/source.hpp"

namespace certa {
namespace xva {
namespace {

constexpr double max_paths = 1 << 26;
/// PFE keeps every path's exposure.
constexpr double max_paths_with_pfe = 1 << 20;
/// The limit on netting sets times dates, since the results hold an exposure for each such pair.
constexpr double max_cells = 1e8;

/// Validates the simulation's options, and returns the Sobol points in each scramble (model/path_pack.hpp). The paths
/// are rounded up so that all scrambles have equally many.
std::int64_t points_of(const CvaRun& run) {
  if (!base::has_name(run.simulation.integration)) {
    Source::of_key(run, "simulation.integration")
        .refuse(fmt::format("simulation.integration is {}", static_cast<int>(run.simulation.integration)),
                "Use one of Integration's values.");
  }
  if (run.outputs.pfe_quantile) {
    Source::of_key(run, "outputs.pfe_quantile").rate("outputs.pfe_quantile", *run.outputs.pfe_quantile, 0.5, 0.9999);
  }
  Source::of_key(run, "simulation.paths")
      .within("simulation.paths", static_cast<double>(run.simulation.paths), 1,
              run.outputs.pfe_quantile ? max_paths_with_pfe : max_paths);
  return (run.simulation.paths + scrambles - 1) / scrambles;
}

struct ValuedRun {
  CvaResults results;
  Diagnostics diagnostics;
};

/// Validates the run, and values it once on the queue's device.
ValuedRun value_run(const runtime::Queue& queue, const CvaRun& run, std::uint64_t check_seed, TwinRuns* twins,
                    bool is_repeat) {
  const runtime::Queue host(queue.executor(), Device::cpu(), queue.operation());
  const std::int64_t points = points_of(run);
  const Market market(run);
  const Model model(run, market, host);
  const Credits credits(run, market, host);
  const Book book(run, market, credits, host);
  Source::of_key(run, "simulation.times")
      .within("the number of netting sets times dates", static_cast<double>(book.held.size() * market.times.size()), 0,
              max_cells, "Split the run.");
  const RunInputs inputs{.run = run,
                         .market = market,
                         .model = model,
                         .credits = credits,
                         .book = book,
                         .points = points,
                         .host = host,
                         .check_seed = check_seed,
                         .twins = twins,
                         .is_repeat = is_repeat};
  Valuations valuations = value_book(queue, inputs);
  const Diagnostics diagnostics = valuations.diagnostics;
  return {.results = collect_results(inputs, std::move(valuations)), .diagnostics = diagnostics};
}

/// Values the run twice, and requires the same results.
ValuedRun value_twice(const runtime::Queue& queue, const CvaRun& run, std::uint64_t check_seed) {
  ValuedRun repeat;
  TwinRuns twins(queue, [&](const runtime::Queue& own_queue) {
    repeat = value_run(own_queue, run, check_seed, &twins, /*is_repeat=*/true);
  });
  ValuedRun first = value_run(queue, run, check_seed, &twins, /*is_repeat=*/false);
  twins.finish();
  queue.require_that(are_identical(first.results, repeat.results, {queue.executor(), Device::cpu(), queue.operation()}),
                     "two runs of the same book gave different results");
  first.diagnostics.merge(repeat.diagnostics);
  return first;
}

/// A fault can make valid input look wrong, so a refusal counts only if it comes again.
ValuedRun value_with_checks(const runtime::Queue& queue, const CvaRun& run, std::uint64_t check_seed) {
  try {
    return value_twice(queue, run, check_seed);
  } catch (const Error& error) {
    if (exit_status(error.code()) != exit_status(ErrorCode::invalid_input)) {
      throw;
    }
  }
  return value_twice(queue, run, check_seed);
}

/// Sets `results`. `run_checked` calls it again if a check fails.
runtime::AttemptReport attempt(const runtime::Queue& queue, const CvaRun& run, std::uint64_t check_seed,
                               CvaResults& results) {
  auto [valued, diagnostics] =
      queue.checks() ? value_with_checks(queue, run, check_seed) : value_run(queue, run, check_seed, nullptr, false);
  results = std::move(valued);

  runtime::AttemptReport report = queue.begin_report(
      fmt::format("{} paths in {} Sobol scrambles; trades collapsed to Hermite weights; {}", results.paths, scrambles,
                  results.integration == Integration::grid ? "grid integration, as sums over the reporting dates"
                                                           : "continuous integration, at stratified random times"),
      "a second run, checksums of the exposures, martingales, and a sample revalued trade by trade");
  report.add(diagnostics.check);
  report.warnings = run.sources.warnings;
  std::ranges::copy(warnings_about(results, {queue.executor(), Device::cpu(), queue.operation()}),
                    std::back_inserter(report.warnings));
  if (std::isfinite(diagnostics.unconverged_time)) {
    report.outcome = Outcome::inconclusive;
    report.warnings.push_back(fmt::format(
        "the paths have not converged: at {:.4g} years they miss today's bond prices by over 5%; use more paths",
        diagnostics.unconverged_time));
  }
  return report;
}

/// The files that the run was read from, which its reports must not replace.
std::vector<std::string> input_files_of(const CvaSources& sources) {
  std::vector<std::string> files;
  for (const std::string& source :
       {sources.run, sources.trades, sources.counterparties, sources.collateral, sources.fixings, sources.flows}) {
    if (std::error_code absent; std::filesystem::is_regular_file(source, absent)) {
      files.push_back(std::filesystem::absolute(source).string());
    }
  }
  return files;
}

}  // namespace
}  // namespace xva

std::string_view name(Integration integration) noexcept { return base::name_of(integration); }

CvaResults cva(Context& context, const CvaRun& run) {
  const std::uint64_t check_seed = runtime::fresh_seed();
  CvaResults results;
  Report report = runtime::run_checked(context.executor(), "cva", runtime::Inputs::on_host, [&](Device device) {
    return xva::attempt(runtime::Queue(context.executor(), device, "cva"), run, check_seed, results);
  });
  results.report = std::move(report);
  results.input_files = xva::input_files_of(run.sources);
  return results;
}

}  // namespace certa

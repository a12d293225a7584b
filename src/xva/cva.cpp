// The entry point of the CVA engine: it validates a run, values it with checks, and collects the results.
//
// The folders follow the data. market/, instruments/ and model/ validate the inputs. simulation/ draws the paths, and
// exposure/ has the formulas from paths to adjustments. engine/ schedules those on a device, through backend.hpp, and
// results/ turns their sums into figures.
#include "certa/cva.hpp"

#include <fmt/core.h>

#include "base/stopwatch.hpp"
#include "platform/arithmetic.hpp"
#include "xva/names.hpp"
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

/// Values the book once on the queue's device, and sets `results`. `run_checked` calls it again if a check fails.
runtime::AttemptReport attempt(const runtime::Queue& queue, const RunInputs& inputs, CvaResults& results) {
  Valuations valuations = value_book(queue, inputs);
  const Diagnostics diagnostics = valuations.diagnostics;
  results = collect_results(inputs, std::move(valuations));

  runtime::AttemptReport report = queue.begin_report(
      fmt::format("{} paths in {} Sobol scrambles; trades collapsed to Hermite weights; {}", results.paths, scrambles,
                  results.integration == Integration::grid ? "grid integration, as sums over the reporting dates"
                                                           : "continuous integration, at stratified random times"),
      "martingales, and a sample revalued trade by trade");
  report.add(diagnostics.check);
  report.warnings = inputs.run.sources.warnings;
  std::ranges::copy(warnings_about(results, inputs.host), std::back_inserter(report.warnings));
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
  const base::Stopwatch stopwatch;
  const platform::DefaultArithmetic arithmetic;
  const runtime::Queue host(context.executor(), Device::cpu(), "cva");
  const std::int64_t points = xva::points_of(run);
  const xva::Market market(run);
  const xva::Model model(run, market, host);
  const xva::Credits credits(run, market, host);
  const xva::Book book(run, market, credits, host);
  xva::Source::of_key(run, "simulation.times")
      .within("the number of netting sets times dates", static_cast<double>(book.held.size() * market.times.size()), 0,
              xva::max_cells, "Split the run.");
  const xva::RunInputs inputs{
      .run = run, .market = market, .model = model, .credits = credits, .book = book, .points = points, .host = host};
  CvaResults results;
  Report report = runtime::run_checked(context.executor(), "cva", runtime::Inputs::on_host, [&](Device device) {
    return xva::attempt(runtime::Queue(context.executor(), device, "cva"), inputs, results);
  });
  report.seconds = stopwatch.seconds();
  results.report = std::move(report);
  results.input_files = xva::input_files_of(run.sources);
  return results;
}

}  // namespace certa

// Validates a run, and values it with checks.
#include "certa/cva.hpp"

#include <fmt/core.h>

#include "base/stopwatch.hpp"
#include "platform/arithmetic.hpp"
#include "xva/inputs.hpp"
#include "xva/results.hpp"
#include "xva/totals.hpp"

namespace certa {
namespace xva {
namespace {

constexpr double max_paths = 1 << 26;
constexpr double max_paths_with_pfe = 1 << 20;
constexpr double max_cells = 1e8;

std::int64_t points_of(const CvaRun& run) {
  if (name(run.simulation.integration).empty()) {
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

runtime::AttemptReport attempt(const runtime::Queue& queue, const Setting& setting, CvaResults& results) {
  Valuations valuations = value_book(queue, setting);
  const Scrutiny scrutiny = valuations.scrutiny;
  results = collect_results(setting, std::move(valuations));

  runtime::AttemptReport verdict = queue.begin_report(
      fmt::format("{} paths in {} Sobol scrambles; trades collapsed to Hermite weights; {}", results.paths, scrambles,
                  results.integration == Integration::grid ? "grid integration, as sums over the reporting dates"
                                                           : "continuous integration, at stratified random times"),
      "martingales, and a sample revalued trade by trade");
  verdict.residual = scrutiny.residual;
  verdict.warnings = setting.run.sources.warnings;
  std::ranges::copy(warnings_about(results, setting.threads), std::back_inserter(verdict.warnings));
  if (std::isfinite(scrutiny.unconverged_time)) {
    verdict.outcome = Outcome::inconclusive;
    verdict.warnings.push_back(fmt::format(
        "the paths have not converged: at {:.4g} years they miss today's bond prices by over 5%; use more paths",
        scrutiny.unconverged_time));
  }
  return verdict;
}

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

std::string_view name(Integration integration) noexcept {
  return integration == Integration::continuous ? "continuous" : integration == Integration::grid ? "grid" : "";
}

CvaResults cva(Context& context, const CvaRun& run) {
  const base::Stopwatch watch;
  const platform::DefaultArithmetic arithmetic;
  const std::int64_t points = xva::points_of(run);
  const xva::Market market(run);
  const xva::Model model(run, market);
  const xva::Credits credits(run, market, context.threads());
  const xva::Book book(run, market, credits, context.threads());
  xva::Source::of_key(run, "simulation.times")
      .within("the number of netting sets times dates", static_cast<double>(book.held.size() * market.times.size()), 0,
              xva::max_cells, "Split the run.");
  const xva::Setting setting{run, market, model, credits, book, points, context.threads()};
  CvaResults results;
  Report report = runtime::run_checked(context.executor(), "cva", runtime::Inputs::on_host, [&](Device device) {
    return xva::attempt(runtime::Queue(context.executor(), device, "cva"), setting, results);
  });
  report.seconds = watch.seconds();
  results.report = std::move(report);
  results.input_files = xva::input_files_of(run.sources);
  return results;
}

}  // namespace certa

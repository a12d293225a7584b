#include "certa/cva.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "platform/system.hpp"

namespace certa::cli {
namespace {

void run_cva(const Arguments& arguments, Json& json) {
  if (!arguments.has("--output")) {
    throw Error(ErrorCode::invalid_argument, "cva: no folder was given for the reports",
                "Add one, such as -o reports.");
  }
  const std::string folder = arguments.text("--output");
  ProgressBar bar;
  Context context(arguments.context_options(bar));
  const CvaRun run = read_cva_run(arguments.text("RUN"), arguments.decimal_mark());
  platform::catch_interrupts();
  const CvaResults results = cva(context, run);
  bar.clear();
  const WrittenReports reports = write_cva_reports(results, folder);

  json.update(to_json(results.report));
  json.update({{"trades", run.trades.size()},
               {"netting_sets", results.netting_sets.size()},
               {"paths", results.paths},
               {"integration", name(results.integration)},
               {"files", reports.written},
               {"removed_files", reports.removed},
               {"peak_memory", context.peak_memory()}});
  print_message("cva: {} trades in {} netting sets, {} dates, {} integration, in {:.3f} s\n", run.trades.size(),
                results.netting_sets.size(), results.times.size() - 1, name(results.integration),
                results.report.seconds);
  const SetResults& total = results.total;
  for (const auto& [name, figure] :
       {std::pair("cva", total.cva), std::pair("dva", total.dva), std::pair("fva", total.fva)}) {
    json.update({{name, figure.value}, {fmt::format("{}_error", name), figure.error}});
    print_message("total {}: {:.2f} {}, with standard error {:.2f}\n", name, figure.value, run.currency, figure.error);
  }
  print_message("wrote {} in {}\n", fmt::join(reports.written, ", "), folder);
  if (!reports.removed.empty()) {
    print_message("removed {}, which an earlier run wrote\n", fmt::join(reports.removed, ", "));
  }
  print_summary(results.report);
}

}  // namespace

Command cva_command() {
  return {"cva",
          "Simulate a book's exposure, and find its CVA, DVA and FVA with standard errors",
          "certa cva examples/cva/run.toml -o reports",
          {{"RUN", "FILE", "The run file, in TOML, which names the tables of trades and counterparties"},
           {"-o,--output", "DIR", "The folder for xva.csv, exposure.csv and the other reports"},
           decimal_parameter()},
          run_cva};
}

}  // namespace certa::cli

// Splitting a run by netting set, and merging the parts' results.
#include <fmt/core.h>

#include <unordered_set>

#include "certa/error.hpp"
#include "cva/book.hpp"
#include "cva/inputs.hpp"
#include "cva/totals.hpp"
#include "io/text.hpp"

namespace certa {

std::vector<CvaRun> split(const CvaRun& run, int parts) {
  if (parts < 1) {
    throw Error(ErrorCode::invalid_argument, fmt::format("split: a run cannot have {} parts", parts),
                "Ask for at least 1.");
  }
  std::unordered_map<std::string_view, std::int64_t> sizes;
  std::unordered_set<std::string_view> ids;
  for (const Trade& trade : run.trades) {
    ++sizes[xva::netting_set_of(trade)];
    if (!ids.insert(trade.id).second) {
      xva::Source::of(run, trade).refuse("its id is a duplicate", "Give each trade an id of its own.");
    }
  }
  CvaRun shared = run;
  shared.trades = std::vector<Trade>();
  shared.collateral.clear();
  std::vector<CvaRun> runs{shared};
  std::unordered_map<std::string_view, std::size_t> homes;
  std::int64_t placed = 0;
  for (const Trade& trade : run.trades) {
    const std::string& set = xva::netting_set_of(trade);
    if (!homes.contains(set)) {
      if (placed * parts >= std::ssize(runs) * std::ssize(run.trades)) {
        runs.push_back(shared);
      }
      homes[set] = runs.size() - 1;
      placed += sizes[set];
    }
    runs[homes[set]].trades.push_back(trade);
  }
  for (const Collateral& terms : run.collateral) {
    runs[homes[terms.netting_set]].collateral.push_back(terms);  // The first part refuses any that has no trades.
  }
  return runs;
}

CvaResults merge(std::span<const CvaResults> parts) {
  if (parts.empty()) {
    throw Error(ErrorCode::invalid_argument, "merge: there are no results", "Pass those of at least one part.");
  }
  CvaResults whole = parts.front();
  whole.netting_sets.clear();
  whole.allocation.clear();
  whole.incremental.clear();
  whole.report.retries = 0;
  whole.report.seconds = 0;
  whole.report.warnings.clear();
  xva::Tally tally(whole);
  std::unordered_set<std::string_view> names;
  const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  for (const CvaResults& part : parts) {
    if (part.fingerprint != whole.fingerprint || part.tally.size() != whole.tally.size()) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("merge: part {} has another market, simulation or outputs than part 0", &part - parts.data()),
          "Merge the results of runs that `split` made from one run.");
    }
    for (const SetResults& set : part.netting_sets) {
      if (!names.insert(set.netting_set).second) {
        throw Error(ErrorCode::invalid_argument,
                    fmt::format("merge: netting set {} is in two parts", io::quoted(set.netting_set)),
                    "Pass each part once.");
      }
    }
    tally.add(part.tally);
    append(whole.netting_sets, part.netting_sets);
    append(whole.allocation, part.allocation);
    append(whole.incremental, part.incremental);
    Report& report = whole.report;
    report.outcome = std::max(report.outcome, part.report.outcome);
    report.residual = std::max(report.residual, part.report.residual);
    report.retries += part.report.retries;
    report.seconds += part.report.seconds;
    const std::vector<std::string> about_sets = xva::warnings_about(part);
    for (const std::string& warning : part.report.warnings) {
      if (std::ranges::count(about_sets, warning) + std::ranges::count(report.warnings, warning) == 0) {
        report.warnings.push_back(warning);
      }
    }
  }
  tally.conclude(whole);
  append(whole.report.warnings, xva::warnings_about(whole));
  return whole;
}

}  // namespace certa

// Splits a run by netting set, and merges the parts' results. The totals are exact integer sums (totals.hpp), so the
// merged figures have the same bits as those of the whole run.
#include <fmt/core.h>

#include <array>
#include <unordered_map>
#include <unordered_set>

#include "certa/error.hpp"
#include "io/text/text.hpp"
#include "xva/instruments/book.hpp"
#include "xva/results/totals.hpp"
#include "xva/source.hpp"

namespace certa {
namespace {

void add_path_exposures(CvaResults& whole, const CvaResults& part) {
  if (whole.path_exposures.empty()) {
    whole.path_exposures = part.path_exposures;
    whole.path_deflators = part.path_deflators;
  } else if (!part.path_exposures.empty()) {
    // Each exposure is the two integers of an ExactSum, which add separately, with no carry.
    std::ranges::transform(whole.path_exposures, part.path_exposures, whole.path_exposures.begin(), std::plus());
  }
}

/// Parts that `split` made know where their sets and trades stood in the whole run.
void restore_order(CvaResults& whole) {
  if (std::ranges::any_of(whole.netting_sets, [](const SetResults& set) { return set.position < 0; })) {
    return;
  }
  std::ranges::stable_sort(whole.netting_sets, {}, &SetResults::position);
  std::ranges::stable_sort(whole.allocation, {}, &TradeResults::position);
  std::ranges::stable_sort(whole.incremental, {}, &TradeResults::position);
  std::unordered_map<std::string, std::size_t> ranks;
  for (const SetResults& set : whole.netting_sets) {
    ranks.try_emplace(set.counterparty, ranks.size());
  }
  std::ranges::sort(whole.counterparties, {},
                    [&](const CounterpartyResults& counterparty) { return ranks.at(counterparty.counterparty); });
}

/// The whole is only as well checked as its least checked part.
Outcome weaker_of(Outcome first, Outcome second) {
  constexpr std::array strongest_first{Outcome::passed, Outcome::inconclusive, Outcome::off, Outcome::none};
  return std::ranges::find(strongest_first, first) < std::ranges::find(strongest_first, second) ? second : first;
}

/// Warnings about netting sets are left out, as they are made afresh for the whole.
void add_report(Report& whole, const CvaResults& part, const runtime::Queue& host) {
  whole.outcome = weaker_of(whole.outcome, part.report.outcome);
  whole.residual = std::max(whole.residual, part.report.residual);
  whole.coverage = std::min(whole.coverage, part.report.coverage);
  whole.retries += part.report.retries;
  whole.seconds += part.report.seconds;
  const std::vector<std::string> about_sets = xva::warnings_about(part, host);
  for (const std::string& warning : part.report.warnings) {
    if (std::ranges::count(about_sets, warning) + std::ranges::count(whole.warnings, warning) == 0) {
      whole.warnings.push_back(warning);
    }
  }
}

}  // namespace

std::vector<CvaRun> split(const CvaRun& run, int parts) {
  if (parts < 1) {
    throw Error(ErrorCode::invalid_argument, fmt::format("split: a run cannot have {} parts", parts),
                "Ask for at least 1.");
  }
  // A unit is the trades that must stay in one part: a netting set, or with PFE a counterparty, whose PFE needs all of
  // its sets on the same paths at once.
  const auto unit_of = [&](const Trade& trade) -> const std::string& {
    return run.outputs.pfe_quantile ? trade.counterparty : xva::netting_set_of(trade);
  };
  std::unordered_map<std::string_view, std::int64_t> sizes;
  std::unordered_set<std::string_view> ids;
  for (const Trade& trade : run.trades) {
    ++sizes[unit_of(trade)];
    if (!ids.insert(trade.id).second) {
      xva::Source::of(run, trade).refuse("its id is a duplicate", "Give each trade an id of its own.");
    }
  }
  CvaRun shared = run;
  shared.trades = std::vector<Trade>();
  shared.collateral.clear();
  shared.sources.trade_positions.clear();
  std::vector<CvaRun> runs{shared};
  // Units go to the parts in order, and a new part begins when those so far have their share of the trades.
  std::unordered_map<std::string_view, std::size_t> part_of_unit;
  std::unordered_map<std::string_view, std::size_t> part_of_set;
  std::int64_t placed = 0;
  for (std::int64_t position = 0; position < std::ssize(run.trades); ++position) {
    const Trade& trade = run.trades[position];
    const std::string& unit = unit_of(trade);
    if (!part_of_unit.contains(unit)) {
      if (placed * parts >= std::ssize(runs) * std::ssize(run.trades)) {
        runs.push_back(shared);
      }
      part_of_unit[unit] = runs.size() - 1;
      placed += sizes[unit];
    }
    // A set that names two counterparties stays whole too, so that its part refuses it.
    CvaRun& part = runs[part_of_set.try_emplace(xva::netting_set_of(trade), part_of_unit[unit]).first->second];
    part.trades.push_back(trade);
    part.sources.trade_positions.push_back(
        run.sources.trade_positions.size() == run.trades.size() ? run.sources.trade_positions[position] : position);
  }
  for (const Collateral& terms : run.collateral) {
    runs[part_of_set[terms.netting_set]].collateral.push_back(terms);  // The first part refuses any that has no trades.
  }
  return runs;
}

CvaResults merge(std::span<const CvaResults> parts) {
  if (parts.empty()) {
    throw Error(ErrorCode::invalid_argument, "merge: there are no results", "Pass those of at least one part.");
  }
  Context context({.device = Device::cpu(), .threads = 1});
  const runtime::Queue host(context.executor(), Device::cpu(), "merge");
  CvaResults whole = parts.front();
  whole.netting_sets.clear();
  whole.counterparties.clear();
  whole.path_exposures.clear();
  whole.allocation.clear();
  whole.incremental.clear();
  whole.report.retries = 0;
  whole.report.seconds = 0;
  whole.report.warnings.clear();
  xva::BookTotals totals(whole);
  std::unordered_set<std::string_view> names;
  std::unordered_set<std::string_view> counterparties;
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
    for (const CounterpartyResults& counterparty : part.counterparties) {
      if (!counterparties.insert(counterparty.counterparty).second) {
        throw Error(ErrorCode::invalid_argument,
                    fmt::format("merge: counterparty {} has netting sets in two parts, so its PFE is unknown",
                                io::quoted(counterparty.counterparty)),
                    "Keep each counterparty's sets in one part, as `split` does.");
      }
    }
    totals.add(part.tally);
    add_path_exposures(whole, part);
    append(whole.counterparties, part.counterparties);
    append(whole.netting_sets, part.netting_sets);
    append(whole.allocation, part.allocation);
    append(whole.incremental, part.incremental);
    add_report(whole.report, part, host);
  }
  restore_order(whole);
  totals.conclude(whole, host);
  append(whole.report.warnings, xva::warnings_about(whole, host));
  return whole;
}

}  // namespace certa

// Finds misspelt names in a run's input, in two ways. Names are compared in their folded form
// (io/text/similar_names.hpp), which ignores letter case and spacing. And a credit curve that no trade uses is compared
// with its neighbours, in case it is a pillar, or row, of one of them with a mistyped id.
#include "xva/files/misspellings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "io/text/similar_names.hpp"
#include "io/text/text.hpp"
#include "xva/instruments/book.hpp"
#include "xva/source.hpp"

namespace certa::xva {
namespace {

/// The names of one kind of thing, each with the place where it first appears.
class Spellings {
 public:
  Spellings(std::string_view kind, CancellationPoll& cancellation) : kind_(kind), cancellation_(cancellation) {}

  /// `name` must outlive this object. An empty one is left out.
  void add(std::string_view name, const Source& source) {
    cancellation_.count_row();
    if (name.empty() || !seen_.insert(name).second) {
      return;
    }
    const auto [entry, is_new] = first_by_folded_name_.try_emplace(
        io::folded_name(name), First{.name = name, .file = source.file, .line = source.line});
    if (const First& first = entry->second; !is_new) {
      source.refuse(fmt::format("the {} {} differs only in letter case, spacing, punctuation or zeros from {}{}", kind_,
                                io::quoted(name), io::quoted(first.name),
                                first.file.empty() ? "" : fmt::format(" in {}, line {}", first.file, first.line)),
                    "Spell them alike if they are one. Otherwise give them clearly different names.");
    }
  }

 private:
  struct First {
    std::string_view name;
    std::string_view file;
    int line;
  };

  std::string_view kind_;
  CancellationPoll& cancellation_;
  std::unordered_set<std::string_view> seen_;
  std::unordered_map<std::string, First> first_by_folded_name_;
};

Source source_of(const CvaRun& run, const Counterparty& counterparty) {
  return {.run = run, .file = run.sources.counterparties, .line = counterparty.lines.front()};
}

void check_counterparties_and_sets(const CvaRun& run, CancellationPoll& cancellation) {
  Spellings counterparties("counterparty", cancellation);
  Spellings sets("netting set", cancellation);
  for (const Counterparty& counterparty : run.counterparties) {
    counterparties.add(counterparty.id, source_of(run, counterparty));
  }
  for (const Trade& trade : run.trades) {
    counterparties.add(trade.counterparty, Source::of(run, trade));
    sets.add(netting_set_of(trade), Source::of(run, trade));
  }
  for (const Collateral& terms : run.collateral) {
    sets.add(terms.netting_set, {.run = run, .file = run.sources.collateral, .line = terms.line});
  }
}

/// A trade's own currency and index are left to the engine, which refuses one that has no curve.
void check_market_names(const CvaRun& run, CancellationPoll& cancellation) {
  Spellings currencies("currency", cancellation);
  Spellings indices("index", cancellation);
  for (const auto& entry : run.rates) {
    currencies.add(entry.first, Source::of_key(run, "rates." + entry.first));
  }
  for (const auto& entry : run.indices) {
    indices.add(entry.first, Source::of_key(run, "indices." + entry.first));
  }
  // A fixing may name a currency or a pair in place of an index.
  for (const auto& entry : run.rates) {
    indices.add(entry.first, Source::of_key(run, "rates." + entry.first));
  }
  for (const auto& entry : run.fx) {
    indices.add(entry.first, Source::of_key(run, "fx." + entry.first));
  }
  for (const Fixing& fixing : run.fixings) {
    indices.add(fixing.index, {.run = run, .file = run.sources.fixings, .line = fixing.line});
  }
}

/// A counterparty whose rows have times.
struct CreditCurve {
  const Counterparty* counterparty;
  std::string folded_id;
  bool is_traded;
};

/// Whether one id is the other with a typing error, or with something added. Ids such as BANK1 and BANK2, or A and B,
/// are taken to differ on purpose.
bool are_alike(const std::string& first, const std::string& second) {
  constexpr std::size_t min_length = 4;
  constexpr std::size_t min_length_for_two_edits = 8;
  constexpr std::size_t max_length = 200;
  const auto& [shorter, longer] = first.size() <= second.size() ? std::tie(first, second) : std::tie(second, first);
  const auto without_digits = [](std::string id) {
    std::erase_if(id, [](char c) { return c >= '0' && c <= '9'; });
    return id;
  };
  if (longer.size() < min_length || longer.size() > max_length || without_digits(first) == without_digits(second)) {
    return false;
  }
  const bool has_addition = shorter.size() >= min_length && longer.find(shorter) != std::string::npos;
  return has_addition || io::is_within_edits(first, second, shorter.size() >= min_length_for_two_edits ? 2 : 1);
}

/// Whether the rows of `stray` would fit into `curve`: the ids are alike, the recovery is the same, and the curve lacks
/// the first of the stray's times.
bool seems_part_of(const CreditCurve& stray, const CreditCurve& curve) {
  const Credit& stray_credit = stray.counterparty->credit;
  const auto is_stray_time = [&](const Time& time) {
    return time.years == stray_credit.times[0].years && time.date == stray_credit.times[0].date;
  };
  return stray_credit.recovery == curve.counterparty->credit.recovery && are_alike(stray.folded_id, curve.folded_id) &&
         std::ranges::none_of(curve.counterparty->credit.times, is_stray_time);
}

/// Compares each curve that no trade uses with the nearest traded curve on either side of it. Comparing all pairs would
/// take too long for a bank's whole list of counterparties.
void compare_neighbours(const CvaRun& run, std::vector<CreditCurve>& curves, CancellationPoll& cancellation) {
  // The second pass runs over the reversed list, and leaves it in its first order.
  for (int pass = 0; pass < 2; ++pass) {
    const CreditCurve* traded = nullptr;
    for (const CreditCurve& curve : curves) {
      cancellation.count_row();
      if (curve.is_traded) {
        traded = &curve;
      } else if (traded != nullptr && seems_part_of(curve, *traded)) {
        source_of(run, *curve.counterparty)
            .refuse(fmt::format("no trade is with {}, and this row looks like a pillar of {}",
                                io::quoted(curve.counterparty->id), io::quoted(traded->counterparty->id)),
                    "Correct its id. If it is another counterparty, remove its rows, which the run does not need.");
      }
    }
    std::ranges::reverse(curves);
  }
}

/// A typing error in one row's id takes a pillar from its curve, and leaves a curve that no trade uses.
void check_unused_curves(CvaRun& run, CancellationPoll& cancellation) {
  std::unordered_set<std::string_view> traded;
  for (const Trade& trade : run.trades) {
    cancellation.count_row();
    traded.insert(trade.counterparty);
  }
  std::vector<CreditCurve> curves;
  for (const Counterparty& own : run.counterparties) {
    cancellation.count_row();
    if (!own.credit.times.empty()) {
      curves.push_back(
          {.counterparty = &own, .folded_id = io::folded_name(own.id), .is_traded = traded.contains(own.id)});
    }
  }
  const auto first_unused = std::ranges::find(curves, false, &CreditCurve::is_traded);
  if (first_unused == curves.end()) {
    return;
  }
  run.sources.warnings.push_back(fmt::format("{}, line {}: no trade is with {}; curves with no trades: {}",
                                             run.sources.counterparties, first_unused->counterparty->lines[0],
                                             io::quoted(first_unused->counterparty->id),
                                             std::ranges::count(curves, false, &CreditCurve::is_traded)));
  // A stray pillar is next to its curve in a file that is grouped by id. If the file is sorted by time, sorting the ids
  // brings the two together.
  compare_neighbours(run, curves, cancellation);
  std::ranges::sort(curves, {}, &CreditCurve::folded_id);
  compare_neighbours(run, curves, cancellation);
}

}  // namespace

void check_for_misspellings(CvaRun& run, CancellationPoll& cancellation) {
  check_counterparties_and_sets(run, cancellation);
  check_market_names(run, cancellation);
  check_unused_curves(run, cancellation);
}

}  // namespace certa::xva

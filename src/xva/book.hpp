// The trades, checked and gathered into netting sets.
#pragma once

#include "xva/claim_keys.hpp"
#include "xva/credit.hpp"

namespace certa::xva {

inline constexpr std::int64_t max_trades = 8'000'000;

inline const std::string& netting_set_of(const Trade& trade) {
  return trade.netting_set.empty() ? trade.counterparty : trade.netting_set;
}

/// Of one trade, or of several together.
struct Bulk {
  double gross, maturity;
  /// These bound how many entries it has at a stage.
  int floating_legs, options;
  std::int64_t flows;
  /// The adjoint gives its sensitivities.
  bool is_linear;
};

struct TradeFacts {
  Bulk bulk;
  int counterparty;
  /// Of each leg in `Book::claims`, or -1 for one that never needs a sparse column.
  int schedules[2];
  bool is_option, is_proposed;
};

/// What a valuation is for: the user's dates, the integrals over time, or the daily exposures that EEPE needs.
enum class Pass : std::uint8_t { dates, integrals, first_year };

/// Sets with the same plan are simulated on the same paths.
struct Plan {
  Pass pass = Pass::dates;
  /// When the numeraire matures, unless the pass is on the user's dates.
  int horizon_days = 0;
  bool is_daily = false;
  /// Of each scramble.
  std::int64_t points = 0;
  /// A daily plan may cut each day into equal stages.
  int stages_per_day = 1;

  /// How many stages of a daily plan make up so many days.
  int stages_in(int days) const { return days * stages_per_day; }
  auto operator<=>(const Plan&) const = default;
};

struct NettingSet {
  /// Its place among the book's held sets and then its proposals, or -1 for a copy that only serves as a base.
  int id = -1;
  /// A range of `Book::members`.
  int first_member = 0, members = 0;
  int counterparty = 0;
  const Collateral* collateral = nullptr;
  /// A proposal's size and maturity include those of the set that it would join.
  Bulk bulk{};
  /// For a proposal, the id of that set, or -1.
  int base = -1;
  /// For a held set whose counterparty has others, its place among such counterparties, or -1.
  int counterparty_row = -1;

  // These are set for each pass.
  Plan plan{};
  /// How many places before a proposal its base stands, or 0.
  int base_distance = 0;

  /// -1 without collateral.
  int margin_period() const { return collateral == nullptr ? -1 : collateral->margin_period_days; }
  /// When its exposure ends: the last collateral comes back a margin period after the last flow.
  double end() const { return bulk.maturity + std::max(margin_period(), 0) / days_per_year; }
};

inline double last_end_of(std::span<const NettingSet> sets) {
  return std::ranges::max(sets, {}, &NettingSet::end).end();
}

struct Book {
  Book(const CvaRun& run, const Market& market, const Credits& credits, int threads);

  std::span<const int> members_of(const NettingSet& set) const {
    return {members.get() + set.first_member, static_cast<std::size_t>(set.members)};
  }

  std::shared_ptr<Deal[]> deals;
  std::shared_ptr<TradeFacts[]> facts;
  std::vector<double> notionals;
  ClaimKeys claims;
  /// Of the last flow in each currency.
  std::vector<double> latest;

  /// Trades, by their place in the run.
  std::shared_ptr<int[]> members;
  /// In the order of their first trades.
  std::vector<NettingSet> held;
  /// Each has one member, a proposed trade. They are in the order of their bases.
  std::vector<NettingSet> proposals;
  /// How many counterparties have several held sets.
  int counterparty_rows = 0;
};

}  // namespace certa::xva

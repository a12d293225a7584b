// The trades, checked and gathered into netting sets.
#pragma once

#include <atomic>

#include "cva/credit.hpp"
#include "cva/sheet.hpp"

namespace certa::xva {

inline constexpr std::int64_t most_trades = 8'000'000;

inline const std::string& netting_set_of(const Trade& trade) {
  return trade.netting_set.empty() ? trade.counterparty : trade.netting_set;
}

/// Of one trade, or of several together.
struct Bulk {
  double gross, maturity;
  int slots;
  /// The adjoint gives its sensitivities.
  bool is_linear;
};

struct TradeFacts {
  Bulk bulk;
  int counterparty;
  /// Of each floating leg in `Book::schedules`, or -1.
  int schedules[2];
  bool is_option, is_proposed;
};

struct NettingSet {
  int first_member, members;
  int counterparty;
  const Collateral* collateral;
  Bulk bulk;

  /// -1 without collateral.
  int margin_period() const { return collateral == nullptr ? -1 : collateral->margin_period_days; }
};

/// Sets with the same margin period stand together.
struct Portfolio {
  std::vector<NettingSet> sets;
  /// Trades, by their place in the run.
  std::vector<int> members;

  std::span<const int> members_of(const NettingSet& set) const {
    return std::span(members).subspan(set.first_member, set.members);
  }
  void add(NettingSet set, std::span<const int> trades);
};

struct Book {
  Book(const CvaRun& run, const Market& market, const Credits& credits, int threads);

  std::shared_ptr<Deal[]> deals;
  std::shared_ptr<TradeFacts[]> facts;
  std::vector<double> notionals;
  /// One floating leg for each distinct schedule.
  std::vector<const Leg*> schedules;
  /// Of the last flow in each currency.
  std::vector<double> latest;

  Portfolio held;
  std::atomic<bool> has_proposals = false;
  /// Each proposed trade, last, with the held trades of its set; and that set's place in `held`, or -1.
  Portfolio proposals;
  std::vector<int> proposal_bases;
};

}  // namespace certa::xva

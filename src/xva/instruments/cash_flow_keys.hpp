// The distinct cash flows of a book.
//
// A key (cash_flow.hpp) is a cash flow without its amount. Legs have the same schedule if their cash flows have the
// same keys. Netting sets that have the same key share one sparse column (exposure/basis_expansion.hpp), which holds
// that cash flow's value on each path.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "xva/host_loops.hpp"
#include "xva/instruments/cash_flow.hpp"

namespace certa::xva {

/// Numbers keys in the order in which they are first met, with a hash table of linear probing.
class KeyNumbering {
 public:
  int number_of(const CashFlowKey& key);
  const std::vector<CashFlowKey>& keys() const { return keys_; }

 private:
  int& slot_of(const CashFlowKey& key);

  std::vector<int> slots_ = std::vector(64, -1);
  std::vector<CashFlowKey> keys_;
};

/// The keys of all the cash flows that may need a sparse column, and which of them each schedule has.
class CashFlowKeys {
 public:
  CashFlowKeys() = default;
  /// `schedules` has one leg for each distinct schedule. A plain bond needs a column only if it is paid inside a span
  /// of time, so bonds are left out unless `with_bonds`, which is set if the run has spans.
  CashFlowKeys(std::span<const Leg* const> schedules, const MarketView& market, bool with_bonds,
               const runtime::Queue& host);

  /// In ascending order.
  const std::vector<CashFlowKey>& all() const { return keys_; }
  /// The places in `all` of one schedule's cash flows.
  std::span<const int> of_schedule(std::int64_t schedule) const { return schedules_[schedule]; }
  std::int64_t schedules() const { return std::ssize(schedules_); }

 private:
  std::vector<CashFlowKey> keys_;
  /// Each is a part of `places_`.
  std::vector<std::span<int>> schedules_;
  std::shared_ptr<int[]> places_;
};

}  // namespace certa::xva

// The distinct claims of a book, which are what its sets can share a column for.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "xva/sheet.hpp"

namespace certa::xva {

/// Numbers keys in the order in which they are first met, with a hash table of linear probing.
class KeyNumbers {
 public:
  int number_of(const ClaimKey& key);
  const std::vector<ClaimKey>& keys() const { return keys_; }

 private:
  int& slot_of(const ClaimKey& key);

  std::vector<int> slots_ = std::vector(64, -1);
  std::vector<ClaimKey> keys_;
};

class ClaimKeys {
 public:
  ClaimKeys() = default;
  /// `schedules` has one leg for each distinct schedule. Plain bonds are left out unless `with_bonds`, since only a
  /// span of time can contain their payment.
  ClaimKeys(std::span<const Leg* const> schedules, const MarketView& market, bool with_bonds, int threads);

  /// In order.
  const std::vector<ClaimKey>& all() const { return keys_; }
  /// The places in `all` of one schedule's claims.
  std::span<const int> of_schedule(std::int64_t schedule) const { return schedules_[schedule]; }
  std::int64_t schedules() const { return std::ssize(schedules_); }

 private:
  std::vector<ClaimKey> keys_;
  /// Each is a part of `places_`.
  std::vector<std::span<int>> schedules_;
  std::shared_ptr<int[]> places_;
};

}  // namespace certa::xva

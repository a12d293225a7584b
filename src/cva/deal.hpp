// Checks a trade and turns it into legs.
#pragma once

#include "cva/market.hpp"

namespace certa::xva {

/// Sets `periods` and `first_live` from the leg's times and frequency.
void lay_out_periods(Leg& leg, std::chrono::sys_days today);

std::string_view name(TradeType type);

class DealMaker {
 public:
  DealMaker(const CvaRun& run, const Market& market);

  /// A trade that amortises adds to `notionals`.
  Deal make(const Trade& trade, std::vector<double>& notionals) const;

 private:
  friend class TradeReading;

  const CvaRun& run_;
  const Market& market_;
  /// By index and day.
  std::map<std::string, std::map<int, double>, std::less<>> fixings_;
};

}  // namespace certa::xva

// Checks a trade and turns it into legs.
#pragma once

#include "xva/market.hpp"

namespace certa::xva {

/// Sets `periods` and `first_live` from the leg's times and frequency.
void lay_out_periods(Leg& leg, std::chrono::sys_days today);

inline constexpr int trade_types = 9;
std::string_view name(TradeType type);
inline bool is_listed(TradeType type) { return type == TradeType::listed || type == TradeType::listed_swaption; }
inline bool is_swaption(TradeType type) { return type == TradeType::swaption || type == TradeType::listed_swaption; }

/// Of a swaption, in years.
double expiry_of(const CvaRun& run, const Trade& trade);

/// A listed trade's flows as legs, whose coupons are added to `pool`.
Deal list_flows(const CvaRun& run, const Market& market, const Trade& trade, std::vector<double>& pool);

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

// Today's validated curves and spots, and the run's reporting dates.
#pragma once

#include <algorithm>

#include "certa/cva.hpp"
#include "xva/market/market_view.hpp"
#include "xva/source.hpp"

namespace certa::xva {

inline constexpr int max_dates = 20'000;

struct Market {
  struct Index {
    int currency;
    Curve curve;
  };

  explicit Market(const CvaRun& run);

  /// These refuse a name that has no curve.
  int currency_of(const Source& source, const std::string& code) const;
  Curve projection_of(const Source& source, const std::string& index, int currency) const;

  MarketView view(const double* notionals, double horizon) const {
    return {.economies = economies.data(),
            .pillars = pillars.data(),
            .notionals = notionals,
            .horizon = horizon,
            .today = today};
  }
  MarketView view(const double* notionals = nullptr) const { return view(notionals, times.back()); }
  /// Such as EURUSD, for a foreign currency.
  std::string pair(int currency) const { return currencies[currency] + currencies[0]; }
  /// A copy with one of `factors` moved up by its quoted shift, or down if `sign` is -1.
  Market shifted(int factor, double sign) const;

  /// The run's own currency comes first.
  std::vector<std::string> currencies;
  std::vector<Economy> economies;
  std::vector<Pillar> pillars;
  std::map<std::string, Index> indices;
  /// What sensitivities are taken to: each pillar, and then each foreign spot.
  std::vector<RiskFactor> factors;
  /// Today, and then the reporting dates.
  std::vector<double> times;
  std::chrono::sys_days today;
};

}  // namespace certa::xva

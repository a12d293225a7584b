// Today's curves and spots, and the run's dates.
#pragma once

#include <algorithm>

#include "certa/cva.hpp"
#include "xva/inputs.hpp"
#include "xva/leg.hpp"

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
    return {economies.data(), pillars.data(), notionals, horizon, today};
  }
  MarketView view(const double* notionals = nullptr) const { return view(notionals, times.back()); }
  /// Such as EURUSD, for a foreign currency.
  std::string pair(int currency) const { return currencies[currency] + currencies[0]; }
  /// With one of `factors` moved up, or down if `sign` is -1.
  Market shifted(int factor, double sign) const;

  /// The run's own comes first.
  std::vector<std::string> currencies;
  std::vector<Economy> economies;
  std::vector<Pillar> pillars;
  std::map<std::string, Index> indices;
  /// The pillars, and then the foreign spots.
  std::vector<RiskFactor> factors;
  /// Today, and then the grid.
  std::vector<double> times;
  std::chrono::sys_days today;
};

}  // namespace certa::xva

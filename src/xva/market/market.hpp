// Today's validated curves and spots, and the run's reporting dates.
#pragma once

#include <algorithm>

#include "certa/cva.hpp"
#include "xva/market/market_view.hpp"
#include "xva/source.hpp"

namespace certa::xva {

inline constexpr int max_dates = 20'000;

struct Market {
  /// A floating rate index, and the curve that projects it.
  struct Index {
    int currency;
    Curve curve;
  };

  explicit Market(const CvaRun& run);

  /// The place of a code in `currencies`. It refuses a code that has no curve.
  int currency_of(const Source& source, const std::string& code) const;
  /// The curve that projects an index, or the currency's discount curve if `index` is empty. It refuses an index that
  /// has no curve in that currency.
  Curve projection_of(const Source& source, const std::string& index, int currency) const;

  /// MarketView explains the arguments. By default the numeraire matures on the last reporting date.
  MarketView view(const double* notionals, double horizon) const {
    return {.economies = economies.data(),
            .pillars = pillars.data(),
            .notionals = notionals,
            .horizon = horizon,
            .today = today};
  }
  MarketView view(const double* notionals = nullptr) const { return view(notionals, times.back()); }
  /// The name of a foreign currency's FX pair with the run's currency, such as EURUSD.
  std::string pair(int currency) const { return currencies[currency] + currencies[0]; }
  /// A copy with one of `factors` moved up, or down if `sign` is -1: a pillar's zero rate by `basis_point`, or a spot
  /// by `spot_shift`.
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

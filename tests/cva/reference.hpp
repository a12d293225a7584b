// A plain revaluation, coupon by coupon from simulated bond prices. It takes only the states from the engine.
#pragma once

#include "certa/cva.hpp"

namespace certa::testing {

struct PathPoint {
  double value, collateral, numeraire;
  std::vector<double> trade_values;
};

/// By path and date, for one netting set with no options, flat curves, and dates for times.
std::vector<std::vector<PathPoint>> reference_paths(const CvaRun& run);

}  // namespace certa::testing

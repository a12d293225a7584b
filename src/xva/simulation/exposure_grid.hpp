// The exposure grid of a plan: the time buckets in which its netting sets are valued, its numeraire and its paths.
//
// A run with continuous integration values each set in three passes. The first is on the user's dates, and gives the
// profiles. The other two depend on nothing but the set's own last maturity and collateral, so the adjustments have the
// same bits on any reporting grid and beside any other sets.
//
// instruments/netting_set.hpp defines passes and plans, and model/simulated_paths.hpp buckets, spans and strata.
#pragma once

#include <array>

#include "xva/simulation/run_inputs.hpp"
#include "xva/simulation/simulation_grid.hpp"
#include "xva/simulation/snapshot_tasks.hpp"

namespace certa::xva {

/// How a set is simulated in a pass, if the run has `points` in each scramble.
SimulationPlan plan_for(Pass pass, const NettingSet& set, std::int64_t points);

class ExposureGrid {
 public:
  /// Spans stop once they have covered the time `end`.
  ExposureGrid(const RunInputs& inputs, const SimulationPlan& grid_plan, double end);
  ExposureGrid(const ExposureGrid&) = delete;
  ExposureGrid& operator=(const ExposureGrid&) = delete;
  ~ExposureGrid() = default;

  bool has_spans() const { return plan.pass != Pass::dates; }
  /// Today, and then every date, or the spans that begin before `end`. All are `lag` earlier. The caller sets their
  /// discount factors, and the nodes of dates that lag.
  std::vector<TimeBucket> buckets(double end, double lag) const;
  BucketTimes clock(const TimeBucket* buckets) const;
  /// The tables that bridge to any time in a span: on the host, or placed on a device.
  DayBridges day_bridges() const;
  DayBridges place_day_bridges(runtime::Arena& arena) const;

  const SimulationPlan plan;
  /// With this grid's numeraire.
  const Model model;
  /// The days at which the spans meet, from today to the numeraire's maturity. Empty for the user's dates.
  const std::vector<int> edge_days;
  /// The user's dates, or those days, as far as they are used.
  const std::vector<double> times;
  /// It is finished, and has a node for each of `times` and no others.
  SimulationGrid simulation_grid;
  /// Where in its stratum each scramble is valued, from 0 to 1.
  std::array<double, scrambles> offsets{};
  /// The covariance of the states from today to each whole day.
  std::vector<double> day_covariances;

 private:
  void fill_day_tables(const runtime::Queue& host);
  /// Fills the matrices of the days between two others, and returns the covariance of the move from one to the other.
  SquareMatrix fill_day_tree(int from, int to);

  /// What `DayBridges::matrices` and `DayBridges::roots` point to.
  std::vector<double> day_matrices_, day_roots_;
};

}  // namespace certa::xva

// How a group of netting sets is simulated: its stages, its numeraire and its paths.
//
// A run with continuous integration values each set in three passes. The first is on the user's dates, and gives the
// profiles. The other two depend on nothing but the set's own last maturity and collateral, so the adjustments have the
// same bits on any reporting grid and beside any other sets.
#pragma once

#include <array>

#include "runtime/queue.hpp"
#include "xva/book.hpp"
#include "xva/lattice.hpp"

namespace certa::xva {

/// What every valuation in a run shares.
struct Setting {
  const CvaRun& run;
  const Market& market;
  const Model& model;
  const Credits& credits;
  const Book& book;
  /// Of each scramble.
  std::int64_t points;
  int threads;
  /// It chooses the paths that the host revalues. A retry keeps it, so a failure that is no accident repeats exactly.
  std::uint64_t check_seed = runtime::fresh_seed();
};

/// How a set is simulated in a pass, if the run has `points` in each scramble.
Plan plan_for(Pass pass, const NettingSet& set, std::int64_t points);

class TimeGrid {
 public:
  /// Spans stop once they have covered the time `end`.
  TimeGrid(const Setting& setting, const Plan& own_plan, double end);
  TimeGrid(const TimeGrid&) = delete;
  TimeGrid& operator=(const TimeGrid&) = delete;
  ~TimeGrid() = default;

  bool has_spans() const { return plan.pass != Pass::dates; }
  /// Today, and then every date, or the spans that begin before `end`. All are `lag` earlier. The caller sets their
  /// discount factors, and the nodes of dates that lag.
  std::vector<Stage> stages(double end, double lag) const;
  Clock clock(const Stage* stages) const;
  DayBridges day_bridges() const;
  DayBridges place_day_bridges(Arena& arena) const;

  const Plan plan;
  /// With this grid's numeraire.
  const Model model;
  /// The days at which the spans meet, from today to the numeraire's maturity. Empty for the user's dates.
  const std::vector<int> edge_days;
  /// The user's dates, or those days, as far as they are used.
  const std::vector<double> times;
  /// Finished, with no node but `times`.
  Lattice lattice;
  std::array<double, scrambles> offsets{};
  /// The covariance of the states from today to each whole day.
  std::vector<double> day_covariances;

 private:
  void fill_day_tables(int threads);
  /// Fills the matrices of the days between two others, and returns the covariance of the move from one to the other.
  SquareMatrix fill_day_tree(int from, int to);

  std::vector<double> day_matrices_, day_roots_;
};

}  // namespace certa::xva

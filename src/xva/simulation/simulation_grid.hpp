// The simulation grid: the times at which states are simulated and stored, and the order of the Brownian bridge that
// draws them. Its dates come first, from Sobol points. Other times, such as fixings and expiries, are bridged between
// those.
#pragma once

#include <unordered_map>

#include "runtime/arena.hpp"
#include "xva/model/model.hpp"
#include "xva/simulation/bridge_tasks.hpp"

namespace certa::xva {

/// A node is one of its times, and node i is date i. Each span between dates is a fixed binary tree of days. A day's
/// state depends only on its ancestors in that tree, so it is the same whichever other times are asked for. A time
/// within a day is bridged from that day's two ends.
class SimulationGrid {
 public:
  /// `dates` begins with today. Only the first `used_dates` are simulated, on the paths that all of them would have.
  /// The first `sobol_steps` steps of the Brownian bridge take Sobol points, as far as those have dimensions.
  SimulationGrid(const Model& model, const std::vector<double>& dates, std::uint64_t seed, int used_dates,
                 int sobol_steps);
  SimulationGrid(const Model& model, const std::vector<double>& dates, std::uint64_t seed)
      : SimulationGrid(model, dates, seed, static_cast<int>(dates.size()), static_cast<int>(dates.size())) {}

  /// The node at `time`, which is added if need be. A time outside the dates gets the nearer end.
  int add(double time);
  /// The node at `time`, or -1 if it was not added.
  int find(double time) const { return node_at(locate(time)); }
  double time(int node) const { return times_[node]; }
  std::int64_t states_per_path() const { return std::ssize(times_) * model_.factors(); }

  /// Computes the steps' matrices and their order, after the last `add`. A copy of a finished grid may add more, and
  /// finish again.
  void finish(const runtime::Queue& host);

  std::int64_t step_count() const { return std::ssize(steps_); }
  /// The steps of one depth in the bridge do not depend on each other. These are where each depth ends in their order.
  const std::vector<int>& depth_ends() const { return depth_ends_; }

  struct Tasks {
    DrawNormals draw;
    TakeSteps take;
  };
  /// Places its tables on a device. `values` has room for the states of `stride` paths. The caller sets the tasks'
  /// paths.
  Tasks place(runtime::Arena& arena, double* values, std::int64_t stride) const;

  /// Simulates one path on the host. It is path 0 of the result, whose values are in `storage`.
  States path(std::int64_t index, std::vector<double>& storage) const;

 private:
  struct Location {
    /// The date itself if `is_date`, and otherwise the date that ends the span.
    int date;
    bool is_date;
    /// Moved to a whole day if it is within `time_tolerance` of one.
    double time;
  };
  Location locate(double time) const;
  int node_at(const Location& location) const;
  /// The first and the last whole day strictly inside the span that ends at `date`.
  std::pair<int, int> days_before(int date) const;
  int add_day(int date, int day);
  int add_between(int left, int right, double time, std::uint64_t key);
  void fill_matrices(int position);

  const Model& model_;
  std::uint64_t seed_;
  int dates_;
  std::vector<double> times_;
  /// The nodes between the dates, by their times.
  std::unordered_map<double, int> nodes_;
  std::vector<GridStep> steps_;
  std::vector<double> matrices_;
  std::vector<StateMoments> moments_;
  std::vector<std::uint32_t> directions_;
  /// The indices of the steps, sorted by depth.
  std::vector<int> order_, depth_ends_;
};

/// Writes the two n x n matrices of a step of a Brownian bridge, as `take_bridge_step` reads them. `before` and `after`
/// are the covariances of the moves on the two sides of the new node. `after` is empty for a step past the last node.
void fill_bridge_matrices(const SquareMatrix& before, const SquareMatrix& after, int n, double* matrices);

}  // namespace certa::xva

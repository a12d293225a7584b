// The times at which states are simulated and stored: some dates by Sobol points, and any times between by a bridge.
#pragma once

#include <unordered_map>

#include "xva/model.hpp"
#include "xva/runner.hpp"

namespace certa::xva {

/// Each span between dates is a fixed binary tree of days. A day's state depends only on its ancestors in that tree, so
/// it is the same whichever other times are asked for. A time within a day is bridged from that day's two ends. Node i
/// is date i.
class Lattice {
 public:
  /// `dates` begins with today. Only the first `used_dates` are simulated, on the paths that all of them would have.
  /// The first `sobol_steps` steps of the Brownian bridge take Sobol points, as far as those have dimensions.
  Lattice(const Model& model, const std::vector<double>& dates, std::uint64_t seed, int used_dates, int sobol_steps);
  Lattice(const Model& model, const std::vector<double>& dates, std::uint64_t seed)
      : Lattice(model, dates, seed, static_cast<int>(dates.size()), static_cast<int>(dates.size())) {}

  /// The node at `time`, which is added if need be. A time outside the dates gets the nearer end.
  int add(double time);
  /// -1 if it was not added.
  int find(double time) const;
  double time(int node) const { return times_[node]; }
  std::int64_t states_per_path() const { return std::ssize(times_) * model_.factors(); }

  /// After the last `add`. A copy of a finished lattice may add more, and finish again.
  void finish(int threads);

  /// Its tables on a device, and room for `stride` paths.
  struct Placed {
    DrawNormals draw;
    TakeSteps take;
  };
  Placed place(Arena& arena, std::int64_t stride) const;
  void simulate(const Runner& runner, Placed placed, std::int64_t first_path, std::int64_t paths) const;
  /// After the last use of what `simulate` made. This completes its checksum.
  void retire(const Runner& runner, const Placed& placed, std::int64_t paths) const;

  /// One path on the host, at position 0 of the result. `storage` holds it.
  States path(std::int64_t index, std::vector<double>& storage) const;

 private:
  struct Location {
    /// The date itself if `is_date`, and otherwise the date that ends the span.
    int date;
    bool is_date;
    /// Moved to a whole day if it is within `tie` of one.
    double time;
  };
  Location locate(double time) const;
  /// The first and the last whole day strictly inside the span that ends at `date`.
  std::pair<int, int> days_before(int date) const;
  int add_day(int date, int day);
  int add_between(int left, int right, double time, std::uint64_t key);
  void fill_matrices(int position);

  const Model& model_;
  std::uint64_t seed_;
  int dates_;
  std::vector<double> times_;
  /// Those between the dates, by their times.
  std::unordered_map<double, int> nodes_;
  std::vector<Step> steps_;
  std::vector<double> matrices_;
  std::vector<Moments> moments_;
  std::vector<std::uint32_t> directions_;
  /// The steps by depth, and where each depth ends.
  std::vector<int> order_, depth_ends_;
};

/// Writes the two n x n matrices of a step of a Brownian bridge, as `take_bridge_step` reads them. `before` and `after`
/// are the covariances of the moves on the two sides of the new node. `after` is empty for a step past the last node.
void fill_bridge_matrices(const SquareMatrix& before, const SquareMatrix& after, int n, double* matrices);

}  // namespace certa::xva

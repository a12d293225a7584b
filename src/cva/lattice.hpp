// The times at which states are simulated: the run's dates by Sobol points, and any days between by a bridge.
#pragma once

#include <unordered_map>

#include "cva/model.hpp"
#include "cva/runner.hpp"

namespace certa::xva {

/// Each span between dates is a fixed binary tree of days. A day's state depends only on its ancestors in that tree, so
/// it is the same whichever other days are asked for. Node i is date i.
class Lattice {
 public:
  Lattice(const Model& model, const std::vector<double>& dates, std::uint64_t seed);

  /// The date or day nearest to `time`, which is added if need be.
  int add(double time);
  /// -1 if it was not added.
  int find(double time) const;
  double time(int node) const { return times_[node]; }
  std::int64_t states_per_path() const { return std::ssize(times_) * model_.factors(); }

  /// After the last `add`.
  void finish(int threads);

  /// Its tables on a device, and room for `stride` paths.
  struct Placed {
    DrawNormals draw;
    TakeSteps take;
  };
  Placed place(Arena& arena, std::int64_t stride) const;
  void simulate(const Runner& runner, Placed placed, std::int64_t first_path, std::int64_t paths) const;

  /// One path on the host, at position 0 of the result. `storage` holds it.
  States path(std::int64_t index, std::vector<double>& storage) const;

 private:
  /// A date, or else a day in the span that ends at `date`.
  struct Nearest {
    int date, day;
  };
  Nearest nearest(double time) const;
  std::pair<int, int> days_before(int date) const;
  void fill_matrices(int position);

  const Model& model_;
  std::uint64_t seed_;
  int dates_;
  std::vector<double> times_;
  std::unordered_map<int, int> day_nodes_;
  std::vector<Step> steps_;
  std::vector<double> matrices_;
  std::vector<Moments> moments_;
  std::vector<std::uint32_t> directions_;
  /// The steps by depth, and where each depth ends.
  std::vector<int> order_, depth_ends_;
};

}  // namespace certa::xva

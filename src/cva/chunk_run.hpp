// One chunk on the device, from its trades to its share of a Valuation.
#pragma once

#include "cva/adjoint_tasks.hpp"
#include "cva/check.hpp"
#include "cva/engine.hpp"

namespace certa::xva {

/// Where a chunk's sets, members and hazard pillars begin in a Valuation.
struct Offsets {
  std::int64_t set = 0, member = 0, credit = 0;
};

class ChunkRun {
 public:
  ChunkRun(Engine& engine, const Chunk& chunk, const Market& market, const CvaOutputs& outputs, bool wants_adjoint,
           int batch_points);

  void run(Valuation& valuation, Offsets offsets);

 private:
  struct PlacedTimeline {
    Sheet sheet;
    const SparseColumn* sparse;
    std::int64_t sparse_count;
  };

  /// Calls `task` on every leg. On the CPU a thread takes whole sets, as its deposits are not atomic.
  template <class GpuTask, class CpuTask>
  void for_each_leg(const GpuTask& on_gpu, int threads_per_leg, const CpuTask& on_cpu, std::int64_t cost) const;
  PlacedTimeline collapse(const Timeline& timeline, bool wants_adjoint);
  void fill_columns(const PlacedTimeline& timeline, float* deflators) const;
  void multiply() const;
  void transpose() const;
  void run_batch(Batch batch);
  Summary summarise(Valuation& valuation, Offsets offsets);
  void select_quantiles(Figure* figures);
  void attribute(const Summary& summary, Valuation& valuation, Offsets offsets);
  void check(const Revaluation& revaluation);

  Engine& engine_;
  const Runner& runner_;
  const Chunk& chunk_;
  const Market& market_;
  const CvaOutputs& outputs_;
  const std::int64_t points_;
  const int batch_points_;
  /// Of paths. The odd point keeps columns from sharing cache sets.
  const std::int64_t stride_;
  Arena arena_;
  Holdings holdings_{};
  const SetTerms* terms_;
  const Claim* claims_;
  const Choice* choices_;
  Lattice::Placed lattice_;
  std::vector<PlacedTimeline> timelines_;
  Product product_{};
  double* column_sums_ = nullptr;
  double* column_means_ = nullptr;
  float* deflators_ = nullptr;
  double* dense_adjoints_ = nullptr;
  double* entry_adjoints_ = nullptr;
};

}  // namespace certa::xva

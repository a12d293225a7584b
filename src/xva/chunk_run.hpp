// One chunk on the device, from its trades to its share of a Valuation.
#pragma once

#include "xva/adjoint_tasks.hpp"
#include "xva/check.hpp"
#include "xva/footprint.hpp"
#include "xva/tensor_tasks.hpp"

namespace certa::xva {

class ChunkRun {
 public:
  ChunkRun(Engine& engine, const Engine::Job& job, const Chunk& chunk, BatchShape shape);

  void run();

 private:
  struct PlacedTimeline {
    const Timeline& timeline;
    Sheet sheet;
    Paths paths;
    /// Only its keys outlast the collapse, unless the tensor cores are used.
    ClaimTable claims;
    const int* first_columns;
    const int* base_columns;
    std::int64_t entry_count;
  };

  /// Calls `task` on every leg. On the CPU a thread takes whole sets, as its deposits are not atomic.
  template <class GpuTask, class CpuTask>
  void for_each_leg(const GpuTask& on_gpu, int threads_per_leg, const CpuTask& on_cpu, std::int64_t cost) const;
  PlacedTimeline collapse(const Timeline& timeline, bool wants_adjoint);
  void list_entries(PlacedTimeline& placed);
  void make_room_for_paths(bool wants_adjoint);
  void fill_columns(const PlacedTimeline& placed, float* deflators) const;
  void run_stages(int first);

  // chunk_product.cpp
  /// The operations for one set's value on one path.
  std::int64_t value_cost() const;
  void multiply() const;
  void multiply_on_cpu() const;
  bool are_tensor_cores_faster() const;
  void make_room_for_streams();
  Streams fill_streams() const;
  void multiply_on_tensor_cores() const;
  void transpose() const;

  // chunk_summary.cpp
  Summary summarise();
  SummariseCells summarise_cells(const Summary& summary);
  void fetch_profiles(const SummariseCells& cells);
  void fetch_adjustments(const SummariseCells& cells);
  void attribute(const Summary& summary);
  void fetch_credit_derivatives(const Summary& summary);
  void check(const Revaluation& revaluation);
  void accept(const Finding& finding);

  std::int64_t column_count() const {
    return product_.dates.first_sparse() + std::ssize(chunk_.timelines.front().sparse);
  }

  Engine& engine_;
  const Runner& runner_;
  const Engine::Job& job_;
  const Chunk& chunk_;
  const CvaOutputs& outputs_;
  const std::int64_t points_;
  const std::uint64_t check_seed_;
  const BatchShape shape_;
  /// Of paths. The odd point keeps columns from sharing cache sets.
  const std::int64_t stride_;
  Arena arena_;
  /// Holds the tables of claims for the tensor cores, or nothing if they are not used.
  std::optional<Arena> claim_table_;
  Streams streams_{};
  Holdings holdings_{};
  const SetTerms* terms_;
  const Claim* claims_;
  const Choice* choices_;
  DayBridges days_;
  Lattice::Placed lattice_{};
  std::vector<PlacedTimeline> timelines_;
  Product product_{};
  double* column_sums_ = nullptr;
  double* dense_adjoints_ = nullptr;
  double* entry_adjoints_ = nullptr;
  double* credit_derivatives_ = nullptr;
};

/// The operations of a typical leg.
inline constexpr std::int64_t leg_cost = 20'000;

template <class GpuTask, class CpuTask>
void ChunkRun::for_each_leg(const GpuTask& on_gpu, int threads_per_leg, const CpuTask& on_cpu,
                            std::int64_t cost) const {
  const std::int64_t members = chunk_.member_count;
  if (runner_.queue().on_gpu()) {
    runner_.on_gpu(on_gpu, 2 * members * threads_per_leg, cost);
    return;
  }
  const auto run_set = [&](std::int64_t set) {
    const SetTerms& terms = chunk_.terms[set];
    for (int leg = 0; leg < 2 * terms.members; ++leg) {
      on_cpu(terms.first_member + leg / 2 + leg % 2 * members);
    }
  };
  runner_.on_cpu(run_set, chunk_.set_count, cost * 2 * members / chunk_.set_count);
}

}  // namespace certa::xva

// Values one chunk of netting sets on the device, from its trades to its part of a Valuation.
//
//   1. Collapse the trades to the weights of a basis expansion (exposure/basis_expansion.hpp, which defines the terms).
//   2. For each batch of paths, simulate the states. Then, for each range of time buckets, fill the columns, and run
//      the exposure GEMM and its adjoint (exposure/gemm.hpp).
//   3. Turn the sums into figures, and check them. That step is in chunk_summary.cpp.
#pragma once

#include <functional>

#include "xva/backend.hpp"
#include "xva/engine/host_checks.hpp"

namespace certa::xva {

class PfeSums;

/// What all chunks share, in the device's memory.
struct DeviceTables {
  const Legs* legs;
  const double* notionals;
  const Pillar* hazard_pillars;
  const HazardPiece* hazard_pieces;
  const double* bank_survival;
  const double* inverse_roots;
};

/// What a chunk is valued for, and where its results go.
struct ChunkJob {
  const Market& market;
  const PassRequest& request;
  Valuation& valuation;
  /// Null without PFE.
  PfeSums* pfe;
  Offsets offsets{};
  /// The seed chooses the sample that the host revalues as a check, which has at most `revalued_paths` paths.
  std::uint64_t check_seed = 0;
  int revalued_paths = 1;
};

class ChunkRun {
 public:
  ChunkRun(const Backend& backend, const DeviceTables& tables, const ChunkJob& job, const Chunk& chunk,
           BatchShape shape);

  /// Calls `on_progress` after each batch, with the Sobol points done so far. It throws if a check fails.
  Diagnostics run(const std::function<void(std::int64_t)>& on_progress);
  std::int64_t workspace_bytes() const { return workspace_.bytes(); }

 private:
  void collapse();
  DeviceTimeline collapse(const Timeline& timeline, runtime::Arena& table_arena, bool marks_held_flows);
  void list_entries(DeviceTimeline& placed);
  void allocate_for_paths();
  void run_batch(PathBatch batch);
  void pass_sums_on();
  void simulate_states() const;
  void run_buckets(int first);
  void fill_columns(const DeviceTimeline& placed, float* deflators) const;
  void transpose() const;

  // These are in chunk_summary.cpp.
  void summarise();
  SummariseCells summarise_cells(const ExposureSums& summary);
  void fetch_profiles(const SummariseCells& cells);
  void fetch_adjustments(const SummariseCells& cells);
  void fetch_eepe(const SummariseCells& cells);
  void attribute(const ExposureSums& summary);
  void fetch_credit_derivatives(const ExposureSums& summary);
  void check_sums(const ExposureSums& summary);
  void check_paths(const Revaluation& revaluation);
  void require(const ExplainedCheck& check);

  /// sum_checks.hpp covers the GEMM only if there is no collateral, and nothing is kept of each path.
  bool shares_sums() const;
  std::int64_t sum_count() const {
    return gemm_.expansion.cell(gemm_.expansion.bucket_count, 0) * gemm_.rows() * scrambles;
  }
  std::int64_t column_count() const {
    return gemm_.expansion.first_sparse() + std::ssize(chunk_.timelines.front().sparse);
  }

  const Backend& backend_;
  const runtime::Queue& queue_;
  const DeviceTables& tables_;
  const ChunkJob& job_;
  const Chunk& chunk_;
  const CvaOutputs& outputs_;
  const bool has_adjoint_;
  /// Whether the sums of the GEMM pass from the first run to the repeat (twin_runs.hpp).
  enum class Sums { own, given, taken } const sums_are_;
  const std::int64_t points_;
  const BatchShape shape_;
  /// The distance between columns. One point of padding keeps them from sharing cache sets.
  const std::int64_t stride_;

  /// The first arena holds copies of the chunk's small tables, and the second all that the device computes.
  runtime::Arena copies_;
  MeteredArena workspace_;
  const NettingSetTerms* terms_;
  const PathCashFlow* cash_flows_;
  const EuropeanOption* options_;
  DayBridges day_bridges_;
  ChunkTrades trades_;

  /// The valuations, and then any margin calls.
  std::vector<DeviceTimeline> timelines_;
  std::unique_ptr<GemmPlan> gemm_plan_;
  SimulationGrid::Tasks bridge_{};
  ExposureGemm gemm_{};
  /// What `gemm_.sums` points to, unless they are taken.
  std::shared_ptr<double> sums_;
  /// These are sums over the paths so far. All but the first are null unless the outputs or the checks need them.
  double* column_sums_ = nullptr;
  double* time_weight_sums_ = nullptr;
  double* dense_adjoints_ = nullptr;
  double* entry_adjoints_ = nullptr;
  double* credit_derivatives_ = nullptr;
  Diagnostics diagnostics_;
};

}  // namespace certa::xva

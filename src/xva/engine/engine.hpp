// Values netting sets on one device. It cuts them into chunks that fit the memory, and ChunkRun values each chunk.
#pragma once

#include <map>

#include "xva/engine/chunk_run.hpp"

namespace certa::xva {

class Engine {
 public:
  /// Progress is counted in sets, out of `expected_sets`.
  Engine(const runtime::Queue& queue, const RunInputs& inputs, std::int64_t expected_sets);

  /// Values the sets in one pass. Each must have its plan for that pass, and each proposal must follow its base
  /// (instruments/netting_set.hpp).
  Valuation value(const Market& market, std::vector<NettingSet> sets, const PassRequest& request);
  /// The diagnostics of all the valuations so far.
  const Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  const ExposureGrid& grid_for(const SimulationPlan& plan, std::span<const NettingSet> sets);
  /// Values sets that have one plan and one margin period, within `budget` bytes, and advances the job's offsets.
  void value_in_chunks(ChunkJob& job, std::span<const NettingSet> sets, std::int64_t budget);
  void value_chunk(ChunkJob& job, const Chunk& chunk, MemoryEstimate estimate, BatchLimits limits);
  void report_progress(const Chunk& chunk, std::int64_t points_done) const;

  const RunInputs& inputs_;
  std::unique_ptr<Backend> backend_;
  std::int64_t budget_;
  runtime::Arena arena_;
  std::vector<double> inverse_roots_;
  DeviceTables tables_;
  std::map<SimulationPlan, ExposureGrid> grids_;
  Diagnostics diagnostics_;
  std::int64_t sets_done_ = 0;
  std::int64_t expected_sets_;
};

}  // namespace certa::xva

// Estimates of the device memory that netting sets need, for cutting them into chunks.
#pragma once

#include "xva/engine.hpp"

namespace certa::xva {

struct Bytes {
  /// Whatever the batch; for each path of a batch; and for each of those at each stage that is filled at once.
  std::int64_t fixed = 0, per_path = 0, per_path_and_stage = 0;

  Bytes operator+(const Bytes& other) const {
    return {fixed + other.fixed, per_path + other.per_path, per_path_and_stage + other.per_path_and_stage};
  }
  /// Each column has one point of padding.
  std::int64_t of_batch(std::int64_t points, std::int64_t stages) const {
    return fixed + (points + 1) * scrambles * (per_path + stages * per_path_and_stage);
  }
};

/// The paths and the stages whose columns are filled at once. Results have the same bits for any shape.
struct BatchShape {
  int points, stages;
  bool has_room_for_tensor_cores = false;
};

/// Alike for all the sets of a chunk.
inline bool needs_adjoint(const NettingSet& set, const CvaOutputs& outputs) {
  return outputs.allocation || (outputs.sensitivities && set.collateral == nullptr);
}

/// Of a chunk's states, snapshots and columns, and of the sums of those.
Bytes bytes_of_columns(const Chunk& chunk);

/// What tensor cores need besides: the table of claims, and a packed copy of the columns.
Bytes bytes_for_tensor_cores(const Chunk& chunk);

class Footprint {
 public:
  Footprint(const Setting& setting, const TimeGrid& grid, const Request& request, std::span<const NettingSet> sets);

  /// This leaves out the chunk's columns and its table of claims, which the Chunk knows once it is made.
  Bytes of(const NettingSet& set) const;
  /// A guess at a set's share of that table.
  std::int64_t table_bytes_of(const NettingSet& set) const;

 private:
  const Setting& setting_;
  const TimeGrid& grid_;
  const Request& request_;
  std::int64_t stages_ = 0, width_ = 0;
  /// If one chunk held the whole book.
  std::int64_t claim_columns_ = 0;
};

}  // namespace certa::xva

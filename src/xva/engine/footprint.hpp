// Estimates of the device memory that netting sets need, by which they are cut into chunks and their paths into
// batches. exposure/basis_expansion.hpp defines the terms, such as bucket and column.
//
// The estimates must be made before anything is allocated, so they repeat the sizes in ChunkRun. ChunkRun meters what
// it really takes, and a test holds that to the estimate for each kind of output.
#pragma once

#include <limits>

#include "xva/engine/chunk.hpp"
#include "xva/engine/valuation.hpp"

namespace certa::xva {

/// Bytes, as a function of a batch's shape.
struct MemoryEstimate {
  std::int64_t fixed = 0;
  /// For each path of a batch.
  std::int64_t per_path = 0;
  /// For each of those paths in each bucket that is filled at once.
  std::int64_t per_path_and_bucket = 0;

  MemoryEstimate operator+(const MemoryEstimate& other) const {
    return {.fixed = fixed + other.fixed,
            .per_path = per_path + other.per_path,
            .per_path_and_bucket = per_path_and_bucket + other.per_path_and_bucket};
  }
  /// Each column has one point of padding.
  std::int64_t of_batch(std::int64_t points, std::int64_t buckets) const {
    return fixed + (points + 1) * scrambles * (per_path + buckets * per_path_and_bucket);
  }
};

/// The Sobol points and the buckets whose columns are filled at once. Results have the same bits for any shape.
struct BatchShape {
  int points, buckets;
  /// Whether there is room to keep the tables of cash flows after the collapse, for a GEMM that reads them.
  bool keeps_cash_flow_tables = false;
};

struct BatchLimits {
  /// The bytes for the whole chunk.
  std::int64_t budget;
  int max_points;
  std::int64_t max_column_bytes = std::numeric_limits<std::int64_t>::max();
};

/// As many points as leave half of the free bytes for columns, and then as many buckets as fit.
BatchShape largest_batch(const Chunk& chunk, MemoryEstimate bytes, BatchLimits limits);

/// Whether the transposed GEMM runs. The answer is the same for all the sets of a chunk, as all have collateral or none
/// has.
inline bool needs_adjoint(const NettingSet& set, const CvaOutputs& outputs) {
  return outputs.allocation || (outputs.sensitivities && set.collateral == nullptr);
}

/// A chunk's states, snapshots and columns, and the sums of those.
MemoryEstimate bytes_of_columns(const Chunk& chunk);

/// Estimates the sets of one plan and one margin period, before they are made into chunks.
class Footprint {
 public:
  Footprint(const RunInputs& inputs, const ExposureGrid& grid, const PassRequest& request,
            std::span<const NettingSet> sets);

  /// This leaves out the chunk's columns and its table of cash flows, which the Chunk knows once it is made.
  MemoryEstimate of(const NettingSet& set) const;
  /// A guess at a set's share of that table.
  std::int64_t table_bytes_of(const NettingSet& set) const;

 private:
  /// An upper bound on the set's sparse entries in one timeline.
  std::int64_t entries_of(const NettingSet& set, std::int64_t timelines) const;

  const RunInputs& inputs_;
  const ExposureGrid& grid_;
  const PassRequest& request_;
  std::int64_t buckets_ = 0, width_ = 0;
  /// The sparse columns of cash flows that there would be if one chunk held the whole book.
  std::int64_t cash_flow_columns_ = 0;
};

/// An arena that counts its bytes.
class MeteredArena {
 public:
  explicit MeteredArena(const runtime::Queue& queue) : arena_(queue) {}
  std::int64_t bytes() const { return bytes_; }

  template <class T>
  T* make(std::int64_t count) {
    bytes_ += count * sizeof(T);
    return arena_.make<T>(count);
  }
  template <class T>
  T* zeroed(std::int64_t count) {
    bytes_ += count * sizeof(T);
    return arena_.zeroed<T>(count);
  }
  /// Zeroed numbers that may outlive the arena.
  std::shared_ptr<double> shared_zeros(std::int64_t count) {
    const std::int64_t bytes = count * std::int64_t{sizeof(double)};
    const std::shared_ptr<void> memory = arena_.queue().allocate(bytes);
    arena_.queue().zero(memory.get(), bytes);
    bytes_ += bytes;
    return std::static_pointer_cast<double>(memory);
  }

 private:
  runtime::Arena arena_;
  std::int64_t bytes_ = 0;
};

}  // namespace certa::xva

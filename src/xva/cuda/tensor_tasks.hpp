// The tasks that pack the exposure GEMM's operands for the FP64 tensor cores, which tensor_gemm.cuh drives.
//
// A term is one column with its weights for all the sets. Tensor cores multiply dense matrices, so every sparse column
// that is not 0 throughout a stratum becomes a term too, whose weights are read from the table of cash flows. A tile is
// the values of the sets in one stratum of one bucket. The terms of the tiles are copied into streams, in the order in
// which the kernel multiplies them. exposure/basis_expansion.hpp defines columns, buckets, strata and scrambles.
#pragma once

#include "xva/exposure/gemm.hpp"

namespace certa::xva {

/// The terms that one instruction adds, which make a step.
inline constexpr int step_terms = 4;
/// The scrambles that one instruction covers.
inline constexpr int step_scrambles = 16;
/// The pairs of those scrambles in one step, for every point of a stratum.
inline constexpr int step_pairs = step_terms * stratum_points * step_scrambles / 2;

/// Where the weights of a term are.
struct alignas(16) TermWeights {
  /// The weights of the first group of sets. It is null for padding, and for a column of which a set holds one unit or
  /// none: an option, or the set that a proposed trade would join.
  const double* first;
  union {
    /// The distance from one group's weights to the next's.
    std::int64_t group_stride;
    /// If `first` is null: that column, or null for padding.
    const SparseColumn* unit;
  };
};

/// The packed operands. A stream is the sequence of tiles that one block of threads multiplies.
struct TensorStreams {
  /// Without collateral, a stream is a filled bucket and its tiles are the strata of the batch. With collateral the
  /// buckets depend on each other, so a stream is a stratum. Its tiles are then the filled buckets, each after its
  /// margin call if that has an expansion of its own.
  int count, tiles;
  /// The most steps of any tile.
  int max_steps;
  /// By stream and tile, and then the step after each stream's last.
  int* first_steps;
  /// By step and term.
  const double** columns;
  TermWeights* weights;
  /// By step, half of the scrambles, point, and the 32 pairs of scrambles that a warp loads.
  double* values;

  static int steps_for(std::int64_t columns) { return static_cast<int>(columns / step_terms + 1); }
  CERTA_INLINE int* first_steps_of(std::int64_t stream) const { return first_steps + stream * (tiles + 1); }
};

/// Counts the steps of a tile or, once PlaceTiles has run, lists its terms. An item is a stream and a tile.
struct ListTerms {
  struct Operand {
    BasisExpansion expansion;
    CashFlowTable cash_flows;
    /// Where each bucket's sparse columns begin.
    const int* first_columns;
  };
  /// The margin calls, if they have an expansion of their own, and then the valuations.
  Operand operands[2];
  int operand_count;
  bool has_collateral;
  PathBatch batch;
  TensorStreams streams;
  bool are_placed;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int stream = static_cast<int>(item / streams.tiles);
    const int tile = static_cast<int>(item % streams.tiles);
    const auto& [expansion, cash_flows, first_columns] = operands[tile % operand_count];
    const int bucket = expansion.filled.first + (has_collateral ? tile / operand_count : stream);
    const std::int64_t point = std::int64_t{has_collateral ? stream : tile} * stratum_points;
    int& first_step = streams.first_steps_of(stream)[tile];
    std::int64_t term = are_placed ? std::int64_t{first_step} * step_terms : 0;
    const auto add = [&](const double* column, TermWeights weights) {
      if (are_placed) {
        streams.columns[term] = column + point * scrambles;
        streams.weights[term] = weights;
      }
      ++term;
    };
    for (int k = 0; k < expansion.used_width; ++k) {
      add(expansion.dense_column(expansion.dense(bucket, k)),
          {.first = expansion.weight(bucket, 0, k), .group_stride = std::int64_t{expansion.width} * group_size});
    }
    const BucketWindow times = BucketWindow::of_stratum(expansion.clock, batch.first_point + point);
    for (int index = first_columns[bucket]; index < first_columns[bucket + 1]; ++index) {
      const SparseColumn column = expansion.sparse[index];
      if (column.window.overlaps(times)) {
        add(expansion.sparse_column(expansion.first_sparse() + index),
            column.kind == SparseColumn::Kind::cash_flow
                ? TermWeights{.first = cash_flows.weights + cash_flows.place(0, column.key),
                              .group_stride = cash_flows.place(group_size, 0)}
                : TermWeights{.first = nullptr, .unit = expansion.sparse + index});
      }
    }
    while (term % step_terms != 0) {
      add(expansion.columns, {.first = nullptr, .unit = nullptr});
    }
    if (!are_placed) {
      first_step = static_cast<int>(term / step_terms);
    }
  }
};

/// Turns the counts of the tiles' steps into their first steps. An item is a stream.
struct PlaceTiles {
  TensorStreams streams;

  CERTA_INLINE void operator()(std::int64_t stream) const {
    int* const first_steps = streams.first_steps_of(stream);
    int step = static_cast<int>(stream) * streams.tiles * streams.max_steps;
    for (int tile = 0; tile < streams.tiles; ++tile) {
      step += std::exchange(first_steps[tile], step);
    }
    first_steps[streams.tiles] = step;
  }
};

/// An item is a stream, a tile, and a pair of values in one step. It copies that pair for all of the tile's steps.
struct PackTerms {
  /// In both halves of the scrambles.
  static constexpr int pairs = 2 * step_pairs;
  TensorStreams streams;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int* const steps = streams.first_steps_of(item / pairs / streams.tiles) + item / pairs % streams.tiles;
    const int pair = static_cast<int>(item % pairs);
    const int lane = pair % 32;
    // This is the layout of the instruction's first operand: a lane holds term lane % 4, in scrambles 2 (lane / 4) and
    // the next.
    const int path =
        pair / 32 % stratum_points * scrambles + pair / step_pairs * step_scrambles + lane / step_terms * 2;
    const std::int64_t end = steps[1] - steps[0] < streams.max_steps ? steps[1] : steps[0] + streams.max_steps;
    for (std::int64_t step = steps[0]; step < end; ++step) {
      const double* const from = streams.columns[step * step_terms + lane % step_terms] + path;
      const double even = from[0];
      const double odd = from[1];
      streams.values[2 * (step * pairs + pair)] = even;
      streams.values[2 * (step * pairs + pair) + 1] = odd;
    }
  }
};

/// The argument of the tensor cores' kernels. A block takes one stream and half of the scrambles, and each of its warps
/// takes a group of sets.
struct TensorGemm {
  static constexpr bool trusts_uploads = true;
  static constexpr int warps = 4;
  static constexpr int threads = 32 * warps;
  static constexpr int block_sets = warps * group_size;
  static_assert(block_sets == sets_per_tensor_block);
  ExposureGemm gemm;
  TensorStreams streams;
  std::int64_t first_block = 0;

  /// A chunk that has enough sets pads them to whole blocks.
  CERTA_INLINE int blocks_of_sets() const { return gemm.expansion.groups / warps; }
  std::int64_t blocks() const { return std::int64_t{blocks_of_sets()} * (scrambles / step_scrambles) * streams.count; }
};

}  // namespace certa::xva

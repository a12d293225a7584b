// The values of netting sets on Hopper's FP64 tensor cores.
//
// One mma.m16n8k4 multiplies 16 scrambles by 4 columns with 4 columns by 8 sets. It adds the four products in order,
// each as a fused multiply-add, and the columns come in the order that `ValueTile` takes them. A cash flow that a set
// does not hold has a weight of 0. So the values have the bits that `ValueTile` gives, and it does not matter which of
// the two a chunk uses.
//
// tensor_tasks.hpp packs the operands, and defines terms, steps, tiles and streams. `ValueTile` (exposure/gemm.hpp) is
// the same product on the ordinary FP64 units.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "xva/cuda/path_pair.cuh"
#include "xva/cuda/tensor_tasks.hpp"
#include "xva/exposure/exposure.hpp"

namespace certa::xva {

/// Gives each thread of a block the tiles of the block's stream, in order. The steps pass through a ring in shared
/// memory, and are fetched several ahead of the one that is being multiplied. All the block's threads must take every
/// tile.
class TileStream {
 public:
  /// One step is being multiplied while four are in flight.
  static constexpr int ring_steps = 5;
  struct Step {
    double2 columns[step_pairs];
    double weights[TensorGemm::threads];
  };
  /// A thread gets two neighbouring sets, in two neighbouring scrambles.
  using Values = ValueTile<PathPair, 2, stratum_points>;

  __device__ TileStream(const TensorGemm& task, Step* ring) : task_(task), ring_(ring) {
    const std::int64_t block = task.first_block + blockIdx.x;
    stream_ = static_cast<int>(block / task.blocks_of_sets() / 2);
    half_ = static_cast<int>(block / task.blocks_of_sets() % 2);
    group_ = static_cast<int>(block % task.blocks_of_sets() * TensorGemm::warps + threadIdx.x / 32);
    first_steps_ = task.streams.first_steps_of(stream_);
    next_step_ = first_steps_[0];
    end_step_ = first_steps_[task.streams.tiles];
    next_weights_ = weights_of(next_step_);
    for (int slot = 0; slot < ring_steps - 1; ++slot) {
      fetch_next_step(ring_[slot]);
    }
  }

  __device__ int stream() const { return stream_; }
  __device__ int first_set() const { return group_ * group_size + 2 * quarter(); }
  __device__ int first_scramble() const { return half_ * step_scrambles + 2 * row(); }

  __device__ void take_tile(Values& values) {
    // A corrupted count must not keep the kernel running.
    const int steps = min(first_steps_[1] - first_steps_[0], task_.streams.max_steps);
    ++first_steps_;
    values = {};
    // Every tile has a step, so the first need not wait for their count.
    int step = 0;
    do {
      take_step(values);
    } while (++step < steps);
  }

 private:
  // A thread's place in the fragments of the instruction. `row` picks its scrambles in the columns and its set in the
  // weights. `quarter` picks its term of the step, and its sets in the result.
  __device__ static int lane() { return static_cast<int>(threadIdx.x % 32); }
  __device__ static int row() { return lane() / step_terms; }
  __device__ static int quarter() { return lane() % step_terms; }

  __device__ void take_step(Values& values) {
    // After the barrier, this step has arrived for all threads, and none is still reading the one before.
    __pipeline_wait_prior(ring_steps - 2);
    __syncthreads();
    const Step& step = ring_[slot_];
    const double weight = step.weights[threadIdx.x];
#pragma unroll
    for (int point = 0; point < stratum_points; ++point) {
      const double2 pair = step.columns[point * 32 + lane()];
      asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+d"(values.at[0][point].first), "+d"(values.at[1][point].first), "+d"(values.at[0][point].second),
            "+d"(values.at[1][point].second)
          : "d"(pair.x), "d"(pair.y), "d"(weight));
    }
    fetch_next_step(ring_[slot_ == 0 ? ring_steps - 1 : slot_ - 1]);
    slot_ = slot_ == ring_steps - 1 ? 0 : slot_ + 1;
  }

  __device__ TermWeights weights_of(int step) const {
    return task_.streams.weights[std::int64_t{min(step, end_step_ - 1)} * step_terms + quarter()];
  }

  /// Starts an asynchronous copy of the next step into the ring. Past the stream's end it commits an empty copy, so
  /// that the count that `take_step` waits for stays right.
  __device__ void fetch_next_step(Step& to) {
    if (next_step_ < end_step_) {
      const double2* const columns = reinterpret_cast<const double2*>(task_.streams.values) +
                                     (2 * std::int64_t{next_step_} + half_) * step_pairs + threadIdx.x;
#pragma unroll
      for (int first = 0; first < step_pairs; first += TensorGemm::threads) {
        __pipeline_memcpy_async(&to.columns[first + threadIdx.x], columns + first, sizeof(double2));
      }
      double& weight = to.weights[threadIdx.x];
      if (next_weights_.first != nullptr) {
        __pipeline_memcpy_async(&weight, next_weights_.first + group_ * next_weights_.group_stride + row(),
                                sizeof(double));
      } else {
        const SparseColumn* const unit = next_weights_.unit;
        weight = unit != nullptr && task_.gemm.expansion.holds_unit(group_ * group_size + row(), *unit) ? 1 : 0;
      }
    }
    __pipeline_commit();
    next_weights_ = weights_of(++next_step_);
  }

  const TensorGemm& task_;
  Step* ring_;
  /// The block's stream and its half of the 32 scrambles, and this warp's group of sets.
  int stream_, half_, group_;
  /// The first step of each tile, from the next tile on.
  const int* first_steps_;
  /// Where in the ring the step to multiply is.
  int slot_ = 0;
  /// The step to fetch, and the weights of this thread's term in it.
  int next_step_;
  TermWeights next_weights_;
  int end_step_;
};

/// One bucket of sets that have no collateral.
template <bool KeepsPaths, bool Integrates>
__device__ __forceinline__ void expose_stream(const ExposureGemm& gemm, TileStream& tiles) {
  const int bucket = gemm.expansion.filled.first + tiles.stream();
  for (int segment = 0; segment < gemm.batch.segments(); ++segment) {
    SegmentSums<PathPair, 2, KeepsPaths, Integrates> sums(gemm, bucket, tiles.first_set(), tiles.first_scramble());
    for (int point = segment * segment_points; point < gemm.batch.end_of(segment); point += stratum_points) {
      TileStream::Values values;
      tiles.take_tile(values);
      sums.add(values, point);
      sums.end_stratum(point);
    }
    sums.accumulate();
  }
}

/// One stratum of sets that have collateral.
template <bool Integrates>
__device__ __forceinline__ void expose_stream_with_collateral(const ExposureGemm& gemm, TileStream& tiles) {
  expose_with_collateral<PathPair, 2, stratum_points, Integrates>(
      gemm, gemm.expansion.filled.first, gemm.expansion.filled.end(), tiles.first_set(),
      tiles.stream() * stratum_points, tiles.first_scramble(),
      [&](TileStream::Values& values, auto&&... /*where*/) { tiles.take_tile(values); });
}

}  // namespace certa::xva

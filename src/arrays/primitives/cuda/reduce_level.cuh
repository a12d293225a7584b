// One level of a reduction's tree (reduce/tree.hpp) on a GPU. The input is cut into chunks, each of which gives one
// partial result. A chunk has either 32 accumulators, which are the lanes of a warp, or a single one, which is a
// thread.
#pragma once

#include "arrays/primitives/reduce/tree.hpp"
#include "cuda/warp.cuh"

namespace certa::arrays::primitives {

template <class Operator>
__device__ void reduce_level(const ReduceLevel<Operator>& level) {
  const bool has_warp_per_chunk = level.shape.accumulators == max_accumulators;
  const std::int64_t chunk = has_warp_per_chunk ? cuda::thread_index() / max_accumulators : cuda::thread_index();
  if (chunk >= level.shape.chunks()) {
    return;
  }
  auto total = level.accumulator_total(chunk, has_warp_per_chunk ? cuda::lane_index() : 0);
  // Every lane takes part in a shuffle, but after each step only the totals of the lanes below `half` mean anything.
  for (int half = level.shape.accumulators / 2; half > 0; half /= 2) {
    total.merge(cuda::shuffled(total, cuda::lane_index() + half));
  }
  if (!has_warp_per_chunk || cuda::lane_index() == 0) {
    level.partials[chunk] = total.as_stored();
  }
}

}  // namespace certa::arrays::primitives

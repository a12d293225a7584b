#include "arrays/sparse/arrange_tasks.hpp"
#include "arrays/sparse/chunks.cuh"
#include "arrays/sparse/intake_tasks.hpp"
#include "arrays/sparse/witness_tasks.hpp"
#include "runtime/reduction.cuh"

namespace certa::arrays::sparse {
namespace {

/// Four lanes add an entry's four fields, which the cache does as one operation. Neighbouring blocks take distant
/// entries, so that sorted input does not make them all wait on one row.
template <class T>
__device__ void tally(const TallyEntries<T>& task) {
  constexpr int entries_per_block = 256;
  const std::int64_t block = std::int64_t{blockIdx.x % 1024} * (gridDim.x / 1024) + blockIdx.x / 1024;
  const std::int64_t k = block * entries_per_block + threadIdx.x;
  const bool is_entry = k < task.entries.count;
  __shared__ Tally terms[entries_per_block];
  __shared__ int targets[entries_per_block];
  targets[threadIdx.x] = is_entry ? static_cast<int>(task.target(k)) : -1;
  terms[threadIdx.x] = is_entry ? task.term(k) : Tally{};
  __syncwarp();
  const unsigned field = threadIdx.x % Tally::fields;
  CERTA_UNROLL
  for (int round = 0; round < Tally::fields; ++round) {
    const unsigned entry = threadIdx.x / 32 * 32 + round * 8 + cuda::lane_index() / Tally::fields;
    if (targets[entry] >= 0 && !(std::is_floating_point_v<T> && field == Tally::imaginary)) {
      atomicAdd(&task.tallies[targets[entry]].field[field], terms[entry].field[field]);
    }
  }
}

}  // namespace
}  // namespace certa::arrays::sparse

#include "arrays/sparse/kernel_list.hpp"

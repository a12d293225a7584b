#include "cuda/reduction.cuh"
#include "sparse/arrange_tasks.hpp"
#include "sparse/chunks.cuh"
#include "sparse/intake_tasks.hpp"
#include "sparse/witness_tasks.hpp"

namespace certa::sparse {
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

template <class T>
using ProjectOne = Project<T, true>;
template <class T>
using ProjectAny = Project<T, false>;

}  // namespace

#define CERTA_CHUNKS_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, multiply_chunks, 32 * warps_per_block(false), 4)
#define CERTA_PANELS_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, multiply_panels, 32 * warps_per_block(true), 2)
#define CERTA_JOIN_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, join_chunks, 128)
#define CERTA_TALLY_KERNEL(name, Task) CERTA_KERNEL(name, Task, tally, 256)

CERTA_FOR_EACH_TYPE(CERTA_CHUNKS_KERNEL, sparse_chunks, ChunkLaunch)
CERTA_FOR_EACH_TYPE(CERTA_PANELS_KERNEL, sparse_panels, ChunkLaunch)
CERTA_FOR_EACH_TYPE(CERTA_JOIN_KERNEL, sparse_join, ChunkLaunch)
CERTA_FOR_EACH_TYPE(CERTA_TASK_KERNEL, sparse_finish_row, FinishRow)
CERTA_FOR_EACH_TYPE(CERTA_TASK_KERNEL, sparse_take_column, TakeColumn)
CERTA_FOR_EACH_TYPE(CERTA_TASK_KERNEL, sparse_multiply_strip, MultiplyStrip)

CERTA_REDUCTION_KERNEL(sparse_find_stray, FindStray)
CERTA_REDUCTION_KERNEL(sparse_find_fall, FindFall)
CERTA_REDUCTION_KERNEL(sparse_find_misplaced, FindMisplaced)
CERTA_TASK_KERNEL(sparse_expand_offsets, ExpandOffsets)

CERTA_FOR_EACH_TYPE(CERTA_REDUCTION_KERNEL, sparse_count_nonzeros, CountNonzeros)
CERTA_FOR_EACH_TYPE(CERTA_TASK_KERNEL, sparse_make_keys, MakeKeys)
CERTA_FOR_EACH_TYPE(CERTA_TASK_KERNEL, sparse_mark_kept, MarkKept)
CERTA_FOR_EACH_TYPE(CERTA_TASK_KERNEL, sparse_sum_duplicates, SumDuplicates)
CERTA_REDUCTION_KERNEL(sparse_survey_keys, SurveyKeys)
CERTA_TASK_KERNEL(sparse_write_indices, WriteIndices)
CERTA_TASK_KERNEL(sparse_find_offsets, FindOffsets)
CERTA_TASK_KERNEL(sparse_unpack, Unpack)
CERTA_TASK_KERNEL(sparse_mark_filled, MarkFilled)
CERTA_TASK_KERNEL(sparse_list_filled, ListFilled)
CERTA_TASK_KERNEL(sparse_describe_chunk, DescribeChunk)

CERTA_FOR_EACH_TYPE(CERTA_TALLY_KERNEL, sparse_tally, TallyEntries)
CERTA_REDUCTION_KERNEL(sparse_scale_rows, ScaleRows)
CERTA_FOR_EACH_TYPE(CERTA_REDUCTION_KERNEL, sparse_keep_columns, KeepColumns)
CERTA_FOR_EACH_TYPE(CERTA_REDUCTION_KERNEL, sparse_project_one, ProjectOne)
CERTA_FOR_EACH_TYPE(CERTA_REDUCTION_KERNEL, sparse_project_any, ProjectAny)
CERTA_FOR_EACH_TYPE(CERTA_TASK_KERNEL, sparse_fill_weights, FillWeights)
CERTA_FOR_EACH_TYPE(CERTA_REDUCTION_KERNEL, sparse_judge_rows, JudgeRows)

}  // namespace certa::sparse

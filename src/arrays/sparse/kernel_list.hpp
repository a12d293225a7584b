// The GPU kernels of sparse matrices. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "arrays/sparse/arrange_tasks.hpp"
#include "arrays/sparse/chunks.hpp"
#include "arrays/sparse/intake_tasks.hpp"
#include "arrays/sparse/witness_tasks.hpp"

namespace certa::arrays::sparse {

extern const base::Embedded kernel_image;

template <class T>
using ProjectOne = Project<T, true>;
template <class T>
using ProjectAny = Project<T, false>;

#define CERTA_CHUNKS_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, multiply_chunks, 32 * warps_per_block(false), 4)
#define CERTA_PANELS_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, multiply_panels, 32 * warps_per_block(true), 2)
#define CERTA_JOIN_KERNEL(name, Launch) CERTA_KERNEL(name, Launch, join_chunks, 128)
#define CERTA_TALLY_KERNEL(name, Task) CERTA_KERNEL(name, Task, tally, 256)

CERTA_FOR_EACH_FLOATING(CERTA_CHUNKS_KERNEL, sparse_chunks, MultiplyChunks)
CERTA_FOR_EACH_FLOATING(CERTA_PANELS_KERNEL, sparse_panels, MultiplyPanels)
CERTA_FOR_EACH_FLOATING(CERTA_JOIN_KERNEL, sparse_join, JoinChunks)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_finish_row, FinishRow)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_take_column, TakeColumn)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_multiply_strip, MultiplyStrip)

CERTA_REDUCTION_KERNEL(sparse_find_stray, FindStray)
CERTA_REDUCTION_KERNEL(sparse_find_fall, FindFall)
CERTA_REDUCTION_KERNEL(sparse_find_misplaced, FindMisplaced)
CERTA_TASK_KERNEL(sparse_expand_offsets, ExpandOffsets)

CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_count_nonzeros, CountNonzeros)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_make_keys, MakeKeys)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_mark_kept, MarkKept)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_sum_duplicates, SumDuplicates)
CERTA_REDUCTION_KERNEL(sparse_survey_keys, SurveyKeys)
CERTA_TASK_KERNEL(sparse_write_indices, WriteIndices)
CERTA_TASK_KERNEL(sparse_find_offsets, FindOffsets)
CERTA_TASK_KERNEL(sparse_unpack, Unpack)
CERTA_TASK_KERNEL(sparse_mark_filled, MarkFilled)
CERTA_TASK_KERNEL(sparse_list_filled, ListFilled)
CERTA_TASK_KERNEL(sparse_describe_chunk, DescribeChunk)

CERTA_FOR_EACH_FLOATING(CERTA_TALLY_KERNEL, sparse_tally, TallyEntries)
CERTA_REDUCTION_KERNEL(sparse_scale_rows, ScaleRows)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_keep_columns, KeepColumns)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_project_one, ProjectOne)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_project_any, ProjectAny)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_fill_weights, FillWeights)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_judge_rows, JudgeRows)

}  // namespace certa::arrays::sparse

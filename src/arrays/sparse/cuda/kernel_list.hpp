// The GPU kernels of sparse matrices. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "arrays/sparse/assembly/compression_tasks.hpp"
#include "arrays/sparse/assembly/prefix_sum.hpp"
#include "arrays/sparse/assembly/validation_tasks.hpp"
#include "arrays/sparse/check/product_check_tasks.hpp"
#include "arrays/sparse/check/storage_check_tasks.hpp"
#include "arrays/sparse/cuda/launches.hpp"

namespace certa::arrays::sparse {

extern const base::Embedded kernel_image;

// Validation.
CERTA_REDUCTION_KERNEL(sparse_find_entry_outside_shape, FindEntryOutsideShape)
CERTA_REDUCTION_KERNEL(sparse_find_decreasing_offset, FindDecreasingOffset)
CERTA_TASK_KERNEL(sparse_expand_offsets, ExpandOffsets)
CERTA_REDUCTION_KERNEL(sparse_find_misplaced_entry, FindMisplacedEntry)

// Compression.
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_count_nonzeros, CountNonzeros)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_make_keys, MakeKeys)
CERTA_REDUCTION_KERNEL(sparse_compare_adjacent_keys, CompareAdjacentKeys)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_flag_kept_entries, FlagKeptEntries)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_sum_duplicates, SumDuplicates)
CERTA_TASK_KERNEL(sparse_write_indices, WriteIndices)
CERTA_TASK_KERNEL(sparse_find_offsets, FindOffsets)
CERTA_TASK_KERNEL(sparse_prefix_sum, PrefixSumPass)
CERTA_TASK_KERNEL(sparse_recover_coordinates, RecoverCoordinates)

// The schedule.
CERTA_TASK_KERNEL(sparse_flag_nonempty_segments, FlagNonemptySegments)
CERTA_TASK_KERNEL(sparse_list_nonempty_segments, ListNonemptySegments)
CERTA_TASK_KERNEL(sparse_locate_first_segment, LocateFirstSegment)

// Products. The first two leave registers for 32 warps on each multiprocessor.
CERTA_FOR_EACH_FLOATING(CERTA_KERNEL, sparse_plain_chunks, MultiplyPlainChunks, multiply_plain_chunks, plain_threads, 4)
CERTA_FOR_EACH_FLOATING(CERTA_KERNEL, sparse_panel_chunks, MultiplyPanelChunks, multiply_panel_chunks, panel_threads, 2)
CERTA_FOR_EACH_FLOATING(CERTA_KERNEL, sparse_join_chunks, JoinChunks, join_chunks, join_threads)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_finish_row, FinishRow)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_copy_column, CopyColumn)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_multiply_strip, MultiplyStrip)

// The checksum.
CERTA_FOR_EACH_FLOATING(CERTA_KERNEL, sparse_line_sums, LineSumTerms, add_line_sums_atomically, line_sum_threads)
CERTA_REDUCTION_KERNEL(sparse_choose_row_exponents, ChooseRowExponents)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_store_column_sums, StoreColumnSums)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_count_non_finite, CountNonFinite)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_balance_values, BalanceValues)

// The checks.
template <class T>
using SumSimpleCheckSides = SumCheckSides<T, true>;
template <class T>
using SumGeneralCheckSides = SumCheckSides<T, false>;
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_sum_simple_check_sides, SumSimpleCheckSides)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_sum_general_check_sides, SumGeneralCheckSides)
CERTA_FOR_EACH_FLOATING(CERTA_TASK_KERNEL, sparse_fill_with_weights, FillWithWeights)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, sparse_compare_rows, CompareRows)

}  // namespace certa::arrays::sparse

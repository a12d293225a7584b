// The GPU kernels of the primitives. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "arrays/primitives/cuda/block_sizes.hpp"
#include "arrays/primitives/cuda/one_pass_scan.hpp"
#include "arrays/primitives/reduce/extended_sum.hpp"
#include "arrays/primitives/reduce/extreme.hpp"
#include "arrays/primitives/reduce/norm.hpp"
#include "arrays/primitives/reduce/product.hpp"
#include "arrays/primitives/reduce/sum.hpp"
#include "arrays/primitives/reduce/tree.hpp"
#include "arrays/primitives/scan/extended_level.hpp"
#include "arrays/primitives/scan/level.hpp"
#include "arrays/primitives/scan/narrow.hpp"
#include "arrays/primitives/sort/tasks.hpp"
#include "runtime/task.hpp"

namespace certa::arrays::primitives {

extern const base::Embedded kernel_image;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.

// These apply the macro DEFINE to a template for more sets of element types than cuda/kernel.hpp has. A kernel's name
// ends in BLAS's letter for its type (s, d, c or z), or in i for int32 and l for int64.
#define CERTA_FOR_EACH_INTEGER(DEFINE, name, Task) \
  DEFINE(name##_i, Task<std::int32_t>) DEFINE(name##_l, Task<std::int64_t>)
#define CERTA_FOR_EACH_ORDERED(DEFINE, name, Task) \
  CERTA_FOR_EACH_INTEGER(DEFINE, name, Task) CERTA_FOR_EACH_REAL(DEFINE, name, Task)
#define CERTA_FOR_EACH_NUMBER(DEFINE, name, Task) \
  CERTA_FOR_EACH_INTEGER(DEFINE, name, Task) CERTA_FOR_EACH_FLOATING(DEFINE, name, Task)
#define CERTA_FOR_EACH_DOUBLE(DEFINE, name, Task) DEFINE(name##_d, Task<double>) DEFINE(name##_z, Task<Complex128>)

/// The three kernels of one reduction operator.
#define CERTA_OPERATOR_KERNELS(name, Operator)                                               \
  CERTA_KERNEL(reduce_##name, ReduceLevel<Operator>, reduce_level, reduce_level_threads, 16) \
  CERTA_TASK_KERNEL(store_##name, StoreLines<Operator>)                                      \
  CERTA_REDUCTION_KERNEL(finish_##name, FinishLines<Operator>)

#define CERTA_ONE_PASS_SCAN_KERNEL(name, Scan) \
  CERTA_KERNEL(name, Scan, scan_in_one_pass, one_pass_scan_threads, Scan::blocks_per_multiprocessor)

// NOLINTEND(bugprone-macro-parentheses)

CERTA_FOR_EACH_NUMBER(CERTA_OPERATOR_KERNELS, sum, Sum)
CERTA_FOR_EACH_NUMBER(CERTA_OPERATOR_KERNELS, dot, Dot)
CERTA_FOR_EACH_DOUBLE(CERTA_OPERATOR_KERNELS, extended_sum, ExtendedSum)
CERTA_FOR_EACH_DOUBLE(CERTA_OPERATOR_KERNELS, extended_dot, ExtendedDot)
CERTA_FOR_EACH_NUMBER(CERTA_OPERATOR_KERNELS, norm, Norm)
CERTA_FOR_EACH_NUMBER(CERTA_OPERATOR_KERNELS, product, Product)
CERTA_FOR_EACH_ORDERED(CERTA_OPERATOR_KERNELS, extreme, Extreme)

CERTA_FOR_EACH_NUMBER(CERTA_TASK_KERNEL, scan_runs, ScanLevel)
CERTA_FOR_EACH_NUMBER(CERTA_ONE_PASS_SCAN_KERNEL, scan_in_one_pass, OnePassScan)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, scan_count_growing, CountGrowingFactors)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, scan_extended, ExtendedScanLevel)
CERTA_REDUCTION_KERNEL(scan_narrow, NarrowToInt32)

CERTA_FOR_EACH_ORDERED(CERTA_REDUCTION_KERNEL, sort_check_values, CheckSorted)
CERTA_FOR_EACH_ORDERED(CERTA_REDUCTION_KERNEL, sort_check_positions, CheckPositions)
CERTA_REDUCTION_KERNEL(sort_check_gathered, CheckGathered)

}  // namespace certa::arrays::primitives

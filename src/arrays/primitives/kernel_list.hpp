// The GPU kernels of the primitives. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "arrays/primitives/extended_tasks.hpp"
#include "arrays/primitives/map_tasks.hpp"
#include "arrays/primitives/reduce_tasks.hpp"
#include "arrays/primitives/scan_tasks.hpp"
#include "arrays/primitives/sort_tasks.hpp"

namespace certa::arrays::primitives {

extern const base::Embedded kernel_image;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define CERTA_FOR_EACH_INTEGER(DEFINE, name, Task) \
  DEFINE(name##_i, Task<std::int32_t>) DEFINE(name##_l, Task<std::int64_t>)
#define CERTA_FOR_EACH_ORDERED(DEFINE, name, Task) \
  CERTA_FOR_EACH_INTEGER(DEFINE, name, Task) CERTA_FOR_EACH_REAL(DEFINE, name, Task)
#define CERTA_FOR_EACH_NUMBER(DEFINE, name, Task) \
  CERTA_FOR_EACH_INTEGER(DEFINE, name, Task) CERTA_FOR_EACH_FLOATING(DEFINE, name, Task)
#define CERTA_FOR_EACH_DOUBLE(DEFINE, name, Task) \
  DEFINE(name##_d, Task<double>) DEFINE(name##_z, Task<StoredComplex<double>>)
#define CERTA_FOLD_KERNELS(name, Fold)                            \
  CERTA_KERNEL(fold_##name, ReduceLevel<Fold>, reduce_level, 256) \
  CERTA_TASK_KERNEL(store_##name, StoreLines<Fold>)               \
  CERTA_REDUCTION_KERNEL(finish_##name, FinishLines<Fold>)
#define CERTA_MAP_KERNELS(letter, T) \
  CERTA_TASK_KERNEL(map_##letter, Map<T>) CERTA_TASK_KERNEL(map_sample_##letter, SampleMap<T>)
#define CERTA_STAGED_KERNEL(name, Level) CERTA_KERNEL(name, Level, scan_staged, staged_scan_threads)
// NOLINTEND(bugprone-macro-parentheses)

CERTA_MAP_KERNELS(l, std::int64_t)
CERTA_MAP_KERNELS(s, float)
CERTA_MAP_KERNELS(d, double)
CERTA_MAP_KERNELS(z, StoredComplex<double>)

CERTA_FOR_EACH_NUMBER(CERTA_FOLD_KERNELS, sum, PlainSum)
CERTA_FOR_EACH_NUMBER(CERTA_FOLD_KERNELS, dot, Dot)
CERTA_FOR_EACH_DOUBLE(CERTA_FOLD_KERNELS, extended_sum, ExtendedPlainSum)
CERTA_FOR_EACH_DOUBLE(CERTA_FOLD_KERNELS, extended_dot, ExtendedDot)
CERTA_FOR_EACH_NUMBER(CERTA_FOLD_KERNELS, norm, Norm)
CERTA_FOR_EACH_NUMBER(CERTA_FOLD_KERNELS, product, Product)
CERTA_FOR_EACH_ORDERED(CERTA_FOLD_KERNELS, extreme, Extreme)
CERTA_FOR_EACH_ORDERED(CERTA_REDUCTION_KERNEL, check_extreme, CheckExtreme)

CERTA_FOR_EACH_NUMBER(CERTA_TASK_KERNEL, scan_runs, ScanLevel)
CERTA_FOR_EACH_NUMBER(CERTA_STAGED_KERNEL, scan_staged, ScanLevel)
CERTA_FOR_EACH_NUMBER(CERTA_REDUCTION_KERNEL, scan_check, CheckScanned)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, scan_find_growth, FindGrowth)
CERTA_FOR_EACH_FLOATING(CERTA_REDUCTION_KERNEL, scan_extended, ExtendedScanLevel)

CERTA_FOR_EACH_ORDERED(CERTA_REDUCTION_KERNEL, sort_check_values, CheckSorted)
CERTA_FOR_EACH_ORDERED(CERTA_REDUCTION_KERNEL, sort_check_order, CheckOrder)
CERTA_FOR_EACH_ORDERED(CERTA_TASK_KERNEL, sort_make_keys, MakeSortKeys)
CERTA_TASK_KERNEL(sort_key_by_line, KeyByLine)
CERTA_TASK_KERNEL(sort_place_order, PlaceOrder)
CERTA_REDUCTION_KERNEL(sort_rearrange, Rearrange)

}  // namespace certa::arrays::primitives

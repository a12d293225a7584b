// The CPU's passes, as compiled for one instruction set.
#pragma once

#include "mersenne/cpu/tables.hpp"

namespace certa::mersenne {

/// One thread's run of column groups. It cannot finish its first group until the thread before has
/// carried out of its last, so it holds that group back for a second step.
struct ColumnTask {
  const CpuTables* tables;
  double* data;
  std::int32_t* digits;
  ColumnJob job;
  int first_group;
  int end_group;
  /// Two column groups, aligned, and a carry for each row.
  double* held;
  double* work;
  double* carries;
  PassRecord record;
};

struct CpuKernels {
  int lanes;
  /// Squares a row group, or multiplies it by `factor`'s, using `spare` for that one's spectrum.
  void (*rows)(const CpuTables& tables, int group, double* data, const double* factor, double* spare);
  void (*start_columns)(ColumnTask& task);
  /// `incoming` is the carry into each row of the task's first group.
  void (*finish_columns)(ColumnTask& task, const double* incoming);
};

/// The best for this processor.
CpuKernels cpu_kernels();

}  // namespace certa::mersenne

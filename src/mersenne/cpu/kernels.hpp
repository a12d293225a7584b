// The CPU's row and column passes (arithmetic/passes.hpp), as compiled for one instruction set. tables.hpp defines row
// groups and column groups.
#pragma once

#include "mersenne/cpu/tables.hpp"

namespace certa::mersenne {

/// One thread's share of a column pass, which is a range of column groups. Its first group needs the carries out of the
/// previous thread's last, so `start_columns` holds that group back for `finish_columns`.
struct ColumnTask {
  const CpuTables* tables = nullptr;
  /// The register, which holds the residue that the pass works on.
  double* data = nullptr;
  std::int32_t* digits = nullptr;
  ColumnJob job{};
  int first_group = 0;
  int end_group = 0;
  /// Aligned buffers for the group that is held back, and for the group in progress.
  double* held_group = nullptr;
  double* scratch = nullptr;
  /// For each row, the carry out of the last group so far.
  double* carries = nullptr;
  PassRecord record{};
};

struct CpuKernels {
  int lanes;
  /// Squares one row group of `data` or, if `factor` is not null, multiplies it by the same group of that register.
  void (*run_rows)(const CpuTables& tables, int group, double* data, const double* factor, double* scratch);
  void (*start_columns)(ColumnTask& task);
  /// `incoming` is the carry into each row of the task's first group.
  void (*finish_columns)(ColumnTask& task, const double* incoming);
};

/// The kernels for the widest instruction set that this processor has.
CpuKernels cpu_kernels();

}  // namespace certa::mersenne

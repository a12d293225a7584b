// The programs of a compiled kernel, or of a step on rows.
#pragma once

#include <span>

#include "arrays/lazy/program/program.hpp"

namespace certa::arrays::lazy {

/// One program of a kernel. A kernel of several runs them one after another on each row (loops.cuh).
struct Stage {
  const Program& program;
  std::optional<Reducer> reducer;
  /// In a kernel of several, its indices in each row. It is 1 or the length of the rows that the first stage reduces.
  std::int64_t width = 0;
  /// The instruction whose result the latest reduction kept as its term, or -1.
  int kept_instruction = -1;
  /// Whether each result is computed twice, and checksums are taken.
  bool checks = true;

  /// Whether the domain's two axes are the kernel's rows and the places in a row, so that no division is needed.
  bool has_rows_as_axis() const { return program.domain.rank == 2 && program.domain.extents[1].length == width; }
};

/// Fills in `kept_instruction`, so that a softmax computes each exponential once.
void find_kept_instructions(std::span<Stage> stages);

}  // namespace certa::arrays::lazy

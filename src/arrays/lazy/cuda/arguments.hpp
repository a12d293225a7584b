// The arguments of the fused kernels on a GPU.
#pragma once

#include "arrays/lazy/program/reducers.hpp"

namespace certa::arrays::lazy {

inline constexpr int block_threads = 256;
/// A kernel on rows has this much shared memory for each thread, besides a word for each term of the row.
inline constexpr int row_bytes_per_thread = 32;

struct alignas(16) LaunchHeader {
  /// A long grid is launched in slices.
  Signed first_block;
  Findings* findings;
  Sample sample;
  /// Only a reduction reads this.
  ReductionLevel level;
};

/// A compiled kernel has its programs as code, so all else fits in its parameters. The programs' operands follow one
/// another in one list, and so do their constants.
template <int Programs, int Operands, int Constants>
struct CompiledArguments {
  static constexpr int max_operands = Operands;
  static constexpr int max_constants = Constants;

  LaunchHeader launches[Programs];
  Domain domains[Programs];
  Number constants[Constants];
  Operand operands[Operands];
};

using ProgramArguments = CompiledArguments<1, 30, 48>;
/// For programs that follow one another on each row.
using RowArguments = CompiledArguments<max_row_stages, 20, 24>;
static_assert(sizeof(ProgramArguments) < 4088 && sizeof(RowArguments) < 4088, "parameters may take 4096 bytes");

}  // namespace certa::arrays::lazy

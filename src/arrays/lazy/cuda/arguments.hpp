// The arguments of the fused kernels on a GPU.
#pragma once

#include "arrays/lazy/program/guard.hpp"
#include "arrays/lazy/program/reducers.hpp"

namespace certa::arrays::lazy {

inline constexpr int block_threads = 256;
/// A kernel on rows has small blocks, since all but one warp of a block wait while a row's terms are merged. Shared
/// memory has room for this many of the longest rows, and the registers are shared out to match.
inline constexpr int max_row_threads = 128;
inline constexpr int row_blocks_per_multiprocessor = 6;
/// A kernel on rows has this much shared memory for each thread, besides a word for each term of the row.
inline constexpr int row_bytes_per_thread = 32;

struct alignas(16) LaunchHeader {
  /// A long grid is launched in slices.
  Signed first_block;
  Findings* findings;
  math::SharedSum read_balance;
  /// For a map. It is a multiple of the body's `loads_ahead`.
  int indices_per_thread;
  /// Only a reduction reads this.
  ReductionLevel level;
};

/// A compiled kernel has its programs as code, so all else fits in its parameters. The programs' operands follow one
/// another in one list, and so do their constants and their guards.
template <int Programs, int Operands, int Constants, int Guards>
struct CompiledArguments {
  static constexpr int max_operands = Operands;
  static constexpr int max_constants = Constants;
  static constexpr int max_guards = Guards;

  LaunchHeader launches[Programs];
  Domain domains[Programs];
  Number constants[Constants];
  Operand operands[Operands];
  Guard guards[Guards];
  /// See `disguised`.
  std::uint32_t zero;
};

using ProgramArguments = CompiledArguments<1, 30, 24, max_compiled_guards>;
/// For programs that follow one another on each row.
using RowArguments = CompiledArguments<max_row_stages, 18, 16, 4>;
static_assert(sizeof(ProgramArguments) < 4088 && sizeof(RowArguments) < 4088, "parameters may take 4096 bytes");

}  // namespace certa::arrays::lazy

// The GPU kernels that run any expression. See cuda/kernel.hpp for how this list is used.
#pragma once

#include "arrays/lazy/cuda/arguments.hpp"
#include "arrays/lazy/program/interpreter.hpp"
#include "arrays/lazy/program/scatter.hpp"
#include "arrays/lazy/program/stack_copy.hpp"
#include "runtime/task.hpp"

namespace certa::arrays::lazy {

extern const base::Embedded kernel_image;

/// One of the programs that share a grid. Its header's `first_block` is where its own blocks begin.
struct InterpretedProgram {
  LaunchHeader launch;
  Interpreter interpreter;
};

struct InterpretedArguments {
  static constexpr bool trusts_uploads = true;

  const InterpretedProgram* programs;
  int count;
  /// A long grid is launched in slices.
  Signed first_block;
};

#ifdef __CUDACC__
__device__ inline void interpret(const InterpretedArguments& arguments) {
  // Bisection finds the last program that begins at or before this block.
  const InterpretedProgram* program = arguments.programs;
  for (int count = arguments.count; count > 1; count -= count / 2) {
    program += program[count / 2].launch.first_block <= arguments.first_block + blockIdx.x ? count / 2 : 0;
  }
  LaunchHeader launch = program->launch;
  launch.first_block = arguments.first_block - launch.first_block;
  if (launch.level.output == nullptr) {
    map_block(program->interpreter, launch);
  } else {
    visit_reducer(launch.level.reducer, [&]<class State>(State) { reduce_terms<State>(program->interpreter, launch); });
  }
}
__device__ inline void reduce_upper_level(const LaunchHeader& launch) {
  visit_reducer(launch.level.reducer, [&]<class State>(State) { reduce_partials<State>(launch); });
}
#endif

CERTA_KERNEL(interpret, InterpretedArguments, interpret, block_threads, 3)
CERTA_KERNEL(reduce_upper_level, LaunchHeader, reduce_upper_level, block_threads)
CERTA_TASK_KERNEL(copy_stack, StackCopy)
CERTA_TASK_KERNEL(scatter_elements, Scatter)
CERTA_REDUCTION_KERNEL(store_winners, StoreWinners)

}  // namespace certa::arrays::lazy

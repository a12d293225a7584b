// The kernels and the calls of routines that one evaluation runs. A plan holds all that they need, so running it does
// not touch the graph.
#pragma once

#include <exception>

#include "arrays/lazy/graph/value.hpp"
#include "arrays/lazy/program/program.hpp"

namespace certa::arrays::lazy {

/// An array that the plan reads or computes.
struct Slot {
  std::shared_ptr<Value> value;
  /// It is there from the start for a ready value.
  std::shared_ptr<void> memory;
  std::shared_ptr<runtime::Seal> seal;
  /// The number of the kernel that computes it, or -1.
  int producer = -1;
  /// Whether the value is to become ready. Otherwise its memory is freed after its last use.
  bool is_kept = false;
  /// The number of the kernel that verifies it as it reads it, or -1.
  int verifier = -1;
};

struct FusedReduction {
  Reducer reducer;
  math::AxisLayout lines;
  bool reports_faults;
  int result_slot;
};

struct PlannedKernel {
  Program program;
  /// For each of the program's operands, the slot whose memory it is in, or -1.
  std::vector<int> operand_slots;
  /// For each instruction, the value that it computes if it can report a fault, and otherwise null.
  std::vector<std::shared_ptr<Value>> fault_sources;
  std::optional<FusedReduction> reduction;
};

struct PlannedCall {
  struct Operand {
    int slot;
    Layout layout;
  };

  std::shared_ptr<const detail::LazyRoutine> routine;
  std::vector<Operand> operands;
  int result_slot;
  /// How many of the plan's kernels were planned before it.
  int kernels_before;
};

struct Plan {
  std::vector<Slot> slots;
  /// In each list, a member comes after those that it depends on.
  std::vector<PlannedKernel> kernels;
  std::vector<PlannedCall> calls;
  /// Whether it writes into an existing array, which must not be left half done.
  bool assigns = false;
  /// The failure of an attempt, if another attempt could not undo its effects.
  std::exception_ptr lasting_failure{};
};

/// Which values besides the roots an evaluation may make ready.
enum class Keep { what_is_still_needed, only_roots };

/// Plans the evaluation of pending values.
Plan plan_evaluation(std::span<const std::shared_ptr<Value>> roots, Keep keep);

/// Plans to write `source` into the ready `target`, which has its shape and type, and on which it must not depend.
Plan plan_assignment(const View& target, const View& source);

}  // namespace certa::arrays::lazy

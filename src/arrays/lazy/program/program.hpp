// A kernel's work as the host holds it.
#pragma once

#include <optional>
#include <vector>

#include "arrays/lazy/program/guard.hpp"
#include "arrays/lazy/program/instruction.hpp"
#include "arrays/lazy/program/reducers.hpp"

namespace certa::arrays::lazy {

struct Program {
  Domain domain;
  std::vector<Instruction> instructions;
  std::vector<Operand> operands;
  std::vector<Number> constants;
  std::vector<Guard> guards;
  int register_count;

  /// About the operations of one index.
  std::int64_t cost() const { return 4 * std::ssize(instructions); }
};

}  // namespace certa::arrays::lazy

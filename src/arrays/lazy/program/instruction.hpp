// A fused expression as a program for a machine with a few registers. domain.hpp defines domains and operands.
#pragma once

#include "arrays/lazy/program/domain.hpp"

namespace certa::arrays::lazy {

inline constexpr int max_registers = 24;

enum class Opcode : std::uint8_t {
  /// result = the constant numbered `argument`.
  constant,
  /// result = the element of the operand numbered `argument`.
  load,
  /// result = the offset that the operand would be loaded from. This is how ranges and grids are made.
  position,
  /// result = the operand's element at the offset in register a, from its origin.
  gather,
  /// result = operation(a, b).
  apply,
  /// result = a, converted to `target`.
  convert,
  /// result = c ? a : b.
  select,
  /// The operand's element = a.
  store,
  /// a is this index's term of the kernel's reduction. It is the program's last instruction.
  term,
};

struct Instruction {
  Opcode opcode;
  /// Registers. A result never goes to the register of one of its own inputs.
  std::uint8_t result = 0, a = 0, b = 0, c = 0;
  /// Whether a fault (formulas/integer.hpp) is an error. Otherwise the result wraps round.
  bool reports_faults = false;
  /// For a load in the order of the array's memory: whether the elements' checksum goes to the balance of reads.
  bool verifies = false;
  /// For a store: whether the array's checksum already counts the element that is overwritten.
  bool replaces = false;
  Operation operation{};
  /// The type of the value that is loaded or stored, or else of the inputs.
  DType dtype{};
  DType target{};
  int argument = 0;
  /// The number of the Guard of a store or a gather.
  int guard = 0;
};

}  // namespace certa::arrays::lazy

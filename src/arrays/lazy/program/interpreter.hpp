// Runs a program for one index at a time. A GPU runs every expression this way until a kernel has been compiled for it,
// and both devices use it for their check, which computes a sample of the results again.
#pragma once

#include "arrays/lazy/formulas/formula.hpp"
#include "arrays/lazy/program/instruction.hpp"

namespace certa::arrays::lazy {

/// Runs an instruction that applies an operation or converts.
CERTA_NO_INLINE Number compute(const Instruction& instruction, Number a, Number b, bool& fault) {
  Number result{};
  if (instruction.opcode == Opcode::apply) {
    visit_operation(instruction.operation, instruction.dtype,
                    [&]<Operation Op, class T> { result = Number::of(formula<Op>(a.as<T>(), b.as<T>(), fault)); });
  } else {
    visit_computed(instruction.dtype, [&]<class From>(From) {
      math::visit_any(instruction.target,
                      [&]<class To>(To) { result = Number::of(converted<To>(a.as<From>(), fault)); });
    });
  }
  return result;
}

/// The commonest instructions are spared the call of `compute` and its search for the formula.
CERTA_INLINE bool is_basic_arithmetic(const Instruction& instruction) {
  return instruction.opcode == Opcode::apply && instruction.dtype == DType::float64 &&
         instruction.operation >= Operation::add && instruction.operation <= Operation::multiply;
}

CERTA_INLINE double basic_arithmetic(Operation operation, double a, double b) {
  using enum Operation;
  return operation == add        ? real_formula<add>(a, b)
         : operation == subtract ? real_formula<subtract>(a, b)
                                 : real_formula<multiply>(a, b);
}

CERTA_INLINE Number load_number(const Operand& operand, DType dtype, Signed offset) {
  return math::visit_any(dtype, [&]<class T>(T) { return Number::of(operand.load<T>(offset)); });
}

/// Whether two numbers have the same bits, or are both NaN.
CERTA_INLINE bool are_same(DType dtype, Number a, Number b) {
  return visit_computed(dtype, [&]<class T>(T) { return math::is_same_value(a.as<T>(), b.as<T>()); });
}

/// All pointers are to the memory of the device that runs it.
struct Interpreter {
  /// A compiled kernel loads its operands ahead of its arithmetic (cuda/loops.cuh). The interpreter does not.
  struct Loaded {};
  static constexpr int loads_ahead = 1;

  Domain domain;
  const Instruction* instructions;
  int length;
  const Operand* operands;
  const Number* constants;
  /// Whether a store compares its value with the one in memory, in place of writing it.
  bool compares;

  CERTA_INLINE Loaded load(Signed /*index*/) const { return {}; }

  /// Returns the index's term, if the program has one.
  CERTA_NO_INLINE Number run(Signed index, Loaded /*loaded*/, Findings& found) const {
    Signed coordinates[max_rank];
    domain.find_coordinates(index, domain.rank, coordinates);
    Number registers[max_registers];
    const Instruction* const program = instructions;
    for (int i = 0, end = length; i < end; ++i) {
      const Instruction instruction = program[i];
      if (is_basic_arithmetic(instruction)) {
        registers[instruction.result].words[0] = math::same_bits<Unsigned>(basic_arithmetic(
            instruction.operation, registers[instruction.a].as<double>(), registers[instruction.b].as<double>()));
        continue;
      }
      const Operand& operand = operands[instruction.opcode == Opcode::constant ? 0 : instruction.argument];
      const Number& a = registers[instruction.a];
      Number& result = registers[instruction.result];
      bool fault = false;
      switch (instruction.opcode) {
        case Opcode::constant: result = constants[instruction.argument]; break;
        case Opcode::position: result = Number::of(operand.offset_at(coordinates, domain.rank)); break;
        case Opcode::load:
        case Opcode::gather:
          result = load_number(operand, instruction.dtype,
                               instruction.opcode == Opcode::load ? operand.offset_at(coordinates, domain.rank)
                                                                  : operand.origin + a.as<Signed>());
          break;
        case Opcode::apply:
        case Opcode::convert:
          result = compute(program[i], a, registers[instruction.b], fault);
          found.note_fault(fault && instruction.reports_faults, length - i);
          break;
        case Opcode::select: result = registers[instruction.c].as<Signed>() != 0 ? a : registers[instruction.b]; break;
        case Opcode::store:
          store(operand, instruction.dtype, operand.offset_at(coordinates, domain.rank), a, found);
          break;
        case Opcode::term: return a;
      }
    }
    return {};
  }

 private:
  CERTA_INLINE void store(const Operand& operand, DType dtype, Signed offset, Number value, Findings& found) const {
    if (compares) {
      found.has_failed |= are_same(dtype, value, load_number(operand, dtype, offset)) ? 0 : 1;
      return;
    }
    math::visit_any(dtype, [&]<class T>(T) {
      operand.store<T>(offset, value.as<Computed<T>>());
      found.has_non_finite |= is_finite_number(value.as<Computed<T>>()) ? 0 : 1;
    });
  }
};

/// The check of a kernel's element-wise part. An item is one index of the sample. The formulas are the kernel's own, so
/// the results must be equal, with no tolerance.
struct CheckSample {
  /// It `compares`.
  Interpreter interpreter;
  Sample sample;
  Findings* findings;

  CERTA_INLINE void operator()(std::int64_t number) const {
    Findings found{};
    const Number term = interpreter.run(sample.index(number), {}, found);
    if (const Instruction& last = interpreter.instructions[interpreter.length - 1]; last.opcode == Opcode::term) {
      found.has_failed |= are_same(last.dtype, term, sample.terms[number]) ? 0 : 1;
    }
    found.merge_into(*findings);
  }
};

}  // namespace certa::arrays::lazy

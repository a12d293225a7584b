// Runs a program for one index at a time. A GPU runs every expression this way until a kernel has been compiled for it.
// If it checks, it computes each instruction twice. The formulas are the same, so the results must be equal.
#pragma once

#include "arrays/lazy/formulas/formula.hpp"
#include "arrays/lazy/program/guard.hpp"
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
  Domain domain;
  const Instruction* instructions;
  int length;
  const Operand* operands;
  const Number* constants;
  const Guard* guards;
  bool checks;
  /// See `disguised`.
  std::uint32_t zero = 0;

  /// The interpreter adds to its stores' checksums at once.
  CERTA_INLINE void deposit(const Tally& tally, const math::SharedSum& read_balance) const {
    read_balance.add(tally.loaded);
  }

  /// Returns the index's term, if the program has one.
  CERTA_NO_INLINE Number run(Signed index, Tally& tally) const {
    Findings& found = tally.found;
    Signed coordinates[max_rank];
    domain.find_coordinates(index, domain.rank, coordinates);
    Number registers[max_registers];
    const Instruction* const program = instructions;
    for (int i = 0, end = length; i < end; ++i) {
      const Instruction instruction = program[i];
      if (is_basic_arithmetic(instruction)) {
        const auto a = registers[instruction.a].as<double>();
        const auto b = registers[instruction.b].as<double>();
        const double value = basic_arithmetic(instruction.operation, a, b);
        if (checks && !math::is_same_value(value, basic_arithmetic(instruction.operation, disguised(a, zero), b))) {
          found.has_failed = 1;
        }
        registers[instruction.result].words[0] = math::same_bits<Unsigned>(value);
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
          result = math::visit_any(instruction.dtype, [&]<class T>(T) {
            const Bytes<T> element = operand.load_bytes<T>(operand.offset_at(coordinates, domain.rank));
            tally.loaded += instruction.verifies ? math::checksum_term(element, index) : 0;
            return Number::of(value_of<T>(element));
          });
          break;
        case Opcode::gather:
          result = math::visit_any(instruction.dtype, [&]<class T>(T) {
            return Number::of(guards[instruction.guard].gather<T>(operand, a.as<Signed>(), tally.loaded));
          });
          break;
        case Opcode::apply:
        case Opcode::convert:
          result = compute(program[i], a, registers[instruction.b], fault);
          if (checks) {
            const Number again =
                compute(program[i], {disguised(a.words[0], zero), a.words[1]}, registers[instruction.b], fault);
            found.has_failed |= again.words[0] == result.words[0] && again.words[1] == result.words[1] ? 0 : 1;
          }
          found.note_fault(fault && instruction.reports_faults, length - i);
          break;
        case Opcode::select: result = registers[instruction.c].as<Signed>() != 0 ? a : registers[instruction.b]; break;
        case Opcode::store: store(instruction, operand.offset_at(coordinates, domain.rank), a, found); break;
        case Opcode::term: return a;
      }
    }
    return {};
  }

 private:
  CERTA_INLINE void store(const Instruction& instruction, Signed offset, Number value, Findings& found) const {
    const Guard& guard = guards[instruction.guard];
    guard.checksum.add(math::visit_any(instruction.dtype, [&]<class T>(T) {
      found.has_non_finite |= is_finite_number(value.as<Computed<T>>()) ? 0 : 1;
      return guard.store<T>(operands[instruction.argument], offset, value.as<Computed<T>>(), instruction.replaces);
    }));
  }
};

}  // namespace certa::arrays::lazy

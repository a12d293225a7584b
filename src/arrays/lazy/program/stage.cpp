// Finds a value that two stages both compute, by value numbering. See stage.hpp.
#include "arrays/lazy/program/stage.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

namespace certa::arrays::lazy {
namespace {

/// Numbers the results of a program's instructions, so that equal numbers mean equal values in any program that has the
/// same domain. `known` maps the description of each value so far to its number.
std::vector<std::int64_t> number_values(const Program& program,
                                        std::map<std::vector<std::int64_t>, std::int64_t>& known) {
  std::vector<std::int64_t> numbers;
  std::array<std::int64_t, max_registers> in_register{};
  for (const Instruction& step : program.instructions) {
    std::vector<std::int64_t> description{static_cast<int>(step.opcode), static_cast<int>(step.dtype)};
    if (step.opcode == Opcode::load) {
      const Operand& operand = program.operands[step.argument];
      description.insert(description.end(), {std::bit_cast<std::int64_t>(operand.data), operand.origin,
                                             operand.strides[0], operand.strides[1]});
    } else if (step.opcode == Opcode::constant) {
      const Number& constant = program.constants[step.argument];
      description.insert(description.end(), std::begin(constant.words), std::end(constant.words));
    } else if (step.opcode == Opcode::apply || step.opcode == Opcode::convert) {
      description.insert(description.end(), {static_cast<int>(step.operation), static_cast<int>(step.target),
                                             in_register[step.a], in_register[step.b]});
    } else {
      // Anything else is taken to be new.
      description.push_back(std::ssize(known));
    }
    const std::int64_t number = known.try_emplace(description, std::ssize(known)).first->second;
    // Widening a float loses nothing, so its term stands for the float too.
    const bool passes_on =
        step.opcode == Opcode::term ||
        (step.opcode == Opcode::convert && step.dtype == DType::float32 && step.target == DType::float64 &&
         &step == &program.instructions.rbegin()[1] && program.instructions.back().opcode == Opcode::term);
    numbers.push_back(passes_on ? in_register[step.a] : number);
    if (step.opcode != Opcode::store && step.opcode != Opcode::term) {
      in_register[step.result] = numbers.back();
    }
  }
  return numbers;
}

}  // namespace

void find_kept_instructions(std::span<Stage> stages) {
  std::map<std::vector<std::int64_t>, std::int64_t> known;
  std::int64_t kept = -1;
  for (Stage& stage : stages) {
    const std::vector<std::int64_t> numbers =
        stage.has_rows_as_axis() ? number_values(stage.program, known) : std::vector<std::int64_t>();
    const std::int64_t place = std::ranges::find(numbers, kept) - numbers.begin();
    if (place < std::ssize(numbers) && stage.program.instructions[place].opcode == Opcode::apply) {
      stage.kept_instruction = static_cast<int>(place);
    }
    if (stage.reducer) {
      const bool is_real = stage.reducer == Reducer::real_sum || stage.reducer == Reducer::real_maximum;
      kept = is_real && !numbers.empty() ? numbers.back() : -1;
    }
  }
}

}  // namespace certa::arrays::lazy

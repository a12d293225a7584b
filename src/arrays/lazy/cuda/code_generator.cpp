// Writes the `Body` of loops.cuh for one program, with one line of C++ for each instruction. The lines call the
// formulas that the interpreter calls, whose headers the build embeds as text. So both give the same bits.
#include "arrays/lazy/cuda/code_generator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "arrays/lazy/cuda/arguments.hpp"
#include "arrays/lazy/cuda/embedded_headers.hpp"

namespace certa::arrays::lazy {
namespace {

/// The C++ type in which each DType is stored, in the order of the enumeration.
constexpr std::array stored_types{"std::uint8_t",
                                  "std::int32_t",
                                  "std::int64_t",
                                  "float",
                                  "double",
                                  "math::StoredComplex<float>",
                                  "math::StoredComplex<double>",
                                  "bool",
                                  "std::int8_t",
                                  "std::int16_t",
                                  "std::uint16_t",
                                  "std::uint32_t",
                                  "std::uint64_t"};
constexpr std::array reducer_types{"RealSum", "IntegerSum<Signed>", "IntegerSum<Unsigned>", "Maximum<double>",
                                   "Maximum<Signed>"};

const char* stored_type(DType dtype) { return stored_types.at(static_cast<int>(dtype)); }

/// Strides of 0 and 1 are compiled in. Any other is read from the kernel's parameters.
char stride_class(Signed stride) { return stride == 0 ? '0' : stride == 1 ? '1' : 's'; }

/// Whether every index, and every offset from an operand's origin, fits in an int. A GPU's registers have 32 bits.
bool is_narrow(const Program& program) {
  constexpr double limit = 0x1p31;
  auto largest = static_cast<double>(program.domain.size);
  for (const Operand& operand : program.operands) {
    double reach = 0;
    for (int axis = 0; axis < program.domain.rank; ++axis) {
      reach += std::abs(static_cast<double>(operand.strides[axis] * program.domain.extents[axis].length));
    }
    largest = std::max(largest, reach);
  }
  return largest < limit;
}

/// `Index` is the body's type for coordinates.
std::string offset_of(const Program& program, int operand) {
  std::string sum = "0";
  for (int axis = 0; axis < program.domain.rank; ++axis) {
    const char kind = stride_class(program.operands[operand].strides[axis]);
    if (kind != '0') {
      sum += kind == '1' ? fmt::format(" + at[{}]", axis)
                         : fmt::format(" + at[{0}] * Index(operands[{1}].strides[{0}])", axis, operand);
    }
  }
  return fmt::format("operands[{}].origin + ({})", operand, sum);
}

/// The parts of a Body. The result of instruction i is the variable vi. If the stage checks, wi is the same value from
/// a second evaluation, which begins from disguised operands. A value that instruction i stores is `results.si`.
class BodyWriter {
 public:
  explicit BodyWriter(const Stage& stage) : stage_(stage), program_(stage.program) {
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      write(i, program_.instructions[i]);
    }
  }

  std::string loaded_members, loads, result_members, statements, stores, deposits;

 private:
  /// The variable that each register holds.
  using Variables = std::array<std::string, max_registers>;

  void write(int i, const Instruction& instruction) {
    if (instruction.opcode == Opcode::store || instruction.opcode == Opcode::term) {
      return write_output(i, instruction);
    }
    if (instruction.opcode == Opcode::load) {
      write_load(i, instruction);
    }
    const bool is_kept = i == stage_.kept_instruction;
    // For a kept value, the compiler drops the instructions that only led here.
    const std::string value = is_kept
                                  ? fmt::format("{}(shared_terms<double>()[at[1]])", stored_type(instruction.target))
                                  : value_of(i, instruction, first_);
    statements += fmt::format("fault = false;\nconst auto v{} = {};\n", i, value);
    if (instruction.reports_faults) {
      statements += fmt::format("tally.found.note_fault(fault, {});\n", std::ssize(program_.instructions) - i);
    }
    is_computed_[instruction.result] =
        !is_kept && (instruction.opcode == Opcode::apply || instruction.opcode == Opcode::convert ||
                     instruction.opcode == Opcode::select);
    if (stage_.checks) {
      statements += fmt::format(
          "const auto w{} = {};\n", i,
          is_computed_[instruction.result] ? second_value_of(i, instruction) : fmt::format("disguised(v{}, zero)", i));
    }
    first_[instruction.result] = fmt::format("v{}", i);
    second_[instruction.result] = fmt::format("w{}", i);
  }

  std::string second_value_of(int i, const Instruction& instruction) const {
    const bool is_real = instruction.dtype == DType::float32 || instruction.dtype == DType::float64;
    if (instruction.opcode == Opcode::apply && instruction.operation == Operation::divide && is_real) {
      return fmt::format("quotient_again<Quick>(v{}, {}, {}, zero, is_rare)", i, second_[instruction.a],
                         second_[instruction.b]);
    }
    return value_of(i, instruction, second_);
  }

  std::string value_of(int i, const Instruction& instruction, const Variables& variables) const {
    const std::string& a = variables[instruction.a];
    const std::string& b = variables[instruction.b];
    const char* const type = stored_type(instruction.dtype);
    const int argument = instruction.argument;
    switch (instruction.opcode) {
      case Opcode::constant: return fmt::format("constants[{}].as<Computed<{}>>()", argument, type);
      case Opcode::position: return offset_of(program_, argument);
      case Opcode::load: return fmt::format("value_of<{}>(loaded.v{})", type, i);
      case Opcode::gather:
        return fmt::format("guards[{}].gather<{}>(operands[{}], {}, tally.loaded)", instruction.guard, type, argument,
                           a);
      case Opcode::apply:
        return fmt::format("quick_formula<Quick, Operation({})>({}, {}, fault, is_rare)",
                           static_cast<int>(instruction.operation), a, b);
      case Opcode::convert: return fmt::format("converted<{}>({}, fault)", stored_type(instruction.target), a);
      default: return fmt::format("{} != 0 ? {} : {}", variables[instruction.c], a, b);
    }
  }

  void write_load(int i, const Instruction& instruction) {
    const char* const type = stored_type(instruction.dtype);
    loaded_members += fmt::format("Bytes<{}> v{};\n", type, i);
    loads += fmt::format("operands[{}].load_bytes<{}>({}),\n", instruction.argument, type,
                         offset_of(program_, instruction.argument));
    if (instruction.verifies) {
      statements += fmt::format("tally.loaded += math::checksum_term(loaded.v{}, index);\n", i);
    }
  }

  void write_output(int i, const Instruction& instruction) {
    const std::string& value = first_[instruction.a];
    if (stage_.checks && is_computed_[instruction.a]) {
      statements += fmt::format("tally.found.has_failed |= differ<Quick>({}, {});\n", value, second_[instruction.a]);
    }
    if (instruction.opcode == Opcode::term) {
      statements += fmt::format("results.term = Number::of({});\n", value);
      return;
    }
    const char* const type = stored_type(instruction.dtype);
    result_members += fmt::format("Computed<{}> s{};\n", type, i);
    statements += fmt::format("results.s{} = {};\n", i, value);
    // If the tally is never deposited, the compiler drops the checksum.
    stores += fmt::format("tally.stored[{0}] += guards[{0}].store<{1}>(operands[{2}], {3}, results.s{4}, {5});\n",
                          instruction.guard, type, instruction.argument, offset_of(program_, instruction.argument), i,
                          instruction.replaces);
    stores += fmt::format("tally.found.has_non_finite |= !is_finite_number(results.s{});\n", i);
    if (stage_.checks) {
      deposits += fmt::format("guards[{0}].checksum.add(tally.stored[{0}]);\n", instruction.guard);
    }
  }

  const Stage& stage_;
  const Program& program_;
  Variables first_, second_;
  /// Whether a register's value took any arithmetic.
  std::array<bool, max_registers> is_computed_{};
};

bool verifies_anything(const Stage& stage) {
  return stage.checks && std::ranges::any_of(stage.program.instructions, [](const Instruction& instruction) {
           return instruction.verifies || instruction.opcode == Opcode::gather;
         });
}

std::string body_of(const Stage& stage, int number) {
  const BodyWriter body(stage);
  const bool narrow = is_narrow(stage.program);
  std::string coordinates =
      fmt::format(narrow ? fmt::runtime("int at[{0}]; find_narrow_coordinates(domain, index, at);")
                         : fmt::runtime("Signed at[{0}]; domain.find_coordinates(index, {0}, at);"),
                  stage.program.domain.rank);
  if (stage.has_rows_as_axis()) {
    coordinates = "const Index at[2]{Index(row), Index(index) - Index(row) * Index(domain.extents[1].length)};";
  }
  return fmt::format(R"(struct Body{number} {{
  using Index = {index};
  struct Loaded {{ {loaded_members} }};
  struct Results {{ Number term; {result_members} }};
  static constexpr int loads_ahead = {ahead};
  const Domain& domain;
  const Operand* operands;
  const Number* constants;
  const Guard* guards;
  std::uint32_t zero;
  Signed row;
  __device__ __forceinline__ Loaded load(Signed index) const {{
    {coordinates}
    return {{ {loads} }};
  }}
  template <bool Quick>
  __device__ __forceinline__ Results evaluate(Signed index, const Loaded& loaded, Tally& tally, bool& is_rare) const {{
    {coordinates}
    bool fault;
    Results results{{}};
    {statements}
    return results;
  }}
  __device__ __forceinline__ Number store(Signed index, const Results& results, Tally& tally) const {{
    {coordinates}
    {stores}
    return results.term;
  }}
  __device__ __forceinline__ Number run(Signed index, const Loaded& loaded, Tally& tally) const {{
    bool is_rare = false;
    return store(index, evaluate<false>(index, loaded, tally, is_rare), tally);
  }}
  __device__ __forceinline__ Number run(Signed index, Tally& tally) const {{ return run(index, load(index), tally); }}
  __device__ __forceinline__ void deposit(const Tally& tally, const math::SharedSum& read_balance) const {{
    if ({verifies}) read_balance.add(tally.loaded);
    {deposits}
  }}
}};
)",
                     fmt::arg("number", number), fmt::arg("loaded_members", body.loaded_members),
                     fmt::arg("result_members", body.result_members), fmt::arg("stores", body.stores),
                     fmt::arg("loads", body.loads), fmt::arg("statements", body.statements),
                     fmt::arg("ahead", loads_ahead_of(stage)), fmt::arg("deposits", body.deposits),
                     fmt::arg("verifies", verifies_anything(stage)), fmt::arg("coordinates", coordinates),
                     fmt::arg("index", narrow ? "int" : "Signed"));
}

std::string source_of(std::span<const Stage> stages) {
  const bool is_on_rows = stages.size() > 1;
  std::string bodies;
  std::string loops;
  std::size_t operands = 0;
  std::size_t constants = 0;
  std::size_t guards = 0;
  for (int i = 0; i < std::ssize(stages); ++i) {
    const auto& [program, reducer, width, kept_instruction, checks] = stages[i];
    bodies += body_of(stages[i], i);
    loops += reducer ? fmt::format("{}<{}>", is_on_rows ? "reduce_row" : "reduce_terms",
                                   reducer_types.at(static_cast<int>(*reducer)))
                     : (is_on_rows ? "map_row" : "map_block");
    loops += fmt::format(
        "(Body{0}{{arguments.domains[{0}], arguments.operands + {1}, arguments.constants + {2}, "
        "arguments.guards + {3}, arguments.zero, row}}, arguments.launches[{0}]{4});\n",
        i, operands, constants, guards,
        !is_on_rows  ? ""
        : width == 1 ? ", 1"
                     : ", arguments.launches[0].level.line_length");
    operands += program.operands.size();
    constants += program.constants.size();
    guards += program.guards.size();
  }
  return fmt::format(
      R"(#include "arrays/lazy/cuda/loops.cuh"
#include "arrays/lazy/cuda/quick_formulas.cuh"
namespace certa::arrays::lazy {{
{bodies}
extern "C" __global__ void __launch_bounds__({bounds})
{symbol}(const CERTA_GRID_CONSTANT {type} arguments, unsigned* launches) {{
  if (blockIdx.x == 0 && threadIdx.x == 0) atomicAdd(launches, 1);
  const Signed row = arguments.launches[0].first_block + blockIdx.x;
  {loops}
}}
}}
)",
      fmt::arg("bodies", bodies), fmt::arg("symbol", fused_kernel_symbol), fmt::arg("loops", loops),
      fmt::arg("bounds", is_on_rows ? "max_row_threads, row_blocks_per_multiprocessor" : "block_threads"),
      fmt::arg("type", is_on_rows ? "RowArguments" : "ProgramArguments"));
}

template <class Arguments>
bool fits_in(std::span<const Stage> stages) {
  constexpr std::size_t max_instructions = 256;
  std::size_t operands = 0;
  std::size_t constants = 0;
  std::size_t guards = 0;
  std::size_t instructions = 0;
  for (const Stage& stage : stages) {
    operands += stage.program.operands.size();
    constants += stage.program.constants.size();
    guards += stage.program.guards.size();
    instructions += stage.program.instructions.size();
  }
  return operands <= Arguments::max_operands && constants <= Arguments::max_constants &&
         guards <= Arguments::max_guards && instructions <= max_instructions;
}

}  // namespace

bool can_compile(std::span<const Stage> stages) {
  return stages.size() > 1 ? fits_in<RowArguments>(stages) : fits_in<ProgramArguments>(stages);
}

int loads_ahead_of(const Stage& stage) {
  // About this many loads in flight from each thread fill the memory's pipeline. A long program has enough else to do.
  constexpr int wanted_loads = 8;
  constexpr int long_program = 48;
  const Program& program = stage.program;
  // A value that is the same along a kernel's row is loaded only once.
  const auto loads = std::ranges::count_if(program.instructions, [&](const Instruction& instruction) {
    return instruction.opcode == Opcode::load &&
           !(stage.has_rows_as_axis() && program.operands[instruction.argument].strides[1] == 0);
  });
  if (program.instructions.size() > long_program || stage.width == 1 || loads > wanted_loads) {
    return 1;
  }
  // A stencil's loads mostly find their neighbours' lines in the cache, so they count for less.
  constexpr int loads_of_small_stencil = 5;
  const int least = loads <= loads_of_small_stencil && !stage.has_rows_as_axis() ? 4 : 2;
  return std::max(static_cast<int>(wanted_loads / std::max<std::int64_t>(loads, 1)), least);
}

std::string structure_of(std::span<const Stage> stages) {
  std::string key;
  const auto append = [&](std::initializer_list<std::int64_t> fields) { key.append(fields.begin(), fields.end()); };
  for (const Stage& stage : stages) {
    const Program& program = stage.program;
    append({stage.reducer ? 1 + static_cast<int>(*stage.reducer) : 0, stage.width == 1, stage.has_rows_as_axis(),
            is_narrow(program), stage.kept_instruction, stage.checks, program.domain.rank, std::ssize(program.guards),
            std::ssize(program.operands), std::ssize(program.constants), std::ssize(program.instructions)});
    for (const Operand& operand : program.operands) {
      std::transform(operand.strides, operand.strides + program.domain.rank, std::back_inserter(key), stride_class);
    }
    for (const Instruction& step : program.instructions) {
      append({static_cast<int>(step.opcode), step.result, step.a, step.b, step.c, step.reports_faults, step.verifies,
              step.replaces, step.guard, static_cast<int>(step.operation), static_cast<int>(step.dtype),
              static_cast<int>(step.target), step.argument});
    }
  }
  return key;
}

cuda::Compilation compile_stages(std::span<const Stage> stages, int architecture) {
  cuda::SourceToCompile source = cuda::own_source(source_of(stages), architecture, embedded_headers);
  source.flags.emplace_back("--fmad=false");
  return cuda::compile_source(source);
}

}  // namespace certa::arrays::lazy

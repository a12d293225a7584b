// Turns a fused expression into a program. The operand that needs the most registers is computed first, as in Sethi and
// Ullman (1970), so a tree of n values needs only about log2(n) of them. Loads and constants are repeated for each use,
// which is cheaper than holding a register.
#include <fmt/core.h>

#include "arrays/lazy/evaluate/fusion.hpp"
#include "arrays/lazy/graph/types.hpp"
#include "certa/error.hpp"

namespace certa::arrays::lazy {
namespace {

/// Fills in the domain and the operands' strides. It drops axes of length 1, and merges two neighbours wherever every
/// operand steps through them as through one.
void merge_axes(const PerAxis& shape, const std::vector<const Layout*>& layouts, Program& program) {
  Domain& domain = program.domain;
  domain = {.rank = 0, .size = 1, .extents = {}};
  int previous = -1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) {
      continue;
    }
    const bool merges = previous >= 0 && std::ranges::all_of(layouts, [&](const Layout* layout) {
                          return layout == nullptr || layout->strides[previous] == layout->strides[axis] * shape[axis];
                        });
    if (!merges && ++domain.rank > max_rank) {
      throw Error(ErrorCode::unsupported,
                  fmt::format("an operation on the shape {} has views that are irregular along more than {} axes",
                              to_string(shape), max_rank),
                  "Reshape the arrays so that they have fewer axes.");
    }
    Extent& extent = domain.extents[domain.rank - 1];
    extent = Extent::of(shape[axis] * (merges ? extent.length : 1));
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      program.operands[i].strides[domain.rank - 1] = layouts[i] != nullptr ? layouts[i]->strides[axis] : 0;
    }
    domain.size *= shape[axis];
    previous = axis;
  }
  if (domain.rank == 0) {
    domain = {.rank = 1, .size = 1, .extents = {Extent::of(1)}};
  }
}

class Assembler {
 public:
  explicit Assembler(const FusedExpression& expression) : expression_(expression), states_(expression.nodes.size()) {
    for (std::size_t i = 0; i < states_.size(); ++i) {
      std::array<int, 3> needs{};
      std::ranges::transform(expression.nodes[i].inputs, needs.begin(), [&](int input) {
        ++states_[input].uses_left;
        return states_[input].need;
      });
      std::ranges::sort(needs, std::greater());
      states_[i].need = std::max({needs[0], needs[1] + 1, needs[2] + 2});
    }
    for (const FusedStore& store : expression.stores) {
      states_[store.node].store = &store;
    }
  }

  std::optional<AssembledKernel> run() && {
    const int root = static_cast<int>(states_.size()) - 1;
    const std::uint8_t result = emit(root);
    if (const std::shared_ptr<Value>* const reduction = expression_.reduction) {
      append({.opcode = Opcode::term, .a = result, .dtype = (*reduction)->dtype}, reduction);
    }
    if (program().register_count > max_registers) {
      return std::nullopt;
    }
    merge_axes(expression_.domain, layouts_, program());
    return std::move(assembled_);
  }

 private:
  struct NodeState {
    int need = 0;
    int uses_left = 0;
    /// The register that holds a computed node, or -1. A node's operand or constant keeps its number too.
    int held_in = -1;
    int argument = -1;
    const FusedStore* store = nullptr;
  };

  Program& program() { return assembled_.kernel.program; }

  void append(const Instruction& instruction, const std::shared_ptr<Value>* source = nullptr) {
    program().instructions.push_back(instruction);
    assembled_.fault_sources.push_back(source != nullptr && can_fault(**source) ? source : nullptr);
  }

  int add_operand(int slot, const Layout* layout, std::int64_t origin) {
    program().operands.push_back({.data = nullptr, .origin = origin, .strides = {}});
    assembled_.kernel.operand_slots.push_back(slot);
    layouts_.push_back(layout);
    return static_cast<int>(layouts_.size()) - 1;
  }

  int add_guard(const Guard& guard) {
    program().guards.push_back(guard);
    return static_cast<int>(program().guards.size()) - 1;
  }

  int add_constant(Number number) {
    std::vector<Number>& constants = program().constants;
    // Only the latest few are searched, so that a long program takes linear time.
    constexpr std::size_t searched = 16;
    for (std::size_t i = constants.size() - std::min(searched, constants.size()); i < constants.size(); ++i) {
      if (std::ranges::equal(constants[i].words, number.words)) {
        return static_cast<int>(i);
      }
    }
    constants.push_back(number);
    return static_cast<int>(constants.size()) - 1;
  }

  /// Past the limit it goes on with a register that is in use, since the program will be discarded.
  std::uint8_t take_register() {
    if (free_.empty()) {
      return static_cast<std::uint8_t>(std::min(program().register_count++, max_registers));
    }
    const std::uint8_t taken = free_.back();
    free_.pop_back();
    return taken;
  }

  static bool is_leaf(const FusedNode& node) { return node.inputs.empty(); }

  Instruction leaf_instruction(const FusedNode& node, NodeState& state) {
    const Value& value = **node.value;
    const Opcode opcode = node.is_loaded                 ? Opcode::load
                          : value.kind == Kind::constant ? Opcode::constant
                                                         : Opcode::position;
    if (state.argument < 0) {
      const Layout& layout = node.is_loaded ? node.layout : node.positions;
      state.argument =
          opcode == Opcode::constant ? add_constant(value.constant) : add_operand(node.slot, &layout, layout.offset);
    }
    return {.opcode = opcode, .dtype = value.dtype, .argument = state.argument};
  }

  /// `inputs` are the registers of the node's operands.
  Instruction inner_instruction(const FusedNode& node, const std::array<std::uint8_t, 3>& inputs) {
    const Value& value = **node.value;
    Instruction instruction{.opcode = Opcode::apply,
                            .a = inputs[0],
                            .b = inputs[node.inputs.size() > 1 ? 1 : 0],
                            .reports_faults = can_fault(value),
                            .operation = value.operation,
                            .dtype = value.operands[0].dtype(),
                            .target = value.dtype};
    if (value.kind == Kind::convert) {
      instruction.opcode = Opcode::convert;
    } else if (value.kind == Kind::select) {
      instruction = {.opcode = Opcode::select, .a = inputs[1], .b = inputs[2], .c = inputs[0], .dtype = value.dtype};
    } else if (value.kind == Kind::gather) {
      const Layout& source = value.operands[1].layout;
      const auto [lowest, highest] = source.reach();
      instruction = {.opcode = Opcode::gather,
                     .a = inputs[0],
                     .dtype = value.dtype,
                     .argument = add_operand(node.slot, nullptr, source.offset),
                     .guard = add_guard({.lowest = source.offset + lowest, .highest = source.offset + highest})};
    }
    return instruction;
  }

  /// Whether a conversion leaves its register as it is, as one to a wider integer type does.
  static bool changes_nothing(const Value& value) {
    const DType from = value.operands[0].dtype();
    return value.kind == Kind::convert && computed_type(from) == computed_type(value.dtype) &&
           result_type(from, value.dtype) == value.dtype;
  }

  /// Computes the node's operands, and returns their registers. An operand that is given twice is computed once.
  std::array<std::uint8_t, 3> emit_inputs(const FusedNode& node) {
    std::array<int, 3> order{0, 1, 2};
    const auto used = std::span(order).first(node.inputs.size());
    std::ranges::partial_sort(used, used.end(), {},
                              [&](int i) { return std::pair(-states_[node.inputs[i]].need, node.inputs[i]); });
    std::array<std::uint8_t, 3> registers{};
    for (std::size_t k = 0; k < used.size(); ++k) {
      const bool is_repeat = k > 0 && node.inputs[used[k]] == node.inputs[used[k - 1]];
      registers[used[k]] = is_repeat ? registers[used[k - 1]] : emit(node.inputs[used[k]]);
      ++holders_[registers[used[k]]];
    }
    return registers;
  }

  void release(std::uint8_t number) {
    if (--holders_[number] == 0) {
      free_.push_back(number);
    }
  }

  /// Returns the register that holds the node.
  std::uint8_t emit(int number) {
    const FusedNode& node = expression_.nodes[number];
    NodeState& state = states_[number];
    if (state.held_in >= 0) {
      return static_cast<std::uint8_t>(state.held_in);
    }
    const std::array<std::uint8_t, 3> inputs = emit_inputs(node);
    std::uint8_t result = inputs[0];
    if (is_leaf(node) || !changes_nothing(**node.value)) {
      Instruction instruction = is_leaf(node) ? leaf_instruction(node, state) : inner_instruction(node, inputs);
      instruction.result = result = take_register();
      append(instruction, is_leaf(node) ? nullptr : node.value);
    }
    if (!is_leaf(node)) {
      // The node holds its register until its last use.
      state.held_in = result;
      ++holders_[result];
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      release(inputs[i]);
      if (NodeState& input = states_[node.inputs[i]]; --input.uses_left == 0 && input.held_in >= 0) {
        release(inputs[i]);
      }
    }
    if (const FusedStore* const store = state.store) {
      append({.opcode = Opcode::store,
              .a = result,
              .dtype = (*node.value)->dtype,
              .argument = add_operand(store->slot, &store->layout, store->layout.offset),
              .guard = add_guard({})});
    }
    return result;
  }

  const FusedExpression& expression_;
  std::vector<NodeState> states_;
  AssembledKernel assembled_{};
  /// The layout of each operand over the domain, or null for one that is gathered from.
  std::vector<const Layout*> layouts_;
  std::vector<std::uint8_t> free_;
  /// How many nodes and waiting instructions need each register.
  std::array<int, max_registers + 1> holders_{};
};

}  // namespace

std::optional<AssembledKernel> assemble(const FusedExpression& expression) { return Assembler(expression).run(); }

}  // namespace certa::arrays::lazy

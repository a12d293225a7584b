// Decides which pending values are computed together in one kernel, and which are written to memory.
//
// A kernel computes a root, and with it every element-wise value that the root depends on, as far as that repeats no
// work. A slice or a transpose of a pending value is passed down to the arrays that it is computed from. The rest, such
// as a reduction or a value that is broadcast, comes from an earlier kernel. A kernel also stores each value on its way
// that something else still needs, unless computing that again would cost less than the traffic.
#include <memory_resource>
#include <unordered_map>

#include "arrays/lazy/evaluate/fusion.hpp"
#include "arrays/lazy/evaluate/survey.hpp"
#include "arrays/lazy/graph/types.hpp"
#include "certa/error.hpp"

namespace certa::arrays::lazy {
namespace {

/// A value is computed again, and not stored, if that takes no more than these.
constexpr int max_repeated_operations = 4;
constexpr int max_repeated_loads = 1;
/// Counts along every path can grow exponentially, and only small ones matter.
constexpr int max_count = 1000;
/// A result of up to this size is kept even if nothing seems to need it.
constexpr std::int64_t negligible_bytes = 64 << 10;

bool is_source(const Value& value) { return value.kind == Kind::constant || value.kind == Kind::positions; }

/// The steps around a reducer, which are cheap enough to repeat for each element that their result is broadcast to.
bool is_trivial(const Value& value) {
  return value.kind == Kind::convert || (value.kind == Kind::apply && (value.operation == Operation::negative ||
                                                                       value.operation == Operation::bitwise_invert));
}

bool covers_in_order(const Layout& layout, const Value& value) {
  return layout.offset == 0 && layout.size() == value.size && layout.is_contiguous();
}

/// One for each operand of an element-wise value.
using Layouts = boost::container::static_vector<Layout, 3>;

class Planner {
 public:
  Planner(Keep keep, std::span<const std::shared_ptr<Value>> roots) : keep_(keep), survey_(roots, memory_) {
    for (const std::shared_ptr<Value>* const cut : survey_.cuts()) {
      slot_of(*cut);
    }
  }

  /// Returns the slot that will hold the value, and plans its kernel if there is none yet.
  int slot_of(const std::shared_ptr<Value>& value) {
    if (const auto known = slots_.find(value.get()); known != slots_.end()) {
      return known->second;
    }
    if (value->is_ready() || value->size == 0) {
      return add_slot(value);
    }
    if (value->kind == Kind::call) {
      return plan_call(value);
    }
    const bool is_reduction = value->kind == Kind::reduce;
    const Layout whole = Layout::row_major(value->shape);
    plan_kernel([&](Fuser& fuser) {
      fuser.expression.nodes.reserve(std::min(2 * value->depth, max_count));
      if (is_reduction) {
        fuser.expression.reduction = &value;
        return fuser.add_operand(value->operands[0].value, value->operands[0].layout);
      }
      return fuser.compute(value, whole, *operand_layouts(*value, whole));
    });
    return slots_.at(value.get());
  }

  void plan_assignment(const View& target, const View& source) {
    const int slot = slot_of(target.value);
    plan_.assigns = true;
    plan_kernel([&](Fuser& fuser) {
      fuser.has_own_store = true;
      const int node = fuser.add_operand(source.value, source.layout);
      fuser.expression.stores.push_back({.node = node, .slot = slot, .layout = target.layout});
      return node;
    });
  }

  void keep_root(int slot) {
    is_root_.resize(plan_.slots.size());
    is_root_[slot] = true;
  }

  Plan finish() && {
    is_root_.resize(plan_.slots.size());
    for (std::size_t i = 0; i < plan_.slots.size(); ++i) {
      Slot& slot = plan_.slots[i];
      const std::shared_ptr<Value>& value = *values_[i];
      const bool is_needed = value->bytes() <= negligible_bytes || survey_.has_other_users(value);
      slot.is_kept =
          !value->is_ready() && (is_root_[i] || (keep_ == Keep::what_is_still_needed ? is_needed : value->is_examined));
      slot.value = value;
    }
    for (std::size_t i = 0; i < plan_.kernels.size(); ++i) {
      for (const std::shared_ptr<Value>* const source : fault_sources_[i]) {
        plan_.kernels[i].fault_sources.push_back(source != nullptr ? *source : nullptr);
      }
    }
    drop_unread_stores();
    return std::move(plan_);
  }

 private:
  /// Gathers the nodes of one kernel.
  struct Fuser {
    Planner& planner;
    /// Whether a value that has several users may be computed here. Without that the expression is a tree.
    bool fuses_shared_values;
    FusedExpression expression{};
    bool has_own_store = false;
    std::pmr::unordered_multimap<const Value*, int> known{&planner.memory_};

    int add_operand(const std::shared_ptr<Value>& value, const Layout& layout) {
      const auto [begin, end] = known.equal_range(value.get());
      const auto same =
          std::find_if(begin, end, [&](const auto& entry) { return expression.nodes[entry.second].layout == layout; });
      int node = same != end ? same->second : -1;
      if (node < 0) {
        const auto layouts = may_compute(value, layout) ? operand_layouts(*value, layout) : std::nullopt;
        node = layouts ? compute(value, layout, *layouts) : load(value, layout);
      }
      ++expression.nodes[node].references;
      return node;
    }

    int load(const std::shared_ptr<Value>& value, const Layout& layout) {
      const int slot = planner.slot_of(value);
      return add(
          {.value = &value, .layout = layout, .is_loaded = true, .slot = slot, .loads = layout.is_stretched() ? 0 : 1});
    }

    bool may_compute(const std::shared_ptr<Value>& value, const Layout& layout) const {
      if (value->is_ready() || value->kind == Kind::reduce || value->kind == Kind::call) {
        return false;
      }
      if (is_source(*value)) {
        return true;
      }
      if (planner.slots_.contains(value.get())) {
        return false;
      }
      const bool has_one_user = value.use_count() == 1;
      if (layout.is_stretched()) {
        return is_trivial(*value);
      }
      return has_one_user || (fuses_shared_values && covers_in_order(layout, *value));
    }

    int compute(const std::shared_ptr<Value>& value, const Layout& layout, const Layouts& layouts) {
      FusedNode node{.value = &value, .layout = layout, .is_loaded = false, .operations = is_source(*value) ? 0 : 1};
      if (value->kind == Kind::positions) {
        node.positions = layouts[0];
      }
      if (value->kind == Kind::gather) {
        node.slot = planner.slot_of(value->operands[1].value);
        node.loads = max_count;
      }
      for (std::size_t i = 0; i < layouts.size() && value->kind != Kind::positions; ++i) {
        const int input = add_operand(value->operands[i].value, layouts[i]);
        const bool is_repeat = std::ranges::count(node.inputs, input) > 0;
        node.inputs.push_back(input);
        if (!is_repeat) {
          node.operations = std::min(node.operations + expression.nodes[input].operations, max_count);
          node.loads = std::min(node.loads + expression.nodes[input].loads, max_count);
        }
      }
      return add(std::move(node));
    }

    int add(FusedNode node) {
      known.emplace(node.value->get(), static_cast<int>(expression.nodes.size()));
      expression.nodes.push_back(std::move(node));
      return static_cast<int>(expression.nodes.size()) - 1;
    }
  };

  /// Where each operand's elements are, for a value that the kernel sees through `layout`. It returns nothing if
  /// strides cannot express one of them.
  static std::optional<Layouts> operand_layouts(const Value& value, const Layout& layout) {
    Layouts layouts;
    const std::size_t count = value.kind == Kind::gather ? 1 : value.operands.size();
    for (const View& operand : std::span(value.operands).first(count)) {
      std::optional<Layout> inner = composed(layout, operand.layout);
      if (!inner) {
        return std::nullopt;
      }
      layouts.push_back(*std::move(inner));
    }
    return layouts;
  }

  int plan_call(const std::shared_ptr<Value>& value) {
    std::vector<PlannedCall::Operand> operands;
    operands.reserve(value->operands.size());
    for (const View& operand : value->operands) {
      operands.push_back({.slot = slot_of(operand.value), .layout = operand.layout});
    }
    plan_.calls.push_back({.routine = value->routine,
                           .operands = std::move(operands),
                           .result_slot = add_slot(value),
                           .kernels_before = static_cast<int>(plan_.kernels.size())});
    return plan_.calls.back().result_slot;
  }

  /// A kernel stores a value for its other users, which may then turn out to have computed it themselves.
  void drop_unread_stores() {
    std::vector<bool> is_read(plan_.slots.size());
    for (const PlannedCall& call : plan_.calls) {
      for (const PlannedCall::Operand& operand : call.operands) {
        is_read[operand.slot] = true;
      }
    }
    for (auto kernel = plan_.kernels.rbegin(); kernel != plan_.kernels.rend(); ++kernel) {
      std::vector<Instruction>& instructions = kernel->program.instructions;
      // The last instruction gives the kernel's own result.
      for (auto i = std::ssize(instructions) - 2; i >= 0; --i) {
        const Opcode opcode = instructions[i].opcode;
        if (opcode == Opcode::load || opcode == Opcode::gather) {
          is_read[kernel->operand_slots[instructions[i].argument]] = true;
        } else if (opcode == Opcode::store) {
          if (int& slot = kernel->operand_slots[instructions[i].argument];
              !is_read[slot] && !plan_.slots[slot].is_kept) {
            slot = -1;
            instructions.erase(instructions.begin() + i);
            kernel->fault_sources.erase(kernel->fault_sources.begin() + i);
          }
        }
      }
    }
  }

  int add_slot(const std::shared_ptr<Value>& value) {
    plan_.slots.push_back({.value = nullptr, .memory = value->memory, .seal = value->seal});
    values_.push_back(&value);
    return slots_[value.get()] = static_cast<int>(plan_.slots.size()) - 1;
  }

  /// The computed nodes that must be written to memory: the root, and those that are worth storing for other users.
  std::vector<int> nodes_to_store(const Fuser& fuser) const {
    const std::vector<FusedNode>& nodes = fuser.expression.nodes;
    std::vector<int> chosen;
    for (int i = 0; i < std::ssize(nodes); ++i) {
      const FusedNode& node = nodes[i];
      const bool is_root = i + 1 == std::ssize(nodes) && fuser.expression.reduction == nullptr && !fuser.has_own_store;
      const bool is_costly = node.operations > max_repeated_operations || node.loads > max_repeated_loads;
      const bool is_wanted = !node.is_loaded && is_costly && node.value->use_count() > node.references &&
                             covers_in_order(node.layout, **node.value) && !slots_.contains(node.value->get());
      if (is_root || is_wanted) {
        chosen.push_back(i);
      }
    }
    return chosen;
  }

  /// `add_root(fuser)` adds the kernel's last node, and through it all the others.
  template <class AddRoot>
  void plan_kernel(const AddRoot& add_root) {
    for (const bool fuses_shared_values : {true, false}) {
      Fuser fuser{.planner = *this, .fuses_shared_values = fuses_shared_values};
      FusedExpression& expression = fuser.expression;
      const int root = add_root(fuser);
      expression.domain = expression.nodes[root].layout.shape;
      const std::vector<int> stored = nodes_to_store(fuser);
      for (std::size_t i = 0; i < stored.size(); ++i) {
        expression.stores.push_back({.node = stored[i],
                                     .slot = static_cast<int>(plan_.slots.size() + i),
                                     .layout = expression.nodes[stored[i]].layout});
      }
      if (std::optional<AssembledKernel> kernel = assemble(expression)) {
        add_kernel(*std::move(kernel), expression, stored);
        return;
      }
    }
    throw Error(ErrorCode::internal, "an expression needs more registers than there are", "Please report this.");
  }

  void add_kernel(AssembledKernel assembled, const FusedExpression& expression, const std::vector<int>& stored) {
    const int number = static_cast<int>(plan_.kernels.size());
    PlannedKernel& kernel = plan_.kernels.emplace_back(std::move(assembled.kernel));
    fault_sources_.push_back(std::move(assembled.fault_sources));
    const auto produce = [&](const std::shared_ptr<Value>& value) {
      const int slot = add_slot(value);
      plan_.slots[slot].producer = number;
      return slot;
    };
    for (const int node : stored) {
      produce(*expression.nodes[node].value);
    }
    if (const std::shared_ptr<Value>* const reduction = expression.reduction) {
      const Value& value = **reduction;
      kernel.reduction = {.reducer = value.reducer,
                          .lines = value.lines,
                          .reports_faults = can_fault(value),
                          .result_slot = produce(*reduction)};
    }
  }

  Keep keep_;
  Plan plan_;
  /// The many small nodes of the hash tables are freed together.
  std::pmr::monotonic_buffer_resource memory_;
  Survey survey_;
  std::pmr::unordered_map<const Value*, int> slots_{&memory_};
  // The planner counts references to tell which values others still need. So it holds none of its own until it
  // finishes.
  std::vector<const std::shared_ptr<Value>*> values_;
  std::vector<std::vector<const std::shared_ptr<Value>*>> fault_sources_;
  std::vector<bool> is_root_;
};

}  // namespace

Plan plan_evaluation(std::span<const std::shared_ptr<Value>> roots, Keep keep) {
  Planner planner(keep, roots);
  for (const std::shared_ptr<Value>& root : roots) {
    planner.keep_root(planner.slot_of(root));
  }
  return std::move(planner).finish();
}

Plan plan_assignment(const View& target, const View& source) {
  Planner planner(Keep::what_is_still_needed, {&source.value, 1});
  planner.plan_assignment(target, source);
  return std::move(planner).finish();
}

}  // namespace certa::arrays::lazy

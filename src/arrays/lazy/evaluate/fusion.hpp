// A fused expression: the values that one kernel computes, before they become instructions.
#pragma once

#include <boost/container/static_vector.hpp>

#include "arrays/lazy/evaluate/plan.hpp"

namespace certa::arrays::lazy {

/// One value as the kernel sees it. A value that is viewed in two ways gives two nodes.
struct FusedNode {
  const std::shared_ptr<Value>* value;
  /// Where the value's element is for each index of the kernel's domain.
  Layout layout;
  /// Whether the kernel reads it from memory, in place of computing it.
  bool is_loaded;
  /// The slot that it is loaded or gathered from.
  int slot = -1;
  /// For a value of positions, the layout whose offsets they are.
  Layout positions{};
  /// The nodes of its operands.
  boost::container::static_vector<int, 3> inputs{};
  /// The operations and the loads of whole arrays that it takes to compute it, counted along every path.
  int operations = 0;
  int loads = 0;
  /// How many references to the value the kernel's own nodes hold.
  int references = 0;
};

struct FusedStore {
  int node;
  int slot;
  Layout layout;
};

struct FusedExpression {
  PerAxis domain;
  /// A node comes after its inputs, and the last is the kernel's result or its term.
  std::vector<FusedNode> nodes;
  std::vector<FusedStore> stores;
  /// The reduction of the last node, or null.
  const std::shared_ptr<Value>* reduction = nullptr;
};

struct AssembledKernel {
  /// Its `fault_sources` and `reduction` are left for the planner.
  PlannedKernel kernel;
  std::vector<const std::shared_ptr<Value>*> fault_sources;
};

/// Assigns registers, and merges the domain's axes. Returns nothing if the expression needs too many registers.
std::optional<AssembledKernel> assemble(const FusedExpression& expression);

}  // namespace certa::arrays::lazy

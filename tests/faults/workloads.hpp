// A small call of each capability, for the fault campaign and the soak.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "certa/certa.hpp"

namespace certa::testing {

/// Its inputs are made already. Its results are on the host.
using Call = std::function<std::vector<Array>(Context&)>;
using Answer = std::vector<double>;

struct Workload {
  std::string name;
  /// Each variant has other inputs of the same shapes.
  std::function<Call(int variant)> prepare;
  /// Of the largest number in the answer.
  double tolerance = 0;
  /// The kernels in whose output no check would see a flipped bit, as a regular expression. docs/reliability.md says
  /// why.
  std::string unwatched{};
  /// For work that only a GPU can do.
  Answer known_answer{};

  bool needs_gpu() const { return !known_answer.empty(); }
  /// Of variant 0, from the CPU.
  Answer expected() const;
  bool accepts(const Answer& found, const Answer& expected) const;
};

const std::vector<Workload>& workloads();

Answer answer_of(const std::vector<Array>& results);

}  // namespace certa::testing

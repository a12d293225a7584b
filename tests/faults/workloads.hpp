// A small call of each capability, for the fault campaign and the soak.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "certa/certa.hpp"

namespace certa::testing {

/// Its inputs are made already. Its results are on the host.
using Call = std::function<std::vector<Array>(Context&)>;
using Answer = std::vector<double>;

struct Inputs {
  /// Each variant has other values in the same shapes.
  int variant = 0;
  /// If this is set, the operands are results that certa made with this context, and not the caller's own arrays.
  Context* maker = nullptr;
};

/// The part of a workload that is not certa's.
enum class UsersCode : std::uint8_t { none, functor, kernel };

struct Workload {
  std::string name;
  std::function<Call(Inputs)> prepare;
  /// Of the largest number in the answer.
  double tolerance = 0;
  UsersCode users_code = UsersCode::none;
  /// For work that only a GPU can do.
  Answer known_answer{};

  bool needs_gpu() const { return !known_answer.empty(); }
  /// Of variant 0, from the CPU.
  Answer expected() const;
  bool accepts(const Answer& found, std::span<const double> expected) const;
};

const std::vector<Workload>& workloads();

Answer answer_of(const std::vector<Array>& results);

}  // namespace certa::testing

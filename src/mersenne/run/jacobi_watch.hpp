// The Jacobi check of a Lucas-Lehmer (LL) test, in the background. state.hpp explains the check.
#pragma once

#include <chrono>
#include <future>
#include <optional>

#include "mersenne/run/state.hpp"

namespace certa::mersenne {

/// Runs State::passes_jacobi on a thread beside an LL test. GMP takes minutes for a large residue and cannot be
/// interrupted, so the thread owns its data, and is abandoned rather than joined.
class JacobiWatch {
 public:
  struct CheckedState {
    State state;
    bool passed;
    double seconds;
  };

  bool is_idle() const { return !result_.valid(); }
  void start(const State& state);
  /// Returns the check's result if it is ready within that time. Each result is returned once.
  std::optional<CheckedState> poll(std::chrono::milliseconds wait);

 private:
  std::future<CheckedState> result_;
};

}  // namespace certa::mersenne

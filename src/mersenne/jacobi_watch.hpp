#pragma once

#include <future>
#include <optional>

#include "mersenne/state.hpp"

namespace certa::mersenne {

/// The Jacobi check of an LL test, on a thread beside it. GMP takes minutes on a large residue and
/// cannot be interrupted, so the thread owns its data and is abandoned rather than joined.
class JacobiWatch {
 public:
  bool is_idle() const { return !verdict_.valid(); }
  void start(const State& state);

  struct Verdict {
    State state;
    bool passed;
    double seconds;
  };
  /// Each verdict is returned once.
  std::optional<Verdict> poll(double wait_seconds = 0);

 private:
  std::future<Verdict> verdict_;
};

}  // namespace certa::mersenne

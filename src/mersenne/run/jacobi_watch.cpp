// Runs the Jacobi check of a Lucas-Lehmer residue (state.hpp) on a background thread.
#include "mersenne/run/jacobi_watch.hpp"

#include "base/stopwatch.hpp"
#include "cpu/background.hpp"

namespace certa::mersenne {

void JacobiWatch::start(const State& state) {
  result_ = cpu::start_in_background([state] {
    const base::Stopwatch watch;
    const bool passed = state.passes_jacobi();
    return CheckedState{.state = state, .passed = passed, .seconds = watch.seconds()};
  });
}

std::optional<JacobiWatch::CheckedState> JacobiWatch::poll(std::chrono::milliseconds wait) {
  if (is_idle() || result_.wait_for(wait) != std::future_status::ready) {
    return std::nullopt;
  }
  return result_.get();
}

}  // namespace certa::mersenne

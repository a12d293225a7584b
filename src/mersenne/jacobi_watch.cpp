#include "mersenne/jacobi_watch.hpp"

#include "base/stopwatch.hpp"
#include "cpu/background.hpp"

namespace certa::mersenne {

void JacobiWatch::start(const State& state) {
  verdict_ = cpu::start_in_background([state] {
    const base::Stopwatch watch;
    const bool passed = state.passes_jacobi();
    return Verdict{state, passed, watch.seconds()};
  });
}

std::optional<JacobiWatch::Verdict> JacobiWatch::poll(double wait_seconds) {
  if (is_idle() || verdict_.wait_for(std::chrono::duration<double>(wait_seconds)) != std::future_status::ready) {
    return std::nullopt;
  }
  return verdict_.get();
}

}  // namespace certa::mersenne

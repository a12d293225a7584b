#include "mersenne/jacobi_watch.hpp"

#include <thread>

#include "core/stopwatch.hpp"

namespace certa::mersenne {

void JacobiWatch::start(const State& state) {
  std::packaged_task<Verdict()> task([state] {
    const core::Stopwatch watch;
    const bool passed = state.passes_jacobi();
    return Verdict{state, passed, watch.seconds()};
  });
  verdict_ = task.get_future();
  std::thread(std::move(task)).detach();
}

std::optional<JacobiWatch::Verdict> JacobiWatch::poll(double wait_seconds) {
  if (is_idle() || verdict_.wait_for(std::chrono::duration<double>(wait_seconds)) != std::future_status::ready) {
    return std::nullopt;
  }
  return verdict_.get();
}

}  // namespace certa::mersenne

// Runs one job beside the caller, outside the thread pool.
#pragma once

#include <future>
#include <memory>
#include <system_error>
#include <thread>

namespace certa::cpu {

/// Starts `work` on a thread of its own, or does it at once if the system refuses one. Destroying the future does not
/// wait for the work.
template <class Work>
auto start_in_background(Work work) {
  const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
  auto result = task->get_future();
  try {
    std::thread([task] { (*task)(); }).detach();
  } catch (const std::system_error&) {
    (*task)();
  }
  return result;
}

}  // namespace certa::cpu

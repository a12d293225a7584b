// Finds by a harmless trial how many threads the system allows.
#include "platform/limits.hpp"

#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

namespace certa::platform {

int startable_threads(int wanted) {
  std::shared_mutex gate;
  std::vector<std::jthread> threads;
  threads.reserve(wanted);
  const std::scoped_lock keep_all_alive(gate);
  try {
    while (std::ssize(threads) < wanted) {
      threads.emplace_back([&gate] { const std::shared_lock wait(gate); });
    }
  } catch (const std::system_error&) {
    return static_cast<int>(threads.size());
  }
  return wanted;
}

}  // namespace certa::platform

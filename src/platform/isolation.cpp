// Runs a job that may hang on a thread, with a time limit.
#include "platform/isolation.hpp"

#include <future>
#include <thread>

namespace certa::platform {

Isolated run_on_thread(std::function<std::string()> job, double seconds) {
  std::packaged_task<std::string()> task(std::move(job));
  std::future<std::string> answer = task.get_future();
  std::thread thread(std::move(task));
  if (answer.wait_for(std::chrono::duration<double>(seconds)) != std::future_status::ready) {
    thread.detach();
    return {.end = Isolated::End::hung, .text = {}};
  }
  thread.join();
  return {.end = Isolated::End::finished, .text = answer.get()};
}

}  // namespace certa::platform

// Runs code that may hang or crash, such as a faulty driver, where it cannot take the caller with it.
#pragma once

#include <functional>
#include <string>

namespace certa::platform {

/// How an isolated job ended.
struct Isolated {
  enum class End { finished, hung, crashed };
  End end = End::finished;
  /// What the job returned, or how it crashed.
  std::string text;
};

/// Runs `job` in a copy of this process, and kills the copy after `seconds`.
Isolated run_in_child(const std::function<std::string()>& job, double seconds);

/// Runs `job` on a thread, and abandons it after `seconds`. The job therefore must own all that it uses.
/// Its exception, if any, is rethrown.
Isolated run_on_thread(std::function<std::string()> job, double seconds);

}  // namespace certa::platform

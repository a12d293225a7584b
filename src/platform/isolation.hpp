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

/// A job that another process can run. On Linux that is a fork of this one. On Windows it is a new certa.exe, which
/// finds the job by its name (apps/cli/windows_main.cpp), so the job must take all that it needs from its argument.
struct ChildJob {
  std::string_view name;
  std::string (*run)(const std::string& argument);
};

/// Ends a child's answer, so that a library which calls exit(0) is not taken for a success.
inline constexpr std::string_view end_of_answer = "\n[end of answer]";

/// CUDA does not survive a fork, so on Linux this is false once the driver is loaded. On Windows it is false if
/// certa.exe is not in certa's folder.
bool can_run_in_child(bool would_inherit_cuda);

/// Runs `job` in another process, and kills that after `seconds`.
Isolated run_in_child(const ChildJob& job, const std::string& argument, double seconds);

/// Runs `job` on a thread, and abandons it after `seconds`. The job therefore must own all that it uses.
/// Its exception, if any, is rethrown.
Isolated run_on_thread(std::function<std::string()> job, double seconds);

}  // namespace certa::platform

// Windows cannot fork. So work for another process goes to a *helper*, which is the certa.exe beside the calling code,
// started as `certa.exe --helper PIPE JOB ARGUMENT`. PIPE is the number of the one handle that it inherits.
#pragma once

#include <cstdint>
#include <vector>

#include "platform/windows/api.hpp"

namespace certa::platform {

inline constexpr std::string_view helper_flag = "--helper";

inline std::wstring helper_path() {
  const std::wstring own = path_of_module(pin_own_module());
  return own.substr(0, own.rfind(L'\\') + 1) + L"certa.exe";
}

/// Returns the process, or null with the reason in `failure`. `job` and `argument` must hold no quotation mark or
/// backslash. The helper has no console, so Ctrl-C does not reach it.
inline Handle start_helper(HANDLE pipe, std::string_view job, std::string_view argument, std::error_code& failure) {
  SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SIZE_T bytes = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
  std::vector<char> attributes(bytes);
  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof(startup);
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
  InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &bytes);
  UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, static_cast<void*>(&pipe),
                            sizeof(pipe), nullptr, nullptr);
  std::wstring line =
      utf16_of("certa.exe " + std::string(helper_flag) + " " + std::to_string(reinterpret_cast<std::uintptr_t>(pipe)) +
               " \"" + std::string(job) + "\" \"" + std::string(argument) + "\"");
  PROCESS_INFORMATION started{};
  if (CreateProcessW(helper_path().c_str(), line.data(), nullptr, nullptr, TRUE,
                     DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr, &startup.StartupInfo,
                     &started) == 0) {
    failure = last_error();
  }
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  const Handle main_thread(started.hThread);
  return Handle(started.hProcess);
}

/// How a process that has ended did so, such as "exit status 1".
inline std::string describe_end_of(HANDLE process) {
  DWORD status = 0;
  GetExitCodeProcess(process, &status);
  return status == EXCEPTION_ACCESS_VIOLATION ? "an access violation" : "exit status " + std::to_string(status);
}

// The helper's own side.

/// Returns the inherited pipe. From now on a crash ends the process at once, with no dialog.
Handle begin_as_helper(const std::string& pipe_number);

/// Sends a job's answer to `run_in_child` (isolation.hpp), and ends the process.
[[noreturn]] void answer_and_exit(HANDLE pipe, const std::string& answer);

}  // namespace certa::platform

// Runs a job that may hang or crash in a helper process (helper_process.hpp), which answers through a pipe.
#include "platform/isolation.hpp"

#include <fmt/core.h>

#include <chrono>
#include <filesystem>

#include "certa/error.hpp"
#include "platform/windows/helper_process.hpp"

namespace certa::platform {
namespace {

/// A process in this job object ends when the object's handle is closed, which also happens if its owner dies.
Handle job_that_ends_with_its_handle() {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof(limits));
  return job;
}

void append_what_has_come(HANDLE pipe, std::string& text) {
  DWORD count = 0;
  if (PeekNamedPipe(pipe, nullptr, 0, nullptr, &count, nullptr) != 0 && count > 0) {
    std::string more(count, '\0');
    ReadFile(pipe, more.data(), count, &count, nullptr);
    text.append(more, 0, count);
  }
}

}  // namespace

bool can_run_in_child(bool /*would_inherit_cuda*/) {
  std::error_code unreadable;
  return std::filesystem::exists(helper_path(), unreadable);
}

Isolated run_in_child(const ChildJob& job, const std::string& argument, double seconds) {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  constexpr DWORD pipe_bytes = 64 << 10;
  std::error_code failure = CreatePipe(&reading, &writing, nullptr, pipe_bytes) == 0 ? last_error() : std::error_code();
  const Handle answers(reading);
  const Handle helpers_end(writing);
  const Handle child = failure ? nullptr : start_helper(writing, job.name, argument, failure);
  if (failure) {
    throw Error(ErrorCode::io_error, fmt::format("cannot start {}: {}", utf8_of(helper_path()), failure.message()),
                "Check that this user may run it, and that no security program blocks it.");
  }
  const Handle family = job_that_ends_with_its_handle();
  AssignProcessToJobObject(family.get(), child.get());

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (std::string text; std::chrono::steady_clock::now() < deadline;) {
    constexpr DWORD poll_milliseconds = 10;
    const bool has_ended = WaitForSingleObject(child.get(), poll_milliseconds) == WAIT_OBJECT_0;
    append_what_has_come(answers.get(), text);
    if (text.ends_with(end_of_answer)) {
      return {.end = Isolated::End::finished, .text = text.substr(0, text.size() - end_of_answer.size())};
    }
    if (has_ended) {
      return {.end = Isolated::End::crashed, .text = describe_end_of(child.get())};
    }
  }
  TerminateProcess(child.get(), 1);
  return {.end = Isolated::End::hung, .text = {}};
}

Handle begin_as_helper(const std::string& pipe_number) {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
    return TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
  });
  return Handle(ULongToHandle(std::strtoul(pipe_number.c_str(), nullptr, 10)));
}

void answer_and_exit(HANDLE pipe, const std::string& answer) {
  const std::string text = answer + std::string(end_of_answer);
  DWORD written = 0;
  WriteFile(pipe, text.data(), text.size(), &written, nullptr);
  // This skips the DLLs' own code for the end of a process, in which a faulty driver could hang.
  TerminateProcess(GetCurrentProcess(), 0);
  std::abort();
}

}  // namespace certa::platform

// Runs a job that may hang or crash in a forked child, which answers through a pipe.
#include "platform/isolation.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

#include "certa/error.hpp"

namespace certa::platform {
namespace {

[[noreturn]] void run_job_and_exit(const ChildJob& job, const std::string& argument, int pipe) {
  // The child dies with its parent. If it crashes, it leaves no core file and runs none of the program's handlers.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT}) {
    std::signal(signal, SIG_DFL);
  }
  // A child stuck in the kernel outlives SIGKILL, and must not keep the caller's pipes open.
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  try {
    const std::string answer = job.run(argument) + std::string(end_of_answer);
    _exit(write(pipe, answer.data(), answer.size()) < 0 ? 1 : 0);
  } catch (...) {
    _exit(1);
  }
}

/// Says how the child ended. The wait is limited, because a child that is stuck in the kernel never ends.
std::string reap(pid_t child) {
  constexpr int max_milliseconds = 2000;
  int status = 0;
  for (int waited = 0; waitpid(child, &status, WNOHANG) == 0 && waited < max_milliseconds; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return WIFSIGNALED(status) ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace

bool can_run_in_child(bool would_inherit_cuda) { return !would_inherit_cuda; }

Isolated run_in_child(const ChildJob& job, const std::string& argument, double seconds) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) {
    throw Error(ErrorCode::io_error, fmt::format("cannot start a child process: {}", std::strerror(errno)),
                "Raise the limits on processes and open files (ulimit -u, ulimit -n).");
  }
  if (child == 0) {
    run_job_and_exit(job, argument, ends[1]);
  }
  close(ends[1]);

  Isolated result;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (!result.text.ends_with(end_of_answer) && result.end == Isolated::End::finished) {
    constexpr int poll_milliseconds = 20;
    pollfd watched{.fd = ends[0], .events = POLLIN, .revents = 0};
    std::array<char, 4096> buffer{};
    if (std::chrono::steady_clock::now() > deadline) {
      result.end = Isolated::End::hung;
      kill(child, SIGKILL);
    } else if (poll(&watched, 1, poll_milliseconds) <= 0) {
      continue;
    } else if (const ssize_t count = read(ends[0], buffer.data(), buffer.size()); count > 0) {
      result.text.append(buffer.data(), count);
    } else {
      result.end = Isolated::End::crashed;
    }
  }
  close(ends[0]);
  const std::string cause = reap(child);
  if (result.end == Isolated::End::finished) {
    result.text.resize(result.text.size() - end_of_answer.size());
  } else {
    result.text = cause;
  }
  return result;
}

}  // namespace certa::platform

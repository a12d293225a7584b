// A quick stop ends the command from the signal's handler itself: it deletes the unfinished output files, prints
// prepared messages and exits. quick_stop.hpp says when that is allowed.
#include "platform/quick_stop.hpp"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "platform/fork.hpp"

namespace certa::platform {
namespace {

struct EnabledStop {
  QuickStop stop;
  pid_t process;
  pthread_t writing_thread;
};

/// It is null while quick stops are disabled.
std::atomic<const EnabledStop*> enabled_stop{nullptr};

/// A handler may not lock or allocate, so the list has a fixed size. A CVA, which writes the most files at a time, has
/// about ten.
std::array<std::atomic<const char*>, 64> files_to_delete{};

/// A pipe that nobody drains, or a paused terminal, must not keep the process alive. The text is then dropped.
void write_unless_stalled(int descriptor, const std::string& text) {
  constexpr int patience_milliseconds = 20;
  pollfd output{.fd = descriptor, .events = POLLOUT, .revents = 0};
  if (poll(&output, 1, patience_milliseconds) > 0) {
    [[maybe_unused]] const ssize_t written = write(descriptor, text.data(), text.size());
  }
}

/// It calls only functions that are safe in a signal's handler.
[[noreturn]] void clean_up_and_exit(const QuickStop& stop) {
  for (const std::atomic<const char*>& entry : files_to_delete) {
    if (const char* const path = entry) {
      unlink(path);
    }
  }
  // Ctrl-C also ends the other programs of a pipeline, and their closed pipes must not change the exit status.
  std::signal(SIGPIPE, SIG_IGN);
  write_unless_stalled(STDERR_FILENO, stop.standard_error);
  write_unless_stalled(STDOUT_FILENO, stop.standard_output);
  _exit(stop.exit_status);
}

}  // namespace

void enable_quick_stop(QuickStop stop) {
  enabled_stop = &made_once(
      [&] { return EnabledStop{.stop = std::move(stop), .process = getpid(), .writing_thread = pthread_self()}; });
}

void disable_quick_stop() { enabled_stop = nullptr; }

bool begin_quick_stop(int signal) {
  const EnabledStop* const enabled = enabled_stop;
  if (enabled == nullptr) {
    return false;
  }
  // The files and the messages of a child that probes the driver are its parent's.
  if (enabled->process != getpid()) {
    _exit(enabled->stop.exit_status);
  }
  // While the writing thread is in the handler, it can neither create a file nor commit one.
  if (pthread_equal(pthread_self(), enabled->writing_thread) == 0) {
    pthread_kill(enabled->writing_thread, signal);
    return true;
  }
  // A further signal must not print the messages again.
  disable_quick_stop();
  clean_up_and_exit(enabled->stop);
}

DeletedOnQuickStop::DeletedOnQuickStop(std::string path) : path_(std::move(path)) {
  if (enabled_stop == nullptr) {
    return;
  }
  for (std::atomic<const char*>& entry : files_to_delete) {
    if (const char* vacant = nullptr; entry.compare_exchange_strong(vacant, path_.c_str())) {
      entry_ = &entry;
      return;
    }
  }
}

DeletedOnQuickStop::~DeletedOnQuickStop() {
  if (entry_ != nullptr) {
    *entry_ = nullptr;
  }
}

}  // namespace certa::platform

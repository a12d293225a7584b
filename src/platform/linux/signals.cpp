// The two handlers of the signals that ask the process to stop. The command's makes a quick stop (quick_stop.hpp) or
// sets `interrupted()`. DeferredStop's, for any program, holds the signal back until the work is saved and then raises
// it again.
#include "platform/signals.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>

#include "platform/fork.hpp"
#include "platform/quick_stop.hpp"

namespace certa::platform {
namespace {

using Clock = std::chrono::steady_clock;
using Handler = void (*)(int);

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM, SIGPWR, SIGPIPE};
constexpr std::chrono::seconds time_before_second_ctrl_c(1);
constexpr int stalled_output_milliseconds = 250;

std::atomic<bool> command_was_interrupted{false};
std::atomic<int> deferred_signal{0};
std::atomic<Clock::time_point> first_ctrl_c{};

/// How many threads hold a DeferredStop, and in which process. A forked child inherits the count but not the threads.
std::atomic<int> deferring_threads{0};
std::atomic<pid_t> deferring_process{0};
thread_local int depth_on_this_thread = 0;

bool is_deferring() { return deferring_threads > 0 && deferring_process == getpid(); }

Handler handler_of(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler;
}

/// SA_RESTART is not set, so that the signal ends a blocked read or write.
void set_handler(int signal, Handler handler) {
  struct sigaction action{};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

void end_process_by(int signal) {
  set_handler(signal, SIG_DFL);
  kill(getpid(), signal);
}

/// A pipe that nobody drains, or a paused terminal, would block the next message, and with it the save. Such an output
/// is swapped for a descriptor on which every write fails at once.
void disconnect_stalled_outputs() {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (pollfd output{descriptor, POLLOUT, 0}; poll(&output, 1, stalled_output_milliseconds) == 0) {
      const int unwritable = open("/dev/null", O_RDONLY | O_CLOEXEC);
      dup2(unwritable, descriptor);
      close(unwritable);
    }
  }
}

/// Whether this is a further Ctrl-C, a second or more after the first, whose time it notes. One that follows at once is
/// more likely a repeat by `timeout` than the user's.
bool is_impatient_ctrl_c(int signal) {
  if (signal != SIGINT) {
    return false;
  }
  Clock::time_point first{};
  const bool is_first = first_ctrl_c.compare_exchange_strong(first, Clock::now());
  return !is_first && Clock::now() - first >= time_before_second_ctrl_c;
}

/// What both handlers do when they let the work stop by itself. It calls only functions that are safe in a handler.
void begin_stopping(int signal) {
  const int interrupted_errno = errno;
  if (is_impatient_ctrl_c(signal)) {
    end_process_by(signal);
  }
  if (is_deferring()) {
    disconnect_stalled_outputs();
  }
  errno = interrupted_errno;
}

/// The handler that the command installs.
void interrupt_command(int signal) {
  if (!is_deferring() && begin_quick_stop(signal)) {
    return;
  }
  command_was_interrupted = true;
  begin_stopping(signal);
}

/// The handler that a DeferredStop installs, for signals that the program has left at their default.
void defer(int signal) {
  // The signal is noted before the count is read, so that a holder who leaves at this moment cannot miss it.
  int none = 0;
  deferred_signal.compare_exchange_strong(none, signal);
  if (is_deferring()) {
    begin_stopping(signal);
  } else {
    deferred_signal = 0;
    end_process_by(signal);
  }
}

void replace_handlers(Handler from, Handler to) {
  for (const int signal : stop_signals) {
    if (handler_of(signal) == from) {
      set_handler(signal, to);
    }
  }
}

}  // namespace

void catch_interrupts() {
  for (const int signal : stop_signals) {
    // A shell starts background jobs with SIGINT ignored, yet `kill -INT` should work. What nohup ignores stays
    // ignored.
    if (signal == SIGINT || signal == SIGTERM || (signal != SIGPIPE && handler_of(signal) == SIG_DFL)) {
      set_handler(signal, interrupt_command);
    }
  }
}

void ignore_file_size_signal() { set_handler(SIGXFSZ, SIG_IGN); }

void catch_interrupts_and_closed_pipes() {
  disable_quick_stop();
  catch_interrupts();
  replace_handlers(SIG_DFL, interrupt_command);
}

void interrupt() { command_was_interrupted = true; }

bool interrupted() { return command_was_interrupted || (deferred_signal != 0 && is_deferring()); }

DeferredStop::DeferredStop() {
  const std::scoped_lock lock(process_state_mutex());
  if (deferring_process.exchange(getpid()) != getpid()) {
    // This is the first use in this process, so any counts were inherited through a fork.
    deferring_threads = 0;
    depth_on_this_thread = 0;
    deferred_signal = 0;
  }
  if (depth_on_this_thread++ == 0 && deferring_threads++ == 0) {
    replace_handlers(SIG_DFL, defer);
  }
}

DeferredStop::~DeferredStop() {
  if (const std::scoped_lock lock(process_state_mutex()); --depth_on_this_thread == 0 && --deferring_threads == 0) {
    replace_handlers(defer, SIG_DFL);
    // Process 1 of a container ignores a signal that has no handler, so it survives this, and its call then ends as
    // cancelled.
    if (const int signal = deferred_signal.exchange(0); signal != 0) {
      first_ctrl_c = Clock::time_point{};
      end_process_by(signal);
    }
  }
  // If this thread went on, its program might exit while other threads are still saving.
  while (depth_on_this_thread == 0 && deferred_signal != 0 && is_deferring()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace certa::platform

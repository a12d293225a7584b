// Signals that ask the process to stop: SIGINT, SIGTERM, SIGHUP, and those by which batch systems announce a time
// limit. On Windows they are Ctrl-C, Ctrl-Break, closing the console, signing out and shutting down.
#pragma once

namespace certa::platform {

/// For the command. From now on such a signal ends it by a quick stop if those are enabled (see quick_stop.hpp), and
/// otherwise sets `interrupted()`. Repeating it does no more, since `timeout` sends each signal twice. Only a further
/// SIGINT, a second or more after the first, ends the process.
void catch_interrupts();
/// For a command that must save its work before it ends. It also disables quick stops, and makes a write to a pipe that
/// has lost its reader count as such a signal.
void catch_interrupts_and_closed_pipes();

/// Sets `interrupted()`, as such a signal does.
void interrupt();
/// Whether a signal has asked the work to stop by itself.
bool interrupted();

/// From now on a write past the file size limit fails with an error, and does not end the process.
void ignore_file_size_signal();

/// For work that must be saved before the process ends. While any thread holds one of these, a stop signal or SIGPIPE
/// that would have ended the process sets `interrupted()` instead, and ends the process once all are destroyed. A
/// signal that the program handles or ignores is left to it.
class DeferredStop {
 public:
  DeferredStop();
  DeferredStop(const DeferredStop&) = delete;
  DeferredStop& operator=(const DeferredStop&) = delete;
  ~DeferredStop();
};

}  // namespace certa::platform

// How the command obeys Ctrl-C in any phase of its work, without that phase having to poll for it.
//
// Until a command commits its output, it has nothing that is worth keeping. So the signal's handler itself deletes the
// unfinished output, prints messages that were composed in advance, and ends the process.
#pragma once

#include <atomic>
#include <string>

namespace certa::platform {

/// What the process leaves behind when it is stopped.
struct QuickStop {
  std::string standard_output;
  std::string standard_error;
  int exit_status;
};

/// From now on, a signal that `catch_interrupts` catches ends the process in this way. Call it once, on the thread that
/// will write the output files.
void enable_quick_stop(QuickStop stop);

/// From now on such a signal only sets `interrupted()`. Call it before work that must not be left half done.
void disable_quick_stop();

/// For the signal's handler. It ends the process, or passes the signal to the thread that will. It returns false, and
/// does nothing, if quick stops are disabled.
bool begin_quick_stop(int signal);

/// While this object lives, a quick stop deletes the file at `path`. The file need not exist yet.
class DeletedOnQuickStop {
 public:
  explicit DeletedOnQuickStop(std::string path);
  DeletedOnQuickStop(const DeletedOnQuickStop&) = delete;
  DeletedOnQuickStop& operator=(const DeletedOnQuickStop&) = delete;
  ~DeletedOnQuickStop();

 private:
  std::string path_;
  /// This object's entry in the handler's list. It is null if it has none.
  std::atomic<const char*>* entry_ = nullptr;
};

}  // namespace certa::platform

// A quick stop on Windows, where the handler of Ctrl-C runs on a thread of its own beside the others. It takes a lock
// and never gives it back, so that no other thread can begin to commit a file while the process ends.
#include "platform/quick_stop.hpp"

#include <algorithm>
#include <future>
#include <list>
#include <optional>

#include "platform/fork.hpp"
#include "platform/windows/api.hpp"

namespace certa::platform {
namespace {

struct StopState {
  std::mutex mutex;
  /// It is empty while quick stops are disabled.
  std::optional<QuickStop> stop;
  std::list<const char*> files_to_delete;
};

StopState& stop_state() {
  return made_once([] { return StopState(); });
}

void write_standard(DWORD standard_handle, const std::string& text) {
  DWORD written = 0;
  WriteFile(GetStdHandle(standard_handle), text.data(), text.size(), &written, nullptr);
}

}  // namespace

void enable_quick_stop(QuickStop stop) {
  const std::scoped_lock lock(stop_state().mutex);
  stop_state().stop = std::move(stop);
}

void disable_quick_stop() {
  const std::scoped_lock lock(stop_state().mutex);
  stop_state().stop.reset();
}

bool begin_quick_stop(int /*signal*/) {
  StopState& state = stop_state();
  const std::scoped_lock lock(state.mutex);
  if (!state.stop) {
    return false;
  }
  for (const char* const path : state.files_to_delete) {
    DeleteFileW(utf16_of(path).c_str());
  }
  // A pipe that nobody drains, or a paused console, must not keep the process alive.
  constexpr std::chrono::milliseconds patience(200);
  const std::future<void> printing = std::async(std::launch::async, [&] {
    write_standard(STD_ERROR_HANDLE, state.stop->standard_error);
    write_standard(STD_OUTPUT_HANDLE, state.stop->standard_output);
  });
  printing.wait_for(patience);
  return TerminateProcess(GetCurrentProcess(), state.stop->exit_status) != 0;
}

DeletedOnQuickStop::DeletedOnQuickStop(std::string path) : path_(std::move(path)) {
  const std::scoped_lock lock(stop_state().mutex);
  stop_state().files_to_delete.push_back(path_.c_str());
}

DeletedOnQuickStop::~DeletedOnQuickStop() {
  const std::scoped_lock lock(stop_state().mutex);
  stop_state().files_to_delete.remove(path_.c_str());
}

}  // namespace certa::platform

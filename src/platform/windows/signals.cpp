// Windows's requests to stop: Ctrl-C, Ctrl-Break, closing the console, signing out and shutting down. Their handler
// runs on a thread of its own. After any but the first two, Windows ends the process as soon as the handler returns, or
// after about five seconds. So the handler then waits while the work is saved.
#include "platform/signals.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <mutex>

#include "platform/quick_stop.hpp"
#include "platform/windows/api.hpp"

namespace certa::platform {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<bool> command_catches{false};
std::atomic<bool> command_was_interrupted{false};
std::atomic<bool> stop_is_deferred{false};
std::atomic<int> deferring_holders{0};
std::atomic<Clock::time_point> first_ctrl_c{};

bool is_keystroke(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

/// Whether this is a further Ctrl-C, a second or more after the first, whose time it notes.
bool is_impatient(DWORD event) {
  Clock::time_point first{};
  return event == CTRL_C_EVENT && !first_ctrl_c.compare_exchange_strong(first, Clock::now()) &&
         Clock::now() - first >= std::chrono::seconds(1);
}

/// Returning FALSE passes the event to the next handler. The last one ends the process.
BOOL WINAPI interrupt_command(DWORD event) {
  if (deferring_holders == 0 && begin_quick_stop(static_cast<int>(event))) {
    return TRUE;
  }
  command_was_interrupted = true;
  if (!is_keystroke(event)) {
    Sleep(INFINITE);
  }
  return is_impatient(event) ? FALSE : TRUE;
}

BOOL WINAPI defer_event(DWORD event) {
  // A program such as Python handles Ctrl-C through the C runtime, which gives its handler for the value SIG_GET.
  const bool program_handles_it = event == CTRL_C_EVENT && std::signal(SIGINT, SIG_GET) != SIG_DFL;
  if (deferring_holders > 0 && !command_catches && !program_handles_it && !is_impatient(event)) {
    constexpr DWORD poll_milliseconds = 5;
    for (stop_is_deferred = true; deferring_holders > 0;) {
      Sleep(poll_milliseconds);
    }
    stop_is_deferred = false;
    first_ctrl_c = Clock::time_point{};
  }
  return FALSE;
}

}  // namespace

void catch_interrupts() {
  if (!command_catches.exchange(true)) {
    SetConsoleCtrlHandler(interrupt_command, TRUE);
  }
}

void catch_interrupts_and_closed_pipes() {
  disable_quick_stop();
  catch_interrupts();
}

void interrupt() { command_was_interrupted = true; }

bool interrupted() { return command_was_interrupted || stop_is_deferred; }

void ignore_file_size_signal() {}

DeferredStop::DeferredStop() {
  // The handler stays installed, since removing one waits for those that are running.
  static constinit std::once_flag is_installed;
  std::call_once(is_installed, SetConsoleCtrlHandler, defer_event, TRUE);
  ++deferring_holders;
}

DeferredStop::~DeferredStop() { --deferring_holders; }

}  // namespace certa::platform

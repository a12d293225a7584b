// The fork handlers and the locks of fork.hpp. The generation counts the forks that led to this process. A CallMutex is
// orphaned if a thread that the fork left behind still holds it.
#include "platform/fork.hpp"

#include <pthread.h>

#include <fstream>
#include <sstream>
#include <string>

#include "certa/error.hpp"

namespace certa::platform {
namespace {

constinit std::atomic<std::uint64_t> generation{0};
constinit std::mutex state_mutex;

// Registered when the library loads, so that it precedes every fork that could matter.
[[maybe_unused]] const int registration = pthread_atfork([] { state_mutex.lock(); }, [] { state_mutex.unlock(); },
                                                         [] {
                                                           ++generation;
                                                           state_mutex.unlock();
                                                         });

}  // namespace

std::uint64_t fork_generation() { return generation.load(std::memory_order_relaxed); }

bool is_forked_child() {
  // proc(5): the kernel's flags are the seventh field after the program's name, which is in brackets.
  constexpr unsigned forked_without_exec = 0x40;  // PF_FORKNOEXEC
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string field;
  for (int skipped = 0; skipped < 6; ++skipped) {
    fields >> field;
  }
  unsigned flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

void around_every_fork(void (*before)(), void (*after)()) { pthread_atfork(before, after, after); }

std::mutex& process_state_mutex() { return state_mutex; }

bool CallMutex::is_orphaned() {
  if (sound_in_generation_ == fork_generation()) {
    return false;
  }
  // Every thread of this process passes here before it locks, so a holder can only be one from before the fork.
  const std::scoped_lock one_at_a_time(state_mutex);
  if (sound_in_generation_ != fork_generation() && mutex_.try_lock()) {
    mutex_.unlock();
    sound_in_generation_ = fork_generation();
  }
  return sound_in_generation_ != fork_generation();
}

void CallMutex::throw_if_orphaned() {
  if (is_orphaned()) {
    throw Error(ErrorCode::forked_process,
                "this process was forked while another thread was in a call that this one must wait for, and that call "
                "cannot finish here",
                "Make a new context or sparse matrix in the child, or start workers by spawn instead of fork.");
  }
}

void CallMutex::lock() {
  throw_if_orphaned();
  mutex_.lock();
}

bool CallMutex::try_lock_for(std::chrono::milliseconds patience) {
  throw_if_orphaned();
  return mutex_.try_lock() || mutex_.try_lock_for(patience);
}

}  // namespace certa::platform

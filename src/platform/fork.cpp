// The locks of fork.hpp. A CallMutex is orphaned if a thread that a fork left behind still holds it.
#include "platform/fork.hpp"

#include "certa/error.hpp"

namespace certa::platform {

std::mutex& process_state_mutex() {
  return made_once([] { return std::mutex(); });
}

bool CallMutex::is_orphaned() {
  if (sound_in_generation_ == fork_generation()) {
    return false;
  }
  // Every thread of this process passes here before it locks, so a holder can only be one from before the fork.
  const std::scoped_lock one_at_a_time(process_state_mutex());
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

// Loads OpenBLAS, and guards the calls of it.
//
// OpenBLAS reports no failure of the system. If it cannot map a work buffer it tries again for ever, if it cannot start
// a thread it raises SIGINT or waits for that thread, and a fork during a call stops the threads that the call needs.
// Its destructor likewise stops those threads, and unmaps their buffers. So certa loads it with no threads, adds only
// those that fit, and makes forks and the process's exit wait for calls in flight.
#include "cpu/openblas.hpp"

#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "certa/error.hpp"
#include "platform/advice.hpp"
#include "platform/fork.hpp"
#include "platform/limits.hpp"
#include "platform/target.hpp"

namespace certa::cpu {
namespace {

/// BUFFER_SIZE in OpenBLAS's common_x86_64.h, and a megabyte for its padding. Each thread in a call has one such
/// buffer.
constexpr std::int64_t buffer_bytes = 129 << 20;

/// A mutex that the exiting thread keeps for good. That thread alone may still pass, since destructors that it runs
/// later may call certa. A recursive mutex would not serve, because a forked child cannot unlock one.
class Entrance {
 public:
  void lock() {
    if (!is_kept_by_this_thread) {
      mutex_.lock();
    }
  }

  void unlock() {
    if (!is_kept_by_this_thread) {
      mutex_.unlock();
    }
  }

  /// This thread must hold the lock.
  static void keep_for_good() { is_kept_by_this_thread = true; }

 private:
  static inline thread_local bool is_kept_by_this_thread = false;
  std::mutex mutex_;
};

/// Lets calls run side by side, and lets one thread wait until none is running.
class CallGate {
 public:
  /// Keeps new calls out, and waits for those in flight.
  void lock() {
    entrance_.lock();
    while (calls_ > 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
  void unlock() { entrance_.unlock(); }

  void run_alone(const std::function<void()>& call) {
    const CallOnThisThread marker;
    const std::scoped_lock alone(*this);
    call();
  }

  void run_beside_others(const std::function<void()>& call) {
    const CallOnThisThread marker;
    {
      const std::scoped_lock entering(entrance_);
      ++calls_;
    }
    const auto leave = [](std::atomic<int>* calls) { --*calls; };
    const std::unique_ptr<std::atomic<int>, decltype(leave)> leaver(&calls_);
    call();
  }

  /// Waits for the calls in flight, and keeps every other thread out for good. It does nothing in a signal handler that
  /// interrupted this thread's own call, because that call would never end.
  void close() {
    if (!is_in_call) {
      lock();
      Entrance::keep_for_good();
    }
  }

 private:
  struct CallOnThisThread {
    CallOnThisThread() { is_in_call = true; }
    ~CallOnThisThread() { is_in_call = false; }
  };

  static inline thread_local bool is_in_call = false;
  Entrance entrance_;
  std::atomic<int> calls_{0};
};

CallGate& gate() {
  return platform::made_once([] { return CallGate(); });
}

void require_room_for_a_buffer() {
  if (const auto limit = platform::mapping_limit(); limit && !platform::can_map(buffer_bytes)) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("a matrix product on the CPU needs {} MiB of address space for OpenBLAS's work buffer, and "
                            "less than that is free under this process's limit of {} MiB",
                            buffer_bytes >> 20, *limit >> 20),
                "Raise the limit (`ulimit -v` or `ulimit -d`), or release some arrays.");
  }
}

platform::Library load_openblas() {
  // The loader would report a lack of address space as a broken library.
  require_room_for_a_buffer();
  platform::Library library;
  // OpenBLAS starts a thread for each further core that it sees as it loads, so it is shown only one.
  platform::with_one_core([&] {
    library = platform::load_library({"OpenBLAS", platform::library_names.openblas, platform::advice.install_openblas,
                                      platform::preferred_folders("certa/lib")});
  });
  platform::around_every_fork([] { gate().lock(); }, [] { gate().unlock(); });
  return library;
}

/// Makes OpenBLAS map `count` buffers now, while there is known to be room. It keeps them for later calls and threads.
void map_buffers(int count) {
  void* const allocate = openblas().symbol("blas_memory_alloc");
  void* const release = openblas().symbol("blas_memory_free");
  std::vector<void*> buffers(allocate != nullptr && release != nullptr ? count : 0);
  for (void*& buffer : buffers) {
    buffer = platform::call_symbol<void*>(allocate, 0);
  }
  for (void* const buffer : buffers) {
    platform::call_symbol<void>(release, buffer);
  }
}

/// OpenBLAS has one count of threads for the whole process. Hold the gate's lock to change it.
class ThreadCount {
 public:
  bool is_set_for(int wanted) const { return wanted_ == wanted; }
  bool is_limited() const { return is_limited_; }

  void set(int wanted) {
    if (wanted_ == 0 || wanted > started_) {
      is_limited_ = platform::mapping_limit().has_value();
    }
    if (is_limited_) {
      make_room(wanted - started_);
    } else if (wanted > started_) {
      started_ += platform::startable_threads(wanted - started_);
    }
    if (void* const set_threads = openblas().symbol("openblas_set_num_threads")) {
      platform::call_symbol<void>(set_threads, std::min(wanted, started_));
    }
    wanted_ = wanted;
  }

 private:
  /// Admits up to `more` threads, which may take at most half of the free address space.
  void make_room(int more) {
    if (wanted_ == 0) {
      require_room_for_a_buffer();
      map_buffers(1);
    }
    while (more > 0 && !platform::can_map(2 * more * (buffer_bytes + platform::address_space_per_thread()))) {
      more /= 2;
    }
    if (more > 0) {
      more = platform::startable_threads(more);
      map_buffers(more + 1);
      started_ += more;
    }
  }

  /// 0 before the first call.
  std::atomic<int> wanted_{0};
  /// Whether the address space was limited when threads were last added.
  std::atomic<bool> is_limited_{false};
  /// The calling thread counts as one.
  int started_ = 1;
};

constinit ThreadCount thread_count;

}  // namespace

const platform::Library& openblas() {
  // Unlike `made_once`, this never loads twice, which would make a fork lock the gate twice.
  auto& loading = platform::made_once([] { return platform::CallMutex(); });
  static constinit std::atomic<const platform::Library*> library{nullptr};
  if (library == nullptr) {
    const std::scoped_lock lock(loading);
    if (library == nullptr) {
      library = new platform::Library(load_openblas());
    }
  }
  return *library;
}

void with_openblas(int threads, const std::function<void()>& calls) {
  openblas();
  if (!thread_count.is_set_for(threads)) {
    gate().run_alone([threads] { thread_count.set(threads); });
  }
  if (thread_count.is_limited()) {
    // Callers take turns, so that the one buffer that was mapped for a caller serves them all.
    gate().run_alone(calls);
  } else {
    gate().run_beside_others(calls);
  }
}

// As a library destructor this runs after the program's exit handlers and static destructors, which may still wait for
// threads that compute, and before the destructor of an OpenBLAS that certa loaded.
// Windows has by then ended all other threads, whose calls would be waited for in vain.
[[gnu::destructor]] void close_openblas_for_exit() {
  if (!platform::is_windows) {
    gate().close();
  }
}

}  // namespace certa::cpu

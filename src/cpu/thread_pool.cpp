// The pool of threads behind `parallel_for`. The calling thread works on its own loop, and idle threads of the pool
// join it as "helpers".
//
// OpenMP's barrier waits for every thread, and its idle threads spin for milliseconds. Beside OpenBLAS's own threads,
// or any busy process, that costs more than the work. Here a loop ends when its items are done, whoever did them, and
// idle threads soon sleep. The pool also survives a fork, which OpenMP's and TBB's do not.
#include "cpu/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/stopwatch.hpp"
#include "platform/arithmetic.hpp"
#include "platform/fork.hpp"
#include "platform/limits.hpp"
#include "platform/system.hpp"

namespace certa::cpu {
namespace {

/// An idle thread spins this long before it sleeps, which bridges the gap between two loops of one call.
constexpr double spin_seconds = 200e-6;

/// One call of `parallel_for`. Threads claim its items one at a time.
class Loop {
 public:
  Loop(const std::function<void(std::int64_t)>& body, std::int64_t count, int helpers)
      : body_(body), count_(count), free_seats_(helpers) {}

  /// Whether one more of the pool's threads may join. A loop has a seat for each helper that its caller allows.
  bool take_seat() { return next_ < count_ && free_seats_-- > 0; }

  /// Runs items until none is left to claim.
  void work() {
    for (std::int64_t i = next_++; i < count_; i = next_++) {
      try {
        body_(i);
      } catch (...) {
        // This claims all the remaining items, and counts them as finished.
        finished_ += std::max<std::int64_t>(count_ - next_.exchange(count_), 0);
        if (!has_failed_.exchange(true)) {
          failure_ = std::current_exception();
        }
      }
      ++finished_;
    }
  }

  void wait() const {
    while (finished_ < count_) {
      std::this_thread::yield();
    }
  }

  void rethrow_any_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  /// The body belongs to the caller, and is gone once all the items are finished. A helper may hold the Loop for
  /// longer.
  const std::function<void(std::int64_t)>& body_;
  std::int64_t count_;
  std::atomic<int> free_seats_;
  std::atomic<std::int64_t> next_{0};
  std::atomic<std::int64_t> finished_{0};
  std::atomic<bool> has_failed_{false};
  std::exception_ptr failure_;
};

/// A mutex that is held for a few instructions by threads that arrive together. Sleeping on it would cost more than a
/// short loop does.
class SpinLock {
 public:
  void lock() {
    while (is_held_.test_and_set(std::memory_order_acquire)) {
      while (is_held_.test(std::memory_order_relaxed)) {
        std::this_thread::yield();
      }
    }
  }
  void unlock() { is_held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag is_held_;
};

/// The pool grows to the most helpers that were ever wanted at one time, and lives as long as the process. Loops that
/// run side by side share the cores, since a helper that waits for a core holds up its whole loop.
class ThreadPool {
 public:
  /// A forked child has none of its parent's threads, and one of them may have held the lock. So it gets a new pool.
  static ThreadPool& of_this_process() {
    static constinit std::atomic<ThreadPool*> shared{nullptr};
    ThreadPool* pool = shared;
    while (pool == nullptr || pool->fork_generation_ != platform::fork_generation()) {
      auto fresh = std::make_unique<ThreadPool>();
      if (shared.compare_exchange_strong(pool, fresh.get())) {
        pool = fresh.release();
      }
    }
    return *pool;
  }

  void run(const std::shared_ptr<Loop>& loop, int helpers) {
    {
      const std::scoped_lock lock(lock_);
      open_loops_.push_back(loop);
    }
    // From here until the loop has ended nothing may throw, because helpers would call a body that no longer exists.
    ++loops_opened_;
    loops_opened_.notify_all();
    grow_to(std::min(wanted_threads_ += helpers, std::max(helpers, cores_ - 1)));
    loop->work();
    loop->wait();
    wanted_threads_ -= helpers;
    const std::scoped_lock lock(lock_);
    std::erase(open_loops_, loop);
  }

 private:
  /// Under a limit on address space, the pool's threads get a quarter of it and the work keeps the rest.
  static std::int64_t threads_that_fit() {
    return platform::mapping_limit().value_or(std::numeric_limits<std::int64_t>::max()) / 4 /
           platform::address_space_per_thread();
  }

  /// If the system refuses a thread, the pool stops growing for good, and loops use the threads that it has.
  void grow_to(int wanted) noexcept {
    for (int present = threads_; present < std::min<std::int64_t>(wanted, max_threads_); present = threads_) {
      if (!threads_.compare_exchange_strong(present, present + 1)) {
        continue;
      }
      try {
        std::thread(&ThreadPool::help, this).detach();
      } catch (const std::exception&) {
        max_threads_ = --threads_;
      }
    }
  }

  std::shared_ptr<Loop> join_a_loop() {
    const std::scoped_lock lock(lock_);
    const auto found = std::ranges::find_if(open_loops_, [](const auto& loop) { return loop->take_seat(); });
    return found == open_loops_.end() ? nullptr : *found;
  }

  [[noreturn]] void help() {
    const platform::DefaultArithmetic arithmetic;
    for (;;) {
      // The count is read before the search, so that a loop which opens after the search still ends the wait below.
      const int seen = loops_opened_;
      bool has_worked = false;
      while (const std::shared_ptr<Loop> loop = join_a_loop()) {
        loop->work();
        has_worked = true;
      }
      const base::Stopwatch idle;
      while (has_worked && loops_opened_ == seen && idle.seconds() < spin_seconds) {
      }
      loops_opened_.wait(seen);
    }
  }

  std::uint64_t fork_generation_ = platform::fork_generation();
  int cores_ = default_threads();
  SpinLock lock_;
  std::vector<std::shared_ptr<Loop>> open_loops_;
  /// Idle threads wait for this count to change.
  std::atomic<int> loops_opened_{0};
  /// The helpers that the open loops allow in all, and the threads that have been started.
  std::atomic<int> wanted_threads_{0};
  std::atomic<int> threads_{0};
  std::atomic<std::int64_t> max_threads_{threads_that_fit()};
};

}  // namespace

int default_threads() { return platform::usable_cores(); }

void parallel_for(int threads, std::int64_t count, const std::function<void(std::int64_t)>& body) {
  if (threads <= 1 || count <= 1) {
    for (std::int64_t i = 0; i < count; ++i) {
      body(i);
    }
    return;
  }
  const int helpers = static_cast<int>(std::min<std::int64_t>(threads, count)) - 1;
  const auto loop = std::make_shared<Loop>(body, count, helpers);
  ThreadPool::of_this_process().run(loop, helpers);
  loop->rethrow_any_failure();
}

}  // namespace certa::cpu

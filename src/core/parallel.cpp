// OpenMP's barrier waits for every thread, and its idle threads spin for milliseconds. Beside OpenBLAS's
// own threads, or any busy process, that cost more than the work. Here a loop ends when its items are
// done, whoever did them, and helpers soon sleep.
#include "core/parallel.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "core/stopwatch.hpp"
#include "platform/arithmetic.hpp"
#include "platform/system.hpp"

namespace certa::core {
namespace {

/// Long enough to bridge the gap between two loops of one call.
constexpr double spin_seconds = 200e-6;

struct Loop {
  const std::function<void(std::int64_t)>* body = nullptr;
  std::int64_t count = 0;
  std::atomic<int> seats{0};
  std::atomic<std::int64_t> next{0};
  std::atomic<std::int64_t> done{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;

  void work() {
    for (std::int64_t i = next++; i < count; i = next++) {
      try {
        (*body)(i);
      } catch (...) {
        if (!failed.exchange(true)) {
          failure = std::current_exception();
        }
      }
      ++done;
    }
  }
};

/// What a calling thread shares with its helpers. No loop tells them to leave.
struct Board {
  std::atomic<int> posts{0};
  std::mutex mutex;
  std::shared_ptr<Loop> loop;

  void post(std::shared_ptr<Loop> next) {
    {
      const std::scoped_lock lock(mutex);
      loop = std::move(next);
    }
    ++posts;
    posts.notify_all();
  }

  std::shared_ptr<Loop> current() {
    const std::scoped_lock lock(mutex);
    return loop;
  }
};

void help(const std::shared_ptr<Board>& board) {
  const platform::DefaultArithmetic arithmetic;
  for (;;) {
    const int seen = board->posts;
    const std::shared_ptr<Loop> loop = board->current();
    if (!loop) {
      return;
    }
    if (loop->seats-- > 0) {
      loop->work();
      for (const Stopwatch watch; board->posts == seen && watch.seconds() < spin_seconds;) {
      }
    }
    board->posts.wait(seen);
  }
}

struct Team {
  std::shared_ptr<Board> board = std::make_shared<Board>();
  int helpers = 0;

  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() { board->post(nullptr); }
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
  thread_local Team team;
  const auto loop = std::make_shared<Loop>();
  const int helpers = static_cast<int>(std::min<std::int64_t>(threads, count)) - 1;
  loop->body = &body;
  loop->count = count;
  loop->seats = helpers;
  team.board->post(loop);
  for (; team.helpers < helpers; ++team.helpers) {
    std::thread(help, team.board).detach();
  }
  loop->work();
  while (loop->done < count) {
    std::this_thread::yield();
  }
  if (loop->failure) {
    std::rethrow_exception(loop->failure);
  }
}

}  // namespace certa::core

// The thread of a CVA's repeat, and its meetings with the first run. See twin_runs.hpp.
#include "xva/engine/twin_runs.hpp"

#include "base/failed_check.hpp"
#include "platform/arithmetic.hpp"

namespace certa::xva {
namespace {

struct KeptExecutor {
  explicit KeptExecutor(const runtime::Executor& first)
      : executor(std::make_shared<runtime::Executor>(first, first.device())) {}
  std::shared_ptr<runtime::Executor> executor;
};

/// With less memory, each run needs all of it.
bool has_room_for_both(const runtime::Queue& queue) {
  constexpr std::int64_t wanted = 2'000'000'000;
  const std::int64_t limit = queue.executor().options().memory_limit;
  return (limit == 0 || limit >= wanted) && queue.available(wanted) >= wanted;
}

Error runs_differ(const runtime::Queue& queue) {
  return base::failed_check(queue.operation(), queue.device(), "two runs of the same book took different courses");
}

}  // namespace

TwinRuns::TwinRuns(const runtime::Queue& queue, std::function<void(const runtime::Queue&)> repeat)
    : queue_(queue), repeat_(std::move(repeat)), take_turns_(queue.select(true, false)) {
  executor_ = take_turns_ ? std::make_shared<runtime::Executor>(queue.executor(), Device::cpu())
                          : queue.executor().cache<KeptExecutor>().executor;
  has_thread_ = has_room_for_both(queue);
  if (!has_thread_) {
    return;
  }
  try {
    thread_ = std::thread([this] {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return state_ != Repeat::not_started; });
      if (state_ == Repeat::running) {
        lock.unlock();
        run_repeat();
      }
    });
  } catch (const std::system_error&) {
    has_thread_ = false;
  }
}

TwinRuns::~TwinRuns() {
  executor_->cancel();
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    state_ = state_ == Repeat::not_started ? Repeat::ended : state_;
  }
  changed_.notify_all();
  if (has_thread_) {
    thread_.join();
  }
  executor_->take_cancellation();
}

void TwinRuns::run_repeat() noexcept {
  try {
    const platform::DefaultArithmetic arithmetic;
    repeat_(runtime::Queue(*executor_, queue_.device(), queue_.operation()));
  } catch (...) {
    failure_ = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  state_ = Repeat::ended;
  changed_.notify_all();
}

void TwinRuns::give_chunk_budget(std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  chunk_budget_ = bytes;
  // The first run has read the book. The repeat now has the host's cores for that, while the first run has the GPU.
  if (!take_turns_ && state_ == Repeat::not_started) {
    state_ = Repeat::running;
  }
  changed_.notify_all();
}

std::int64_t TwinRuns::take_chunk_budget() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return chunk_budget_ || is_closed_; });
  if (!chunk_budget_) {
    throw runs_differ(queue_);
  }
  return *chunk_budget_;
}

void TwinRuns::await_repeat(std::unique_lock<std::mutex>& lock) {
  constexpr std::chrono::milliseconds between_polls(5);
  state_ = state_ == Repeat::not_started ? Repeat::running : state_;
  changed_.notify_all();
  while (!changed_.wait_for(lock, between_polls, [this] { return state_ != Repeat::running; })) {
    lock.unlock();
    tell_progress();
    queue_.throw_if_cancelled();
    lock.lock();
  }
  if (failure_) {
    try {
      std::rethrow_exception(failure_);
    } catch (const Error& error) {
      // The first run has accepted the input, so a refusal of it is a fault.
      if (exit_status(error.code()) == exit_status(ErrorCode::invalid_input)) {
        throw runs_differ(queue_);
      }
      throw;
    }
  }
}

void TwinRuns::give_sums(std::shared_ptr<double> sums, std::int64_t count) {
  queue_.wait();
  std::unique_lock lock(mutex_);
  std::int64_t waiting = count;
  for (const Sums& earlier : std::span(sums_).subspan(finished_)) {
    waiting += earlier.count;
  }
  if (waiting * std::int64_t{sizeof(double)} > chunk_budget_) {
    await_repeat(lock);
  }
  for (Sums& finished : std::span(sums_).first(finished_)) {
    finished.values = nullptr;
  }
  sums_.push_back({.values = std::move(sums), .count = count});
  state_ = state_ == Repeat::wants_sums ? Repeat::running : state_;
  changed_.notify_all();
  if (take_turns_) {
    await_repeat(lock);
  }
}

double* TwinRuns::take_sums(std::int64_t count) {
  // The first run frees the previous sums once they count as finished.
  runtime::Queue(*executor_, queue_.device(), queue_.operation()).wait();
  std::unique_lock lock(mutex_);
  finished_ = taken_;
  if (taken_ == sums_.size()) {
    state_ = Repeat::wants_sums;
    changed_.notify_all();
    changed_.wait(lock, [this] { return state_ == Repeat::running || is_closed_; });
  }
  if (is_closed_ || sums_[taken_].count != count) {
    throw runs_differ(queue_);
  }
  return sums_[taken_++].values.get();
}

void TwinRuns::finish() {
  if (!has_thread_) {
    run_repeat();
  }
  std::unique_lock lock(mutex_);
  await_repeat(lock);
  if (state_ != Repeat::ended || taken_ != sums_.size()) {
    throw runs_differ(queue_);
  }
  lock.unlock();
  tell_progress();
}

void TwinRuns::report_progress(bool is_repeat, std::int64_t done, std::int64_t total) {
  if (is_repeat) {
    done_by_repeat_ = done;
  } else {
    done_by_first_ = done;
    total_ = total;
  }
  if (!is_repeat || !has_thread_) {
    tell_progress();
  }
  if (is_repeat && !has_thread_) {
    queue_.throw_if_cancelled();
  }
}

void TwinRuns::tell_progress() {
  if (const std::int64_t done = (done_by_first_ + done_by_repeat_) / 2; total_ > 0 && done > told_) {
    told_ = done;
    queue_.executor().report_progress(queue_.operation(), done, total_);
  }
}

}  // namespace certa::xva

// A checked CVA is run twice, from its inputs to its results, and both runs must give the same bits. The *repeat* runs
// on a thread of its own. With a GPU the two run side by side, one step apart, and on a CPU they take turns.
//
// Most of a run's time goes into the exposure GEMM (exposure/gemm.hpp). Where its sums over paths satisfy an identity,
// the repeat does not multiply again. It takes the first run's sums, and checks them against its own weights and
// columns (exposure/sum_checks.hpp).
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/queue.hpp"

namespace certa::xva {

class TwinRuns {
 public:
  /// `queue` is the first run's. `repeat` gets a queue of its own on the same device.
  TwinRuns(const runtime::Queue& queue, std::function<void(const runtime::Queue&)> repeat);
  TwinRuns(const TwinRuns&) = delete;
  TwinRuns& operator=(const TwinRuns&) = delete;
  /// Cancels a repeat that has not finished.
  ~TwinRuns();

  /// False if memory is short, or the system refused a thread. The repeat then follows the first run, and multiplies
  /// for itself.
  bool can_share_sums() const { return has_thread_; }

  // For the first run.

  /// Gives the bytes that a chunk may use, since both runs must cut the same chunks.
  void give_chunk_budget(std::int64_t bytes);
  /// Hands over a chunk's sums, once the device has finished them. The first run may get ahead of the repeat, until the
  /// waiting sums fill a chunk's budget.
  void give_sums(std::shared_ptr<double> sums, std::int64_t count);
  /// Waits for the repeat, and throws if that failed.
  void finish();

  // For the repeat.

  std::int64_t take_chunk_budget();
  /// The sums of the next chunk. They last until the next call.
  double* take_sums(std::int64_t count);

  // For both.

  /// The user is told the mean of the two runs' progress, on the first run's thread.
  void report_progress(bool is_repeat, std::int64_t done, std::int64_t total);

 private:
  void run_repeat() noexcept;
  /// Lets the repeat run until it wants sums or has ended. The user may cancel meanwhile.
  void await_repeat(std::unique_lock<std::mutex>& lock);
  void tell_progress();

  const runtime::Queue& queue_;
  std::function<void(const runtime::Queue&)> repeat_;
  /// A GPU's is kept by the context, since a stream and its pinned memory are slow to make.
  std::shared_ptr<runtime::Executor> executor_;
  const bool take_turns_;
  bool has_thread_ = true;

  std::mutex mutex_;
  std::condition_variable changed_;
  enum class Repeat { not_started, running, wants_sums, ended } state_ = Repeat::not_started;
  /// Whether the first run has no more sums to give.
  bool is_closed_ = false;
  std::optional<std::int64_t> chunk_budget_;
  struct Sums {
    std::shared_ptr<double> values;
    std::int64_t count;
  };
  /// The sums of each chunk so far, and how many of them the repeat has taken and has finished with.
  std::vector<Sums> sums_;
  std::size_t taken_ = 0, finished_ = 0;
  std::exception_ptr failure_;

  std::atomic<std::int64_t> done_by_repeat_ = 0;
  std::int64_t done_by_first_ = 0, total_ = 0, told_ = -1;
  std::thread thread_;
};

}  // namespace certa::xva

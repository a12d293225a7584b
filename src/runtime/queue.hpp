// The seam between the capabilities and the devices. All of a call's memory, loops, kernels and checks pass through one
// Queue, so a capability's shared code is the same for the CPU and for a GPU.
#pragma once

#include <algorithm>
#include <optional>
#include <thread>
#include <vector>

#include "cuda/stream.hpp"
#include "runtime/arrays.hpp"
#include "runtime/check_result.hpp"
#include "runtime/checked_run.hpp"
#include "runtime/deferred_checks.hpp"
#include "runtime/task.hpp"

namespace certa::runtime {

/// A new random number on each call. Checks seed their random weights with it.
std::uint64_t fresh_seed();

/// Whether a queue stops when its context is cancelled. Work that must not be left half done ignores that, such as the
/// copy into a caller's output.
enum class Cancellation { honoured, ignored };

/// How Queue::for_slices cuts up work: the size of the first slice, which must be short on the slowest device, and the
/// largest size.
struct Slicing {
  std::int64_t first;
  std::int64_t largest;
  /// False for one step among many, whose caller reports the progress of the whole.
  bool reports_progress = true;
};

/// An ordered queue of work on one device, for one operation.
///
/// On a GPU the host runs ahead. `wait`, `read`, `download` and `reduce` wait for the device, and
/// verify that every kernel launched so far has run. Sliced work waits too, between its slices. On the CPU each call
/// completes before it returns.
///
/// Long work is cut into slices of about 50 ms, which keeps a display's watchdog quiet. Any call that does work may
/// throw `cancelled` between two slices. Only the thread that made a queue may use its GPU.
class Queue {
 public:
  static constexpr double slice_seconds = 0.05;

  /// `device` is the CPU or the executor's own GPU. `operation` is the function that the user called, for messages.
  Queue(Executor& executor, Device device, std::string_view operation,
        Cancellation cancellation = Cancellation::honoured);

  Executor& executor() const { return executor_; }
  Device device() const { return on_gpu() ? executor_.device() : Device::cpu(); }
  std::string_view operation() const { return operation_; }
  int threads() const { return executor_.threads(); }

  /// A capability calls this in one place, to choose between the two implementations of its kernel interface.
  template <class T>
  T select(T for_cpu, T for_cuda) const {
    return on_gpu() ? for_cuda : for_cpu;
  }

  // Memory. Pointers are to the queue's device, except the host's side of an upload or a download.

  /// The bytes that may still be allocated, which on the CPU are unlimited. Asking the driver is slow, so it is asked
  /// only if `wanted` is large.
  std::int64_t available(std::int64_t wanted) const;
  /// These two return uninitialised memory.
  std::shared_ptr<void> allocate(std::int64_t bytes) const;
  Array array(DType dtype, Shape shape) const;
  void zero(void* data, std::int64_t bytes) const;
  void copy(void* to, const void* from, std::int64_t bytes) const;
  /// These two return the checksum of the bytes on the host, if the queue is on a GPU and checks, and otherwise 0.
  std::uint64_t upload(void* to, const void* from_host, std::int64_t bytes) const;
  std::uint64_t download(void* to_host, const void* from, std::int64_t bytes) const;
  template <class T>
  T read(const T* from) const {
    return on_gpu() ? stream().read(from) : *from;
  }
  /// It does nothing while checks are deferred (deferred_checks.hpp), because their owner waits later.
  void wait() const;

  // Work on the queue's device. See task.hpp for tasks and reductions.

  /// Runs `task(i)` for each i below `count`. `cost` estimates the operations of one item, and sets how many items go
  /// into a GPU's first slice or into one host thread's range.
  template <class Task>
  void run(const Task& task, std::int64_t count, std::int64_t cost) const;

  /// Merges `task(i)` for each i below `count`, in an order that depends only on `count` and the kind of device.
  template <class Task>
  typename Task::Value reduce(const Task& task, std::int64_t count) const {
    using Value = typename Task::Value;
    return on_gpu() && count > 0 ? read<Value>(launch_reduction(task, count).get()) : reduce_on_host(task, count);
  }

  /// Calls `run(begin, count)` over the items below `total`, and waits for each slice but the last. The time that a
  /// slice took sets the size of the next.
  void for_slices(std::int64_t total, Slicing slicing,
                  const std::function<void(std::int64_t, std::int64_t)>& run) const;

  /// Throws `cancelled` if the context has been cancelled. It is cheap enough for a loop to call every few
  /// microseconds, and does nothing on any thread but the one that made the queue.
  void throw_if_cancelled() const;

  // Work on the host's threads, whatever the device. An exception or a cancellation skips the items not yet begun.

  /// Calls `body(i)` for each i below `count`. One item should take between some microseconds and 50 ms.
  void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& body) const;

  /// For items that are too short for `parallel_for`. It calls `body(begin, end)` for non-empty ranges of them, and
  /// `cost` is as in `run`.
  template <class Body>
  void for_ranges(std::int64_t count, std::int64_t cost, const Body& body) const;

  /// The same, but calls `body(i)` for each item.
  template <class Body>
  void for_each(std::int64_t count, std::int64_t cost, const Body& body) const {
    for_ranges(count, cost, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        body(i);
      }
    });
  }

  // Work on a GPU, for a capability's cuda/ folder. See cuda/kernel.hpp for kernels.

  cuda::Stream& stream() const { return executor_.stream(); }

  template <class Arguments>
  void launch(cuda::Grid grid, const Arguments& arguments) const {
    stream().launch(cuda::kernel_for<Arguments>(), grid, arguments);
  }
  template <class Arguments>
  void launch(const cuda::Kernel<Arguments>& kernel, cuda::Grid grid, const Arguments& arguments) const {
    stream().launch(kernel, grid, arguments);
  }

  /// Calls `launch_blocks(first, count)` for slices of a grid of `blocks`, each of which costs about `block_cost`
  /// operations.
  void for_block_slices(std::int64_t blocks, std::int64_t block_cost,
                        const std::function<void(std::int64_t, std::int64_t)>& launch_blocks) const;

  // Checks.

  bool checks() const { return executor_.options().check != Check::off; }

  /// The report of an attempt whose check has found nothing yet. Its residual is a fraction of its bound.
  AttemptReport begin_report(std::string method, std::string check) const;

  /// If checks are being deferred, this hands over a check's finding and returns true. The caller then goes on as if
  /// the check had passed. `judge(finding)` gives a CheckResult later, so it must hold copies of what it needs.
  template <class Finding, class Judge>
  bool try_to_defer(const Finding* finding, const Judge& judge) const;

  /// Returns `judge` of a finding in the device's memory, or of the value of a reduction, unless that is deferred.
  template <class Finding, class Judge>
  CheckResult verdict(const Finding* finding, const Judge& judge) const {
    return try_to_defer(finding, judge) ? CheckResult{} : judge(read(finding));
  }
  template <class Task, class Judge>
  CheckResult verdict(const Task& task, std::int64_t count, const Judge& judge) const {
    return on_gpu() && count > 0 ? verdict(launch_reduction(task, count).get(), judge)
                                 : judge(reduce_on_host(task, count));
  }

  /// The checksums of what kernels found in memory, less those of what should be there. See seal.hpp.
  math::SharedSum read_balance() const;
  /// A few zeroed words on the device, for checksums. They do not count against the memory limit.
  std::shared_ptr<std::uint64_t> zeroed_words(int count) const;
  void run(std::span<const cuda::ChecksumJob> jobs) const;
  /// Fails the operation's check, with `finding` as the cause, unless `holds`.
  void require_that(bool holds, std::string_view finding) const;

 private:
  bool on_gpu() const { return scope_.has_value(); }
  bool may_be_cancelled_here() const;
  bool defers_checks() const {
    return executor_.deferred_checks != nullptr && executor_.deferred_checks->device() == device();
  }
  /// Returns the place of the result in the GPU's memory.
  template <class Task>
  std::shared_ptr<const typename Task::Value> launch_reduction(const Task& task, std::int64_t count) const;
  template <class Task>
  typename Task::Value reduce_on_host(const Task& task, std::int64_t count) const;
  /// Calls `transfer(offset, size)` for pieces that are short enough to be cancelled between.
  void transfer_in_pieces(std::int64_t bytes, const std::function<void(std::int64_t, std::int64_t)>& transfer) const;

  Executor& executor_;
  std::string_view operation_;
  Cancellation cancellation_;
  std::thread::id owner_ = std::this_thread::get_id();
  /// Keeps the GPU current on this thread. It is empty for a queue on the CPU.
  std::optional<cuda::Scope> scope_;
};

template <class Task>
void Queue::run(const Task& task, std::int64_t count, std::int64_t cost) const {
  if (!on_gpu()) {
    return for_each(count, cost, task);
  }
  constexpr std::int64_t threads = cuda::kernel_for<TaskSlice<Task>>().threads;
  for_block_slices((count + threads - 1) / threads, cost * threads, [&](std::int64_t first, std::int64_t blocks) {
    launch({.blocks = static_cast<unsigned>(blocks), .threads = threads},
           TaskSlice<Task>{.task = task, .begin = first * threads, .end = std::min(count, (first + blocks) * threads)});
  });
}

template <class Body>
void Queue::for_ranges(std::int64_t count, std::int64_t cost, const Body& body) const {
  // A range takes some tens of microseconds, which hides the cost of handing it to a thread.
  constexpr std::int64_t operations_per_range = 1 << 16;
  const std::int64_t length = std::max<std::int64_t>(operations_per_range / std::max<std::int64_t>(cost, 1), 1);
  const auto run_range = [&](std::int64_t range) { body(range * length, std::min(count, (range + 1) * length)); };
  if (count > length) {
    parallel_for((count + length - 1) / length, run_range);
  } else if (count > 0) {
    throw_if_cancelled();
    run_range(0);
  }
}

template <class Finding, class Judge>
bool Queue::try_to_defer(const Finding* finding, const Judge& judge) const {
  if (!defers_checks()) {
    return false;
  }
  executor_.deferred_checks->add(*this, finding, sizeof(Finding), [judge](const void* bytes) {
    Finding copy;
    std::memcpy(&copy, bytes, sizeof(Finding));
    return judge(copy);
  });
  return true;
}

template <class Task>
std::shared_ptr<const typename Task::Value> Queue::launch_reduction(const Task& task, std::int64_t count) const {
  using Value = typename Task::Value;
  constexpr std::int64_t min_items_per_block = 1024;
  constexpr std::int64_t max_blocks = 2048;
  const int blocks = static_cast<int>(std::min((count + min_items_per_block - 1) / min_items_per_block, max_blocks));
  // Each block has a slot for its partial result, and the last slot takes their total (see ReductionStep).
  const std::shared_ptr<void> memory = allocate((blocks + 1) * sizeof(Value));
  ReductionStep<Task> step{
      .task = task, .count = count, .partials = static_cast<Value*>(memory.get()), .partials_to_merge = 0};
  throw_if_cancelled();
  launch({.blocks = static_cast<unsigned>(blocks), .threads = reduction_threads}, step);
  if (blocks > 1) {
    step.partials_to_merge = blocks;
    launch({.blocks = 1, .threads = reduction_threads}, step);
  }
  return {memory, step.partials + step.partials_to_merge};
}

/// The merges form a tree of three levels: 256 items into a run, 256 runs into a piece, which one thread computes, and
/// the pieces in order. `reduction_depth` (task.hpp) relies on these sizes.
template <class Task>
typename Task::Value Queue::reduce_on_host(const Task& task, std::int64_t count) const {
  using Value = typename Task::Value;
  constexpr std::int64_t run_length = 256;
  constexpr std::int64_t piece_length = run_length * run_length;
  std::vector<Value> pieces((count + piece_length - 1) / piece_length);
  parallel_for(std::ssize(pieces), [&](std::int64_t piece) {
    const std::int64_t piece_end = std::min(count, (piece + 1) * piece_length);
    for (std::int64_t begin = piece * piece_length; begin < piece_end; begin += run_length) {
      Value run_total{};
      for (std::int64_t i = begin, end = std::min(count, begin + run_length); i < end; ++i) {
        run_total.merge(task(i));
      }
      pieces[piece].merge(run_total);
    }
  });
  Value total{};
  for (const Value& piece : pieces) {
    total.merge(piece);
  }
  if constexpr (requires { task.deposit(total); }) {
    task.deposit(total);
  }
  return total;
}

}  // namespace certa::runtime

// Memory and sliced loops on either back end.
#pragma once

#include <span>
#include <utility>

#include "cpu/host_memory.hpp"
#include "cpu/thread_pool.hpp"
#include "runtime/arena.hpp"
#include "runtime/queue.hpp"
#include "xva/kernel_list.hpp"

namespace certa::xva {

/// Calls `body(i)` on the host's threads, `block` at a time. Of its exceptions, the one with the lowest i is thrown.
template <class Body>
void for_blocks(int threads, std::int64_t count, std::int64_t block, const Body& body) {
  std::vector<std::exception_ptr> errors((count + block - 1) / block);
  cpu::parallel_for(threads, std::ssize(errors), [&](std::int64_t piece) {
    try {
      for (std::int64_t i = piece * block; i < std::min(count, (piece + 1) * block); ++i) {
        body(i);
      }
    } catch (...) {
      errors[piece] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) {
      std::rethrow_exception(error);
    }
  }
}

/// Uninitialised.
template <class T>
std::shared_ptr<T[]> host_array(std::int64_t count) {
  return std::static_pointer_cast<T[]>(cpu::allocate_on_host(count * sizeof(T)));
}

using runtime::Arena;

/// `cost` is about the floating-point operations of one item.
class Runner {
 public:
  explicit Runner(const runtime::Queue& queue) : queue_(queue) {}
  const runtime::Queue& queue() const { return queue_; }
  int threads() const { return queue_.executor().threads(); }

  template <class Task>
  void run(const Task& task, std::int64_t count, std::int64_t cost) const {
    queue_.on_gpu() ? on_gpu(task, count, cost) : on_cpu(task, count, cost);
  }

  /// For a task whose items are rows of `row_items` each. The CPU takes a row at a time, on SIMD lanes.
  template <class Task>
  void run_rows(const Task& task, std::int64_t rows, std::int64_t row_items, std::int64_t cost) const {
    if (queue_.on_gpu()) {
      on_gpu(task, rows * row_items, cost);
    } else {
      on_cpu([&](std::int64_t row) { run_row_on_lanes(task, row); }, rows, cost * row_items / 4);
    }
  }

  template <class Task>
  void on_gpu(const Task& task, std::int64_t count, std::int64_t cost) const {
    queue_.run(task, count, cost);
  }

  template <class Task>
  void on_cpu(const Task& task, std::int64_t count, std::int64_t cost) const {
    in_slices(count, cost, [&](std::int64_t first, std::int64_t items) {
      queue_.for_each(items, cost, [&](std::int64_t item) { task(first + item); });
    });
  }

  /// A unit is a block on the GPU, and an item on the CPU.
  void in_slices(std::int64_t units, std::int64_t cost,
                 const std::function<void(std::int64_t, std::int64_t)>& slice) const {
    // The first slice suits the slowest card.
    const std::int64_t first = queue_.on_gpu() ? std::max<std::int64_t>(10'000'000'000 / cost, 128)
                                               : std::max<std::int64_t>(50'000'000 / cost, 4) * threads();
    queue_.for_slices(units, {first, std::int64_t{1} << 30, false}, slice);
  }

 private:
  const runtime::Queue& queue_;
};

}  // namespace certa::xva

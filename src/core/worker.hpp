// One device's memory and loops, so that a capability is written once for the CPU and the GPU.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/arrays.hpp"
#include "core/checked_run.hpp"
#include "core/parallel.hpp"
#include "core/task.hpp"
#include "cuda/stream.hpp"

namespace certa::core {

/// A new random number on each call.
std::uint64_t fresh_seed();

class Worker {
 public:
  /// `kernels` holds the kernels of the tasks that it will run.
  Worker(Executor& executor, Device device, std::string_view operation, const Embedded& kernels);

  Executor& executor() const { return executor_; }
  bool on_gpu() const { return scope_.has_value(); }
  Device device() const { return on_gpu() ? executor_.device() : Device::cpu(); }
  bool checks() const { return executor_.options().check != Check::off; }
  /// The bytes that it may still allocate. Asking the driver is slow, so it asks only if `wanted` is large.
  std::int64_t available(std::int64_t wanted) const;

  /// Uninitialised memory on its device.
  std::shared_ptr<void> allocate(std::int64_t bytes) const;
  Array array(DType dtype, Shape shape) const;
  void zero(void* data, std::int64_t bytes) const;
  void upload(void* to, const void* from, std::int64_t bytes) const;
  void download(void* to, const void* from, std::int64_t bytes) const;
  /// Within its device.
  void copy(void* to, const void* from, std::int64_t bytes) const;
  void wait() const;

  template <class T>
  T read(const T* from) const {
    return on_gpu() ? executor_.stream().read(from) : *from;
  }

  /// Runs `task(i)` for each i below `count`. `weight` is about the operations of one, for sharing out threads.
  template <class T = void, class Task>
  void run(const Task& task, std::int64_t count, std::int64_t weight) const {
    if (on_gpu() && count > 0) {
      launch<T>(Task::name, cuda::Grid::covering(count, 256), TaskLaunch<Task>{task, count});
    } else {
      for_each(count, weight, task);
    }
  }

  /// The same on the host's threads, whatever its device.
  template <class Task>
  void for_each(std::int64_t count, std::int64_t weight, const Task& task) const {
    for_ranges(count, weight, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        task(i);
      }
    });
  }

  /// Likewise, but calls `body(begin, end)` once for each share. None is empty.
  template <class Body>
  void for_ranges(std::int64_t count, std::int64_t weight, const Body& body) const {
    const std::int64_t share = std::max<std::int64_t>((1 << 16) / std::max<std::int64_t>(weight, 1), 1);
    const auto run_share = [&](std::int64_t piece) { body(piece * share, std::min(count, (piece + 1) * share)); };
    if (count > 0) {
      count <= share ? run_share(0) : parallel_for(executor_.threads(), (count + share - 1) / share, run_share);
    }
  }

  /// Merges `task(i)` for each i below `count`, in an order that depends only on `count` and the back end.
  template <class T = void, class Task>
  typename Task::Value reduce(const Task& task, std::int64_t count) const {
    using Value = typename Task::Value;
    if (!on_gpu() || count == 0) {
      return reduce_on_host(task, count);
    }
    const int blocks = static_cast<int>(std::min<std::int64_t>((count + 1023) / 1024, 2048));
    const std::shared_ptr<void> memory = allocate((blocks + 1) * sizeof(Stamped<Value>));
    ReductionLaunch<Task> arguments{task, count, static_cast<Stamped<Value>*>(memory.get()), fresh_seed() | 1, 0};
    launch<T>(Task::name, {static_cast<unsigned>(blocks), reduction_threads}, arguments);
    if (blocks > 1) {
      arguments.partials_to_merge = blocks;
      launch<T>(Task::name, {1, reduction_threads}, arguments);
    }
    const Stamped<Value> total = read(arguments.partials + arguments.partials_to_merge);
    require_that(total.stamp == arguments.stamp * blocks, "a kernel did not run");
    return total.value;
  }

  /// T, unless it is void, picks the kernel for that element type.
  template <class T = void, class Arguments>
  void launch(const char* name, cuda::Grid grid, const Arguments& arguments) const {
    std::string full_name =
        kernel_name(name, std::is_void_v<T> ? 0 : math::type_letter<std::conditional_t<std::is_void_v<T>, float, T>>);
    executor_.stream().launch(cuda::Kernel<Arguments>{&kernels_, std::move(full_name)}, grid, arguments);
  }

  /// Fails the check of the operation in hand unless `holds`.
  void require_that(bool holds, std::string_view otherwise) const;

 private:
  static std::string kernel_name(const char* name, char type_letter);

  template <class Task>
  typename Task::Value reduce_on_host(const Task& task, std::int64_t count) const {
    using Value = typename Task::Value;
    constexpr std::int64_t run = 256;
    std::vector<Value> partials((count + run * run - 1) / (run * run));
    parallel_for(executor_.threads(), std::ssize(partials), [&](std::int64_t piece) {
      for (std::int64_t i = piece * run * run; i < std::min(count, (piece + 1) * run * run);) {
        Value part{};
        for (const std::int64_t end = std::min(count, i + run); i < end; ++i) {
          part.merge(task(i));
        }
        partials[piece].merge(part);
      }
    });
    Value total{};
    for (const Value& partial : partials) {
      total.merge(partial);
    }
    return total;
  }

  std::string_view operation_;
  Executor& executor_;
  const Embedded& kernels_;
  std::optional<cuda::Scope> scope_;
};

/// Folds one more part's findings into a verdict.
void add_findings(Verdict& verdict, const Findings& findings);

/// A verdict whose residuals are fractions of their bounds, before anything is found.
Verdict open_verdict(const Worker& worker, std::string method, std::string check);

/// Throws unless `dtype` is one of the four floating-point types.
void require_floating(std::string_view operation, DType dtype);

/// Calls `visit(T{})` with the element type of such a `dtype`.
template <class Visit>
auto visit_floating(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::float32: return visit(float{});
    case DType::float64: return visit(double{});
    case DType::complex64: return visit(math::StoredComplex<float>{});
    default: return visit(math::StoredComplex<double>{});
  }
}

}  // namespace certa::core

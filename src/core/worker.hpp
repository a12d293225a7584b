// One device's memory and loops, so that a capability is written once for the CPU and the GPU.
#pragma once

#include <algorithm>
#include <optional>

#include "core/arrays.hpp"
#include "core/checked_run.hpp"
#include "core/parallel.hpp"
#include "core/task.hpp"
#include "cuda/stream.hpp"

namespace certa::core {

class Worker {
 public:
  /// `kernels` holds the kernels of the tasks that it will run.
  Worker(Executor& executor, Device device, std::string_view operation, const Embedded& kernels);

  Executor& executor() const { return executor_; }
  bool on_gpu() const { return scope_.has_value(); }
  bool checks() const { return executor_.options().check != Check::off; }
  /// The bytes that it may still allocate. Asking the driver is slow, so it asks only if `wanted` is large.
  std::int64_t available(std::int64_t wanted) const;

  /// Uninitialised memory on its device.
  std::shared_ptr<void> allocate(std::int64_t bytes) const;
  void zero(void* data, std::int64_t bytes) const;
  void upload(void* to, const void* from, std::int64_t bytes) const;
  void download(void* to, const void* from, std::int64_t bytes) const;
  void wait() const;

  template <class T>
  T read(const T* from) const {
    return on_gpu() ? executor_.stream().read(from) : *from;
  }

  /// Runs `task(i)` for each i below `count`. `weight` is about the operations of one, for sharing out threads.
  template <class T, class Task>
  void run(const Task& task, std::int64_t count, std::int64_t weight) const {
    if (on_gpu() && count > 0) {
      launch<T>(Task::name, cuda::Grid::covering(count, 256), TaskLaunch<Task>{task, count});
      return;
    }
    const std::int64_t chunk = std::max<std::int64_t>((1 << 16) / std::max<std::int64_t>(weight, 1), 1);
    const auto run_chunk = [&](std::int64_t piece) {
      for (std::int64_t i = piece * chunk; i < std::min(count, (piece + 1) * chunk); ++i) {
        task(i);
      }
    };
    count <= chunk ? run_chunk(0) : parallel_for(executor_.threads(), (count + chunk - 1) / chunk, run_chunk);
  }

  template <class T, class Arguments>
  void launch(const char* name, cuda::Grid grid, const Arguments& arguments) const {
    executor_.stream().launch(
        cuda::Kernel<Arguments>{&kernels_, std::string("certa_") + name + '_' + math::type_letter<T>}, grid, arguments);
  }

 private:
  Executor& executor_;
  const Embedded& kernels_;
  std::optional<cuda::Scope> scope_;
};

/// A new random number on each call.
std::uint64_t fresh_seed();

/// Folds one more part's findings into a verdict.
void add_findings(Verdict& verdict, const Findings& findings);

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

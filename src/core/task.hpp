// A task is a struct with a `name` and an `operator()(index)`, which Worker runs on either back end.
#pragma once

#include <atomic>

#include "core/element.hpp"

namespace certa::core {

/// Returns the count before.
CERTA_INLINE std::uint64_t count_one(std::uint64_t& counter) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<unsigned long long*>(&counter), 1);
#else
  return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed);
#endif
}

/// `value` is not NaN, and `largest` is not negative.
CERTA_INLINE void raise_to(double& largest, double value) {
#ifdef __CUDA_ARCH__
  if (value > largest) {  // Positive doubles are ordered as their bits are.
    atomicMax(reinterpret_cast<long long*>(&largest), __double_as_longlong(value));
  }
#else
  const std::atomic_ref shared(largest);
  for (double seen = shared.load(std::memory_order_relaxed);
       value > seen && !shared.compare_exchange_weak(seen, value);) {
  }
#endif
}

/// What a check found over its rows or members. All zeros means that it never ran.
struct Findings {
  /// The largest residual over its bound. Above 1, the check has failed.
  double worst;
  std::uint64_t inconclusive;
  /// Set for the last item.
  std::uint64_t finished;

  /// A residual that is not a number fails.
  CERTA_INLINE void record(double residual, double bound) {
    raise_to(worst, residual <= bound ? (residual > 0 ? residual / bound : 0)
                                      : math::fmax(math::fmin(residual / bound, 1e300), 1.01));
  }
};

template <class Task>
struct TaskLaunch {
  Task task;
  std::int64_t count;
};

// A reduction is a task that returns a `Value`. That has a `merge(other)`, and is neutral when all zeros.

/// The stamps add up to a known total only if every block ran.
template <class Value>
struct Stamped {
  Value value;
  std::uint64_t stamp;

  CERTA_INLINE void merge(const Stamped& other) {
    value.merge(other.value);
    stamp += other.stamp;
  }
};

/// Each block leaves a partial result. A second launch of one block merges them into the slot after the last.
template <class Task>
struct ReductionLaunch {
  Task task;
  std::int64_t count;
  Stamped<typename Task::Value>* partials;
  std::uint64_t stamp;
  int partials_to_merge;
};

inline constexpr int reduction_threads = 256;

/// The longest chain of merges in a reduction of `count` values, on either back end.
CERTA_INLINE std::int64_t reduction_depth(std::int64_t count) { return count < 512 ? count : 512 + count / 65536; }

}  // namespace certa::core

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
/// Defines a task's kernel for one element type, and for all four.
#define CERTA_TASK_KERNEL(name, Task)                                                                           \
  extern "C" __global__ void certa_##name(const __grid_constant__ certa::core::TaskLaunch<Task> launch) {       \
    if (const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; index < launch.count) { \
      launch.task(index);                                                                                       \
    }                                                                                                           \
  }
#define CERTA_FOR_EACH_REAL(DEFINE, name, Task) \
  DEFINE(name##_s, Task<float>)                 \
  DEFINE(name##_d, Task<double>)
#define CERTA_FOR_EACH_TYPE(DEFINE, name, Task)             \
  CERTA_FOR_EACH_REAL(DEFINE, name, Task)                   \
  DEFINE(name##_c, Task<certa::math::StoredComplex<float>>) \
  DEFINE(name##_z, Task<certa::math::StoredComplex<double>>)
/// Defines a kernel that passes its one argument to a device function. The rest are its launch bounds.
#define CERTA_KERNEL(name, Launch, function, ...)                                                                 \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) certa_##name(const __grid_constant__ Launch launch) { \
    function(launch);                                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

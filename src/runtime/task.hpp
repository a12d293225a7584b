// Tasks: loops that are written once, and that a Queue runs as a kernel or on the host's threads.
//
// A task is a struct that holds a loop's operands, and whose `CERTA_INLINE operator()(std::int64_t index) const` is the
// loop's body. A reduction is a task that returns a `Value`. That type has a `merge(other)`, and all zeros is its
// neutral element. A reduction may also have a `deposit(value)`, which is called once for each of some parts that
// make up the whole, to add checksums that it has gathered to a SharedSum. To run on a GPU, each needs a line in its
// capability's kernel_list.hpp.
#pragma once

#include <utility>

#include "cuda/kernel.hpp"
#include "math/checksum.hpp"
#include "math/element.hpp"

namespace certa::runtime {

/// The arguments of a kernel that runs the task for each index from `begin` up to `end`.
template <class Task>
struct TaskSlice {
  static constexpr bool trusts_uploads = true;
  static constexpr bool may_start_early = true;

  Task task;
  std::int64_t begin;
  std::int64_t end;
};

/// The arguments of a reduction's two launches. In the first, each block leaves a partial result. The second has one
/// block, which merges the first `partials_to_merge` of those into the slot after them.
template <class Task>
struct ReductionStep {
  static constexpr bool trusts_uploads = true;
  static constexpr bool may_start_early = true;

  Task task;
  std::int64_t count;
  typename Task::Value* partials;
  int partials_to_merge;
};

/// Stores `task(i)` as element i of an array, and takes its checksum away from a balance (runtime::fill in seal.hpp).
template <class Task>
struct Fill {
  using Element = decltype(std::declval<Task>()(0));

  Task task;
  Element* elements;
  math::SharedSum balance;

  /// Returns the element's term of the checksum.
  CERTA_INLINE std::uint64_t store(std::int64_t index) const {
    const Element element = task(index);
    elements[index] = element;
    return math::checksum_term(element, index);
  }
  CERTA_INLINE void operator()(std::int64_t index) const { balance.add(-store(index)); }
};

inline constexpr int task_threads = 256;
inline constexpr int reduction_threads = 256;

/// A bound on the longest chain of merges in a reduction of `count` values, for error bounds. The host chains 256
/// items, then 256 such runs, and then one total for every 65536 items. A GPU's chain is no longer.
CERTA_INLINE std::int64_t reduction_depth(std::int64_t count) { return count < 512 ? count : 512 + count / 65536; }

#ifdef __CUDACC__
template <class Task>
__device__ __forceinline__ void run_task(const TaskSlice<Task>& slice) {
  const std::int64_t index = slice.begin + std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < slice.end) {
    slice.task(index);
  }
}
#endif

}  // namespace certa::runtime

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
/// Lists the kernel through which Queue::run runs a task.
#define CERTA_TASK_KERNEL(name, Task)                                                                                  \
  CERTA_DEFINE_KERNEL(name, certa::runtime::TaskSlice<Task>, certa::runtime::run_task, certa::runtime::task_threads, ) \
  CERTA_LIST_BY_TYPE(name, certa::runtime::TaskSlice<Task>)

/// The same for a task that runtime::fill runs.
#define CERTA_FILL_KERNEL(name, Task) CERTA_TASK_KERNEL(name, certa::runtime::Fill<Task>)

/// The same with launch bounds: the threads of a block, and the blocks that should fit on a multiprocessor together.
#define CERTA_TUNED_TASK_KERNEL(name, Task, threads, blocks) \
  CERTA_KERNEL(name, certa::runtime::TaskSlice<Task>, certa::runtime::run_task, threads, blocks)

/// Lists the kernel through which Queue::reduce runs a reduction. The .cu file must include runtime/reduction.cuh.
#define CERTA_REDUCTION_KERNEL(name, Task) \
  CERTA_KERNEL(name, certa::runtime::ReductionStep<Task>, certa::runtime::reduce, certa::runtime::reduction_threads, 4)
// NOLINTEND(bugprone-macro-parentheses)

// Puts a plan's kernels and calls into steps. Small work that is independent shares its launches and its checks. Large
// kernels that follow one another row by row, as in a softmax, find their rows still in the cache.
#pragma once

#include "arrays/lazy/evaluate/plan.hpp"

namespace certa::arrays::lazy {

/// Kernels or calls that are queued together.
struct Step {
  enum class Kind {
    /// None of them reads what another writes.
    independent_kernels,
    /// Each needs only its own row of what the earlier ones wrote, and the first reduces rows.
    kernels_on_rows,
    /// They differ only in their operands' values.
    calls
  };

  Kind kind;
  /// Their numbers among the plan's kernels or calls.
  std::vector<int> members;
  /// The slots whose memory is no longer needed afterwards.
  std::vector<int> finished_slots{};
};

/// Calls are batched only if none of their arrays is larger than `max_batched_bytes`.
std::vector<Step> schedule(const Plan& plan, std::int64_t max_batched_bytes);

}  // namespace certa::arrays::lazy

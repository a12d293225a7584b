// An exclusive prefix sum of counts, by reduce-then-scan: the totals of short runs are scanned in the same way, and
// each run then starts from its scanned total. No kernel waits for another, so one that fails cannot stall the rest.
#pragma once

#include "math/portable.hpp"

namespace certa::arrays::sparse {

/// An item is a run. The first pass stores its total. The second replaces each count by the sum of those before it.
struct PrefixSumPass {
  /// A run fills one line of a GPU's cache.
  static constexpr int run_length = 16;

  std::int64_t* counts;
  std::int64_t size;
  /// By run. It is null if there is only one.
  std::int64_t* totals;
  bool is_second;

  CERTA_INLINE void operator()(std::int64_t run) const {
    // A corrupted count may overflow the sum, which must then wrap round.
    std::uint64_t sum = is_second && totals != nullptr ? totals[run] : 0;
    for (std::int64_t i = run * run_length; i < (run + 1) * run_length && i < size; ++i) {
      const std::uint64_t count = counts[i];
      if (is_second) {
        counts[i] = static_cast<std::int64_t>(sum);
      }
      sum += count;
    }
    if (!is_second) {
      totals[run] = static_cast<std::int64_t>(sum);
    }
  }
};

}  // namespace certa::arrays::sparse

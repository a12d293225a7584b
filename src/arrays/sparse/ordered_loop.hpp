#pragma once

#include "runtime/queue.hpp"

namespace certa::arrays::sparse {

/// Calls `body(k)` for each k below `count`, in order and on the calling thread, in slices that can be cancelled. It
/// is for a loop that carries a running state, or whose error must name the first bad entry.
template <class Body>
void for_each_in_order(const runtime::Queue& queue, std::int64_t count, const Body& body) {
  constexpr runtime::Slicing slicing{.first = 1 << 16, .largest = 1 << 20, .reports_progress = false};
  queue.for_slices(count, slicing, [&](std::int64_t begin, std::int64_t length) {
    for (std::int64_t k = begin; k < begin + length; ++k) {
      body(k);
    }
  });
}

}  // namespace certa::arrays::sparse

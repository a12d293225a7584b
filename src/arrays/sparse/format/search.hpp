// The search that turns offsets into row numbers and back, for the host and for kernels.
#pragma once

#include "math/portable.hpp"

namespace certa::arrays::sparse {

/// The first index in [from, end) for which `is_past` holds, or `end` if there is none. `is_past` must also hold for
/// every later index. Steps that grow fourfold bracket the answer and bisection then finds it, so the search is quick
/// when the answer lies near `from`.
template <class Predicate>
CERTA_INLINE std::int64_t galloping_search(std::int64_t from, std::int64_t end, const Predicate& is_past) {
  for (std::int64_t step = 1; from < end; step *= 4) {
    const std::int64_t probe = from + step < end ? from + step - 1 : end - 1;
    if (is_past(probe)) {
      end = probe;
      break;
    }
    from = probe + 1;
  }
  while (from < end) {
    const std::int64_t middle = from + (end - from) / 2;
    if (is_past(middle)) {
      end = middle;
    } else {
      from = middle + 1;
    }
  }
  return from;
}

/// std::min for kernels. It takes values, because device code cannot refer to a constant of the host's.
CERTA_INLINE std::int64_t smaller(std::int64_t a, std::int64_t b) { return a < b ? a : b; }

}  // namespace certa::arrays::sparse

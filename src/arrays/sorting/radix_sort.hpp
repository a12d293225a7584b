// The radix sort with which other capabilities rearrange their data. It does not check its result.
#pragma once

#include "runtime/queue.hpp"

namespace certa::arrays::sorting {

using runtime::Queue;

/// Stably sorts `keys` (int32 or int64, read as unsigned) by their bits below `key_bits`, and moves `values`
/// with them. Both are overwritten, and may be replaced by other arrays.
void radix_sort(const Queue& queue, Array& keys, Array& values, int key_bits);

}  // namespace certa::arrays::sorting

// The radix sort and the prefix sum with which other capabilities rearrange their data. Neither checks its result.
#pragma once

#include "runtime/queue.hpp"

namespace certa::arrays::sorting {

using runtime::Queue;

/// Stably sorts `keys` (int32 or int64, read as unsigned) by their bits below `key_bits`, and moves `values`
/// with them. Both are overwritten, and may be replaced by other arrays.
void radix_sort(const Queue& queue, Array& keys, Array& values, int key_bits);

/// Replaces each element of a non-empty int64 array by the sum of those before it, and returns the last of these sums.
std::int64_t exclusive_sum(const Queue& queue, const Array& counts);

}  // namespace certa::arrays::sorting

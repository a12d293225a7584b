// The primitives that rearranging data rests on. CUB does them on the GPU.
#pragma once

#include "runtime/queue.hpp"

namespace certa::arrays::sorting {

using runtime::Queue;

/// Stably sorts `keys` (int32 or int64, read as unsigned) by their bits below `key_bits`, and moves `values`
/// with them. Both are overwritten, and may be replaced by other arrays.
void radix_sort(const Queue& queue, Array& keys, Array& values, int key_bits);

/// Sorts the row-major `x`, of a real type, into `y`. NaNs go by their bits, so negative ones come first.
void sort_on_gpu(const Queue& queue, const Array& x, const Array& y);

/// Replaces each of an int64 array's elements by the sum of those before it, and returns the last.
std::int64_t exclusive_sum(const Queue& queue, const Array& counts);

}  // namespace certa::arrays::sorting

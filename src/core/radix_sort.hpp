// The two primitives that rearranging data rests on. CUB does them on the GPU.
#pragma once

#include "core/worker.hpp"

namespace certa::core {

/// Stably sorts `keys` (int32 or int64, read as unsigned) by their bits below `key_bits`, and moves `values`
/// with them unless it is empty. Both are overwritten, and may be replaced by other arrays.
void radix_sort(const Worker& worker, Array& keys, Array& values, int key_bits);

/// Replaces each of an int64 array's elements by the sum of those before it, and returns the last.
std::int64_t exclusive_sum(const Worker& worker, const Array& counts);

}  // namespace certa::core

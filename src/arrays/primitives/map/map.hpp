// What the other primitives need of maps.
#pragma once

#include "runtime/queue.hpp"

namespace certa::arrays::primitives {

/// Copies a row-major int64 array, all of whose values are known to fit, as int32.
Array narrowed_to_int32(const runtime::Queue& queue, const Array& array);

}  // namespace certa::arrays::primitives

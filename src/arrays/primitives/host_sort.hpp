#pragma once

#include "certa/array.hpp"

namespace certa::arrays::primitives {

/// Sorts the row-major `x`, of a real type, into `y`, with NaN last.
void sort_on_host(int threads, const Array& x, const Array& y);

}  // namespace certa::arrays::primitives

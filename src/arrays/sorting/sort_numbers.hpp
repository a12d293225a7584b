// The fastest sort that a device has for plain numbers, with no positions or values beside them.
#pragma once

#include "runtime/queue.hpp"

namespace certa::arrays::sorting {

struct NumberSort {
  /// The algorithm, for a report.
  const char* method;
  /// False if some NaN came first, which CUB does with those whose sign bit is set.
  bool has_nan_last;
};

/// Sorts the non-empty row-major `x`, of a real type, into `y` in ascending order. The result is not checked.
NumberSort sort_numbers(const runtime::Queue& queue, const Array& x, const Array& y);

}  // namespace certa::arrays::sorting

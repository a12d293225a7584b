// The CPU's sort of plain numbers, a parallel sample sort.
#pragma once

#include "arrays/sorting/sort_numbers.hpp"

namespace certa::arrays::sorting {

/// The CPU's Backend::sort_numbers. Every NaN comes last, and -0 comes before +0.
NumberSort sample_sort(const runtime::Queue& queue, const Array& x, const Array& y);

}  // namespace certa::arrays::sorting

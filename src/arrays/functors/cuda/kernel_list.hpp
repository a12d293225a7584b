// The library's own kernel for a sweep. The others are compiled with the user's functor.
#pragma once

#include "arrays/functors/comparison.hpp"

namespace certa::arrays::functors {

extern const base::Embedded kernel_image;

CERTA_TASK_KERNEL(compare_values, CompareValues)

}  // namespace certa::arrays::functors

#pragma once

#include "arrays/primitives/reduce_tasks.hpp"

namespace certa::arrays::primitives {

/// Each lane's state for `steps` whole rows of a real sum, in the order of ReduceLevel.
void sum_chunk(AnyArray chunk, int steps, double weight, Stamped<SumState<double>>* totals);

}  // namespace certa::arrays::primitives

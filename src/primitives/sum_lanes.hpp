#pragma once

#include "primitives/reduce_tasks.hpp"

namespace certa::primitives {

/// Each lane's state for `steps` whole rows of a real sum, in the order of ReduceLevel.
void sum_chunk(AnyArray chunk, int steps, double weight, core::Stamped<SumState<double>>* totals);

}  // namespace certa::primitives

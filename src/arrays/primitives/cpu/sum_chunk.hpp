#pragma once

#include "arrays/primitives/reduce/sum.hpp"
#include "arrays/primitives/reduce/tree.hpp"

namespace certa::arrays::primitives {

using RealSumPartial = Counted<SumState<double>>;

/// Stores the `max_accumulators` totals of a contiguous chunk of a real sum, over its first `rows` whole rows. `weight`
/// and `tag` are those of the pass.
void sum_chunk(const float* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals);
void sum_chunk(const double* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals);

}  // namespace certa::arrays::primitives

// The SIMD loop for one chunk of a real sum. A chunk is read as rows of 32 terms, with an accumulator for each column
// (reduce/tree.hpp).
#pragma once

#include "arrays/primitives/reduce/sum.hpp"
#include "arrays/primitives/reduce/tree.hpp"

namespace certa::arrays::primitives {

using RealSumPartial = Counted<SumState<double>>;

/// Stores the `max_accumulators` totals of a contiguous chunk, over its first `rows` whole rows. `weight` multiplies
/// the terms of the checksum (reduce/sum.hpp), and each term adds `tag` to the count (see Counted).
void sum_chunk(const float* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals);
void sum_chunk(const double* x, int rows, double weight, std::uint64_t tag, RealSumPartial* totals);

}  // namespace certa::arrays::primitives

// The CPU's side of the FFT's check, which check/weights.hpp derives. A member is one transform of the batch.
#pragma once

#include "arrays/fft/check/weights.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Adds each member's sums for the check to its element of the zeroed `totals`.
void add_check_sums_on_cpu(const runtime::Queue& queue, const Batch& batch, const Weights& weights, CheckSums* totals);

}  // namespace certa::arrays::fft

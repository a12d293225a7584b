#pragma once

#include "arrays/fft/tasks.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Adds each member's sums for the check to the zeroed `totals`.
void sum_on_host(const runtime::Queue& queue, const Batch& batch, const Chirp& chirp, Sums* totals);

}  // namespace certa::arrays::fft

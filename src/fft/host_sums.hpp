#pragma once

#include "core/worker.hpp"
#include "fft/tasks.hpp"

namespace certa::fourier {

/// Adds each member's sums for the check to the zeroed `totals`.
void sum_on_host(const core::Worker& worker, const Batch& batch, const Chirp& chirp, Sums* totals);

}  // namespace certa::fourier

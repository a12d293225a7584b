// The host's side of the check that fft/tasks.hpp derives.
#pragma once

#include "core/worker.hpp"
#include "fft/tasks.hpp"

namespace certa::fourier {

/// Reads the batch's input and output once more, and judges every member.
core::Findings check(const core::Worker& worker, const Batch& batch);

// Its steps, for a transform that makes the sums itself.

Chirp random_chirp(const Batch& batch);
/// `sums` and the zeroed `findings` are on the worker's device.
void judge(const core::Worker& worker, const Batch& batch, const Chirp& chirp, const Sums* sums,
           core::Findings* findings);

}  // namespace certa::fourier

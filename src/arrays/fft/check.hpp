// The host's side of the check that fft/tasks.hpp derives.
#pragma once

#include "arrays/fft/tasks.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Reads the batch's input and output once more, and judges every member.
runtime::CheckResult check(const runtime::Queue& queue, const Batch& batch);

// Its steps, for a transform that makes the sums itself.

Chirp random_chirp(const Batch& batch);
/// `sums` and the zeroed `findings` are on the queue's device.
void judge(const runtime::Queue& queue, const Batch& batch, const Chirp& chirp, const Sums* sums,
           runtime::CheckResult* findings);

}  // namespace certa::arrays::fft

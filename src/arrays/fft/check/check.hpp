// Runs the FFT's check, which compares weighted sums of the input and the output. weights.hpp derives it.
#pragma once

#include <numbers>

#include "arrays/fft/check/weights.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Reads the batch's input and output once more, and checks each of its transforms on its own.
runtime::CheckResult check(const runtime::Queue& queue, const Batch& batch);

/// Whether a check in single precision passed with a residual that rounding rarely gives. Its bound is wide enough to
/// hide a large error in a value whose weight is small.
bool is_suspicious(const Batch& batch, const runtime::CheckResult& result);

/// Whether the batch's input, which is on the queue's device, holds NaN or infinity.
bool has_non_finite_input(const runtime::Queue& queue, const Batch& batch);

}  // namespace certa::arrays::fft

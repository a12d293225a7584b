// The GPU's transform by cuFFT, without its check.
#pragma once

#include "arrays/fft/batch.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Computes a batch on the queue's GPU, with its scale. It may overwrite the input of a complex-to-real batch.
void call_cufft(const runtime::Queue& queue, const Batch& batch);

}  // namespace certa::arrays::fft

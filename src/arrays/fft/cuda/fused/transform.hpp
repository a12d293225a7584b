// Plans and launches the fused transform, certa's own GPU FFT that checks as it goes. pass.hpp describes its passes.
#pragma once

#include "arrays/fft/cuda/fused/pass.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Whether the fused transform can compute the batch on the queue's GPU, and is faster than cuFFT and a check after it.
bool can_fuse(const runtime::Queue& queue, const Batch& batch);

using PassLauncher = std::function<void(const runtime::Queue&, const Pass&, cuda::Grid)>;
void launch_pass(const runtime::Queue& queue, const Pass& pass, cuda::Grid grid);

/// Computes and checks a batch for which `can_fuse` holds, with its scale. Tests pass a faulty `launcher`.
runtime::CheckResult transform_fused(const runtime::Queue& queue, const Batch& batch,
                                     const PassLauncher& launcher = launch_pass);

}  // namespace certa::arrays::fft

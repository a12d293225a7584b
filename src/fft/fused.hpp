// Plans and runs the passes of certa's own GPU transform, which check as they go.
#pragma once

#include "core/worker.hpp"
#include "fft/passes.hpp"

namespace certa::fourier {

/// Only with checks on: `strict` keeps a check that shares no kernel with the transform, and `off` gains nothing.
bool can_fuse(const core::Worker& worker, const Batch& batch);

using PassLauncher = std::function<void(const core::Worker&, const Pass&, cuda::Grid)>;
void launch_pass(const core::Worker& worker, const Pass& pass, cuda::Grid grid);

/// Computes a batch on the GPU that `can_fuse`, with its scale.
core::Findings transform_fused(const core::Worker& worker, const Batch& batch,
                               const PassLauncher& launcher = launch_pass);

}  // namespace certa::fourier

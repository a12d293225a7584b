// Plans and runs the passes of certa's own GPU transform, which check as they go.
#pragma once

#include "arrays/fft/passes.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Only with checks on: `strict` keeps a check that shares no kernel with the transform, and `off` gains nothing.
bool can_fuse(const runtime::Queue& queue, const Batch& batch);

using PassLauncher = std::function<void(const runtime::Queue&, const Pass&, cuda::Grid)>;
void launch_pass(const runtime::Queue& queue, const Pass& pass, cuda::Grid grid);

/// Computes a batch on the GPU that `can_fuse`, with its scale.
runtime::CheckResult transform_fused(const runtime::Queue& queue, const Batch& batch,
                                     const PassLauncher& launcher = launch_pass);

}  // namespace certa::arrays::fft

// Computes and checks a batch of transforms, in slices that fit the device's memory and take a short time each.
#pragma once

#include "arrays/fft/batch.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Computes a batch without a check, on the queue's device, as Backend::compute does.
using Library = std::function<void(const runtime::Queue&, const Batch&)>;

/// The batch's arrays are on the executor's GPU if `resident`, and otherwise on the host. Tests pass a faulty `library`
/// to take the place of the backend's own transforms.
Report transform(runtime::Executor& executor, std::string_view operation, const Batch& batch, bool resident,
                 const Library& library = {});

}  // namespace certa::arrays::fft

// Computes and checks a batch of transforms, in slices that fit the device's memory and take a short time each.
#pragma once

#include "arrays/fft/batch.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Computes a batch without a check, on the queue's device, as Backend::compute does.
using Library = std::function<void(const runtime::Queue&, const Batch&)>;

/// Transforms `input` into `output`, which are row-major and on one device, and which `batch` describes apart from
/// their addresses. Tests pass a faulty `library` to take the place of the backend's own transforms.
Report transform(Context& context, std::string_view operation, Batch batch, const Array& input, Array& output,
                 const Library& library = {});

}  // namespace certa::arrays::fft

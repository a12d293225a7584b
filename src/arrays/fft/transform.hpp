// A batch of transforms: sliced, computed, and checked.
#pragma once

#include "arrays/fft/tasks.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Computes the batch with its scale. It may overwrite the input of a `half_to_real` one.
using Library = std::function<void(const runtime::Queue&, const Batch&)>;

/// Each member is one thread's work.
void call_pocketfft(const runtime::Queue& queue, const Batch& batch);
/// The same, but a large member is cut into short transforms, which fill vectors and threads.
void transform_on_host(const runtime::Queue& queue, const Batch& batch);
void call_cufft(const runtime::Queue& queue, const Batch& batch);
inline void call_vendor(const runtime::Queue& queue, const Batch& batch) {
  queue.on_gpu() ? call_cufft(queue, batch) : call_pocketfft(queue, batch);
}

/// The batch is on the GPU if `resident`, otherwise on the host. With no `library`, certa's own passes compute it
/// where they apply, and the vendor's library elsewhere.
Report transform(runtime::Executor& executor, std::string_view operation, const Batch& batch, bool resident,
                 const Library& library = {});

/// Calls `visit(float{})` or `visit(double{})`.
template <class Visit>
auto visit_precision(const Batch& batch, const Visit& visit) {
  return batch.is_single ? visit(float{}) : visit(double{});
}

}  // namespace certa::arrays::fft

// A batch of transforms: sliced, computed, and checked.
#pragma once

#include "core/worker.hpp"
#include "fft/tasks.hpp"

namespace certa::fourier {

extern const core::Embedded fft_kernels;

/// Computes the batch with its scale. It may overwrite the input of a `half_to_real` one.
using Library = std::function<void(const core::Worker&, const Batch&)>;

/// Each member is one thread's work.
void call_pocketfft(const core::Worker& worker, const Batch& batch);
/// The same, but a large member is cut into short transforms, which fill vectors and threads.
void transform_on_host(const core::Worker& worker, const Batch& batch);
void call_cufft(const core::Worker& worker, const Batch& batch);
inline void call_vendor(const core::Worker& worker, const Batch& batch) {
  worker.on_gpu() ? call_cufft(worker, batch) : call_pocketfft(worker, batch);
}

/// The batch is on the GPU if `resident`, otherwise on the host. With no `library`, certa's own passes compute it
/// where they apply, and the vendor's library elsewhere.
Report transform(core::Executor& executor, std::string_view operation, const Batch& batch, bool resident,
                 const Library& library = {});

/// Calls `visit(float{})` or `visit(double{})`.
template <class Visit>
auto visit_precision(const Batch& batch, const Visit& visit) {
  return batch.is_single ? visit(float{}) : visit(double{});
}

}  // namespace certa::fourier

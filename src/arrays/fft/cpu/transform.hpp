// The CPU's transforms, without their check. Both may overwrite the input of a complex-to-real batch.
#pragma once

#include "arrays/fft/batch.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Shares whole members (the transforms of the batch) out among the threads.
void call_pocketfft(const runtime::Queue& queue, const Batch& batch);

/// The same for small members. A large one is cut into short transforms, which fill SIMD vectors and threads, and
/// between which the call can be cancelled.
void transform_on_cpu(const runtime::Queue& queue, const Batch& batch);

}  // namespace certa::arrays::fft

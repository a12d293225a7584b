#include "cuda/warp.cuh"
#include "pricing/kernels.hpp"

namespace certa::pricing {
namespace {

/// Everything counted here is rare, so each thread does its own atomics.
__device__ void count(Tally& tally, Recorded recorded) {
  if (recorded.fate == Fate::invalid) {
    cuda::atomic_add(&tally.invalid, 1);
  } else if (recorded.fate == Fate::tolerance_not_met) {
    cuda::atomic_add(&tally.inaccurate, 1);
  }
  if (recorded.ratio > 0 && recorded.ratio > tally.worst) {
    // Positive doubles are ordered as their bits are.
    cuda::atomic_max(reinterpret_cast<std::uint64_t*>(&tally.worst), __double_as_longlong(recorded.ratio));
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(fast_block, 3)
    certa_price_fast(const __grid_constant__ KernelArguments arguments) {
  const Batch& batch = arguments.batch;
  Tally& tally = arguments.findings->tally;
  const std::int64_t i = cuda::thread_index();
  if (i < batch.rows) {
    const Row<double> row = batch.row(i);
    const bool valid = is_valid(row);
    const Recorded recorded =
        record(batch, i, valid, valid ? fast_quote(arguments.table, row) : Quote<double>{}, false);
    count(tally, recorded);
    if (recorded.fate == Fate::needs_general_method) {
      arguments.marked[cuda::atomic_add(&tally.generalised, 1)] = static_cast<std::uint32_t>(i);
    }
  }
  const int visited = __syncthreads_count(static_cast<int>(i < batch.rows));
  if (threadIdx.x == 0) {
    cuda::atomic_add(&tally.visited, visited);
  }
}

extern "C" __global__ void __launch_bounds__(general_block)
    certa_price_general(const __grid_constant__ KernelArguments arguments) {
  const std::int64_t position = arguments.marked_begin + cuda::thread_index();
  if (position < arguments.marked_end) {
    count(arguments.findings->tally, record_general(arguments.batch, arguments.marked[position]));
    cuda::atomic_add(&arguments.findings->tally.finished, 1);
  }
}

/// The first sample is the last row, where a short launch would show.
extern "C" __global__ void certa_price_sample(const __grid_constant__ KernelArguments arguments) {
  const Batch& batch = arguments.batch;
  const std::int64_t i =
      threadIdx.x == 0 ? batch.rows - 1
                       : static_cast<std::int64_t>(core::random_word(arguments.sample_seed, threadIdx.x) % batch.rows);
  arguments.findings->samples[threadIdx.x] = {batch.row(i), batch.value[i], batch.error_bound[i]};
}

}  // namespace certa::pricing

#include "core/strided_copy.hpp"
#include "cuda/runtime_kernels.hpp"
#include "cuda/warp.cuh"

namespace certa::cuda {

extern "C" __global__ void certa_probe(ProbeArguments arguments) {
  arguments.answers[thread_index()] = probe_answer(arguments.seed, thread_index());
}

extern "C" __global__ void certa_hash(HashArguments arguments) {
  const std::int64_t word = thread_index();
  const std::uint64_t sum = warp_sum(8 * word < arguments.size ? hash_share(arguments.bytes, arguments.size, word) : 0);
  if (lane_index() == 0) {
    atomic_add(arguments.sum, sum);
  }
}

CERTA_TASK_KERNEL(strided_copy, core::StridedCopy)

}  // namespace certa::cuda

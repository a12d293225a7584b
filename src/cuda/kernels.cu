// The bodies of the kernels that integrity.hpp describes.
#include "cuda/integrity.hpp"
#include "cuda/warp.cuh"

namespace certa::cuda {
namespace {

__device__ void compute_probe_answers(const ProbeArguments& arguments) {
  arguments.answers[thread_index()] = probe_answer(arguments.seed, thread_index());
}

__device__ void hash_transfer(const HashArguments& arguments) {
  const std::int64_t word = thread_index();
  const std::uint64_t sum = warp_sum(8 * word < arguments.size ? hash_share(arguments.bytes, arguments.size, word) : 0);
  if (lane_index() == 0) {
    atomic_add(arguments.sum, sum);
  }
}

__device__ void read_back(const ReadBackArguments& arguments) {
  for (std::int64_t word = threadIdx.x; word < arguments.words; word += blockDim.x) {
    arguments.to_host[word] = arguments.from[word];
  }
  if (threadIdx.x == 0) {
    // The load is volatile, so that it sees this thread's own addition for this launch.
    arguments.to_host[arguments.words] = *static_cast<const volatile std::uint32_t*>(arguments.launches);
  }
}

}  // namespace
}  // namespace certa::cuda

#include "cuda/kernel_list.hpp"

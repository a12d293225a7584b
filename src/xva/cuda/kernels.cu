// The CVA kernels that kernel_list.hpp names and that are not tasks, because a block's threads cooperate: the selection
// of PFE's quantile, and the exposure GEMM on the tensor cores.
#include "xva/cuda/tensor_gemm.cuh"
#include "xva/exposure/quantile.hpp"

using namespace certa::xva;

namespace {

/// The threads of a block, as a radix selection uses them.
struct Block {
  static constexpr int size = quantile_threads;
  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  template <class T>
  __device__ static T load(const void* from) {
    return *static_cast<const T*>(from);
  }
  __device__ static void wait() { __syncthreads(); }
  __device__ static void add(std::uint32_t& count, std::uint32_t weight) { atomicAdd(&count, weight); }
};

__device__ void select_quantile(const QuantileProblem& problem) {
  __shared__ RadixSelection<Block>::Scratch scratch;
  RadixSelection<Block>(problem, problem.first_item + blockIdx.x, scratch).run();
}

/// The body is empty for other architectures, on which the host never launches these kernels.
template <bool HasCollateral, bool KeepsPaths, bool Integrates>
__device__ __forceinline__ void run_on_tensor_cores([[maybe_unused]] const TensorGemm& task) {
  if constexpr (certa::detail::features_of(CERTA_COMPILED_CAPABILITY).has_wide_float64_mma) {
    __shared__ TileStream::Step ring[TileStream::ring_steps];
    TileStream tiles(task, ring);
    if constexpr (HasCollateral) {
      expose_stream_with_collateral<Integrates>(task.gemm, tiles);
    } else {
      expose_stream<KeepsPaths, Integrates>(task.gemm, tiles);
    }
  }
}

}  // namespace

#include "xva/cuda/kernel_list.hpp"

#include "runtime/check_result.hpp"
#include "runtime/task.hpp"
#include "xva/adjoint_tasks.hpp"
#include "xva/eepe_tasks.hpp"
#include "xva/integral_tasks.hpp"
#include "xva/pfe_tasks.hpp"
#include "xva/product_tasks.hpp"
#include "xva/tensor_product.cuh"

using namespace certa::xva;

namespace {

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

__device__ void select_quantile(const Quantiles& all) {
  __shared__ Selection<Block>::Scratch scratch;
  Selection<Block>(all, all.first_item + blockIdx.x, scratch).run();
}

/// Only Hopper runs these.
template <bool HasCollateral, bool KeepsPaths, bool Integrates>
__device__ __forceinline__ void run_on_tensor_cores([[maybe_unused]] const TensorProduct& task) {
#if __CUDA_ARCH__ == 900
  __shared__ TileStream::Step ring[TileStream::ring_steps];
  TileStream tiles(task, ring);
  if constexpr (HasCollateral) {
    expose_stream_with_collateral<Integrates>(task.product, tiles);
  } else {
    expose_stream<KeepsPaths, Integrates>(task.product, tiles);
  }
#endif
}

}  // namespace

#include "xva/kernel_list.hpp"

#define CERTA_TENSOR_KERNEL(name, has_collateral, keeps_paths, integrates, blocks)                        \
  CERTA_NAMED_KERNEL(name, TensorProduct, (run_on_tensor_cores<has_collateral, keeps_paths, integrates>), \
                     TensorProduct::threads, blocks)

CERTA_TENSOR_KERNEL(tensor_expose, false, false, false, 4)
CERTA_TENSOR_KERNEL(tensor_expose_and_keep, false, true, false, 3)
CERTA_TENSOR_KERNEL(tensor_expose_with_collateral, true, true, false, 2)
CERTA_TENSOR_KERNEL(tensor_integrate, false, false, true, 4)
CERTA_TENSOR_KERNEL(tensor_integrate_and_keep, false, true, true, 3)
CERTA_TENSOR_KERNEL(tensor_integrate_with_collateral, true, true, true, 2)

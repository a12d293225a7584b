#include "core/task.hpp"
#include "cva/adjoint_tasks.hpp"
#include "cva/product_tasks.hpp"
#include "cva/quantile.hpp"
#include "cva/slice.hpp"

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

__device__ void count_launch(std::uint64_t* launches) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    certa::core::count_one(*launches);
  }
}

__device__ void select_quantile(const Quantiles& all) {
  count_launch(all.launches);
  __shared__ Selection<Block>::Scratch scratch;
  Selection<Block>(all, all.first_item + blockIdx.x, scratch).run();
}

template <class Task>
__device__ __forceinline__ void run_slice(const Slice<Task>& slice) {
  count_launch(slice.launches);
  if (const std::int64_t item = slice.first + std::int64_t{blockIdx.x} * slice_threads + threadIdx.x;
      item < slice.end) {
    slice.task(item);
  }
}

}  // namespace

// The last argument is the blocks that should fit on a multiprocessor.
#define CERTA_SLICE_KERNEL(name, Task, blocks) CERTA_KERNEL(name, Slice<Task>, run_slice, slice_threads, blocks)

CERTA_SLICE_KERNEL(draw_normals, DrawNormals, 4)
CERTA_SLICE_KERNEL(take_steps, TakeSteps, 4)
CERTA_SLICE_KERNEL(collapse_legs, CollapseLegs, 4)
CERTA_SLICE_KERNEL(carry_weights, CarryWeights, 4)
CERTA_SLICE_KERNEL(enter_options, EnterOptions, 4)
CERTA_SLICE_KERNEL(pack_entries, PackEntries, 4)
CERTA_SLICE_KERNEL(fill_dense_columns, FillDenseColumns, 4)
CERTA_SLICE_KERNEL(fill_sparse_columns, FillSparseColumns, 4)
CERTA_SLICE_KERNEL(sum_columns, SumColumns, 4)
CERTA_SLICE_KERNEL(expose_dense, ExposeDense, 3)
CERTA_SLICE_KERNEL(expose_entries, ExposeEntries, 3)
CERTA_SLICE_KERNEL(expose_and_keep, ExposeAndKeep, 3)
CERTA_SLICE_KERNEL(expose_with_collateral, ExposeWithCollateral, 4)
CERTA_SLICE_KERNEL(transpose_product, TransposeProduct, 4)
CERTA_SLICE_KERNEL(transpose_entries, TransposeEntries, 4)
CERTA_SLICE_KERNEL(average_columns, AverageColumns, 4)
CERTA_SLICE_KERNEL(summarise_cells, SummariseCells, 4)
CERTA_SLICE_KERNEL(summarise_sets, SummariseSets, 4)
CERTA_SLICE_KERNEL(total_exposures, TotalExposures, 4)
CERTA_SLICE_KERNEL(differentiate_credit, DifferentiateCredit, 4)
CERTA_SLICE_KERNEL(carry_adjoints, CarryAdjoints, 4)
CERTA_SLICE_KERNEL(attribute_legs, AttributeLegsOnGpu, 3)
CERTA_KERNEL(select_quantile, Quantiles, select_quantile, quantile_threads, 8)

// The CVA engine on a GPU. The exposure GEMM runs on the FP64 tensor cores where that is faster, and otherwise on the
// ordinary FP64 units. Both give the same bits.
//
// The plain kernels, for the ordinary units, are in gemm_tasks.hpp. tensor_tasks.hpp defines the tensor cores' terms,
// steps, tiles and streams, and exposure/basis_expansion.hpp the other words, such as bucket, column and entry.
#include "xva/backend.hpp"

#include "xva/cuda/kernel_list.hpp"

namespace certa::xva {
namespace {

/// The bytes to ask for, unless the book's legs need over half of them. Larger chunks would be no faster.
constexpr std::int64_t preferred_budget = 4'000'000'000;

/// Hopper's tensor cores multiply FP64 twice as fast as its other units. The kernels that use them are compiled only
/// for sm_90, so a build that runs from another GPU's PTX lacks them.
bool has_tensor_cores(const runtime::Queue& queue) {
  return certa::detail::features_of(cuda::compute_capability(queue.device().index)).has_wide_float64_mma &&
         queue.stream().gpu().features_of_code().has_wide_float64_mma;
}

/// The most steps that a tile of either timeline can have.
int max_steps_of(const Timeline& valuations, const Timeline& calls) {
  return TensorStreams::steps_for(std::max(valuations.max_columns(1), calls.max_columns(1)));
}

/// What the tensor cores need besides the rest: the tables of cash flows, and a packed copy of the columns.
MemoryEstimate bytes_for_tensor_cores(const Chunk& chunk) {
  // One more byte for each packed value covers the lists of terms.
  constexpr std::int64_t bytes_per_value = sizeof(double) + 1;
  const std::span<const Timeline> timelines = chunk.simulated_timelines();
  const std::int64_t steps = max_steps_of(timelines.front(), timelines.back());
  return {.fixed = std::ssize(timelines) * chunk.table_bytes(),
          .per_path_and_bucket = std::ssize(timelines) * steps * step_terms * bytes_per_value};
}

/// Tensor cores take every column of a bucket, where the plain kernels take only a set's own entries. On an H100 a
/// column costs the tensor cores about a third of what a dense column costs the plain kernels, and a sixth of what an
/// entry does.
bool are_tensor_cores_faster(const DeviceTimeline& valuations, int set_count) {
  const BasisExpansion& expansion = valuations.expansion;
  // For one set, this is (dense + sparse) / 3 < dense + 2 entries, solved for the sparse columns.
  return std::ssize(valuations.timeline.sparse) <
         2 * std::int64_t{expansion.width} * expansion.bucket_count + 6 * valuations.entry_count / set_count;
}

void transpose_on_gpu(const runtime::Queue& queue, const GemmAdjoint& adjoint) {
  const TransposeGemm task{adjoint};
  queue.run(task, task.items(), std::int64_t{group_size} * adjoint_columns * adjoint.gemm.batch.points);
}

class PlainGemmPlan final : public GemmPlan {
 public:
  PlainGemmPlan(const runtime::Queue& queue, std::int64_t value_cost) : queue_(queue), value_cost_(value_cost) {}

  void multiply(const ExposureGemm& gemm) const override {
    if (gemm.has_collateral()) {
      multiply_with_collateral(gemm);
    } else if (gemm.integrates && gemm.keeps_paths()) {
      launch(IntegrateAndKeep{{gemm}});
    } else if (gemm.integrates) {
      launch(IntegrateExposure{{gemm}});
    } else if (gemm.keeps_paths()) {
      launch(ExposeAndKeep{{gemm}});
    } else if (gemm.expansion.entries != nullptr) {
      launch(ExposeEntries{{gemm}});
    } else {
      launch(ExposeDense{{gemm}});
    }
  }

  void transpose(const GemmAdjoint& adjoint) const override { transpose_on_gpu(queue_, adjoint); }

 private:
  template <class Task>
  void launch(const Task& task) const {
    queue_.run(task, task.items(), value_cost_ * Task::item_values);
  }

  void multiply_with_collateral(const ExposureGemm& gemm) const {
    const BucketRange buckets = gemm.expansion.filled;
    for (int first = buckets.first; first < buckets.end(); first += collateral_buckets) {
      const int end = std::min(first + collateral_buckets, buckets.end());
      if (gemm.integrates) {
        launch(IntegrateWithCollateral{{.gemm = gemm, .first_bucket = first, .end_bucket = end}});
      } else {
        launch(ExposeWithCollateral{{.gemm = gemm, .first_bucket = first, .end_bucket = end}});
      }
    }
  }

  const runtime::Queue& queue_;
  std::int64_t value_cost_;
};

class TensorGemmPlan final : public GemmPlan {
 public:
  TensorGemmPlan(const runtime::Queue& queue, std::span<const DeviceTimeline> timelines, BatchShape shape,
                 std::unique_ptr<runtime::Arena> cash_flow_tables)
      : queue_(queue), timelines_(timelines), arena_(std::move(cash_flow_tables)) {
    const std::int64_t tiles =
        std::ssize(timelines) * shape.buckets * PathBatch{.first_point = 0, .points = shape.points}.strata();
    const int max_steps = max_steps_of(timelines.front().timeline, timelines.back().timeline);
    workspace_ = {.count = 0,
                  .tiles = 0,
                  .max_steps = max_steps,
                  // Each stream has one more than its tiles, and there are no more streams than tiles.
                  .first_steps = arena_->make<int>(2 * tiles),
                  .columns = arena_->make<const double*>(tiles * max_steps * step_terms),
                  .weights = arena_->make<TermWeights>(tiles * max_steps * step_terms),
                  .values = arena_->make<double>(tiles * max_steps * PackTerms::pairs * 2)};
  }

  void multiply(const ExposureGemm& gemm) const override {
    // Slices are sized for the slowest card, and a card with these tensor cores is at least this many times as fast.
    constexpr std::int64_t speedup = 64;
    TensorGemm task{.gemm = gemm, .streams = pack(gemm)};
    const std::int64_t block_cost =
        std::int64_t{task.streams.tiles} * task.streams.max_steps * 2 * step_pairs * TensorGemm::block_sets / speedup;
    queue_.for_block_slices(task.blocks(), block_cost, [&](std::int64_t first, std::int64_t count) {
      task.first_block = first;
      queue_.launch(kernel_for(gemm), {.blocks = static_cast<unsigned>(count), .threads = TensorGemm::threads}, task);
    });
  }

  void transpose(const GemmAdjoint& adjoint) const override { transpose_on_gpu(queue_, adjoint); }

 private:
  static const cuda::Kernel<TensorGemm>& kernel_for(const ExposureGemm& gemm) {
    if (gemm.has_collateral()) {
      return gemm.integrates ? tensor_integrate_with_collateral_kernel : tensor_expose_with_collateral_kernel;
    }
    if (gemm.keeps_paths()) {
      return gemm.integrates ? tensor_integrate_and_keep_kernel : tensor_expose_and_keep_kernel;
    }
    return gemm.integrates ? tensor_integrate_kernel : tensor_expose_kernel;
  }

  /// Copies the filled columns into streams: it counts each tile's terms, places the tiles, lists the terms and packs
  /// them.
  TensorStreams pack(const ExposureGemm& gemm) const {
    const auto operand_of = [](const DeviceTimeline& placed) {
      return ListTerms::Operand{
          .expansion = placed.expansion, .cash_flows = placed.cash_flows, .first_columns = placed.first_columns};
    };
    const int operands = static_cast<int>(timelines_.size());
    TensorStreams streams = workspace_;
    streams.count = gemm.expansion.filled.count * operands;
    streams.tiles = gemm.batch.strata();
    if (gemm.has_collateral()) {
      // With collateral, the strata are the streams and the buckets are their tiles.
      std::swap(streams.count, streams.tiles);
    }
    const std::int64_t tiles = std::int64_t{streams.count} * streams.tiles;
    ListTerms list{.operands = {operand_of(timelines_.back()), operand_of(timelines_.front())},
                   .operand_count = operands,
                   .has_collateral = gemm.has_collateral(),
                   .batch = gemm.batch,
                   .streams = streams,
                   .are_placed = false};
    queue_.run(list, tiles, streams.max_steps);
    queue_.run(PlaceTiles{streams}, streams.count, streams.tiles);
    list.are_placed = true;
    queue_.run(list, tiles, streams.max_steps);
    queue_.run(PackTerms{streams}, tiles * PackTerms::pairs, streams.max_steps);
    return streams;
  }

  const runtime::Queue& queue_;
  std::span<const DeviceTimeline> timelines_;
  /// It holds the tables of cash flows, which have the sparse columns' weights, and the workspace.
  std::unique_ptr<runtime::Arena> arena_;
  TensorStreams workspace_{};
};

class CudaBackend final : public Backend {
 public:
  using Backend::Backend;

  bool leaves_host_idle() const override { return true; }

  std::int64_t memory_budget(std::int64_t leg_bytes, int shares) const override {
    // Each run leaves a twentieth for the small tables that no estimate counts.
    const std::int64_t wanted = std::max(preferred_budget, 2 * leg_bytes);
    const std::int64_t available = queue().available(shares * wanted);
    return std::min(wanted, available / shares - available / 20) - leg_bytes;
  }

  BatchShape batch_shape(const Chunk& chunk, MemoryEstimate bytes, BatchLimits limits) const override {
    if (has_tensor_cores(queue()) && chunk.set_count >= min_sets_for_tensor_cores) {
      if (const MemoryEstimate with_tensor_cores = bytes + bytes_for_tensor_cores(chunk);
          with_tensor_cores.of_batch(limits.max_points, 1) <= limits.budget) {
        BatchShape shape = largest_batch(chunk, with_tensor_cores, limits);
        shape.keeps_cash_flow_tables = true;
        return shape;
      }
    }
    return largest_batch(chunk, bytes, limits);
  }

  void run_rows(const RowTask& task, Rows rows) const override {
    std::visit(
        [&](const auto& typed_task) { queue().run(typed_task, rows.count * rows.items_per_row, rows.item_cost); },
        task);
  }

  void collapse_legs(const Chunk& chunk, const CollapseLegs& task) const override {
    queue().run(task, 2 * std::int64_t{chunk.member_count}, leg_cost);
  }

  void attribute_legs(const Chunk& chunk, const Attribution& operands) const override {
    queue().run(AttributeLegsOnGpu{operands}, 2 * std::int64_t{chunk.member_count} * AttributeLegsOnGpu::spacing,
                leg_cost);
  }

  std::unique_ptr<GemmPlan> plan_gemm(std::span<const DeviceTimeline> timelines, int set_count, BatchShape shape,
                                      std::unique_ptr<runtime::Arena> cash_flow_tables) const override {
    if (cash_flow_tables && are_tensor_cores_faster(timelines.front(), set_count)) {
      return std::make_unique<TensorGemmPlan>(queue(), timelines, shape, std::move(cash_flow_tables));
    }
    return std::make_unique<PlainGemmPlan>(queue(), timelines.front().value_cost(set_count));
  }

  /// One block finds each quantile.
  void select_quantiles(const QuantileProblem& problem) const override {
    queue().for_block_slices(problem.items(), problem.item_cost(), [&](std::int64_t first, std::int64_t count) {
      QuantileProblem slice = problem;
      slice.first_item = first;
      queue().launch({.blocks = static_cast<unsigned>(count), .threads = quantile_threads}, slice);
    });
  }
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const runtime::Queue& queue) { return std::make_unique<CudaBackend>(queue); }

}  // namespace certa::xva

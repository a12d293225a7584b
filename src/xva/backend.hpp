// What the CVA engine does differently on the CPU and on a GPU. Every other loop is a task that the queue runs on
// either.
//
// exposure/basis_expansion.hpp defines the terms, such as chunk, batch, bucket and column. Costs are rough counts of
// operations, by which the queue sizes its slices of work.
#pragma once

#include <memory>
#include <variant>

#include "xva/engine/footprint.hpp"
#include "xva/exposure/adjoint_tasks.hpp"
#include "xva/exposure/quantile.hpp"
#include "xva/exposure/sum_checks.hpp"

namespace certa::xva {

/// Tasks whose items form rows of neighbouring paths. A GPU gives each item a thread, and the CPU runs a row on SIMD
/// lanes.
using RowTask = std::variant<DrawNormals, TakeSteps, TakeSnapshots, FillDenseColumns, FillSparseColumns,
                             StoreBaseValues, SumColumns, SumTimeWeights, CheckSums>;

struct Rows {
  std::int64_t count;
  std::int64_t items_per_row;
  /// About the operations of one item.
  std::int64_t item_cost;
};

/// About the operations of collapsing a typical leg, or of its adjoint.
inline constexpr std::int64_t leg_cost = 20'000;

/// A timeline on the device, after its chunk's trades were collapsed.
struct DeviceTimeline {
  const Timeline& timeline;
  BasisExpansion expansion{};
  SimulatedPaths paths{};
  /// Only its keys outlast the collapse, unless the batch's shape keeps the table.
  CashFlowTable cash_flows{};
  /// The device's copies of the timeline's lists.
  const int* first_columns = nullptr;
  const int* base_columns = nullptr;
  std::int64_t entry_count = 0;

  std::int64_t entries_per_cell(int set_count) const {
    return entry_count / (std::int64_t{set_count} * expansion.bucket_count);
  }
  /// About the operations of one set's value on one path.
  std::int64_t value_cost(int set_count) const {
    return expansion.width + BasisExpansion::extra_columns + entries_per_cell(set_count);
  }
};

/// The exposure GEMM of one chunk, with the kernels and the workspace that suit it. Each call takes one batch of paths
/// in the filled buckets.
class GemmPlan {
 public:
  virtual ~GemmPlan() = default;

  /// Adds the exposures to `gemm.sums`, and stores what is kept of each path.
  virtual void multiply(const ExposureGemm& gemm) const = 0;
  /// The transposed GEMM of the dense columns.
  virtual void transpose(const GemmAdjoint& adjoint) const = 0;
};

class Backend {
 public:
  explicit Backend(const runtime::Queue& queue) : queue_(queue) {}
  virtual ~Backend() = default;

  const runtime::Queue& queue() const { return queue_; }

  /// Whether the host's threads are idle while the device works, so that they can check its results meanwhile.
  virtual bool leaves_host_idle() const = 0;

  /// The bytes that one chunk may use, if the book's legs take `leg_bytes` and the memory is cut into equal shares.
  virtual std::int64_t memory_budget(std::int64_t leg_bytes, int shares) const = 0;
  /// A GPU fills as many columns at once as its memory holds, and the CPU as many as its caches hold.
  virtual BatchShape batch_shape(const Chunk& chunk, MemoryEstimate bytes, BatchLimits limits) const = 0;

  virtual void run_rows(const RowTask& task, Rows rows) const = 0;

  /// These two visit every leg of the chunk: to add its flows to the weights, and to find their contributions to CVA.
  virtual void collapse_legs(const Chunk& chunk, const CollapseLegs& task) const = 0;
  virtual void attribute_legs(const Chunk& chunk, const Attribution& operands) const = 0;

  /// `timelines` must outlive the plan. `cash_flow_tables` holds their tables if `shape` keeps those, and is otherwise
  /// null.
  virtual std::unique_ptr<GemmPlan> plan_gemm(std::span<const DeviceTimeline> timelines, int set_count,
                                              BatchShape shape,
                                              std::unique_ptr<runtime::Arena> cash_flow_tables) const = 0;

  virtual void select_quantiles(const QuantileProblem& problem) const = 0;

 private:
  const runtime::Queue& queue_;
};

std::unique_ptr<Backend> make_cpu_backend(const runtime::Queue& queue);
std::unique_ptr<Backend> make_cuda_backend(const runtime::Queue& queue);

}  // namespace certa::xva

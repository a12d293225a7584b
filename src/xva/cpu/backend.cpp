// The CVA engine on the CPU. Sums are not atomic here, so each loop gives a sum to one thread only.
//
// exposure/basis_expansion.hpp defines the terms, such as chunk, bucket, group and segment.
#include "xva/backend.hpp"

#include "xva/cpu/simd_kernels.hpp"

namespace certa::xva {
namespace {

/// The most bytes that one chunk uses.
constexpr std::int64_t default_budget = 300'000'000;
/// The bytes of columns that each thread's cache is assumed to hold.
constexpr std::int64_t cached_bytes_per_thread = 2 << 20;
/// SIMD lanes make a loop about this much faster than its count of operations says.
constexpr std::int64_t simd_speedup = 4;

class SimdGemmPlan final : public GemmPlan {
 public:
  SimdGemmPlan(const runtime::Queue& queue, std::int64_t value_cost) : queue_(queue), value_cost_(value_cost) {}

  /// Threads take different runs of consecutive sets. They also take different parts: buckets or, where collateral
  /// links the buckets, scrambles.
  void multiply(const ExposureGemm& gemm) const override {
    // The groups of a run share the cost of bringing the columns into the cache, but every thread needs a few items.
    constexpr int max_groups_per_run = 16;
    constexpr int items_per_thread = 4;
    const BucketRange buckets = gemm.expansion.filled;
    const int parts = gemm.has_collateral() ? scrambles / line_scrambles : buckets.count;
    const int groups_per_run = gemm.expansion.groups * parts / (items_per_thread * queue_.threads());
    const int sets_per_run = std::clamp(groups_per_run, 1, max_groups_per_run) * group_size;
    const int runs = (gemm.set_count + sets_per_run - 1) / sets_per_run;
    const std::int64_t cost = value_cost_ * sets_per_run * gemm.batch.paths() / simd_speedup * buckets.count / parts;
    queue_.for_each(std::int64_t{runs} * parts, cost, [&](std::int64_t item) {
      const int part = static_cast<int>(item / runs);
      const int first_set = static_cast<int>(item % runs) * sets_per_run;
      const int end_set = std::min(first_set + sets_per_run, gemm.set_count);
      if (gemm.has_collateral()) {
        expose_with_collateral_on_cpu(gemm, part * line_scrambles, first_set, end_set);
      } else {
        expose_on_cpu(gemm, buckets.first + part, first_set, end_set);
      }
    });
  }

  void transpose(const GemmAdjoint& adjoint) const override {
    const BasisExpansion& expansion = adjoint.gemm.expansion;
    const std::int64_t cost = adjoint.gemm.batch.paths() * group_size * expansion.width / simd_speedup;
    queue_.for_each(std::int64_t{expansion.filled.count} * expansion.groups, cost, [&](std::int64_t item) {
      transpose_gemm_on_cpu(adjoint, expansion.filled.first + static_cast<int>(item / expansion.groups),
                            static_cast<int>(item % expansion.groups));
    });
  }

 private:
  const runtime::Queue& queue_;
  std::int64_t value_cost_;
};

class CpuBackend final : public Backend {
 public:
  using Backend::Backend;

  bool leaves_host_idle() const override { return false; }

  std::int64_t memory_budget(std::int64_t /*leg_bytes*/, int shares) const override {
    const std::int64_t limit = queue().executor().options().memory_limit;
    return limit > 0 ? std::min(limit / shares, default_budget) : default_budget;
  }

  BatchShape batch_shape(const Chunk& chunk, MemoryEstimate bytes, BatchLimits limits) const override {
    // A larger batch is a gain only if there are too many sets for their sums to stay in the caches. So a batch
    // may have one segment, and one more for every `sets_per_segment` sets.
    constexpr int sets_per_segment = 64;
    limits.max_points = std::min(limits.max_points, (chunk.set_count / sets_per_segment + 1) * segment_points);
    limits.max_column_bytes = cached_bytes_per_thread * queue().threads();
    return largest_batch(chunk, bytes, limits);
  }

  void run_rows(const RowTask& task, Rows rows) const override {
    queue().for_each(rows.count, rows.item_cost * rows.items_per_row / simd_speedup, [&](std::int64_t row) {
      std::visit([row](const auto& typed_task) { run_row(typed_task, row); }, task);
    });
  }

  void collapse_legs(const Chunk& chunk, const CollapseLegs& task) const override { for_each_leg(chunk, task); }

  void attribute_legs(const Chunk& chunk, const Attribution& operands) const override {
    // With a spacing of 1, one item covers all the scrambles of a leg.
    for_each_leg(chunk, AttributeLegs<1>{operands});
  }

  std::unique_ptr<GemmPlan> plan_gemm(std::span<const DeviceTimeline> timelines, int set_count, BatchShape /*shape*/,
                                      std::unique_ptr<runtime::Arena> /*tables*/) const override {
    return std::make_unique<SimdGemmPlan>(queue(), timelines.front().value_cost(set_count));
  }

  void select_quantiles(const QuantileProblem& problem) const override {
    constexpr std::int64_t histogram_cost = 20'000;
    queue().for_each(problem.items(), problem.item_cost() + histogram_cost,
                     [&](std::int64_t item) { select_quantile_on_host(problem, item); });
  }

 private:
  /// A thread takes whole sets. Large sets take several rounds, so that the work can be cancelled between those.
  template <class Task>
  void for_each_leg(const Chunk& chunk, const Task& task) const {
    constexpr int members_per_round = 2048;
    const std::int64_t members = chunk.member_count;
    const int largest_set = std::ranges::max(chunk.sets, {}, &NettingSet::member_count).member_count;
    for (int done = 0; done < largest_set; done += members_per_round) {
      queue().for_each(chunk.set_count, 2 * leg_cost * members / chunk.set_count, [&](std::int64_t set) {
        const NettingSetTerms& terms = chunk.terms[set];
        for (int member = done; member < std::min(terms.member_count, done + members_per_round); ++member) {
          // A trade has up to two legs, and the items are all the first legs and then all the second.
          for (int side = 0; side < 2; ++side) {
            task(terms.first_member + member + side * members);
          }
        }
      });
    }
  }
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const runtime::Queue& queue) { return std::make_unique<CpuBackend>(queue); }

}  // namespace certa::xva

// What the host passes to the pricing kernels, and what it reads back.
// batch.hpp describes the two passes and the families. A slice is the part of a book that the GPU prices at one time.
#pragma once

#include "pricing/batch.hpp"
#include "pricing/methods/american/boundary_rules.hpp"
#include "pricing/methods/asian/table.hpp"

namespace certa::pricing {

/// The threads of a block, in the fast pass and in the second pass.
inline constexpr unsigned fast_pass_threads = 256;
inline constexpr unsigned solver_threads = 64;

/// The threads that share one row. An American has a thread for each node of its coarsest boundary, and an Asian with
/// fixings has a whole warp.
inline constexpr int american_group_size = BoundaryRules::coarsest_nodes;
inline constexpr int discrete_asian_group_size = 32;

/// The rows of each slice that are sampled for the CPU to recompute.
inline constexpr int sample_size = 32;

/// A row and its result, as the GPU holds them.
struct SampledRow {
  Option option;
  double value;
  double error_bound;
  PriceStatus status;
};

/// All that the host reads back about a slice, in one struct so that one transfer is enough.
struct Readback {
  BatchSummary summary;
  SampledRow samples[sample_size];
};

/// Every pricing kernel takes these. All pointers are to device memory.
struct KernelArguments {
  static constexpr bool trusts_uploads = true;

  Batch batch;
  AsianTable table;
  const BoundaryRules* rules;
  Readback* readback;
  /// The indices of the rows that the fast pass deferred. Family f's list starts at f * batch.rows.
  std::uint32_t* deferred;
  /// The part of `deferred` that a launch of the second pass solves.
  std::int64_t begin;
  std::int64_t end;
  /// The seed from which the sampled rows are chosen.
  std::uint64_t sample_seed;
};

}  // namespace certa::pricing

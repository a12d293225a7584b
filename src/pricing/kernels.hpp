// What the host passes to the pricing kernels.
#pragma once

#include "core/hash.hpp"
#include "pricing/batch.hpp"

namespace certa::pricing {

inline constexpr unsigned fast_block = 256;
inline constexpr unsigned general_block = 32;
inline constexpr int sample_size = 32;

/// A row and its result, as the GPU holds them.
struct Sample {
  Row<double> row;
  double value;
  double error_bound;
};

/// All that the host reads back about a slice, in one transfer.
struct Findings {
  Tally tally;
  Sample samples[sample_size];
};

struct KernelArguments {
  Batch batch;
  const TableCell* table;
  Findings* findings;
  /// The rows marked for the general method, and the part of that list to price now.
  std::uint32_t* marked;
  std::int64_t marked_begin;
  std::int64_t marked_end;
  std::uint64_t sample_seed;
};

}  // namespace certa::pricing

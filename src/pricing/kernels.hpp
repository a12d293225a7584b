// What the host passes to the pricing kernels.
#pragma once

#include "math/hash.hpp"
#include "pricing/batch.hpp"

namespace certa::pricing {

struct BoundaryRules;

inline constexpr unsigned fast_block = 256;
inline constexpr unsigned solving_block = 64;
inline constexpr int american_team = 8;
inline constexpr int sample_size = 32;

/// A row and its result, as the GPU holds them.
struct Sample {
  Option option;
  double value;
  double error_bound;
  PriceStatus status;
};

/// All that the host reads back about a slice, in one transfer.
struct Findings {
  Tally tally;
  Sample samples[sample_size];
};

struct KernelArguments {
  Batch batch;
  AsianTable table;
  const BoundaryRules* rules;
  Findings* findings;
  /// The rows that the fast pass left, with room for the whole batch in each family; and the part to solve now.
  std::uint32_t* lists;
  std::int64_t begin;
  std::int64_t end;
  std::uint64_t sample_seed;
};

}  // namespace certa::pricing

// The first level of a fused reduction on the CPU.
#pragma once

#include "arrays/lazy/cpu/blocks.hpp"

namespace certa::arrays::lazy {

/// The part of a reduction's first level that one call covers: `groups` chunks of every line in a range of adjacent
/// lines. Groups are numbered in the row-major order of (outer, chunks_per_line), as math/reduction_tree.hpp has them.
struct ChunkRange {
  std::int64_t first_group, groups;
  /// It is either all of the inner lines, or at most `block_length` of them.
  std::int64_t first_line, lines;
};

void reduce_range(const KernelRun& run, const ChunkRange& range, const KeptTerms& kept = {});

}  // namespace certa::arrays::lazy

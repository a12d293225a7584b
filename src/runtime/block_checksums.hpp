// The task that makes or verifies the checksums of a buffer's blocks. seal.hpp says what they are for.
#pragma once

#include "cpu/checksum.hpp"
#include "math/checksum.hpp"
#include "runtime/task.hpp"

namespace certa::runtime {

/// The bytes of a buffer that a view may touch, as `runs` runs of `run_bytes` that begin `step` apart.
struct Footprint {
  std::int64_t first;
  std::int64_t run_bytes;
  std::int64_t runs = 1;
  std::int64_t step = 0;

  /// A run may begin anywhere in a block.
  CERTA_INLINE std::int64_t max_blocks_per_run() const { return run_bytes / math::checksum_block_bytes + 2; }
};

/// An item is a run of the footprint, and one of the blocks that it may reach.
struct BlockChecksums {
  const void* buffer;
  std::int64_t bytes;
  Footprint footprint;
  std::uint64_t* block_sums;
  /// Whether the sums are to be made. The balance then gets the whole of each, and otherwise only any difference.
  bool makes_sums;
  math::SharedSum balance;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const std::int64_t run_begin = footprint.first + item / footprint.max_blocks_per_run() * footprint.step;
    const std::int64_t block = run_begin / math::checksum_block_bytes + item % footprint.max_blocks_per_run();
    const std::int64_t begin = block * math::checksum_block_bytes;
    if (begin >= run_begin + footprint.run_bytes) {
      return;
    }
    const std::int64_t end = begin + math::checksum_block_bytes < bytes ? begin + math::checksum_block_bytes : bytes;
#ifdef __CUDA_ARCH__
    const std::uint64_t sum = math::checksum_of_bytes(buffer, begin, end);
#else
    const std::uint64_t sum = cpu::checksum(buffer, begin, end);
#endif
    balance.add(makes_sums ? sum : sum - block_sums[block]);
    if (makes_sums) {
      block_sums[block] = sum;
    }
  }
};

}  // namespace certa::runtime

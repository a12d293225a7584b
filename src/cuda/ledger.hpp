// The words in a GPU's memory by which a stream keeps account of its kernels and of the data that they are given.
#pragma once

#include <cstdint>

namespace certa::cuda {

/// A *balance* is the checksum (certa/detail/checksum.hpp) of what was found in memory, less that of what should be
/// there. It is 0 unless something changed. The host reads the ledger whenever it waits for the stream, so the
/// comparisons need no wait of their own.
struct Ledger {
  static constexpr int read_balance_words = 256;

  /// Every kernel adds one, by which the stream can tell that it ran.
  std::uint32_t launches;
  /// The balance of the uploads. It is settled before the next kernel starts.
  std::uint64_t upload_balance;
  /// The sum of the checksums of all that was downloaded.
  std::uint64_t download_sum;
  /// The balance of the arrays that were read, as the words of a SharedSum.
  std::uint64_t read_balance[read_balance_words];
};

}  // namespace certa::cuda

// The three kernels by which the driver layer tests a GPU, its transfers and its launches. The host computes the same
// functions, and compares.
#pragma once

#include "cuda/ledger.hpp"
#include "math/checksum.hpp"
#include "math/hash.hpp"

namespace certa::cuda {

/// A GPU's first work in a process. Each thread stores its `probe_answer`.
struct ProbeArguments {
  double* answers;
  std::uint64_t seed;
};

/// The square of a random 26-bit integer, plus one. It uses both the integer and the FP64 units, and is exact, so the
/// host and the GPU must agree to the bit.
CERTA_INLINE double probe_answer(std::uint64_t seed, std::uint64_t index) {
  const auto factor = static_cast<double>(math::random_word(seed, index) >> 38);
  return std::fma(factor, factor, 1.0);
}

/// Adds to `total` the checksum of a buffer's bytes from `begin` up to `end`, less the sum that it is expected to have.
/// That is `expected` plus the `expected_count` words at `expected_words`.
struct ChecksumJob {
  const void* buffer = nullptr;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::uint64_t expected = 0;
  const std::uint64_t* expected_words = nullptr;
  std::int64_t expected_count = 0;
  std::uint64_t* total = nullptr;
  /// The difference is multiplied by this odd number, which is -1 to take it away. Transfers have random ones, so that
  /// a stuck bit of the link cannot change two of them in ways that cancel.
  std::uint64_t factor = 1;

  /// What one of `threads` threads has to add.
  CERTA_INLINE std::uint64_t share(int thread, int threads) const {
    std::uint64_t sum = math::checksum_of_bytes(buffer, begin, end, thread, threads) - (thread == 0 ? expected : 0);
    for (std::int64_t i = thread; i < expected_count; i += threads) {
      sum -= expected_words[i];
    }
    return factor * sum;
  }
};

struct ChecksumArguments {
  static constexpr bool may_start_early = true;
  static constexpr int max_jobs = 32;

  unsigned blocks_per_job;
  ChecksumJob jobs[max_jobs];
};

/// The ledger as the host gets it, with the checksum of the words that come along.
struct LedgerTotals {
  std::uint32_t launches;
  std::uint64_t upload_balance;
  std::uint64_t download_sum;
  std::uint64_t read_balance;
  std::uint64_t checksum_of_words;
};

/// Writes a small result and the ledger's totals to pinned host memory. The totals thus come with the result that the
/// host is waiting for, and need no transfer of their own.
struct ReadBackArguments {
  static constexpr bool may_start_early = true;
  static constexpr int max_seals = 4;

  /// The words of a seal, which are first taken away from the balance of reads.
  struct Seal {
    const std::uint64_t* words;
    int count;
  };

  const std::uint32_t* from;
  std::int64_t words;
  Ledger* ledger;
  LedgerTotals* totals_on_host;
  std::uint32_t* words_on_host;
  Seal seals[max_seals]{};
};

}  // namespace certa::cuda

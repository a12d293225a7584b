// certa's own GPU transform, for complex128 and powers of two: what its host and its kernels share.
//
// A length is split into one to three radices, and a pass over memory does the transforms of one radix. The first
// stores its results in digit-reversed order, so the others work in place (decimation in time).
#pragma once

#include "arrays/fft/tasks.hpp"

namespace certa::arrays::fft {

inline constexpr int points_per_thread = 16;

/// A block takes `columns` neighbouring transforms of length `radix`. With one column, it is the only pass.
struct Tile {
  int radix;
  int columns;

  CERTA_INLINE constexpr int threads() const { return radix * columns / points_per_thread; }
};

/// Zeroed before a check, and read after it.
struct Tally {
  runtime::CheckResult findings;
  /// Of the input and the output together, so that a block which did not run is noticed.
  std::uint64_t entries;
  /// The words that passes stored for the next, less those that they loaded. The chirp can miss a change of sign there.
  std::uint32_t imbalance;
};

struct Pass {
  Batch batch;
  Tile tile{};
  bool is_first{};
  bool is_last{};
  /// The base-2 logarithms of the length, of the distance between a transform's inputs, and of a third pass's radix.
  int length_bits{};
  int stride_bits{};
  int third_bits{};
  /// Of each member.
  Sums* sums{};
  Tally* tally{};
  Chirp chirp{};
};

}  // namespace certa::arrays::fft

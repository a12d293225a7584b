// The fused transform: certa's own GPU FFT for complex128 and powers of two, which checks as it goes. This is what its
// host code and its kernels share.
//
// It is a Cooley-Tukey transform by decimation in time. The length is split into one to three radices, and one pass
// over memory does all the short transforms of one radix. The first pass stores its results in digit-reversed order, so
// that the others can multiply by their twiddle factors and work in place.
#pragma once

#include "arrays/fft/check/weights.hpp"

namespace certa::arrays::fft {

/// The points that a thread holds in its registers.
inline constexpr int points_per_thread = 16;

/// What one block of threads transforms: `columns` neighbouring transforms of length `radix`. A tile of one column
/// holds a whole member (one transform of the batch), which then needs only one pass.
struct Tile {
  int radix;
  int columns;

  CERTA_INLINE constexpr int points() const { return radix * columns; }
  CERTA_INLINE constexpr int threads() const { return points() / points_per_thread; }
};

/// What the passes leave for the host to read. It starts as zeros.
struct FusedCheck {
  runtime::CheckResult result;
  /// The number of entries of the input and the output that went into the check's sums (check/weights.hpp). A block
  /// that never ran would add to neither side of the comparison, so only this count shows it.
  std::uint64_t entries_summed;
  /// The sum of the 32-bit words that passes stored for a later pass, less the sum of those that were loaded. It must
  /// end as 0. This sees a flipped bit between two passes even if it is too small for the weighted sums.
  std::uint32_t stored_less_loaded;
};

/// The arguments of one pass's kernel.
struct Pass {
  Batch batch;
  Tile tile{};
  bool is_first{};
  bool is_last{};
  /// The base-2 logarithm of a member's length.
  int length_bits{};
  /// The base-2 logarithm of the distance between the inputs of one short transform.
  int stride_bits{};
  /// The base-2 logarithm of the third pass's radix, or 0 if there are fewer passes.
  int third_radix_bits{};
  /// One for each member.
  CheckSums* sums{};
  FusedCheck* check{};
};

}  // namespace certa::arrays::fft

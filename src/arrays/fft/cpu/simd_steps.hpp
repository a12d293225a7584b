// The inner steps of the CPU's transform. Each runs on the calling thread, in a copy for the processor's instruction
// set, and gives the same bits in every copy.
#pragma once

#include "arrays/fft/cpu/pocketfft/call.hpp"
#include "arrays/fft/cpu/twiddles.hpp"

namespace certa::arrays::fft {

/// A block of a row-major complex matrix, in either precision.
struct MatrixBlock {
  void* data;
  bool is_single;
  /// The entries in a whole row of the matrix.
  std::int64_t row_stride;
  std::int64_t first_row;
  std::int64_t rows;
  std::int64_t first_column;
  std::int64_t columns;
};

/// Calls the copy of pocketfft that suits the processor.
void run_pocketfft(const Batch& batch, PocketfftCall call);

/// Multiplies each entry (r, c) of the block by twiddle factor number r c.
void apply_twiddles(const MatrixBlock& block, const Twiddles& twiddles);

/// The spectrum Z of the n complex numbers x[2 j] + i x[2 j + 1], or the half spectrum X of those 2 n real numbers.
/// With t = exp(sign 2 pi i k / (2 n)), A = Z[k] and B = conj(Z[n - k]), the forward transform has
///
///   X[k] = (A + B + sign i t (A - B)) / 2,   X[n - k] = conj(A + B - sign i t (A - B)) / 2.
///
/// The same butterfly with the other sign, and without the halving, turns X into the input of the inverse transform.
struct PackedSpectrum {
  /// n + 1 entries, of which Z repeats its first as its last.
  void* data;
  bool is_single;
  std::int64_t n;
  int sign;
};

/// Applies that butterfly in place for each k from `begin` up to `end`. The twiddles have the period 2 n.
void real_butterflies(const PackedSpectrum& spectrum, const Twiddles& twiddles, std::int64_t begin, std::int64_t end);

}  // namespace certa::arrays::fft

// The short FFTs that one block of threads computes, which pass.hpp calls a tile. They use Stockham's autosort
// algorithm, with the exponent's sign -1.
//
// Each thread holds 16 points in its registers. A stage multiplies them by twiddle factors and does a DFT of length 16,
// and the threads exchange points through shared memory between stages. A last stage of radix 2, 4, 8 or 16 makes up
// the length. Angles are in units of pi.
#pragma once

#include "arrays/fft/cuda/fused/pass.hpp"
#include "math/small_dft.hpp"

namespace certa::arrays::fft {

using Points = Complex128[points_per_thread];

/// exp(i pi angle).
__device__ inline Complex128 phasor(double angle) {
  Complex128 root;
  sincospi(angle, &root.im, &root.re);
  return root;
}

/// Multiplies v[i] by exp(i pi (first + i step)), where `first` is taken as 0 unless `HasFirst`. No factor is more than
/// four products away from a computed sine, which bounds its error.
template <bool HasFirst>
__device__ void apply_twiddles(Points& v, double first, double step) {
  const Complex128 fine = phasor(step);
  const Complex128 coarse = phasor(4 * step);
  const Complex128 fine_powers[] = {fine, fine * fine, coarse * conj(fine)};
  // The factor of the first of each four points. A factor of 1 is not multiplied out.
  Complex128 leading = HasFirst ? phasor(first) : coarse;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; i += 4) {
    const bool is_one = !HasFirst && i == 0;
    v[i] = is_one ? v[i] : v[i] * leading;
    CERTA_UNROLL
    for (int j = 1; j < 4; ++j) {
      v[i + j] = v[i + j] * (is_one ? fine_powers[j - 1] : leading * fine_powers[j - 1]);
    }
    leading = is_one ? leading : leading * coarse;
  }
}

/// The `Columns` transforms of length `Radix` that one block computes.
template <int Radix, int Columns>
class TileFft {
 public:
  static constexpr int threads_per_column = Radix / points_per_thread;

  /// Before and after each stage, a thread holds the rows `row + i * threads_per_column` of one column.
  struct Position {
    int column;
    int row;
  };

  /// Neighbouring threads must take points that are neighbours in memory, so that their accesses coalesce.
  __device__ static Position position(bool columns_are_neighbours) {
    const int thread = static_cast<int>(threadIdx.x % (threads_per_column * Columns));
    return columns_are_neighbours ? Position{.column = thread % Columns, .row = thread / Columns}
                                  : Position{.column = thread / threads_per_column, .row = thread % threads_per_column};
  }

  /// The thread gives the inputs at position `from`, and gets the outputs at position `to`.
  __device__ static void run(Points& v, Position from, Position to) {
    math::dft(v);
    exchange<1>(v, from, to);
    if constexpr (Radix > 256) {
      // This stage joins 16 transforms of length 16, so each point gets the factor exp(-2 pi i (row mod 16) / 256) to
      // the power of its index.
      apply_twiddles<false>(v, 0, to.row % 16 * (-2.0 / 256));
      math::dft(v);
      exchange<16>(v, to, to);
    }
    last_stage<(Radix > 256 ? Radix / 256 : Radix / 16)>(v, to.row);
  }

 private:
  /// The doubles from one column to the next in shared memory. One of padding after every 16, and a few more at the
  /// end, keep both kinds of position clear of bank conflicts.
  static constexpr int pitch = Radix + Radix / 16 + (Columns == 1 ? 0 : 16 / Columns);

  /// Stockham's permutation after a stage, where `Span` is the product of the earlier stages' radices. The real parts
  /// go first and then the imaginary ones, which halves the shared memory.
  template <int Span>
  __device__ static void exchange(Points& v, Position from, Position to) {
    double* const tile = shared_tile();
    const auto at = [tile](int column, unsigned row) { return tile + column * pitch + row + row / 16; };
    // Output i of the thread's DFT belongs in this row plus i Span. The terms in `/ 16` below add the padding.
    double* const stored = at(from.column, from.row / Span * Span * 16 + from.row % Span);
    const double* const loaded = at(to.column, to.row);
    CERTA_UNROLL
    for (int part = 0; part < 2; ++part) {
      if (Span > 1 || part > 0) {
        __syncthreads();
      }
      CERTA_UNROLL
      for (int i = 0; i < points_per_thread; ++i) {
        stored[i * Span + i * Span / 16] = part == 0 ? v[i].re : v[i].im;
      }
      __syncthreads();
      CERTA_UNROLL
      for (int i = 0; i < points_per_thread; ++i) {
        (part == 0 ? v[i].re : v[i].im) = loaded[i * threads_per_column + i * threads_per_column / 16];
      }
    }
  }

  __device__ static double* shared_tile() {
    __shared__ double tile[Columns * pitch];
    return tile;
  }

  /// The stage of radix `LastRadix`. A thread does 16 / LastRadix butterflies, which are DFTs of that length.
  template <int LastRadix>
  __device__ static void last_stage(Points& v, int row) {
    constexpr int butterflies = points_per_thread / LastRadix;
    const double step = row * (-2.0 / Radix);
    if constexpr (butterflies == 1) {
      apply_twiddles<false>(v, 0, step);
      math::dft(v);
    } else {
      // These are the first butterfly's twiddle factors. The others' differ from them by 16th roots of unity.
      Complex128 twiddles[LastRadix];
      twiddles[1] = phasor(step);
      CERTA_UNROLL
      for (int q = 2; q < LastRadix; ++q) {
        if (q == 4) {
          twiddles[q] = phasor(4 * step);
        } else {
          // The remainder keeps the index in range where the branch that uses it is never taken.
          twiddles[q] = q < 4 ? twiddles[q - 1] * twiddles[1] : twiddles[4 % LastRadix] * twiddles[q - 4];
        }
      }
      CERTA_UNROLL
      for (int m = 0; m < butterflies; ++m) {
        Complex128 butterfly[LastRadix] = {v[m]};
        CERTA_UNROLL
        for (int q = 1; q < LastRadix; ++q) {
          butterfly[q] = math::rotate<points_per_thread>(v[m + q * butterflies], q * m) * twiddles[q];
        }
        math::dft(butterfly);
        CERTA_UNROLL
        for (int q = 0; q < LastRadix; ++q) {
          v[m + q * butterflies] = butterfly[q];
        }
      }
    }
  }
};

}  // namespace certa::arrays::fft

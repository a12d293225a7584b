// The transforms of one block's tile, in registers, with shared memory between the stages.
#pragma once

#include "arrays/fft/passes.hpp"
#include "math/small_dft.hpp"

namespace certa::arrays::fft {

using Points = Number[points_per_thread];

/// exp(i pi turns).
__device__ inline Number unit(double turns) {
  Number root;
  sincospi(turns, &root.im, &root.re);
  return root;
}

/// Multiplies v[i] by exp(i pi (first + i step)). No factor is more than four products from a sine.
template <bool HasFirst>
__device__ void twist(Points& v, double first, double step) {
  const Number fine = unit(step);
  const Number coarse = unit(4 * step);
  const Number fine_powers[] = {fine, fine * fine, coarse * conj(fine)};
  Number common = HasFirst ? unit(first) : coarse;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; i += 4) {
    const bool is_one = !HasFirst && i == 0;
    v[i] = is_one ? v[i] : v[i] * common;
    CERTA_UNROLL
    for (int j = 1; j < 4; ++j) {
      v[i + j] = v[i + j] * (is_one ? fine_powers[j - 1] : common * fine_powers[j - 1]);
    }
    common = is_one ? common : common * coarse;
  }
}

/// A block's transforms, by Stockham's stages of 16. Before and after each, a thread holds entries rank + i ranks.
template <int Radix, int Columns>
class TileFft {
 public:
  static constexpr int ranks = Radix / points_per_thread;

  struct Seat {
    int column;
    int rank;
  };

  /// Neighbouring threads take whichever lie together in memory.
  __device__ static Seat seat(bool columns_together) {
    const int thread = static_cast<int>(threadIdx.x % (ranks * Columns));
    return columns_together ? Seat{thread % Columns, thread / Columns} : Seat{thread / ranks, thread % ranks};
  }

  /// The thread starts in seat `from`, and ends in seat `to`.
  __device__ static void run(Points& v, Seat from, Seat to) {
    dft(v);
    exchange<1>(v, from, to);
    if constexpr (Radix > 256) {
      twist<false>(v, 0, to.rank % 16 * (-2.0 / 256));
      dft(v);
      exchange<16>(v, to, to);
    }
    last_stage<(Radix > 256 ? Radix / 256 : Radix / 16)>(v, to.rank);
  }

 private:
  /// The padding keeps both kinds of seat clear of bank conflicts.
  static constexpr int pitch = Radix + Radix / 16 + (Columns == 1 ? 0 : 16 / Columns);

  /// Real parts and then imaginary ones, which halves the shared memory.
  template <int Span>
  __device__ static void exchange(Points& v, Seat from, Seat to) {
    double* const tile = shared();
    const auto at = [tile](int column, unsigned position) { return tile + column * pitch + position + position / 16; };
    double* const put = at(from.column, from.rank / Span * Span * 16 + from.rank % Span);
    const double* const take = at(to.column, to.rank);
    CERTA_UNROLL
    for (int part = 0; part < 2; ++part) {
      if (Span > 1 || part > 0) {
        __syncthreads();
      }
      CERTA_UNROLL
      for (int i = 0; i < points_per_thread; ++i) {
        put[i * Span + i * Span / 16] = part == 0 ? v[i].re : v[i].im;
      }
      __syncthreads();
      CERTA_UNROLL
      for (int i = 0; i < points_per_thread; ++i) {
        (part == 0 ? v[i].re : v[i].im) = take[i * ranks + i * ranks / 16];
      }
    }
  }

  __device__ static double* shared() {
    __shared__ double tile[Columns * pitch];
    return tile;
  }

  template <int Last>
  __device__ static void last_stage(Points& v, int rank) {
    constexpr int butterflies = points_per_thread / Last;
    const double step = rank * (-2.0 / Radix);
    if constexpr (butterflies == 1) {
      twist<false>(v, 0, step);
      dft(v);
    } else {
      Number roots[Last];
      roots[1] = unit(step);
      CERTA_UNROLL
      for (int q = 2; q < Last; ++q) {
        roots[q] = q == 4 ? unit(4 * step) : q < 4 ? roots[q - 1] * roots[1] : roots[4 % Last] * roots[q - 4];
      }
      CERTA_UNROLL
      for (int m = 0; m < butterflies; ++m) {
        Number part[Last] = {v[m]};
        CERTA_UNROLL
        for (int q = 1; q < Last; ++q) {
          part[q] = rotate<points_per_thread>(v[m + q * butterflies], q * m) * roots[q];
        }
        dft(part);
        CERTA_UNROLL
        for (int q = 0; q < Last; ++q) {
          v[m + q * butterflies] = part[q];
        }
      }
    }
  }
};

}  // namespace certa::arrays::fft

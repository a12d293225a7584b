// One pass of the fused transform, a Cooley-Tukey FFT that checks as it goes. pass.hpp describes it and defines a tile.
// check/weights.hpp defines the check's sums.
//
// The first pass adds up the check's sums of the input as it loads it. The last adds up those of the output as it
// stores it, and seals it. So the check costs no pass over memory of its own.
#include "arrays/fft/cuda/fused/pass_check.cuh"

namespace certa::arrays::fft {
namespace {

/// Loads both parts at once. Each entry is used only once, so it bypasses the L1 cache.
__device__ Complex128 load_entry(const Complex128* from) {
  const double2 parts = __ldcg(reinterpret_cast<const double2*>(from));
  return {parts.x, parts.y};
}

/// The pass sees the batch as a stack of matrices of `Radix` rows and `stride` columns, and transforms each column.
template <int Radix, int Columns>
__device__ void run_pass(const Pass& pass) {
  using Fft = TileFft<Radix, Columns>;
  __shared__ CheckSums sums_of_warps[Tile{Radix, Columns}.threads() / 32];
  // A tile of one column holds a whole transform, so the compiler can know that its pass is both first and last.
  const bool is_first = Columns == 1 || pass.is_first;
  const bool is_last = Columns == 1 || pass.is_last;
  const int stride_bits = Columns == 1 ? 0 : pass.stride_bits;
  const std::int64_t stride = std::int64_t{1} << stride_bits;
  // The first pass stores each column as a contiguous run, and the others store in place.
  const typename Fft::Position from = Fft::position(true);
  const typename Fft::Position to = Fft::position(!is_first);
  // The second of two passes goes backwards, because the end of what the first one stored is still in the L2 cache.
  const std::int64_t block = is_first || pass.third_radix_bits > 0 ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
  const std::int64_t first_column = block * Columns & (stride - 1);
  const std::int64_t matrix_start = (block * Columns - first_column) * Radix;

  // v[i] is entry first + i step of the batch.
  Points v;
  std::int64_t first = matrix_start + first_column + from.column + from.row * stride;
  std::int64_t step = Fft::threads_per_column * stride;
  const auto* const source = static_cast<const Complex128*>(is_first ? pass.batch.input : pass.batch.output) + first;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    v[i] = load_entry(source + i * step);
  }

  // TileFft has the exponent's sign -1. For the other sign, the input and the output are both conjugated.
  const double imaginary_sign = -pass.batch.sign;
  if (is_first) {
    sum_input(sums_of_warps[threadIdx.x / 32], v, pass, first);
    CERTA_UNROLL
    for (int i = 0; i < points_per_thread; ++i) {
      v[i].im *= imaginary_sign;
    }
  } else {
    // The previous pass added these words as it stored them, so the checksum returns to 0 unless memory changed.
    add_to_word_balance(pass, -sum_of_words(v));
    // Entry (r, c) of the matrix has the twiddle factor exp(-2 pi i r c / (Radix stride)).
    const double angle_per_row = scalbn(static_cast<int>(first_column + from.column) * (-2.0 / Radix), -stride_bits);
    if (cuda::lane_index() == 0) {
      sums_of_warps[threadIdx.x / 32] = {};
    }
    apply_twiddles<true>(v, angle_per_row * from.row, angle_per_row * Fft::threads_per_column);
  }

  Fft::run(v, from, to);

  if (is_first && !is_last) {
    // This is the digit reversal. A column's number has one digit for each later pass, whose radix is its base. With
    // three passes, those two digits swap places.
    const auto column = static_cast<int>(first_column + to.column);
    const int low_digit = column & ((1 << pass.third_radix_bits) - 1);
    const int reversed = low_digit << (stride_bits - pass.third_radix_bits) | column >> pass.third_radix_bits;
    first = matrix_start + std::int64_t{reversed} * Radix + to.row;
    step = Fft::threads_per_column;
  }
  if (is_last) {
    CERTA_UNROLL
    for (int i = 0; i < points_per_thread; ++i) {
      v[i] = {v[i].re * pass.batch.scale, v[i].im * (imaginary_sign * pass.batch.scale)};
    }
  }
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    static_cast<Complex128*>(pass.batch.output)[first + i * step] = v[i];
  }

  if (!is_last) {
    add_to_word_balance(pass, sum_of_words(v));
  }
  if (is_first || is_last) {
    if (is_last) {
      sum_output(sums_of_warps[threadIdx.x / 32], v, pass, first);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      add_to_member(sums_of_warps, pass, matrix_start >> pass.length_bits);
    }
  }
}

}  // namespace
}  // namespace certa::arrays::fft

#include "arrays/fft/cuda/fused/kernel_list.hpp"

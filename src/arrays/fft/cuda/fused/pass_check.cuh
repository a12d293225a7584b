// The sums of the FFT's check, computed from the 16 points that each thread holds in a pass of the fused transform
// (pass.hpp). check/chirp.hpp defines the sums, their weights (the chirp) and the offset c.
//
// Loops over points take an index, because with a range nvcc can leave the points in local memory.
#pragma once

#include "arrays/fft/cuda/fused/tile_fft.cuh"
#include "cuda/warp.cuh"

namespace certa::arrays::fft {

/// Loads from the L2 cache or from memory. A plain load could be served by a register or the L1 cache, and would not
/// show what was really stored.
__device__ inline Complex128 load_global(const Complex128* from) {
  Complex128 value;
  asm volatile("ld.global.cg.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(from) : "memory");
  return value;
}

/// The sum of the points times the chirp of that `sign`, where v[i] is entry first + i n / 16 of the batch. If v[0] is
/// at index j of its transform, then in units of pi the weight of v[i] has the angle
///
///   j (j + c) / n + i (2 j + c) / 16 + i^2 n / 256.
///
/// From n = 512 on, the last term is whole turns. The weights then form a geometric series, and Horner's rule applies.
__device__ inline Complex128 chirp_sum(const Points& v, const Pass& pass, std::int64_t first, int sign) {
  const auto j = static_cast<unsigned>(first & (pass.batch.lengths[2] - 1));
  const auto offset = static_cast<unsigned>(pass.chirp.offsets[2]);
  const Complex128 ratio = phasor(sign * static_cast<int>((2 * j + offset) % 32) / 16.0);
  Complex128 sum = v[points_per_thread - 1];
  CERTA_UNROLL
  for (int i = points_per_thread - 2; i >= 0; --i) {
    sum = {fma(sum.re, ratio.re, fma(-sum.im, ratio.im, v[i].re)),
           fma(sum.re, ratio.im, fma(sum.im, ratio.re, v[i].im))};
  }
  const auto phase = static_cast<int>(j * (j + offset) & ((2U << pass.length_bits) - 1));
  return sum * phasor(scalbn(static_cast<double>(sign * phase), -pass.length_bits));
}

/// The squared 2-norm of the points.
__device__ inline double energy(const Points& v) {
  double total = 0;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    total = fma(v[i].re, v[i].re, fma(v[i].im, v[i].im, total));
  }
  return total;
}

/// The sum of the points' bit patterns as 32-bit words, modulo 2^32.
__device__ inline std::uint32_t sum_of_words(const Points& v) {
  std::uint32_t total = 0;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    total += static_cast<std::uint32_t>(__double2loint(v[i].re)) + __double2hiint(v[i].re) + __double2loint(v[i].im) +
             __double2hiint(v[i].im);
  }
  return total;
}

/// Adds every thread's `words` to FusedCheck::stored_less_loaded.
__device__ inline void add_to_word_balance(const Pass& pass, std::uint32_t words) {
  const std::uint32_t warp_words = cuda::warp_sum(words);
  if (cuda::lane_index() == 0) {
    atomicAdd(&pass.check->stored_less_loaded, warp_words);
  }
}

/// Sets the warp's sums from the inputs that it has loaded, and clears their output side.
__device__ inline void sum_input(CheckSums& warp_sums, const Points& v, const Pass& pass, std::int64_t first) {
  double one_norm = 0;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    one_norm += magnitude(v[i]);
  }
  const Complex128 sum = cuda::warp_sum(chirp_sum(v, pass, first, -pass.batch.sign));
  const double warp_energy = cuda::warp_sum(energy(v));
  one_norm = cuda::warp_sum(one_norm);
  if (cuda::lane_index() == 0) {
    warp_sums = {
        .input = sum, .output = {}, .input_energy = warp_energy, .output_energy = 0, .input_one_norm = one_norm};
  }
}

/// Reads the outputs that the warp has stored back into `v`, and sets the output side of its sums.
__device__ inline void sum_output(CheckSums& warp_sums, Points& v, const Pass& pass, std::int64_t first) {
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    v[i] = load_global(static_cast<const Complex128*>(pass.batch.output) + first +
                       i * (pass.batch.lengths[2] / points_per_thread));
  }
  const Complex128 sum = cuda::warp_sum(chirp_sum(v, pass, first, pass.batch.sign));
  const double warp_energy = cuda::warp_sum(energy(v));
  if (cuda::lane_index() == 0) {
    warp_sums.output = sum;
    warp_sums.output_energy = warp_energy;
  }
}

/// Adds a block's sums to those of its member (its transform in the batch), which a later kernel compares.
template <int Warps>
__device__ void add_to_member(const CheckSums (&sums_of_warps)[Warps], const Pass& pass, std::int64_t member) {
  CheckSums sums{};
  for (const CheckSums& warp_sums : sums_of_warps) {
    sums.merge(warp_sums);
  }
  CheckSums& total = pass.sums[member];
  if (pass.is_first) {
    atomicAdd(&total.input.re, sums.input.re);
    atomicAdd(&total.input.im, sums.input.im);
    atomicAdd(&total.input_energy, sums.input_energy);
    atomicAdd(&total.input_one_norm, sums.input_one_norm);
  }
  if (pass.is_last) {
    atomicAdd(&total.output.re, sums.output.re);
    atomicAdd(&total.output.im, sums.output.im);
    atomicAdd(&total.output_energy, sums.output_energy);
  }
  const int arrays_summed = pass.is_first && pass.is_last ? 2 : 1;
  cuda::atomic_add(&pass.check->entries_summed, arrays_summed * Warps * 32 * points_per_thread);
}

}  // namespace certa::arrays::fft

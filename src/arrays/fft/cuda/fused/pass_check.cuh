// The sums of the FFT's check, computed from the 16 points that each thread holds in a pass of the fused transform
// (pass.hpp). check/weights.hpp defines the sums. In double precision the series alone is sensitive enough, so
// the weights here have no chirp, and their pole is p = -1.
//
// Loops over points take an index, because with a range nvcc can leave the points in local memory.
#pragma once

#include "arrays/fft/cuda/fused/tile_fft.cuh"
#include "cuda/warp.cuh"

namespace certa::arrays::fft {

/// The sum of the outputs times w(k) = exp(s i pi k / n), where v[i] is entry first + i n / 16 of the batch. The
/// weights form a geometric series, so Horner's rule applies.
__device__ inline Complex128 weighted_outputs(const Points& v, const Pass& pass, std::int64_t first) {
  const auto k = static_cast<int>(first & (pass.batch.lengths[2] - 1));
  // This is exp(s i pi / 16).
  const Complex128 ratio{0.98078528040323044913, pass.batch.sign * 0.19509032201612826785};
  Complex128 sum = v[points_per_thread - 1];
  CERTA_UNROLL
  for (int i = points_per_thread - 2; i >= 0; --i) {
    sum = {fma(sum.re, ratio.re, fma(-sum.im, ratio.im, v[i].re)),
           fma(sum.re, ratio.im, fma(sum.im, ratio.re, v[i].im))};
  }
  return sum * phasor(scalbn(static_cast<double>(pass.batch.sign * k), -pass.length_bits));
}

/// The sum of eight points times cot(pi (angle + i / 16)), for i from 0. They are the first eight, or the last eight
/// backwards. By the addition theorem each cotangent is a fraction, and a common denominator saves all divisions but
/// one.
template <bool FromEnd>
__device__ inline Complex128 cotangent_sum(const Points& v, double angle) {
  // These are tan(i pi / 16).
  constexpr double tangents[] = {0, 0.19891236737965800691, 0.41421356237309504880, 0.66817863791929891999,
                                 1, 1.49660576266548901760, 2.41421356237309504880, 5.02733949212584810451};
  const auto [cosine, sine] = phasor(angle);
  Complex128 numerator = v[FromEnd ? points_per_thread - 1 : 0] * cosine;
  double denominator = sine;
  CERTA_UNROLL
  for (int i = 1; i < points_per_thread / 2; ++i) {
    const Complex128 point = v[FromEnd ? points_per_thread - 1 - i : i];
    const double factor = fma(-sine, tangents[i], cosine) * denominator;
    const double divisor = fma(cosine, tangents[i], sine);
    numerator = {fma(numerator.re, divisor, point.re * factor), fma(numerator.im, divisor, point.im * factor)};
    denominator *= divisor;
  }
  return numerator * (1 / denominator);
}

/// The sum of the inputs times W(j) = 1 + s i cot(pi (2 j + 1) / (2 n)). The cotangent has poles at both ends, so each
/// half of the points takes its angles from the nearer end.
__device__ inline Complex128 weighted_inputs(const Points& v, const Pass& pass, std::int64_t first) {
  const auto j = static_cast<int>(first & (pass.batch.lengths[2] - 1));
  const double angle = scalbn(j + 0.5, -pass.length_bits);
  const Complex128 turned = (cotangent_sum<false>(v, angle) - cotangent_sum<true>(v, 1.0 / points_per_thread - angle)) *
                            static_cast<double>(pass.batch.sign);
  Complex128 sum{-turned.im, turned.re};
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    sum = sum + v[i];
  }
  return sum;
}

/// Adds the points' terms to the checksum of the batch's input or output.
__device__ inline void add_to_checksum(const math::SharedSum& checksum, const Points& v, const Pass& pass,
                                       std::int64_t first) {
  const auto step = static_cast<unsigned>(pass.batch.lengths[2] / points_per_thread);
  // The keys depend only on the low bits of a position.
  const auto position = static_cast<unsigned>(pass.batch.first_point + first);
  std::uint64_t sum = 0;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    sum += math::checksum_term(v[i], position + i * step);
  }
  checksum.add(sum);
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
  add_to_checksum(pass.batch.input_checksum, v, pass, first);
  double one_norm = 0;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    one_norm += magnitude(v[i]);
  }
  const Complex128 sum = cuda::warp_sum(weighted_inputs(v, pass, first));
  const double warp_energy = cuda::warp_sum(energy(v));
  one_norm = cuda::warp_sum(one_norm);
  if (cuda::lane_index() == 0) {
    warp_sums = {
        .input = sum, .output = {}, .input_energy = warp_energy, .output_energy = 0, .input_one_norm = one_norm};
  }
}

/// Sets the output side of the warp's sums from the outputs that it has stored.
__device__ inline void sum_output(CheckSums& warp_sums, const Points& v, const Pass& pass, std::int64_t first) {
  add_to_checksum(pass.batch.output_checksum, v, pass, first);
  const Complex128 sum = cuda::warp_sum(weighted_outputs(v, pass, first));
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

// The passes of certa's own transform. The first projects the input as it loads it, and the last reads back what it
// stored while that is still in the cache, so the check costs no pass over memory.
// Loops over points take an index: with a range, nvcc can leave the points in local memory.
#include "arrays/fft/tile_fft.cuh"
#include "cuda/warp.cuh"

namespace certa::arrays::fft {
namespace {

/// From L2 or memory, never from a register or L1 that holds what should be there.
__device__ Number load(const Number* from) {
  Number value;
  asm volatile("ld.global.cg.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(from) : "memory");
  return value;
}

/// The chirp, or with `sign` reversed its conjugate, times entries first + i n / 16. From n = 512 on, the weights of
/// those are a geometric series.
__device__ Number project(const Points& v, const Pass& pass, std::int64_t first, int sign) {
  const auto j = static_cast<unsigned>(first & (pass.batch.lengths[2] - 1));
  const auto offset = static_cast<unsigned>(pass.chirp.offsets[2]);
  const Number ratio = unit(sign * static_cast<int>((2 * j + offset) % 32) / 16.0);
  Number sum = v[points_per_thread - 1];
  CERTA_UNROLL
  for (int i = points_per_thread - 2; i >= 0; --i) {
    sum = {fma(sum.re, ratio.re, fma(-sum.im, ratio.im, v[i].re)),
           fma(sum.re, ratio.im, fma(sum.im, ratio.re, v[i].im))};
  }
  const auto phase = static_cast<int>(j * (j + offset) & ((2U << pass.length_bits) - 1));
  return sum * unit(scalbn(static_cast<double>(sign * phase), -pass.length_bits));
}

__device__ double energy(const Points& v) {
  double total = 0;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    total = fma(v[i].re, v[i].re, fma(v[i].im, v[i].im, total));
  }
  return total;
}

__device__ std::uint32_t sum_of_words(const Points& v) {
  std::uint32_t total = 0;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    total += static_cast<std::uint32_t>(__double2loint(v[i].re)) + __double2hiint(v[i].re) + __double2loint(v[i].im) +
             __double2hiint(v[i].im);
  }
  return total;
}

__device__ void add_imbalance(const Pass& pass, std::uint32_t words) {
  if (words = cuda::warp_sum(words); cuda::lane_index() == 0) {
    atomicAdd(&pass.tally->imbalance, words);
  }
}

__device__ void sum_input(Sums& of_warp, const Points& v, const Pass& pass, std::int64_t first) {
  double size = 0;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    size += magnitude(v[i]);
  }
  const Number sum = cuda::warp_sum(project(v, pass, first, -pass.batch.sign));
  const double total_energy = cuda::warp_sum(energy(v));
  size = cuda::warp_sum(size);
  if (cuda::lane_index() == 0) {
    of_warp = {sum, {}, total_energy, 0, size};
  }
}

__device__ void sum_output(Sums& of_warp, Points& v, const Pass& pass, std::int64_t first) {
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    v[i] = load(static_cast<const Number*>(pass.batch.output) + first + i * (pass.batch.lengths[2] / 16));
  }
  const Number sum = cuda::warp_sum(project(v, pass, first, pass.batch.sign));
  const double total_energy = cuda::warp_sum(energy(v));
  if (cuda::lane_index() == 0) {
    of_warp.output = sum;
    of_warp.output_energy = total_energy;
  }
}

/// A later kernel judges the sums.
template <int Warps>
__device__ void deposit(const Sums (&of_warps)[Warps], const Pass& pass, std::int64_t member) {
  Sums sums{};
  for (const Sums& of_warp : of_warps) {
    sums.merge(of_warp);
  }
  Sums& total = pass.sums[member];
  if (pass.is_first) {
    atomicAdd(&total.input.re, sums.input.re);
    atomicAdd(&total.input.im, sums.input.im);
    atomicAdd(&total.input_energy, sums.input_energy);
    atomicAdd(&total.input_size, sums.input_size);
  }
  if (pass.is_last) {
    atomicAdd(&total.output.re, sums.output.re);
    atomicAdd(&total.output.im, sums.output.im);
    atomicAdd(&total.output_energy, sums.output_energy);
  }
  cuda::atomic_add(&pass.tally->entries, (pass.is_first && pass.is_last ? 2 : 1) * Warps * 32 * points_per_thread);
}

template <int Radix, int Columns>
__device__ void run_pass(const Pass& pass) {
  using Fft = TileFft<Radix, Columns>;
  __shared__ Sums of_warps[Tile{Radix, Columns}.threads() / 32];
  const bool is_first = Columns == 1 || pass.is_first;
  const bool is_last = Columns == 1 || pass.is_last;
  const int stride_bits = Columns == 1 ? 0 : pass.stride_bits;
  const std::int64_t stride = std::int64_t{1} << stride_bits;
  const typename Fft::Seat from = Fft::seat(true);
  const typename Fft::Seat to = Fft::seat(!is_first);
  // The second of two passes starts where the first ended, which is still in L2.
  const std::int64_t block = is_first || pass.third_bits > 0 ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
  const std::int64_t column = block * Columns & (stride - 1);
  const std::int64_t group = (block * Columns - column) * Radix;

  Points v;
  std::int64_t first = group + column + from.column + from.rank * stride;
  std::int64_t step = Fft::ranks * stride;
  const auto* const source = static_cast<const Number*>(is_first ? pass.batch.input : pass.batch.output) + first;
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    v[i] = load(source + i * step);
  }
  // A transform of the other sign is the conjugate of this one's of the conjugate.
  const double flip = -pass.batch.sign;
  if (is_first) {
    sum_input(of_warps[threadIdx.x / 32], v, pass, first);
    CERTA_UNROLL
    for (int i = 0; i < points_per_thread; ++i) {
      v[i].im *= flip;
    }
  } else {
    add_imbalance(pass, -sum_of_words(v));
    const double turn = scalbn(static_cast<int>(column + from.column) * (-2.0 / Radix), -stride_bits);
    if (cuda::lane_index() == 0) {
      of_warps[threadIdx.x / 32] = {};
    }
    twist<true>(v, turn * from.rank, turn * Fft::ranks);
  }

  Fft::run(v, from, to);

  if (is_first && !is_last) {
    const auto digits = static_cast<int>(column + to.column);
    const int reversed =
        (digits & ((1 << pass.third_bits) - 1)) << (stride_bits - pass.third_bits) | digits >> pass.third_bits;
    first = group + std::int64_t{reversed} * Radix + to.rank;
    step = Fft::ranks;
  }
  if (is_last) {
    CERTA_UNROLL
    for (int i = 0; i < points_per_thread; ++i) {
      v[i] = {v[i].re * pass.batch.scale, v[i].im * (flip * pass.batch.scale)};
    }
  }
  CERTA_UNROLL
  for (int i = 0; i < points_per_thread; ++i) {
    static_cast<Number*>(pass.batch.output)[first + i * step] = v[i];
  }
  if (!is_last) {
    add_imbalance(pass, sum_of_words(v));
  }
  if (is_first || is_last) {
    if (is_last) {
      sum_output(of_warps[threadIdx.x / 32], v, pass, first);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      deposit(of_warps, pass, group >> pass.length_bits);
    }
  }
}

}  // namespace

// 512 threads on a multiprocessor leave each 128 registers, and nothing spills.
#define CERTA_PASS_KERNEL(radix, columns)                                                                              \
  CERTA_NAMED_KERNEL(fft_pass_##radix##_##columns, Pass, (run_pass<radix, columns>), (Tile{radix, columns}.threads()), \
                     (512 / Tile{radix, columns}.threads()))

CERTA_PASS_KERNEL(512, 1)
CERTA_PASS_KERNEL(1024, 1)
CERTA_PASS_KERNEL(2048, 1)
CERTA_PASS_KERNEL(4096, 1)
CERTA_PASS_KERNEL(128, 16)
CERTA_PASS_KERNEL(256, 16)
CERTA_PASS_KERNEL(512, 8)
CERTA_PASS_KERNEL(1024, 4)

}  // namespace certa::arrays::fft

// The GPU's column pass (arithmetic/passes.hpp): inverse FFT, rounding, carries and forward FFT, in one kernel. A block
// takes a few neighbouring columns. shapes.hpp defines the outer and inner stages, parts and thread groups.
// arguments.hpp defines mirrors, sides and the layout in memory, and arithmetic/carry.hpp the words' factors and
// checksum.
//
// Carries run along the rows, so each block publishes those out of its last column, and then waits for those of the
// block before it. It publishes first, so the waits form no chain. Blocks start in order, so none waits for one that
// cannot start. Block 0 waits for the last block, and stays resident until then.
//
// The build compiles this file once for each CERTA_FAMILY of block shapes. `Member` is a shape within that family.
#include "cuda/warp.cuh"
#include "mersenne/cuda/block_fft.cuh"

#ifndef CERTA_FAMILY
#define CERTA_FAMILY 1
#endif

namespace certa::mersenne {
namespace {

using cuda::whole_warp;
using Factors = WordFactors<double, int>;

/// A block gives up on its carries after this many polls. That takes under a second, which no watchdog objects to.
constexpr int max_polls = 1 << 20;

template <int Member>
struct ColumnSource {
  CERTA_INLINE static constexpr BlockShape shape() { return column_shape(CERTA_FAMILY, Member); }
};

/// What a warp adds to the pass's record.
struct WarpRecord {
  int sums[PassRecord::sum_count];
  unsigned roundoff_bits;
};

/// The upper bits of |x|, as PassRecord::roundoff_bits holds them.
__device__ unsigned magnitude_bits(double x) { return __double2hiint(x) & 0x7fffffff; }

__device__ std::uint64_t poll(const std::uint64_t* address) {
  std::uint64_t value = 0;
  asm volatile("ld" CERTA_BETWEEN_BLOCKS ".global.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
}

template <int Member>
class ColumnPass {
  using Fft = BlockFft<ColumnSource<Member>>;
  static constexpr int block_columns = Fft::block_columns;
  static constexpr int outer_radix = Fft::outer_radix;
  static constexpr int part_length = Fft::part_length;
  static constexpr int last_radix = Fft::last_radix;
  static constexpr int height = outer_radix * part_length;
  static constexpr int outer_warps = block_columns * part_length / 32;

 public:
  __device__ ColumnPass(const ColumnArguments& arguments, WarpRecord* warp_records)
      : arguments_(arguments), warp_records_(warp_records) {}

  __device__ void run() {
    Fft::copy_roots_async(Fft::inner_roots(), arguments_.roots + height, Fft::shape().inner_roots());
    await_previous_kernel();
    if (arguments_.job.kind == ColumnJob::load) {
      Fft::await_roots();
    } else {
      load_and_start_fft();
      Fft::inverse_inner_stages();
    }
    // These are loaded before the barrier, so that waiting for it hides their latency.
    const Roots roots = outer_roots();
    find_origin();
    __syncthreads();
    if (Fft::is_outer_thread()) {
      outer_stage(roots);
    }
    __syncthreads();
    publish_record();
    if (arguments_.job.kind != ColumnJob::read) {
      prefetch();
      Fft::forward_inner_stages();
      finish_fft_and_store();
    }
  }

 private:
  using Roots = OuterRoots<outer_radix / 2>;
  /// The last-stage butterflies of one thread.
  static constexpr int last_butterflies = Fft::values_per_thread / last_radix;

  __device__ static int column_in_block() { return threadIdx.x % block_columns; }
  __device__ static int first_row() { return threadIdx.x / block_columns % part_length; }
  __device__ static int column() { return blockIdx.x * block_columns + column_in_block(); }
  __device__ Word<double, int> word(int index) const { return {origin_, arguments_.steps[index], arguments_.sizes}; }
  __device__ WarpRecord& warp_record() const { return warp_records_[threadIdx.x / 32]; }

  __device__ Roots outer_roots() const { return {arguments_.roots + first_row(), part_length}; }

  /// Output k of this thread's outer butterfly, in shared memory. Part -k is conjugated and goes to the same thread
  /// group as part k, so both take the same twiddle factors and end in mirrored rows. Parts 0 and outer_radix / 2 are
  /// their own mirrors, and share group 0.
  __device__ static ComplexDouble& outer_element(int k) {
    const int slot = 2 * k < outer_radix ? 2 * k : 2 * ((outer_radix - k) % (outer_radix / 2 + outer_radix % 2)) + 1;
    return *Fft::at(slot, first_row(), column_in_block());
  }

  /// Where a last-stage butterfly lies in shared and in global memory. The upper half of its outputs is past the middle
  /// row, so those are stored conjugated, as the mirrors of lower rows.
  class LastButterfly {
   public:
    __device__ LastButterfly(const ColumnArguments& arguments, int nth)
        : step_(height / last_radix * 2 * arguments.width) {
      const auto [column, side, butterfly] = Fft::butterfly_at(Fft::rank_in_group() + nth * Fft::group_size);
      const bool own_mirror = Fft::group() == 0;
      const int row = Fft::shape().frequency(own_mirror ? side * (outer_radix / 2) : Fft::group(), butterfly);
      const int lower_side = own_mirror ? 0 : side;
      ComplexDouble* const first_tile = arguments.data + blockIdx.x * 2 * block_columns + column;
      lower_ = first_tile + row * 2 * arguments.width + lower_side * block_columns;
      upper_ = first_tile + (height - row) * 2 * arguments.width + (1 - lower_side) * block_columns;
      in_shared = Fft::at(2 * Fft::group() + side, butterfly * last_radix, column);
      exists = Fft::is_inner_thread() && !(outer_radix % 2 == 1 && own_mirror && side == 1);
      holds_first_row = row == 0;
    }

    __device__ ComplexDouble* in_global(int i) const {
      return 2 * i < last_radix ? lower_ + i * step_ : upper_ - i * step_;
    }
    __device__ static ComplexDouble as_stored(ComplexDouble z, int i) { return 2 * i < last_radix ? z : conj(z); }

    ComplexDouble* in_shared;
    /// With an odd outer radix, group 0 has only one part.
    bool exists;
    bool holds_first_row;

   private:
    int step_;
    ComplexDouble* lower_;
    ComplexDouble* upper_;
  };

  /// Loads the block's columns, and runs the first stage of the inverse FFT into shared memory.
  __device__ void load_and_start_fft() const {
    ComplexDouble v[last_butterflies][last_radix];
    CERTA_UNROLL
    for (int nth = 0; nth < last_butterflies; ++nth) {
      const LastButterfly last_butterfly(arguments_, nth);
      CERTA_UNROLL
      for (int i = 0; i < last_radix; ++i) {
        v[nth][i] = last_butterfly.exists ? load_data(last_butterfly.in_global(i)) : ComplexDouble{};
      }
    }
    Fft::await_roots();
    CERTA_UNROLL
    for (int nth = 0; nth < last_butterflies && Fft::is_inner_thread(); ++nth) {
      CERTA_UNROLL
      for (int i = 0; i < last_radix; ++i) {
        v[nth][i] = LastButterfly::as_stored(v[nth][i], i);
      }
      inverse_dft(v[nth]);
      Fft::template store<1>(v[nth], LastButterfly(arguments_, nth).in_shared);
    }
  }

  /// Runs the last stage of the forward FFT, and stores the columns.
  __device__ void finish_fft_and_store() const {
    CERTA_UNROLL
    for (int nth = 0; nth < last_butterflies; ++nth) {
      if (const LastButterfly last_butterfly(arguments_, nth); last_butterfly.exists) {
        ComplexDouble v[last_radix];
        Fft::template load<1>(v, last_butterfly.in_shared);
        dft(v);
        CERTA_UNROLL
        for (int i = 0; i < last_radix; ++i) {
          store_data(last_butterfly.in_global(i), LastButterfly::as_stored(v[i], i));
        }
        // The first and the middle row are their own mirrors, and fill both sides.
        if (nth == 0 && last_butterfly.holds_first_row) {
          store_data(last_butterfly.in_global(0) + block_columns, conj(v[0]));
          store_data(last_butterfly.in_global(last_radix / 2) - block_columns, v[last_radix / 2]);
        }
      }
    }
  }

  /// The blocks that run at once move in step, so memory would be idle while they compute. This uses that time to fetch
  /// a later block's columns into L2, in pieces of four values.
  __device__ void prefetch() const {
    if (const unsigned later = blockIdx.x + arguments_.prefetch_distance;
        arguments_.prefetch_distance > 0 && later < gridDim.x) {
      constexpr int pieces = block_columns / 2;
      for (int i = threadIdx.x; i < height / 2 * pieces; i += Fft::shape().threads()) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(arguments_.data + i / pieces * 2 * arguments_.width +
                                                      later * 2 * block_columns + i % pieces * 4));
      }
    }
  }

  /// The last stage of the inverse FFT, the carries and the first stage of the forward FFT, all in registers. A thread
  /// holds one pair of words from each of `outer_radix` evenly spaced rows.
  __device__ void outer_stage(const Roots& roots) {
    const ColumnJob& job = arguments_.job;
    auto* digits = reinterpret_cast<int2*>(arguments_.digits) + first_row() * arguments_.width + column();
    ComplexDouble v[outer_radix];
    if (job.kind == ColumnJob::load) {
      CERTA_UNROLL
      for (int i = 0; i < outer_radix; ++i) {
        const int2 pair = digits[i * part_length * arguments_.width];
        v[i] = {static_cast<double>(pair.x), static_cast<double>(pair.y)};
      }
    } else {
      v[0] = outer_element(0);
      CERTA_UNROLL
      for (int k = 1; k < outer_radix; ++k) {
        v[k] = 2 * k <= outer_radix ? outer_element(k) * conj(roots.power(k))
                                    : conj(outer_element(k) * conj(roots.power(outer_radix - k)));
      }
      inverse_dft(v);
      round_words(v);
      if (job.checksum) {
        add_checksum<PassRecord::transform_before>(v);
      }
      send_carries(v);
      receive_carries(v);
      CERTA_UNROLL
      for (int i = 0; i < outer_radix; ++i) {
        balance(v[i], word(2 * i));
      }
    }
    if (job.checksum) {
      add_checksum<PassRecord::transform_after>(v);
    }
    if (job.kind == ColumnJob::read) {
      CERTA_UNROLL
      for (int i = 0; i < outer_radix; ++i) {
        digits[i * part_length * arguments_.width] = {__double2int_rn(v[i].re), __double2int_rn(v[i].im)};
      }
      return;
    }
    const Roots reloaded = outer_roots();  // Holding them through the carries would spill registers.
    CERTA_UNROLL
    for (int i = 0; i < outer_radix; ++i) {
      v[i] = {v[i].re * word(2 * i).weight(), v[i].im * word(2 * i + 1).weight()};
    }
    dft(v);
    outer_element(0) = v[0];
    CERTA_UNROLL
    for (int k = 1; k < outer_radix; ++k) {
      outer_element(k) = 2 * k <= outer_radix ? v[k] * reloaded.power(k) : conj(v[k]) * reloaded.power(outer_radix - k);
    }
  }

  /// Makes the thread's first word the origin of its others. `add_checksum` supplies the checksum's factors itself.
  __device__ void find_origin() {
    const Factors& column_origin = arguments_.column_origins[column()];
    const Factors& row_step = arguments_.row_steps[first_row()];
    const Word<double, int> first(column_origin, row_step, arguments_.sizes);
    const int overshoot = column_origin.excess + row_step.excess;
    origin_ = {.weight = first.weight(),
               .inverse_weight = first.inverse_weight(),
               .transform_factor = 0,
               .value_factor = 0,
               .excess = overshoot < 0 ? overshoot + arguments_.sizes.length : overshoot};
  }

  /// Records the warp's share of two sums, from `FirstSum` on. The origin's factors are looked up only here, to spare
  /// registers.
  template <int FirstSum>
  __device__ void add_checksum(const ComplexDouble (&v)[outer_radix]) const {
    ChecksumSums<double> sums;
    CERTA_UNROLL
    for (int i = 0; i < 2 * outer_radix; ++i) {
      const double x = i % 2 == 0 ? v[i / 2].re : v[i / 2].im;
      word(i).add_to(sums, FirstSum == PassRecord::transform_before ? checksum_residue(x) : x);
    }
    const Factors& column_origin = arguments_.column_origins[column()];
    const Factors& row_step = arguments_.row_steps[first_row()];
    // If the excesses wrap, the factors are halved, which modulo m is a product with (m + 1) / 2.
    const double half = column_origin.excess + row_step.excess >= 0 ? 0.5 * (checksum_modulus + 1) : 1;
    sums = sums.times(column_origin);
    const int transform = static_cast<int>(certa::detail::sum_over_warp(
        __double2int_rn(checksum_residue(sums.transform * checksum_residue(half * row_step.transform_factor)))));
    const int value = static_cast<int>(certa::detail::sum_over_warp(
        __double2int_rn(checksum_residue(sums.value * checksum_residue(half * row_step.value_factor)))));
    if (cuda::lane_index() == 0) {
      warp_record().sums[FirstSum] = transform;
      warp_record().sums[FirstSum + 1] = value;
    }
  }

  __device__ void round_words(ComplexDouble (&v)[outer_radix]) const {
    unsigned largest = 0;
    CERTA_UNROLL
    for (int i = 0; i < outer_radix; ++i) {
      ComplexDouble error;
      v[i] = {round_word(v[i].re, word(2 * i), error.re), round_word(v[i].im, word(2 * i + 1), error.im)};
      largest = max(largest, max(magnitude_bits(error.re), magnitude_bits(error.im)));
    }
    largest = certa::detail::max_over_warp(largest);
    if (cuda::lane_index() == 0) {
      warp_record().roundoff_bits = largest;
    }
  }

  /// Moves each carry to the next column: by a shuffle within the block, and through global memory out of it. A carry
  /// is an integer far below 2^52, so the lowest bit of its double is free to hold the parity. The value and the tag
  /// that marks it as new then arrive together, and no fence is needed.
  __device__ void send_carries(ComplexDouble (&v)[outer_radix]) const {
    std::uint64_t* published = arguments_.carries + std::size_t{blockIdx.x} * height + first_row();
    CERTA_UNROLL
    for (int i = 0; i < outer_radix; ++i) {
      const double carry = split_carry(v[i], word(2 * i), word(2 * i + 1));
      if (column_in_block() == block_columns - 1) {
        const std::uint64_t tagged = (__double_as_longlong(carry) & ~1LL) | arguments_.parity;
        asm volatile("st" CERTA_BETWEEN_BLOCKS ".global.u64 [%0], %1;" ::"l"(published + i * part_length), "l"(tagged));
      }
      const double from_left = __shfl_up_sync(whole_warp, carry, 1);
      if (column_in_block() > 0) {
        v[i].re += from_left;
      }
    }
    // This is the subtraction of a Lucas-Lehmer iteration.
    if (const int pair = arguments_.job.subtract_from; pair >= 0 && pair % arguments_.width == column()) {
      const int row = pair / arguments_.width;
      CERTA_UNROLL
      for (int i = 0; i < outer_radix; ++i) {
        v[i].re -= row == first_row() + i * part_length ? arguments_.job.amount : 0;
      }
    }
  }

  /// Waits for the carries of the block before, and adds them to this block's first column.
  __device__ void receive_carries(ComplexDouble (&v)[outer_radix]) const {
    if (column_in_block() == 0) {
      // Column 0 takes the last column's carries from the row above, and row 0 takes that of the last row.
      const bool wraps = blockIdx.x == 0;
      const std::uint64_t* source = arguments_.carries + std::size_t{wraps ? gridDim.x - 1 : blockIdx.x - 1} * height +
                                    first_row() - (wraps ? 1 : 0);
      const bool takes_top_carry = wraps && first_row() == 0;
      std::uint64_t tagged[outer_radix];
      // While waiting it polls one carry, not all, to leave the memory pipeline to other blocks.
      for (int tries = 0;; ++tries) {
        while (tries < max_polls && (poll(source + (outer_radix - 1) * part_length) ^ arguments_.parity) % 2 != 0) {
          ++tries;
        }
        unsigned stale = 0;
        CERTA_UNROLL
        for (int i = 0; i < outer_radix; ++i) {
          tagged[i] = poll(source + (i == 0 && takes_top_carry ? height : i * part_length));
          stale |= static_cast<unsigned>(tagged[i]) ^ arguments_.parity;
        }
        if (stale % 2 == 0) {
          break;
        }
        if (tries >= max_polls) {
          atomicMax(&arguments_.record->carry_status, PassRecord::stalled);
          break;
        }
      }
      CERTA_UNROLL
      for (int i = 0; i < outer_radix; ++i) {
        v[i].re += __longlong_as_double(tagged[i] & ~1ULL);
      }
      if (takes_top_carry) {
        atomicMax(&arguments_.record->carry_status, PassRecord::wrapped_around);
        arguments_.record->top_carry = __longlong_as_double(tagged[0] & ~1ULL);
      }
    }
    __syncwarp();
  }

  /// Adds the records of the block's warps to that of the pass.
  __device__ void publish_record() const {
    const ColumnJob& job = arguments_.job;
    const int first_sum = job.kind == ColumnJob::load ? PassRecord::transform_after : 0;
    if (job.checksum && threadIdx.x < PassRecord::sum_count && threadIdx.x >= first_sum) {
      std::int64_t sum = 0;
      for (int warp = 0; warp < outer_warps; ++warp) {
        sum += warp_records_[warp].sums[threadIdx.x];
      }
      cuda::atomic_add(reinterpret_cast<std::uint64_t*>(&arguments_.record->sums[threadIdx.x]), sum);
    }
    if (job.kind != ColumnJob::load && threadIdx.x == Fft::shape().threads() - 1) {
      unsigned largest = 0;
      for (int warp = 0; warp < outer_warps; ++warp) {
        largest = max(largest, warp_records_[warp].roundoff_bits);
      }
      atomicMax(&arguments_.record->roundoff_bits, largest);
    }
  }

  const ColumnArguments& arguments_;
  WarpRecord* warp_records_;
  Factors origin_;
};

template <int Member>
__device__ __forceinline__ void run_columns(const ColumnArguments& arguments) {
  // The outer stage of the largest shape has 16 warps.
  __shared__ WarpRecord warp_records[16];
  ColumnPass<Member>(arguments, warp_records).run();
}

}  // namespace
}  // namespace certa::mersenne

#include "mersenne/cuda/kernel_list.hpp"

// The pass down the columns: inverse, round, carry, forward. A block takes a few neighbouring columns.
// Carries run along the rows, so each block publishes those of its last column and then waits for the
// block before. Publishing comes first, so there is no chain; and blocks start in order, so none waits
// for one that cannot start. Block 0 waits for the last, and holds one place on the GPU until then.
//
// The build compiles this file once for each CERTA_FAMILY.
#include "cuda/warp.cuh"
#include "mersenne/cuda/block_fft.cuh"

#ifndef CERTA_FAMILY
#define CERTA_FAMILY 1
#endif

namespace certa::mersenne {
namespace {

using cuda::whole_warp;
using Base = Place<double, int>;

/// Polls before a block gives up on its carries: under a second, and so under any watchdog.
constexpr int patience = 1 << 20;

template <int Member>
struct ColumnSource {
  CERTA_INLINE static constexpr BlockShape shape() { return column_shape(CERTA_FAMILY, Member); }
};

/// What a warp adds to the pass's record.
struct WarpRecord {
  int sums[PassRecord::sum_count];
  unsigned roundoff_bits;
};

__device__ int warp_total(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(whole_warp, value);
#else
  return cuda::warp_sum(value);
#endif
}

__device__ unsigned warp_largest(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(whole_warp, value);
#else
  for (int distance = 16; distance > 0; distance /= 2) {
    value = max(value, __shfl_xor_sync(whole_warp, value, distance));
  }
  return value;
#endif
}

__device__ unsigned size_bits(double x) { return __double2hiint(x) & 0x7fffffff; }

__device__ std::uint64_t poll(const std::uint64_t* address) {
  std::uint64_t value = 0;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
}

template <int Member>
class ColumnPass {
  using Fft = BlockFft<ColumnSource<Member>>;
  static constexpr int breadth = Fft::breadth;
  static constexpr int outer = Fft::outer;
  static constexpr int part = Fft::part;
  static constexpr int last = Fft::last;
  static constexpr int height = outer * part;
  static constexpr int outer_warps = breadth * part / 32;

 public:
  __device__ ColumnPass(const ColumnArguments& arguments, WarpRecord* warp_records)
      : arguments_(arguments), warp_records_(warp_records) {}

  __device__ void run() {
    Fft::stage_roots(Fft::inner_roots(), arguments_.roots + height, Fft::shape().inner_roots());
    await_previous_kernel();
    if (arguments_.job.kind == ColumnJob::load) {
      Fft::await_roots();
    } else {
      enter();
      Fft::inverse_between();
    }
    // Loaded before the barrier, so that waiting for it hides their latency.
    const Roots roots = outer_roots();
    find_base();
    __syncthreads();
    if (Fft::is_outer_thread()) {
      outer_stage(roots);
    }
    __syncthreads();
    publish_record();
    if (arguments_.job.kind != ColumnJob::read) {
      prefetch();
      Fft::forward_between();
      leave();
    }
  }

 private:
  using Roots = OuterRoots<outer / 2>;
  static constexpr int turns = Fft::points / last;

  __device__ static int member() { return threadIdx.x % breadth; }
  __device__ static int first_row() { return threadIdx.x / breadth % part; }
  __device__ static int column() { return blockIdx.x * breadth + member(); }
  __device__ Word<double, int> word(int index) const { return {base_, arguments_.steps[index], arguments_.sizes}; }
  __device__ WarpRecord& warp_record() const { return warp_records_[threadIdx.x / 32]; }

  __device__ Roots outer_roots() const { return {arguments_.roots + first_row(), part}; }

  /// Part -k is conjugated and teamed with part k, so both take the same roots and reach mirrored rows.
  /// Parts 0 and outer / 2 are their own mirrors, and share team 0.
  __device__ static Value& outer_element(int k) {
    const int slot = 2 * k < outer ? 2 * k : 2 * ((outer - k) % (outer / 2 + outer % 2)) + 1;
    return *Fft::at(slot, first_row(), member());
  }

  /// Where a last-stage butterfly lies. Its upper half is past the middle row, and so is stored
  /// conjugated, as the mirror of a lower row.
  class Leaf {
   public:
    __device__ Leaf(const ColumnArguments& arguments, int turn) : step_(height / last * 2 * arguments.width) {
      const auto [column, side, butterfly] = Fft::seat(Fft::rank() + turn * Fft::team_size);
      const bool own_mirror = Fft::team() == 0;
      const int row = Fft::shape().frequency(own_mirror ? side * (outer / 2) : Fft::team(), butterfly);
      const int lower_side = own_mirror ? 0 : side;
      Value* const first_tile = arguments.data + blockIdx.x * 2 * breadth + column;
      lower_ = first_tile + row * 2 * arguments.width + lower_side * breadth;
      upper_ = first_tile + (height - row) * 2 * arguments.width + (1 - lower_side) * breadth;
      in_shared = Fft::at(2 * Fft::team() + side, butterfly * last, column);
      exists = Fft::is_inner_thread() && !(outer % 2 == 1 && own_mirror && side == 1);
      holds_first_row = row == 0;
    }

    __device__ Value* in_global(int i) const { return 2 * i < last ? lower_ + i * step_ : upper_ - i * step_; }
    __device__ static Value as_stored(Value z, int i) { return 2 * i < last ? z : conj(z); }

    Value* in_shared;
    bool exists;
    bool holds_first_row;

   private:
    int step_;
    Value* lower_;
    Value* upper_;
  };

  __device__ void enter() const {
    Value v[turns][last];
    CERTA_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      const Leaf leaf(arguments_, turn);
      CERTA_UNROLL
      for (int i = 0; i < last; ++i) {
        v[turn][i] = leaf.exists ? load_data(leaf.in_global(i)) : Value{};
      }
    }
    Fft::await_roots();
    CERTA_UNROLL
    for (int turn = 0; turn < turns && Fft::is_inner_thread(); ++turn) {
      CERTA_UNROLL
      for (int i = 0; i < last; ++i) {
        v[turn][i] = Leaf::as_stored(v[turn][i], i);
      }
      inverse_dft(v[turn]);
      Fft::template store<1>(v[turn], Leaf(arguments_, turn).in_shared);
    }
  }

  __device__ void leave() const {
    CERTA_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      if (const Leaf leaf(arguments_, turn); leaf.exists) {
        Value v[last];
        Fft::template load<1>(v, leaf.in_shared);
        dft(v);
        CERTA_UNROLL
        for (int i = 0; i < last; ++i) {
          store_data(leaf.in_global(i), Leaf::as_stored(v[i], i));
        }
        // The first and the middle row are their own mirrors, and fill both sides.
        if (turn == 0 && leaf.holds_first_row) {
          store_data(leaf.in_global(0) + breadth, conj(v[0]));
          store_data(leaf.in_global(last / 2) - breadth, v[last / 2]);
        }
      }
    }
  }

  /// Blocks move in step, so memory would stand idle while they compute.
  __device__ void prefetch() const {
    if (const unsigned later = blockIdx.x + arguments_.ahead; arguments_.ahead > 0 && later < gridDim.x) {
      constexpr int pieces = breadth / 2;
      for (int i = threadIdx.x; i < height / 2 * pieces; i += Fft::shape().threads()) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(arguments_.data + i / pieces * 2 * arguments_.width +
                                                      later * 2 * breadth + i % pieces * 4));
      }
    }
  }

  /// A thread holds one pair of words from each of `outer` evenly spaced rows.
  __device__ void outer_stage(const Roots& roots) {
    const ColumnJob& job = arguments_.job;
    auto* digits = reinterpret_cast<int2*>(arguments_.digits) + first_row() * arguments_.width + column();
    Value v[outer];
    if (job.kind == ColumnJob::load) {
      CERTA_UNROLL
      for (int i = 0; i < outer; ++i) {
        const int2 pair = digits[i * part * arguments_.width];
        v[i] = {static_cast<double>(pair.x), static_cast<double>(pair.y)};
      }
    } else {
      v[0] = outer_element(0);
      CERTA_UNROLL
      for (int k = 1; k < outer; ++k) {
        v[k] = 2 * k <= outer ? outer_element(k) * conj(roots.power(k))
                              : conj(outer_element(k) * conj(roots.power(outer - k)));
      }
      inverse_dft(v);
      round_words(v);
      if (job.checksum) {
        add_checksum<PassRecord::transform_before>(v);
      }
      pass_carries_on(v);
      take_carries_in(v);
      CERTA_UNROLL
      for (int i = 0; i < outer; ++i) {
        balance(v[i], word(2 * i));
      }
    }
    if (job.checksum) {
      add_checksum<PassRecord::transform_after>(v);
    }
    if (job.kind == ColumnJob::read) {
      CERTA_UNROLL
      for (int i = 0; i < outer; ++i) {
        digits[i * part * arguments_.width] = {__double2int_rn(v[i].re), __double2int_rn(v[i].im)};
      }
      return;
    }
    const Roots reloaded = outer_roots();  // Holding them through the carries would spill.
    CERTA_UNROLL
    for (int i = 0; i < outer; ++i) {
      v[i] = {v[i].re * word(2 * i).weight(), v[i].im * word(2 * i + 1).weight()};
    }
    dft(v);
    outer_element(0) = v[0];
    CERTA_UNROLL
    for (int k = 1; k < outer; ++k) {
      outer_element(k) = 2 * k <= outer ? v[k] * reloaded.power(k) : conj(v[k]) * reloaded.power(outer - k);
    }
  }

  __device__ void find_base() {
    const Base& column_base = arguments_.column_bases[column()];
    const Base& row_step = arguments_.row_steps[first_row()];
    const Word<double, int> first(column_base, row_step, arguments_.sizes);
    const int overshoot = column_base.excess + row_step.excess;
    base_ = {first.weight(), first.unweight(), 0, 0, overshoot < 0 ? overshoot + arguments_.sizes.length : overshoot};
  }

  /// The base's own factors are looked up only here, to spare registers.
  template <int FirstSum>
  __device__ void add_checksum(const Value (&v)[outer]) const {
    WordSums<double> sums;
    CERTA_UNROLL
    for (int i = 0; i < 2 * outer; ++i) {
      const double x = i % 2 == 0 ? v[i / 2].re : v[i / 2].im;
      word(i).add_to(sums, FirstSum == PassRecord::transform_before ? residue(x) : x);
    }
    const Base& column_base = arguments_.column_bases[column()];
    const Base& row_step = arguments_.row_steps[first_row()];
    const double half = column_base.excess + row_step.excess >= 0 ? 0.5 * (checksum_modulus + 1) : 1;
    sums = sums.at(column_base);
    const int transform =
        warp_total(__double2int_rn(residue(sums.transform * residue(half * row_step.transform_factor))));
    const int value = warp_total(__double2int_rn(residue(sums.value * residue(half * row_step.value_factor))));
    if (cuda::lane_index() == 0) {
      warp_record().sums[FirstSum] = transform;
      warp_record().sums[FirstSum + 1] = value;
    }
  }

  __device__ void round_words(Value (&v)[outer]) const {
    unsigned largest = 0;
    CERTA_UNROLL
    for (int i = 0; i < outer; ++i) {
      Value error;
      v[i] = {round_word(v[i].re, word(2 * i), error.re), round_word(v[i].im, word(2 * i + 1), error.im)};
      largest = max(largest, max(size_bits(error.re), size_bits(error.im)));
    }
    largest = warp_largest(largest);
    if (cuda::lane_index() == 0) {
      warp_record().roundoff_bits = largest;
    }
  }

  /// A carry is an integer far below 2^52, so its lowest bit is free for the tag. Tag and value then
  /// arrive together, and no fence is needed.
  __device__ void pass_carries_on(Value (&v)[outer]) const {
    std::uint64_t* published = arguments_.carries + std::size_t{blockIdx.x} * height + first_row();
    CERTA_UNROLL
    for (int i = 0; i < outer; ++i) {
      const double carry = split_carry(v[i], word(2 * i), word(2 * i + 1));
      if (member() == breadth - 1) {
        const std::uint64_t tagged = (__double_as_longlong(carry) & ~1LL) | arguments_.parity;
        asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(published + i * part), "l"(tagged));
      }
      const double from_left = __shfl_up_sync(whole_warp, carry, 1);
      if (member() > 0) {
        v[i].re += from_left;
      }
    }
    if (const int pair = arguments_.job.subtract_from; pair >= 0 && pair % arguments_.width == column()) {
      const int row = pair / arguments_.width;
      CERTA_UNROLL
      for (int i = 0; i < outer; ++i) {
        v[i].re -= row == first_row() + i * part ? arguments_.job.amount : 0;
      }
    }
  }

  __device__ void take_carries_in(Value (&v)[outer]) const {
    if (member() == 0) {
      // The first column takes the carries of the last, from the row above; the first row, from the last.
      const bool wraps = blockIdx.x == 0;
      const std::uint64_t* source = arguments_.carries + std::size_t{wraps ? gridDim.x - 1 : blockIdx.x - 1} * height +
                                    first_row() - (wraps ? 1 : 0);
      const bool takes_top_carry = wraps && first_row() == 0;
      std::uint64_t tagged[outer];
      // While waiting it polls one carry, not all, to leave the memory pipeline to other blocks.
      for (int tries = 0;; ++tries) {
        while (tries < patience && (poll(source + (outer - 1) * part) ^ arguments_.parity) % 2 != 0) {
          ++tries;
        }
        unsigned stale = 0;
        CERTA_UNROLL
        for (int i = 0; i < outer; ++i) {
          tagged[i] = poll(source + (i == 0 && takes_top_carry ? height : i * part));
          stale |= static_cast<unsigned>(tagged[i]) ^ arguments_.parity;
        }
        if (stale % 2 == 0) {
          break;
        }
        if (tries >= patience) {
          atomicMax(&arguments_.record->carries, PassRecord::stalled);
          break;
        }
      }
      CERTA_UNROLL
      for (int i = 0; i < outer; ++i) {
        v[i].re += __longlong_as_double(tagged[i] & ~1ULL);
      }
      if (takes_top_carry) {
        atomicMax(&arguments_.record->carries, PassRecord::came_round);
        arguments_.record->top_carry = __longlong_as_double(tagged[0] & ~1ULL);
      }
    }
    __syncwarp();
  }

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
  Base base_;
};

template <int Member>
__device__ __forceinline__ void run_columns(const ColumnArguments& arguments) {
  __shared__ WarpRecord warp_records[16];
  ColumnPass<Member>(arguments, warp_records).run();
}

}  // namespace

#define CERTA_COLUMNS_OF(family, member)                                                         \
  CERTA_NAMED_KERNEL(mersenne_columns_##family##_##member, ColumnArguments, run_columns<member>, \
                     column_shape(family, member).threads(), column_shape(family, member).blocks)
#define CERTA_COLUMNS(family, member) CERTA_COLUMNS_OF(family, member)

CERTA_COLUMNS(CERTA_FAMILY, 0)
CERTA_COLUMNS(CERTA_FAMILY, 1)
CERTA_COLUMNS(CERTA_FAMILY, 2)
#if CERTA_FAMILY > 0
CERTA_COLUMNS(CERTA_FAMILY, 3)
CERTA_COLUMNS(CERTA_FAMILY, 4)
CERTA_COLUMNS(CERTA_FAMILY, 5)
CERTA_COLUMNS(CERTA_FAMILY, 6)
CERTA_COLUMNS(CERTA_FAMILY, 7)
#endif

}  // namespace certa::mersenne

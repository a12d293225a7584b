// The inner stages of a block's FFT, in place in shared memory. shapes.hpp explains parts and thread groups. The
// forward FFT decimates in frequency and the inverse in time, so the spectrum stays in digit-reversed order and is
// never sorted. The row and column kernels do the outer stage and the last stage themselves, next to their loads and
// stores. A root is a twiddle factor.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "certa/detail/architecture.hpp"
#include "mersenne/arithmetic/spectrum.hpp"
#include "mersenne/cuda/arguments.hpp"

namespace certa::mersenne {

using certa::detail::await_previous_kernel;

/// A pass reads and writes each value once, so these two bypass the L1 cache and leave it to the tables.
__device__ inline ComplexDouble load_data(const ComplexDouble* from) {
  ComplexDouble value;
  asm volatile("ld.global" CERTA_PAST_L1 ".v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(from));
  return value;
}

__device__ inline void store_data(ComplexDouble* to, ComplexDouble value) {
  asm volatile("st.global" CERTA_PAST_L1 ".v2.f64 [%2], {%0, %1};" ::"d"(value.re), "d"(value.im), "l"(to));
}

/// The load is volatile, so that the compiler neither delays the load nor keeps an earlier one in registers.
__device__ inline ComplexDouble load_root(const ComplexDouble* from) {
  ComplexDouble value;
  asm volatile("ld.global.nc" CERTA_KEPT_IN_L1 ".v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(from));
  return value;
}

/// The twiddle factors w^k of an outer butterfly, for k up to `Highest`. Most are a product w^(4 a) w^b of two from the
/// table, which costs less than loading them all and loses far less accuracy than repeated multiplication.
template <int Highest>
class OuterRoots {
 public:
  __device__ OuterRoots(const ComplexDouble* first, int stride) {
    CERTA_UNROLL
    for (int i = 1; i < 4; ++i) {
      low_[i] = i <= Highest ? load_root(first + i * stride) : ComplexDouble{};
      high_[i] = 4 * i <= Highest ? load_root(first + 4 * i * stride) : ComplexDouble{};
    }
  }

  /// Returns w^k, for k from 1.
  __device__ ComplexDouble power(int k) const {
    if (k < 4) {
      return low_[k];
    }
    return k % 4 == 0 ? high_[k / 4] : high_[k / 4] * low_[k % 4];
  }

  /// Returns w^k times `common`, for k from 0.
  __device__ ComplexDouble power(int k, ComplexDouble common) const {
    const ComplexDouble coarse = k < 4 ? common : high_[k / 4] * common;
    return k % 4 == 0 ? coarse : coarse * low_[k % 4];
  }

 private:
  ComplexDouble low_[4];
  ComplexDouble high_[4];
};

/// `Source::shape()` is the BlockShape. Shared memory has a slot for each part, and group g owns slots 2 g and 2 g + 1.
template <class Source>
class BlockFft {
 public:
  __device__ static constexpr BlockShape shape() { return Source::shape(); }
  static constexpr int block_columns = Source::shape().block_columns();
  static constexpr int outer_radix = Source::shape().outer_radix;
  static constexpr int part_length = Source::shape().part_length();
  static constexpr int last_radix = Source::shape().last_radix();
  static constexpr int stages = Source::shape().stages();
  static constexpr int group_size = Source::shape().group_size();
  static constexpr int values_per_thread = Source::shape().values_per_thread;

  /// Identifies a butterfly: its column within the block, which of two mirrored transforms it is in, and its number
  /// there.
  struct ButterflyIndex {
    int column;
    int side;
    int butterfly;
  };

  __device__ static bool is_outer_thread() {
    return shape().outer_threads() == shape().threads() || threadIdx.x < shape().outer_threads();
  }
  __device__ static bool is_inner_thread() {
    return shape().inner_threads() == shape().threads() || threadIdx.x < shape().inner_threads();
  }
  __device__ static int group() { return threadIdx.x / group_size; }
  __device__ static int rank_in_group() { return threadIdx.x % group_size; }

  /// Consecutive indices take four neighbouring values of one side and then four of the other, so that eight threads
  /// cover one cache line.
  __device__ static ButterflyIndex butterfly_at(unsigned index) {
    return {.column = static_cast<int>(index % block_columns),
            .side = static_cast<int>(index / 4 % 2),
            .butterfly = static_cast<int>((index / 8 * 4 + index % 4) / block_columns)};
  }

  __device__ static ComplexDouble* shared() {
    extern __shared__ ComplexDouble shared_values[];
    return shared_values;
  }
  __device__ static ComplexDouble* inner_roots() { return shared() + shape().data_size(); }

  /// The address of a position in a part. A gap follows every `last_radix` positions, against bank conflicts.
  __device__ static ComplexDouble* at(int slot, unsigned position, int column = 0) {
    return shared() + slot * shape().slot_size() + (position + position / last_radix) * block_columns + column;
  }

  /// These two load and store an inner butterfly, whose positions are `Stride` apart.
  template <int Stride, int Radix>
  __device__ static void load(ComplexDouble (&v)[Radix], const ComplexDouble* first) {
    CERTA_UNROLL
    for (int i = 0; i < Radix; ++i) {
      v[i] = first[i * (Stride + Stride / last_radix) * block_columns];
    }
  }

  template <int Stride, int Radix>
  __device__ static void store(const ComplexDouble (&v)[Radix], ComplexDouble* first) {
    CERTA_UNROLL
    for (int i = 0; i < Radix; ++i) {
      first[i * (Stride + Stride / last_radix) * block_columns] = v[i];
    }
  }

  /// Starts to copy twiddle factors into shared memory, as the streaming data would evict them from L1. Every thread
  /// must call `await_roots` before any uses them.
  __device__ static void copy_roots_async(ComplexDouble* to, const ComplexDouble* from, int count) {
    for (int i = threadIdx.x; i < count; i += shape().threads()) {
      __pipeline_memcpy_async(to + i, from + i, sizeof(ComplexDouble));
    }
    __pipeline_commit();
  }

  __device__ static void await_roots() {
    __pipeline_wait_prior(0);
    __syncthreads();
  }

  /// These two run all the inner stages but the last. Every thread of the block must call them.
  template <int Stage = 0>
  __device__ static void forward_inner_stages() {
    if constexpr (Stage < stages - 1) {
      run_stage<Direction::forward, Stage>();
      sync_group();
      forward_inner_stages<Stage + 1>();
    }
  }

  template <int Stage = stages - 2>
  __device__ static void inverse_inner_stages() {
    if constexpr (Stage >= 0) {
      sync_group();
      run_stage<Direction::inverse, Stage>();
      inverse_inner_stages<Stage - 1>();
    }
  }

 private:
  /// A block has 16 named barriers, of which __syncthreads uses the first.
  __device__ static void sync_group() {
    if constexpr (group_size <= 32) {
      __syncwarp();
    } else if constexpr (shape().groups() > 15) {
      __syncthreads();
    } else if (is_inner_thread()) {
      asm volatile("bar.sync %0, %1;" ::"r"(group() + 1), "n"(group_size) : "memory");
    }
  }

  template <Direction Way, int Stage>
  __device__ static void run_stage() {
    constexpr int radix = Source::shape().inner_radices[Stage];
    constexpr int span = Source::shape().span(Stage);
    constexpr int stride = span / radix;
    if (!is_inner_thread()) {
      return;
    }
    CERTA_UNROLL
    for (int nth = 0; nth < values_per_thread / radix; ++nth) {
      const ButterflyIndex index = butterfly_at(rank_in_group() + nth * group_size);
      const int offset = index.butterfly % stride;
      ComplexDouble* first = at(2 * group() + index.side, index.butterfly / stride * span + offset, index.column);
      ComplexDouble v[radix];
      load<stride>(v, first);
      if constexpr (Way == Direction::forward) {
        dft(v);
      }
      CERTA_UNROLL
      for (int k = 1; k < radix; ++k) {
        v[k] = twiddle<Way>(v[k], inner_roots()[shape().roots_offset(Stage) + k * stride + offset]);
      }
      if constexpr (Way == Direction::inverse) {
        inverse_dft(v);
      }
      store<stride>(v, first);
    }
  }
};

}  // namespace certa::mersenne

// A block's transforms, in place in shared memory: decimation in frequency going forward, and its
// mirror image going back, so that the spectrum is never put in order.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "mersenne/butterfly.hpp"
#include "mersenne/cuda/arguments.hpp"

namespace certa::mersenne {

/// The data is read once a pass, so it leaves L1 to the tables.
__device__ inline Value load_data(const Value* from) {
  Value value;
  asm volatile("ld.global.L1::no_allocate.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(from));
  return value;
}

__device__ inline void store_data(Value* to, Value value) {
  asm volatile("st.global.L1::no_allocate.v2.f64 [%2], {%0, %1};" ::"d"(value.re), "d"(value.im), "l"(to));
}

/// Volatile, so that the compiler neither delays the load nor keeps an earlier one in registers.
__device__ inline Value load_root(const Value* from) {
  Value value;
  asm volatile("ld.global.nc.L1::evict_last.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(from));
  return value;
}

/// From sm_90 on, a kernel is set up while the one before it drains. This is where it waits.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// The roots of an outer butterfly, up to power `Highest`. Most are one product of two from the table,
/// which costs less than loading them and loses far less accuracy than a chain.
template <int Highest>
class OuterRoots {
 public:
  __device__ OuterRoots(const Value* first, int stride) {
    CERTA_UNROLL
    for (int i = 1; i < 4; ++i) {
      low_[i] = i <= Highest ? load_root(first + i * stride) : Value{};
      high_[i] = 4 * i <= Highest ? load_root(first + 4 * i * stride) : Value{};
    }
  }

  /// From power 1.
  __device__ Value power(int k) const {
    if (k < 4) {
      return low_[k];
    }
    return k % 4 == 0 ? high_[k / 4] : high_[k / 4] * low_[k % 4];
  }

  /// From power 0, times `common`.
  __device__ Value power(int k, Value common) const {
    const Value coarse = k < 4 ? common : high_[k / 4] * common;
    return k % 4 == 0 ? coarse : coarse * low_[k % 4];
  }

 private:
  Value low_[4];
  Value high_[4];
};

/// `Source::shape()` is the BlockShape. Part `side` of team `team` lies in slot 2 team + side.
template <class Source>
class BlockFft {
 public:
  __device__ static constexpr BlockShape shape() { return Source::shape(); }
  static constexpr int breadth = Source::shape().breadth();
  static constexpr int outer = Source::shape().outer;
  static constexpr int part = Source::shape().part();
  static constexpr int last = Source::shape().last();
  static constexpr int stages = Source::shape().stages();
  static constexpr int team_size = Source::shape().team();
  static constexpr int points = Source::shape().points;

  struct Seat {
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
  __device__ static int team() { return threadIdx.x / team_size; }
  __device__ static int rank() { return threadIdx.x % team_size; }

  /// Four neighbouring values of one side, and then of the other: eight threads make a line of memory.
  __device__ static Seat seat(unsigned index) {
    return {static_cast<int>(index % breadth), static_cast<int>(index / 4 % 2),
            static_cast<int>((index / 8 * 4 + index % 4) / breadth)};
  }

  __device__ static Value* shared() {
    extern __shared__ Value shared_values[];
    return shared_values;
  }
  __device__ static Value* inner_roots() { return shared() + shape().data_size(); }

  __device__ static Value* at(int slot, unsigned position, int column = 0) {
    return shared() + slot * shape().slot_size() + (position + position / last) * breadth + column;
  }

  /// An inner butterfly, whose positions are `Stride` apart.
  template <int Stride, int Radix>
  __device__ static void load(Value (&v)[Radix], const Value* first) {
    CERTA_UNROLL
    for (int i = 0; i < Radix; ++i) {
      v[i] = first[i * (Stride + Stride / last) * breadth];
    }
  }

  template <int Stride, int Radix>
  __device__ static void store(const Value (&v)[Radix], Value* first) {
    CERTA_UNROLL
    for (int i = 0; i < Radix; ++i) {
      first[i * (Stride + Stride / last) * breadth] = v[i];
    }
  }

  /// Streaming data would push these out of L1. A block-wide barrier must follow before they are used.
  __device__ static void stage_roots(Value* to, const Value* from, int count) {
    for (int i = threadIdx.x; i < count; i += shape().threads()) {
      __pipeline_memcpy_async(to + i, from + i, sizeof(Value));
    }
    __pipeline_commit();
  }

  __device__ static void await_roots() {
    __pipeline_wait_prior(0);
    __syncthreads();
  }

  /// All inner stages but the last. Every thread calls these two.
  template <int Stage = 0>
  __device__ static void forward_between() {
    if constexpr (Stage < stages - 1) {
      run_stage<Direction::forward, Stage>();
      sync_team();
      forward_between<Stage + 1>();
    }
  }

  template <int Stage = stages - 2>
  __device__ static void inverse_between() {
    if constexpr (Stage >= 0) {
      sync_team();
      run_stage<Direction::inverse, Stage>();
      inverse_between<Stage - 1>();
    }
  }

 private:
  __device__ static void sync_team() {
    if constexpr (team_size <= 32) {
      __syncwarp();
    } else if constexpr (shape().teams() > 15) {
      __syncthreads();
    } else if (is_inner_thread()) {
      asm volatile("bar.sync %0, %1;" ::"r"(team() + 1), "n"(team_size) : "memory");
    }
  }

  template <Direction Way, int Stage>
  __device__ static void run_stage() {
    constexpr int radix = Source::shape().inner[Stage];
    constexpr int span = Source::shape().span(Stage);
    constexpr int stride = span / radix;
    if (!is_inner_thread()) {
      return;
    }
    CERTA_UNROLL
    for (int turn = 0; turn < points / radix; ++turn) {
      const Seat mine = seat(rank() + turn * team_size);
      const int offset = mine.butterfly % stride;
      Value* first = at(2 * team() + mine.side, mine.butterfly / stride * span + offset, mine.column);
      Value v[radix];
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

// The loops of a fused kernel on a GPU. `Body` is the Interpreter, or a struct that code_generator.cpp wrote for one
// program. Either has `run(index, tally)`, which returns the index's term, and `deposit(tally, read_balance)`, which
// adds the thread's checksums to the kernel's. A generated body also offers `run` in three steps: `load`, `evaluate`
// and `store`. A thread takes each step for `loads_ahead` indices together, to keep the memory busy.
#pragma once

#include "arrays/lazy/cuda/arguments.hpp"
#include "cuda/warp.cuh"

namespace certa::arrays::lazy {

/// The coordinates of an index in a domain of fewer than 2^31 indices, for which the rounded reciprocal is exact
/// enough.
template <int Rank>
__device__ __forceinline__ void find_narrow_coordinates(const Domain& domain, unsigned index,
                                                        int (&coordinates)[Rank]) {
#pragma unroll
  for (int axis = Rank - 1; axis > 0; --axis) {
    const Unsigned reciprocal = domain.extents[axis].reciprocal;
    const unsigned above = ((reciprocal >> 32) * index + __umulhi(static_cast<unsigned>(reciprocal), index)) >> 32;
    coordinates[axis] = static_cast<int>(index - above * static_cast<unsigned>(domain.extents[axis].length));
    index = above;
  }
  coordinates[0] = static_cast<int>(index);
}

/// Runs `count` indices that are `stride` apart, in order. It calls `consume(terms)` with an array of each one's term.
template <class Body, class Consume>
__device__ __forceinline__ void run_one_by_one(const Body& body, Signed index, Signed stride, int count, Tally& tally,
                                               const Consume& consume) {
#pragma unroll 1
  for (; count > 0; --count, index += stride) {
    const Number terms[1]{body.run(index, tally)};
    consume(terms);
  }
}

/// The same, but a generated body loads for several indices before it runs any, and their terms come together.
template <class Body, class Consume>
__device__ __forceinline__ void run_indices(const Body& body, Signed index, Signed stride, int count, Tally& tally,
                                            const Consume& consume) {
  if constexpr (requires { requires Body::loads_ahead > 1; }) {
    constexpr int ahead = Body::loads_ahead;
    for (; count >= ahead; count -= ahead, index += ahead * stride) {
      typename Body::Loaded loaded[ahead];
      Number terms[ahead];
#pragma unroll
      for (int i = 0; i < ahead; ++i) {
        loaded[i] = body.load(index + i * stride);
      }
#pragma unroll
      for (int i = 0; i < ahead; ++i) {
        terms[i] = body.run(index + i * stride, loaded[i], tally);
      }
      consume(terms);
    }
  }
  run_one_by_one(body, index, stride, count, tally, consume);
}

template <class Body>
__device__ __forceinline__ void finish(const Body& body, const LaunchHeader& launch, const Tally& tally) {
  tally.found.merge_into(*launch.findings);
  body.deposit(tally, launch.read_balance);
}

/// A block takes `indices_per_thread` consecutive indices for each of its threads.
template <class Body>
__device__ __forceinline__ void map_block(const Body& body, const LaunchHeader& launch) {
  const int share = launch.indices_per_thread;
  const Signed first = (launch.first_block + blockIdx.x) * (block_threads * share) + threadIdx.x;
  const Signed remaining = (body.domain.size - first + block_threads - 1) / block_threads;
  Tally tally{};
  run_indices(body, first, block_threads, remaining < share ? static_cast<int>(remaining) : share, tally,
              [](const auto&) {});
  finish(body, launch, tally);
}

/// Reduces a chunk, which is a warp's work or a thread's. `add_terms(total)` merges one accumulator's terms.
template <class State, class AddTerms>
__device__ __forceinline__ void reduce_chunk(const LaunchHeader& launch, Signed chunk, const AddTerms& add_terms) {
  const math::LevelShape& shape = launch.level.shape;
  const bool has_warp_per_chunk = shape.accumulators == math::max_accumulators;
  Findings found{};
  auto total = Partial<State>::neutral();
  add_terms(total);
  // Every lane takes part in a shuffle, but after each step only the totals of the lanes below `half` mean anything.
  for (int half = shape.accumulators / 2; half > 0; half /= 2) {
    total.merge(cuda::shuffled(total, cuda::lane_index() + half));
  }
  if (!has_warp_per_chunk || cuda::lane_index() == 0) {
    launch.level.checksum.add(launch.level.finish_chunk(chunk, total, found));
  }
  found.merge_into(*launch.findings);
}

/// Runs a level of the tree. Here `add_terms` is first told which terms are the accumulator's.
template <class State, class AddTerms>
__device__ __forceinline__ void reduce_chunks(const LaunchHeader& launch, const AddTerms& add_terms) {
  const math::LevelShape& shape = launch.level.shape;
  const Signed thread = (launch.first_block + blockIdx.x) * block_threads + threadIdx.x;
  const bool has_warp_per_chunk = shape.accumulators == math::max_accumulators;
  const Signed chunk = has_warp_per_chunk ? thread / math::max_accumulators : thread;
  if (chunk < shape.chunks()) {
    reduce_chunk<State>(launch, chunk, [&](Partial<State>& total) {
      add_terms(shape.terms_of(chunk, has_warp_per_chunk ? cuda::lane_index() : 0), total);
    });
  }
}

template <class State>
__device__ __forceinline__ Partial<State> partial_of(typename State::Term term, const CheckWeights& weights) {
  return {.state = State::of(term, weights), .tag_sum = weights.tag};
}

template <class State, class Body>
__device__ __forceinline__ void reduce_terms(const Body& body, const LaunchHeader& launch) {
  Tally tally{};
  reduce_chunks<State>(launch, [&](const math::AccumulatorTerms& terms, Partial<State>& total) {
    const auto add = [&]<int Count>(const Number(&numbers)[Count]) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        total.merge(partial_of<State>(numbers[i].template as<typename State::Term>(), launch.level.weights));
      }
    };
    run_indices(body, terms.first_index, terms.stride, terms.count, tally, add);
  });
  finish(body, launch, tally);
}

// In a kernel of several programs a block takes one row, and runs each program over it in turn. A program sees what the
// earlier ones stored for that row, and finds the row's inputs in the cache.

extern __shared__ Number shared_memory[];

/// The terms of the latest reduction. They follow the part of shared memory that each thread has for itself.
template <class Term>
__device__ __forceinline__ Term* shared_terms() {
  return reinterpret_cast<Term*>(shared_memory + blockDim.x * (row_bytes_per_thread / sizeof(Number)));
}

/// Runs `loads_ahead` indices with the formulas of quick_formulas.cuh. If one of those meets a rare argument, this
/// returns false and has no effect.
template <class Body, class Consume>
__device__ __forceinline__ bool run_together(const Body& body, Signed index, Signed stride, Tally& tally,
                                             const Consume& consume) {
  constexpr int ahead = Body::loads_ahead;
  typename Body::Loaded loaded[ahead];
  typename Body::Results results[ahead];
  Number terms[ahead];
  Tally trial = tally;
  bool is_rare = false;
#pragma unroll
  for (int i = 0; i < ahead; ++i) {
    loaded[i] = body.load(index + i * stride);
  }
#pragma unroll
  for (int i = 0; i < ahead; ++i) {
    results[i] = body.template evaluate<true>(index + i * stride, loaded[i], trial, is_rare);
  }
  if (is_rare) {
    return false;
  }
  tally = trial;
#pragma unroll
  for (int i = 0; i < ahead; ++i) {
    terms[i] = body.store(index + i * stride, results[i], tally);
  }
  consume(terms);
  return true;
}

/// Runs the `width` indices of the body's row, and then waits for the block. Shared memory leaves a multiprocessor few
/// threads, so each overlaps the arithmetic of several indices.
template <class Body, class Consume>
__device__ __forceinline__ void run_row(const Body& body, const LaunchHeader& launch, int width,
                                        const Consume& consume) {
  constexpr int ahead = Body::loads_ahead;
  const Signed stride = blockDim.x;
  Signed index = body.row * width + threadIdx.x;
  int count = static_cast<int>((width + blockDim.x - 1 - threadIdx.x) / blockDim.x);
  Tally tally{};
#pragma unroll 1
  while (count > 0) {
#pragma unroll 1
    while (count >= ahead && run_together(body, index, stride, tally, consume)) {
      count -= ahead;
      index += ahead * stride;
    }
    run_one_by_one(body, index, stride, count < ahead ? count : ahead, tally, consume);
    count -= ahead;
    index += ahead * stride;
  }
  finish(body, launch, tally);
  __syncthreads();
}

template <class Body>
__device__ __forceinline__ void map_row(const Body& body, const LaunchHeader& launch, int width) {
  run_row(body, launch, width, [](const auto&) {});
}

/// The whole block computes the terms, and its first warp then merges them in the usual order. Only a sum of reals
/// depends on how its merges are grouped. For the others, each warp first merges a segment of every accumulator's
/// terms.
template <class State, class Body>
__device__ __forceinline__ void reduce_row(const Body& body, const LaunchHeader& launch, int width) {
  using Term = typename State::Term;
  constexpr int lanes = math::max_accumulators;
  constexpr bool has_segments = !std::is_same_v<State, RealSum>;
  static_assert(sizeof(Partial<State>) <= row_bytes_per_thread);
  auto* const segments = reinterpret_cast<Partial<State>*>(shared_memory);
  Term* const row_terms = shared_terms<Term>();
  Term* next = row_terms + threadIdx.x;
  run_row(body, launch, width, [&]<int Count>(const Number(&numbers)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; ++i, next += blockDim.x) {
      *next = numbers[i].template as<Term>();
    }
  });
  const auto merged_terms = [&](int first, int end) {
    auto total = Partial<State>::neutral();
#pragma unroll 8
    for (int place = first; place < end; place += lanes) {
      total.merge(partial_of<State>(row_terms[place], launch.level.weights));
    }
    return total;
  };
  if constexpr (has_segments) {
    const int length = static_cast<int>((width + blockDim.x - 1) / blockDim.x) * lanes;
    const int first = static_cast<int>(threadIdx.x / lanes) * length;
    segments[threadIdx.x] = merged_terms(first + cuda::lane_index(), first + length < width ? first + length : width);
    __syncthreads();
  }
  if (threadIdx.x < lanes) {
    reduce_chunk<State>(launch, body.row, [&](Partial<State>& total) {
      if constexpr (has_segments) {
        for (unsigned segment = threadIdx.x; segment < blockDim.x; segment += lanes) {
          total.merge(segments[segment]);
        }
      } else {
        total = merged_terms(static_cast<int>(threadIdx.x), width);
      }
    });
  }
  __syncthreads();
}

template <class State>
__device__ __forceinline__ void reduce_partials(const LaunchHeader& launch) {
  reduce_chunks<State>(launch, [&](const math::AccumulatorTerms& terms, Partial<State>& total) {
#pragma unroll 4
    for (int row = 0; row < terms.count; ++row) {
      total.merge(
          static_cast<const Partial<State>*>(launch.level.below)[terms.first_index + row * terms.stride].as_loaded());
    }
  });
}

}  // namespace certa::arrays::lazy

// The GPU's product. A warp goes through its chunk a tile at a time, with a few neighbouring entries to a lane, so
// loads are wide and equal whatever the rows' lengths. Segments are summed by a scan across the lanes, and those
// that span chunks by a second kernel. No step uses atomics, so the order of additions is fixed.
#pragma once

#include "arrays/sparse/chunks.hpp"
#include "cuda/warp.cuh"

namespace certa::arrays::sparse {

template <class Element, int Count>
struct alignas(Count * sizeof(Element) < 16 ? Count * sizeof(Element) : 16) Pack {
  Element at[Count];

  /// The matrix is read once, and should not push x out of the caches.
  __device__ static Pack stream(const Element* from) {
    using Word = std::conditional_t<sizeof(Pack) >= 16, uint4, std::conditional_t<sizeof(Pack) == 8, uint2, unsigned>>;
    Word words[sizeof(Pack) / sizeof(Word)];
    CERTA_UNROLL
    for (unsigned i = 0; i < sizeof(Pack) / sizeof(Word); ++i) {
      words[i] = __ldcs(reinterpret_cast<const Word*>(from) + i);
    }
    Pack pack;
    std::memcpy(&pack, words, sizeof(Pack));
    return pack;
  }
};

template <class T, class Index>
class ChunkWalker {
 public:
  __device__ ChunkWalker(const ChunkLaunch<T>& launch, int chunk, const T* x)
      : launch_(launch),
        x_(x),
        chunk_(chunk),
        first_ended_(launch.schedule.chunks[chunk].ended),
        ended_(first_ended_) {}

  __device__ void walk() {
    const std::int64_t begin = launch_.schedule.chunks[chunk_].begin;
    const int skipped = static_cast<int>(begin % tile);
    const int length = static_cast<int>(launch_.schedule.chunks[chunk_ + 1].begin - begin);
    const T* const values = static_cast<const T*>(launch_.product.layout.values) + begin;
    const Index* const indices = static_cast<const Index*>(launch_.product.layout.indices) + begin;
    Pack<T, items> next_values{};
    Pack<Index, items> next_indices{};
    const auto fetch = [&](int at) {
      if (at < length) {
        next_indices = Pack<Index, items>::stream(indices + at);
        next_values = Pack<T, items>::stream(values + at);
      }
    };
    const int mine = static_cast<int>(cuda::lane_index()) * items;
    fetch(mine - skipped);
    for (int start = -skipped; start < length; start += tile) {
      const Pack<T, items> tile_values = next_values;
      const Pack<Index, items> tile_indices = next_indices;
      fetch(start + mine + tile);
      Term terms[items];
      const unsigned ends = start >= 0 && start + tile <= length
                                ? multiply<true>(tile_values, tile_indices, 0, 0, terms)
                                : multiply<false>(tile_values, tile_indices, start + mine, length, terms);
      add_up(terms, ends);
    }
    const Wide<T> tail = cuda::warp_sum(open_);
    if (cuda::lane_index() == 0) {
      launch_.tails[chunk_] = tail;
    }
  }

 private:
  static constexpr int items = 32 / sizeof(T);
  static constexpr int tile = 32 * items;
  static constexpr bool is_panelled = sizeof(Index) == 2;
  /// A lane's few terms are added in single precision, which most GPUs do far faster.
  using Term = std::conditional_t<std::is_same_v<T, float>, float, Wide<T>>;

  __device__ static Wide<T> wide(Term term) { return term; }

  /// Returns a bit for each term that ends a segment.
  template <bool Whole>
  __device__ unsigned multiply(const Pack<T, items>& values, const Pack<Index, items>& indices, int at, int length,
                               Term (&terms)[items]) const {
    unsigned ends = 0;
    CERTA_UNROLL
    for (int k = 0; k < items; ++k) {
      terms[k] = Term{};
      if (Whole || static_cast<unsigned>(at + k) < static_cast<unsigned>(length)) {
        const unsigned index = indices.at[k];
        const T x = x_[index & (end_mark<Index> - 1)];
        if constexpr (std::is_floating_point_v<T>) {
          terms[k] = values.at[k] * x;
        } else {
          terms[k] = launch_.product.entry(values.at[k]) * widen(x);
        }
        ends |= index / end_mark<Index> << k;
      }
    }
    return ends;
  }

  __device__ void end_segment(int ordinal, Wide<T> sum) const {
    const std::int32_t* const filled = launch_.schedule.filled;
    launch_.product.template end_segment<T, is_panelled>(filled != nullptr ? filled[ordinal] : ordinal, sum);
  }

  __device__ void add_up(const Term (&terms)[items], unsigned ends) {
    const unsigned closing = __ballot_sync(cuda::whole_warp, ends != 0);
    if (closing == 0) {
      Term sum = terms[0];
      CERTA_UNROLL
      for (int k = 1; k < items; ++k) {
        sum = sum + terms[k];
      }
      open_ = open_ + wide(sum);
      is_spread_ = true;
      return;
    }
    const unsigned lane = cuda::lane_index();
    const unsigned below = (1U << lane) - 1;
    int ordinal = ended_ + __popc(closing & below);
    ended_ += __popc(closing);
    Term head{};
    Term run{};
    if (const unsigned later_ends = ends & (ends - 1); __any_sync(cuda::whole_warp, later_ends != 0)) {
      CERTA_UNROLL
      for (int bit = 1; bit < items; bit *= 2) {
        const unsigned lanes = __ballot_sync(cuda::whole_warp, (__popc(later_ends) & bit) != 0);
        ordinal += bit * __popc(lanes & below);
        ended_ += bit * __popc(lanes);
      }
      int inner = ordinal;
      CERTA_UNROLL
      for (int k = 0; k < items; ++k) {
        run = run + terms[k];
        if ((later_ends >> k & 1) != 0) {
          end_segment(++inner, wide(run));
        } else if ((ends >> k & 1) != 0) {
          head = run;
        }
        run = (ends >> k & 1) != 0 ? Term{} : run;
      }
    } else {
      CERTA_UNROLL
      for (int k = 0; k < items; ++k) {
        run = run + terms[k];
        head = (ends >> k & 1) != 0 ? run : head;
        run = (ends >> k & 1) != 0 ? Term{} : run;
      }
    }

    // Each lane adds the runs of those before it, back to the last one that closed a segment.
    const unsigned reach = lane - (31 - __clz((closing & (2 * below + 1)) | 1));
    Wide<T> scanned = wide(run);
    for (unsigned distance = 1; __any_sync(cuda::whole_warp, reach >= distance); distance *= 2) {
      const Wide<T> earlier = cuda::shuffled(scanned, lane - distance);
      scanned = reach >= distance ? scanned + earlier : scanned;
    }
    const Wide<T> before_tile = is_spread_ ? cuda::warp_sum(open_) : cuda::shuffled(open_, 31);
    const Wide<T> before_lane = cuda::shuffled(scanned, lane - 1);
    if (ends != 0) {
      Wide<T> sum = lane > 0 ? before_lane + wide(head) : wide(head);
      sum = (closing & below) == 0 ? before_tile + sum : sum;
      if (ordinal == first_ended_) {
        launch_.heads[chunk_] = sum;
      } else {
        end_segment(ordinal, sum);
      }
    }
    open_ = lane == 31 ? scanned : Wide<T>{};
    is_spread_ = false;
  }

  const ChunkLaunch<T>& launch_;
  const T* x_;
  int chunk_;
  int first_ended_;
  int ended_;
  /// This lane's share of the segment that has not ended. Unless it is spread, the last lane has all of it.
  Wide<T> open_{};
  bool is_spread_ = false;
};

template <class T>
__device__ void multiply_chunks(const ChunkLaunch<T>& launch) {
  ChunkWalker<T, std::uint32_t>(launch, static_cast<int>(cuda::thread_index() / 32),
                                static_cast<const T*>(launch.product.x))
      .walk();
}

template <class T>
__device__ void multiply_panels(const ChunkLaunch<T>& launch) {
  constexpr int width = panel_bytes / sizeof(T);
  constexpr int threads = 32 * warps_per_block(true);
  __shared__ T staged[width];
  const int chunk = static_cast<int>(cuda::thread_index() / 32);
  const std::int64_t left = std::int64_t{launch.schedule.chunks[chunk].panel} * width;
  CERTA_UNROLL
  for (int step = 0; step < width / threads; ++step) {
    const int j = step * threads + threadIdx.x;
    staged[j] = static_cast<const T*>(launch.product.x)[smaller(left + j, launch.product.layout.columns - 1)];
  }
  __syncthreads();
  ChunkWalker<T, std::uint16_t>(launch, chunk, staged).walk();
}

/// A thread ends the segment that its chunk closes. The warp helps with one that spans many chunks.
template <class T>
__device__ void join_chunks(const ChunkLaunch<T>& launch) {
  const int mine = static_cast<int>(cuda::thread_index());
  const Chunk chunk = mine < launch.schedule.count ? launch.schedule.chunks[mine] : Chunk{0, 0, 0, -1, 0};
  const bool is_long = chunk.closes >= 0 && mine - chunk.opener > 8;
  Wide<T> sum{};
  for (unsigned waiting = __ballot_sync(cuda::whole_warp, is_long); waiting != 0; waiting &= waiting - 1) {
    const unsigned owner = __ffs(waiting) - 1;
    const int end = cuda::shuffled(mine, owner);
    Wide<T> share{};
#pragma unroll 8
    for (int c = cuda::shuffled(chunk.opener, owner) + cuda::lane_index(); c < end; c += 32) {
      share = share + launch.tails[c];
    }
    share = cuda::warp_sum(share);
    sum = cuda::lane_index() == owner ? share : sum;
  }
  if (chunk.closes < 0) {
    return;
  }
  for (int c = is_long ? mine : chunk.opener; c < mine; ++c) {
    sum = sum + launch.tails[c];
  }
  sum = sum + launch.heads[mine];
  launch.product.layout.is_panelled ? launch.product.template end_segment<T, true>(chunk.closes, sum)
                                    : launch.product.template end_segment<T, false>(chunk.closes, sum);
}

}  // namespace certa::arrays::sparse

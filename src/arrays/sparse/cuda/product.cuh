// The GPU's sparse matrix-vector product, as a segmented reduction. A segment is the part of a row that lies in one
// panel, or block of columns (format/panel_csr.hpp). A chunk is one warp's run of entries, and a segment's rank is its
// number among those that are not empty (schedule_tasks.hpp).
//
// In the first kernel a warp walks through its chunk one tile, or 32 bytes of values for each lane, at a time. Each
// lane loads a few neighbouring entries of the tile, multiplies them by x, and adds the terms up to each end of a
// segment. A segmented scan across the lanes then joins the segments that span lanes. The chunk's first segment may
// have begun in an earlier chunk, and its last may go on in a later one. So those two partial sums are left as the
// chunk's head and tail, for a second kernel to join.
//
// No step uses atomics, so the order of the additions is fixed.
#pragma once

#include "arrays/sparse/cuda/launches.hpp"
#include "cuda/warp.cuh"

namespace certa::arrays::sparse {

/// Neighbouring elements that one lane loads with the widest instructions that fit them.
template <class Element, int Count>
struct alignas(Count * sizeof(Element) < 16 ? Count * sizeof(Element) : 16) Pack {
  Element at[Count];

  /// A streaming load, because the matrix is read once and should not push x out of the caches.
  __device__ static Pack load_streaming(const Element* from) {
    using NarrowWord = std::conditional_t<sizeof(Pack) == 8, uint2, unsigned>;
    using Word = std::conditional_t<sizeof(Pack) >= 16, uint4, NarrowWord>;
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

/// One warp's product over one chunk. All the lanes of the warp call its functions together.
template <class T, class Index>
class ChunkProduct {
 public:
  /// `x` is the part of the vector for the chunk's panel.
  __device__ ChunkProduct(const ChunkedSpmv<T>& arguments, int chunk, const T* x)
      : arguments_(arguments),
        x_(x),
        chunk_(chunk),
        first_rank_(arguments.schedule.chunks[chunk].first_rank),
        open_rank_(first_rank_) {}

  __device__ void run() {
    // Positions count from the chunk's first entry. Tiles are aligned in memory, so the first may start before that.
    const std::int64_t begin = arguments_.schedule.chunks[chunk_].begin;
    const int misalignment = static_cast<int>(begin % tile_length);
    const int length = static_cast<int>(arguments_.schedule.chunks[chunk_ + 1].begin - begin);
    const T* const values = static_cast<const T*>(arguments_.spmv.matrix.values) + begin;
    const Index* const indices = static_cast<const Index*>(arguments_.spmv.matrix.indices) + begin;
    // The next tile is loaded while this one is summed, which hides the latency of memory.
    Values next_values{};
    Indices next_indices{};
    const auto load_next = [&](int position) {
      if (position < length) {
        next_indices = Indices::load_streaming(indices + position);
        next_values = Values::load_streaming(values + position);
      }
    };
    const int lane_offset = static_cast<int>(cuda::lane_index()) * entries_per_lane;
    load_next(lane_offset - misalignment);
    for (int tile = -misalignment; tile < length; tile += tile_length) {
      const Values tile_values = next_values;
      const Indices tile_indices = next_indices;
      load_next(tile + lane_offset + tile_length);
      Term terms[entries_per_lane];
      const unsigned ends = tile >= 0 && tile + tile_length <= length
                                ? multiply<true>(tile_values, tile_indices, 0, 0, terms)
                                : multiply<false>(tile_values, tile_indices, tile + lane_offset, length, terms);
      sum_tile(terms, ends);
    }
    const Wide<T> tail = cuda::warp_sum(open_sum_);
    if (cuda::lane_index() == 0) {
      arguments_.tails[chunk_] = tail;
    }
  }

 private:
  static constexpr int value_bytes_per_lane = 32;
  static constexpr int entries_per_lane = value_bytes_per_lane / sizeof(T);
  static constexpr int tile_length = warp_size * entries_per_lane;
  static constexpr int last_lane = warp_size - 1;
  static constexpr bool is_panelled = std::is_same_v<Index, std::uint16_t>;
  using Values = Pack<T, entries_per_lane>;
  using Indices = Pack<Index, entries_per_lane>;
  /// A lane's few float32 terms are added in single precision, which most GPUs do far faster than double.
  using Term = std::conditional_t<std::is_same_v<T, float>, float, Wide<T>>;

  __device__ static Wide<T> widened(Term term) { return term; }

  /// Computes this lane's terms, and returns a mask of those that end a segment. Unless the whole tile is inside the
  /// chunk, `position` is that of the lane's first entry, and an entry outside the chunk gives 0.
  template <bool TileIsInside>
  __device__ unsigned multiply(const Values& values, const Indices& indices, int position, int length,
                               Term (&terms)[entries_per_lane]) const {
    unsigned ends = 0;
    CERTA_UNROLL
    for (int k = 0; k < entries_per_lane; ++k) {
      terms[k] = Term{};
      if (TileIsInside || static_cast<unsigned>(position + k) < static_cast<unsigned>(length)) {
        const unsigned index = indices.at[k];
        const T x = x_[index & (end_mark<Index> - 1)];
        if constexpr (std::is_floating_point_v<T>) {
          terms[k] = values.at[k] * x;
        } else {
          terms[k] = arguments_.spmv.coefficient(values.at[k]) * widen(x);
        }
        ends |= (index / end_mark<Index>) << k;
      }
    }
    return ends;
  }

  __device__ void store_sum_of_rank(int rank, Wide<T> sum) const {
    const std::int32_t* const segments = arguments_.schedule.nonempty_segments;
    arguments_.spmv.template store_segment_sum<T, is_panelled>(segments != nullptr ? segments[rank] : rank, sum);
  }

  /// Stores the sum of each segment that ends in this tile, and keeps that of the one that stays open.
  __device__ void sum_tile(const Term (&terms)[entries_per_lane], unsigned ends) {
    const unsigned lanes_with_ends = __ballot_sync(cuda::whole_warp, ends != 0);
    if (lanes_with_ends == 0) {
      // Inside a long segment the lanes need not communicate.
      Term sum = terms[0];
      CERTA_UNROLL
      for (int k = 1; k < entries_per_lane; ++k) {
        sum = sum + terms[k];
      }
      open_sum_ = open_sum_ + widened(sum);
      open_sum_is_spread_ = true;
      return;
    }

    // Step 1: each lane sums its own terms. `lane_head` runs up to its first end, which is that of the segment `rank`,
    // and `lane_tail` from its last end. Any segments between those two lie wholly in the lane, and are stored at once.
    const unsigned lane = cuda::lane_index();
    const unsigned earlier_lanes = (1U << lane) - 1;
    int rank = open_rank_ + __popc(lanes_with_ends & earlier_lanes);
    open_rank_ += __popc(lanes_with_ends);
    Term lane_head{};
    Term lane_tail{};
    const unsigned ends_after_first = ends & (ends - 1);
    if (__any_sync(cuda::whole_warp, ends_after_first != 0)) {
      // The ranks need a prefix sum of the lanes' counts of further ends. One ballot sums one binary digit of those.
      CERTA_UNROLL
      for (int digit = 1; digit < entries_per_lane; digit *= 2) {
        const unsigned lanes_with_digit = __ballot_sync(cuda::whole_warp, (__popc(ends_after_first) & digit) != 0);
        rank += digit * __popc(lanes_with_digit & earlier_lanes);
        open_rank_ += digit * __popc(lanes_with_digit);
      }
      int inner_rank = rank;
      CERTA_UNROLL
      for (int k = 0; k < entries_per_lane; ++k) {
        lane_tail = lane_tail + terms[k];
        if ((ends_after_first >> k & 1) != 0) {
          store_sum_of_rank(++inner_rank, widened(lane_tail));
        } else if ((ends >> k & 1) != 0) {
          lane_head = lane_tail;
        }
        lane_tail = (ends >> k & 1) != 0 ? Term{} : lane_tail;
      }
    } else {
      CERTA_UNROLL
      for (int k = 0; k < entries_per_lane; ++k) {
        lane_tail = lane_tail + terms[k];
        lane_head = (ends >> k & 1) != 0 ? lane_tail : lane_head;
        lane_tail = (ends >> k & 1) != 0 ? Term{} : lane_tail;
      }
    }

    // Step 2: an inclusive segmented scan of the tails. Each lane adds those back to the nearest lane that has an end,
    // which may be itself, or else back to lane 0.
    const unsigned lanes_up_to_this = 2 * earlier_lanes + 1;
    const unsigned lanes_back = lane - (last_lane - __clz((lanes_with_ends & lanes_up_to_this) | 1));
    Wide<T> scanned = widened(lane_tail);
    for (unsigned distance = 1; __any_sync(cuda::whole_warp, lanes_back >= distance); distance *= 2) {
      const Wide<T> earlier = cuda::shuffled(scanned, lane - distance);
      scanned = lanes_back >= distance ? scanned + earlier : scanned;
    }

    // Step 3: a lane that has an end adds its head to what the earlier lanes hold. The first such lane also adds what
    // the earlier tiles left open.
    const Wide<T> before_tile = open_sum_is_spread_ ? cuda::warp_sum(open_sum_) : cuda::shuffled(open_sum_, last_lane);
    const Wide<T> before_lane = cuda::shuffled(scanned, lane - 1);
    if (ends != 0) {
      Wide<T> sum = lane > 0 ? before_lane + widened(lane_head) : widened(lane_head);
      sum = (lanes_with_ends & earlier_lanes) == 0 ? before_tile + sum : sum;
      if (rank == first_rank_) {
        arguments_.heads[chunk_] = sum;
      } else {
        store_sum_of_rank(rank, sum);
      }
    }
    open_sum_ = lane == last_lane ? scanned : Wide<T>{};
    open_sum_is_spread_ = false;
  }

  const ChunkedSpmv<T>& arguments_;
  const T* x_;
  int chunk_;
  int first_rank_;
  /// The rank of the open segment, which is the one that the tiles so far have not ended.
  int open_rank_;
  /// This lane's share of that segment's sum. Unless the sum is spread over the lanes, the last lane has all of it.
  Wide<T> open_sum_{};
  bool open_sum_is_spread_ = false;
};

template <class T>
__device__ void multiply_plain_chunks(const ChunkedSpmv<T>& arguments) {
  const int chunk = static_cast<int>(cuda::thread_index() / warp_size);
  ChunkProduct<T, std::uint32_t>(arguments, chunk, static_cast<const T*>(arguments.spmv.x)).run();
}

/// All the chunks of a block lie in one panel, so the block first copies that panel's part of x to shared memory.
template <class T>
__device__ void multiply_panel_chunks(const ChunkedSpmv<T>& arguments) {
  constexpr int panel_width = panel_bytes / sizeof(T);
  __shared__ T shared_x[panel_width];
  const int chunk = static_cast<int>(cuda::thread_index() / warp_size);
  const std::int64_t first_column = std::int64_t{arguments.schedule.chunks[chunk].panel} * panel_width;
  CERTA_UNROLL
  for (int step = 0; step < panel_width / panel_threads; ++step) {
    const int j = step * panel_threads + threadIdx.x;
    shared_x[j] = static_cast<const T*>(arguments.spmv.x)[smaller(first_column + j, arguments.spmv.matrix.columns - 1)];
  }
  __syncthreads();
  ChunkProduct<T, std::uint16_t>(arguments, chunk, shared_x).run();
}

/// Each thread takes one chunk. If the chunk's first segment ends in it, that segment's sum is the tails of the chunks
/// since its origin, plus this chunk's head.
template <class T>
__device__ void join_chunks(const ChunkedSpmv<T>& arguments) {
  constexpr int max_tails_for_one_thread = 8;
  const int index = static_cast<int>(cuda::thread_index());
  const Chunk chunk =
      index < arguments.schedule.count
          ? arguments.schedule.chunks[index]
          : Chunk{.begin = 0, .panel = 0, .first_rank = 0, .first_segment_if_ended = -1, .first_segment_origin = 0};
  const int segment = chunk.first_segment_if_ended;
  const bool needs_warp = segment >= 0 && index - chunk.first_segment_origin > max_tails_for_one_thread;

  // The whole warp sums the tails for each lane that has many, one such lane after another.
  Wide<T> sum{};
  for (unsigned waiting = __ballot_sync(cuda::whole_warp, needs_warp); waiting != 0; waiting &= waiting - 1) {
    const unsigned owner = __ffs(waiting) - 1;
    const int end = cuda::shuffled(index, owner);
    Wide<T> share{};
#pragma unroll 8
    for (int c = cuda::shuffled(chunk.first_segment_origin, owner) + cuda::lane_index(); c < end; c += warp_size) {
      share = share + arguments.tails[c];
    }
    share = cuda::warp_sum(share);
    sum = cuda::lane_index() == owner ? share : sum;
  }
  if (segment < 0) {
    return;
  }
  for (int c = needs_warp ? index : chunk.first_segment_origin; c < index; ++c) {
    sum = sum + arguments.tails[c];
  }
  sum = sum + arguments.heads[index];
  if (arguments.spmv.matrix.is_panelled) {
    arguments.spmv.template store_segment_sum<T, true>(segment, sum);
  } else {
    arguments.spmv.template store_segment_sum<T, false>(segment, sum);
  }
}

}  // namespace certa::arrays::sparse

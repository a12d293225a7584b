// The three kernels of one level of the sample sort's partition. launches.hpp has their arguments.
//
// An item's bucket is the number of splitters below it. The splitters lie in the order of a binary heap, so the search
// needs no branch. An item that equals a splitter may go to any bucket that has a sample of that value. Where such
// values are common, it goes to the bucket of a random one of those samples, which keeps the buckets even.
#pragma once

#include "arrays/sorting/cuda/merge_sort.cuh"
#include "cuda/warp.cuh"

namespace certa::arrays::sorting {

/// The first index below `count` for which `is_past(index)` holds, or `count`. It must hold for all later ones too.
template <class IsPast>
__device__ std::int64_t partition_point(std::int64_t count, const IsPast& is_past) {
  // Most of these searches end at once, so the stride starts at 1 and doubles.
  std::int64_t low = 0;
  std::int64_t high = 0;
  while (high < count && !is_past(high)) {
    low = high + 1;
    high = min(2 * high + 1, count);
  }
  while (low < high) {
    const std::int64_t middle = (low + high) / 2;
    if (is_past(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/// The node of a heap of this depth that holds splitter number `splitter`. The root is node 1. The number after the
/// last splitter gets node 0, which the search does not visit.
__device__ __forceinline__ unsigned node_of(unsigned splitter, int depth) {
  return ((1 << depth | (splitter + 1)) >> __ffs(splitter + 1));
}

template <class Item>
__device__ void choose_splitters(const ChooseSplitters<Item>& partition) {
  // A value that the sample has no more often than this cannot unbalance the buckets.
  constexpr int max_rare_copies = 4;
  const std::int64_t parent = blockIdx.x;
  const int bucket = threadIdx.x;
  const int fanout = partition.level.fanout;
  const std::int64_t span = partition.level.samples_per_bucket;
  const Item* const sample = partition.sample + (partition.parents.first + parent) * fanout * span;

  // Each bucket but the last has its largest sample as its splitter. The samples of that value are [begin, end).
  Item splitter = padding_item<Item>;
  std::int64_t begin = (fanout - 1) * span;
  std::int64_t end = begin;
  if (bucket < fanout - 1) {
    const std::int64_t at = (bucket + 1) * span - 1;
    splitter = sample[at];
    begin = at - partition_point(min(at, span), [&](std::int64_t i) { return sample[at - 1 - i] != splitter; });
    end = at + partition_point(fanout * span - at, [&](std::int64_t i) { return sample[at + i] != splitter; });
  } else if (bucket == fanout - 1) {
    end = fanout * span;
  }
  if (bucket < 1 << partition.depth) {
    const auto fixed_point = [&](std::int64_t place) {
      return static_cast<std::uint32_t>((place << TieRange::fraction_bits) / span);
    };
    partition.trees[(parent << partition.depth) + node_of(bucket, partition.depth)] = splitter;
    partition.ties[(parent << partition.depth) + bucket] = {.begin = fixed_point(begin),
                                                            .width = fixed_point(end) - fixed_point(begin)};
  }
  const bool has_ties = __syncthreads_or(bucket < fanout - 1 && end - begin > max_rare_copies);
  if (bucket < fanout) {
    partition.sizes[parent * fanout + bucket] = 0;
  }
  if (bucket == 0) {
    partition.has_ties[parent] = has_ties;
  }
}

/// Sets `buckets` to those of the thread's items, the first of which has the position `first` in its parent.
template <class Item>
__device__ __forceinline__ void find_buckets(const Partition<Item>& partition, std::int64_t parent, const Item* tree,
                                             const ThreadItems<Item>& items, unsigned first,
                                             unsigned (&buckets)[items_per_thread<Item>]) {
  constexpr int own = items_per_thread<Item>;
  const int depth = partition.depth;
  const bool has_ties = partition.has_ties[parent] != 0;
  // The search keeps each node's offset in bytes, which saves an instruction at every step.
  const Item root = tree[1];
  CERTA_UNROLL
  for (int k = 0; k < own; ++k) {
    buckets[k] = (items[k] > root ? 3 : 2) * sizeof(Item);
  }
  CERTA_UNROLL_ON_GPU(1)
  for (int step = 1; step < depth; ++step) {
    CERTA_UNROLL
    for (int k = 0; k < own; ++k) {
      const Item splitter = *reinterpret_cast<const Item*>(reinterpret_cast<const char*>(tree) + buckets[k]);
      buckets[k] = 2 * buckets[k] + (items[k] > splitter ? unsigned{sizeof(Item)} : 0);
    }
  }
  CERTA_UNROLL
  for (unsigned& bucket : buckets) {
    bucket = bucket / unsigned{sizeof(Item)} - (1 << depth);
  }
  if (!has_ties) {
    return;
  }
  const TieRange* const ties = partition.ties + (parent << depth);
  CERTA_UNROLL
  for (int k = 0; k < own; ++k) {
    if (items[k] == tree[node_of(buckets[k], depth)]) {
      constexpr unsigned multiplier = 0x9e3779b1;
      const unsigned spread = (first + k * block_threads<Item> + partition.seed) * multiplier;
      const TieRange range = ties[buckets[k]];
      buckets[k] =
          (range.begin + __umulhi((spread ^ spread >> 15) * multiplier, range.width)) >> TieRange::fraction_bits;
    }
  }
}

template <class Item>
inline constexpr int items_at_once = DistributeMemory<Item>::items_at_once(CERTA_COMPILED_CAPABILITY);

/// `IsWhole` promises that `size`, the number of items in the tile, is the block's capacity.
template <bool IsWhole, class Item>
__device__ __forceinline__ void distribute_tile(const Partition<Item>& partition, DistributeMemory<Item>& shared,
                                                std::int64_t parent, std::int64_t begin, unsigned size) {
  constexpr int own = items_per_thread<Item>;
  constexpr int threads = block_threads<Item>;
  constexpr int buckets_per_thread = (max_fanout + threads - 1) / threads;
  constexpr int rank_bits = 16;
  const unsigned fanout = partition.level.fanout;
  const auto exists = [&](int k) { return IsWhole || k * threads + threadIdx.x < size; };

  ThreadItems<Item> items;
  visit_coding<Item>(partition.parents.items, [&](const auto& coding) {
    const std::int64_t position = begin + threadIdx.x;
    const std::int64_t index = parent * partition.parents.items.length + position;
    CERTA_UNROLL
    for (int k = 0; k < own; ++k) {
      items[k] = exists(k) ? coding.load(index + k * threads, position + k * threads) : 0;
    }
  });
  for (int node = threadIdx.x; node < max_fanout; node += threads) {
    shared.counts[node] = 0;
    if (node < 1 << partition.depth) {
      shared.tree[node] = partition.trees[(parent << partition.depth) + node];
    }
  }
  __syncthreads();

  // A tag is an item's bucket, followed by its rank among the tile's items of that bucket.
  unsigned tags[own];
  find_buckets(partition, parent, shared.tree, items, static_cast<unsigned>(begin) + threadIdx.x, tags);
  CERTA_UNROLL
  for (int k = 0; k < own; ++k) {
    // Only a fault in the tables could give a bucket that does not exist.
    const unsigned bucket = min(tags[k], fanout - 1);
    tags[k] = exists(k) ? (bucket << rank_bits) + atomicAdd(&shared.counts[bucket], 1) : 0;
  }
  __syncthreads();

  // Each thread reserves room in some of the buckets. The answers are not needed until the items have been staged.
  unsigned counts[buckets_per_thread];
  unsigned reserved[buckets_per_thread];
  unsigned start = 0;
  CERTA_UNROLL
  for (int j = 0; j < buckets_per_thread; ++j) {
    const unsigned bucket = threadIdx.x * buckets_per_thread + j;
    counts[j] = bucket < fanout ? shared.counts[bucket] : 0;
    reserved[j] = counts[j] > 0 ? atomicAdd(&partition.sizes[parent * fanout + bucket], counts[j]) : 0;
    start += counts[j];
  }
  start = cuda::sum_of_earlier_threads<threads>(start);
  CERTA_UNROLL
  for (int j = 0; j < buckets_per_thread; ++j) {
    const unsigned count = counts[j];
    counts[j] = start;
    shared.counts[min(threadIdx.x * buckets_per_thread + j, max_fanout)] = start;
    start += count;
  }
  __syncthreads();

  CERTA_UNROLL
  for (int k = 0; k < own; ++k) {
    if (exists(k)) {
      const unsigned bucket = tags[k] >> rank_bits;
      const unsigned place = (shared.counts[bucket] + tags[k]) % items_at_once<Item>;
      shared.staged[place] = items[k];
      shared.bucket_of_staged[place] = static_cast<std::uint16_t>(bucket);
    }
  }
  CERTA_UNROLL
  for (int j = 0; j < buckets_per_thread; ++j) {
    if (const unsigned bucket = threadIdx.x * buckets_per_thread + j; bucket < fanout) {
      shared.shifts[bucket] = reserved[j] - counts[j];
    }
  }
  __syncthreads();

  const auto capacity = static_cast<unsigned>(partition.level.capacity);
  Item* const buckets = partition.buckets + parent * fanout * partition.level.capacity;
  CERTA_UNROLL
  for (int k = 0; k < own; ++k) {
    if (exists(k)) {
      const unsigned place = k * threads + threadIdx.x;
      const unsigned bucket = min(unsigned{shared.bucket_of_staged[place]}, fanout - 1);
      if (const unsigned in_bucket = place + shared.shifts[bucket]; in_bucket < capacity) {
        buckets[std::uint64_t{bucket} * capacity + in_bucket] = shared.staged[place];
      }
    }
  }
}

template <class Item>
__device__ void distribute(const Distribute<Item>& partition) {
  auto& shared = cuda::dynamic_shared<DistributeMemory<Item>>();
  const unsigned tiles = partition.tiles_per_parent();
  const std::int64_t parent = blockIdx.x / tiles;
  const std::int64_t begin = std::int64_t{blockIdx.x % tiles} * block_capacity<Item>;
  const std::int64_t left = partition.parents.size_of(parent) - begin;
  if constexpr (constexpr int part = items_at_once<Item>; part < block_capacity<Item>) {
    for (int done = 0; done < block_capacity<Item> && done < left; done += part) {
      distribute_tile<false>(partition, shared, parent, begin + done, left - done < part ? left - done : part);
      __syncthreads();
    }
  } else if (left >= block_capacity<Item>) {
    distribute_tile<true>(partition, shared, parent, begin, block_capacity<Item>);
  } else if (left > 0) {
    distribute_tile<false>(partition, shared, parent, begin, static_cast<unsigned>(left));
  }
}

template <class Item>
__device__ void place_buckets(const PlaceBuckets<Item>& partition) {
  const bool has_bucket = threadIdx.x < partition.level.fanout;
  const std::int64_t bucket = std::int64_t{blockIdx.x} * partition.level.fanout + threadIdx.x;
  const std::int64_t size = has_bucket ? partition.sizes[bucket] : 0;
  const std::int64_t start = partition.parents.start_of(blockIdx.x) + cuda::sum_of_earlier_threads<max_fanout>(size);
  if (has_bucket) {
    partition.starts[bucket] = start;
  }
  if (size > partition.level.capacity) {
    *partition.overflow = 1;
  }
}

}  // namespace certa::arrays::sorting

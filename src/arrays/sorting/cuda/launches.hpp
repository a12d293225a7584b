// The arguments of the kernels of a GPU's sample sort. backend.cpp describes the method.
#pragma once

#include "arrays/sorting/cuda/plan.hpp"
#include "arrays/sorting/sort_job.hpp"
#include "certa/detail/architecture.hpp"
#include "math/hash.hpp"

namespace certa::arrays::sorting {

/// A block of threads holds this many items in its shared memory.
template <class Item>
inline constexpr int block_capacity = (32 << 10) / sizeof(Item);

template <class Item>
inline constexpr int block_threads = sizeof(Item) == 4 ? 512 : 256;

/// This leaves a thread 64 registers.
template <class Item>
inline constexpr int blocks_per_multiprocessor = 1024 / block_threads<Item>;

template <class Item>
inline constexpr int items_per_thread = block_capacity<Item> / block_threads<Item>;

/// Sorts lines that fit in a block. Each is padded to a power of two, and a block takes as many as it can hold.
template <class Item>
struct SortShortLines {
  SortJob job;
  int log2_padded_length;
};

/// Draws a stratified sample: each line is cut into `count` equal stretches, and each of those gives one item.
template <class Item>
struct DrawSample {
  SortJob job;
  std::int64_t count;
  double stretch;
  std::uint64_t seed;
  Item* sample;

  CERTA_INLINE void operator()(std::int64_t i) const {
    const std::int64_t line = i / count;
    const double fraction = static_cast<double>(math::random_word(seed, i) >> 11) * 0x1p-53;
    const auto drawn = static_cast<std::int64_t>((static_cast<double>(i - line * count) + fraction) * stretch);
    const std::int64_t position = drawn < job.length ? drawn : job.length - 1;
    visit_coding<Item>(job,
                       [&](const auto& coding) { sample[i] = coding.load(line * job.length + position, position); });
  }
};

/// Some lines, or some buckets of one level, side by side in memory.
struct Segments {
  /// Its `length` is the room for each segment.
  SortJob items;
  /// The items in each segment, and the index in the result at which they belong. Both are null for lines.
  const std::uint32_t* sizes = nullptr;
  const std::int64_t* starts = nullptr;
  /// The number of the first of them, among all those of their level.
  std::int64_t first = 0;

  Segments part(std::int64_t begin, std::int64_t count) const {
    return {.items = items.part(begin, count),
            .sizes = sizes == nullptr ? nullptr : sizes + begin,
            .starts = starts == nullptr ? nullptr : starts + begin,
            .first = first + begin};
  }

  /// A bucket that overflowed holds only what it has room for.
  CERTA_INLINE std::int64_t size_of(std::int64_t segment) const {
    return sizes != nullptr && sizes[segment] < items.length ? sizes[segment] : items.length;
  }
  CERTA_INLINE std::int64_t start_of(std::int64_t segment) const {
    return starts != nullptr ? starts[segment] : (first + segment) * items.length;
  }
};

/// The buckets that an item which equals a splitter may go to, as a range of fixed-point numbers.
struct alignas(8) TieRange {
  static constexpr int fraction_bits = 22;

  std::uint32_t begin;
  std::uint32_t width;
};

/// One level of the sort, which divides each of its parents into `level.fanout` buckets.
template <class Item>
struct Partition {
  Segments parents;
  PartitionLevel level;
  /// The sorted samples of all the lines.
  const Item* sample;
  /// Each parent has 2^depth entries in `trees` and in `ties`, and one in `has_ties`.
  int depth;
  Item* trees;
  TieRange* ties;
  std::uint32_t* has_ties;
  Item* buckets;
  std::uint32_t* sizes;
  std::int64_t* starts;
  /// It is set to 1 if any bucket overflows.
  std::uint64_t* overflow;
  std::uint32_t seed;

  CERTA_INLINE unsigned tiles_per_parent() const {
    return static_cast<unsigned>((parents.items.length + block_capacity<Item> - 1) / block_capacity<Item>);
  }
};

/// A block for each parent makes its tree of splitters, and empties its buckets.
template <class Item>
struct ChooseSplitters : Partition<Item> {};

/// A block for each tile of a parent appends the tile's items to their buckets.
template <class Item>
struct Distribute : Partition<Item> {};

/// The shared memory of that kernel.
template <class Item>
struct DistributeMemory {
  union {
    Item tree[max_fanout];
    /// The tile's items, bucket after bucket.
    Item staged[block_capacity<Item>];
  };
  /// First the tile's items in each bucket, and then the place in `staged` at which they start.
  unsigned counts[max_fanout + 1];
  /// What to add to a place in `staged` to get the item's place in its bucket.
  unsigned shifts[max_fanout];
  std::uint16_t bucket_of_staged[block_capacity<Item>];

  /// The oldest cards have no room for all of the last member, and so take a tile of 32-bit items in two halves.
  CERTA_INLINE static constexpr int items_at_once(int capability) {
    const bool has_room = int{sizeof(DistributeMemory)} < certa::detail::features_of(capability).shared_bytes_per_block;
    return has_room ? block_capacity<Item> : block_capacity<Item> / 2;
  }
  static constexpr unsigned bytes_used(int capability) {
    return sizeof(DistributeMemory) - (block_capacity<Item> - items_at_once(capability)) * sizeof(std::uint16_t);
  }
};

/// A block for each parent finds where its buckets start in the result.
template <class Item>
struct PlaceBuckets : Partition<Item> {};

/// A block for each bucket of the last level sorts it into the job's results.
template <class Item>
struct SortBuckets {
  SortJob job;
  Segments buckets;
  const Item* sample;
  std::int64_t samples_per_bucket;
};

}  // namespace certa::arrays::sorting

// Sorting on a GPU, by a sample sort (Sanders and Winkel, "Super scalar sample sort", 2004).
//
// A random sample of each line is sorted, by the same method. Its quantiles are the splitters, which divide the items
// (sort_job.hpp) into buckets of about equal size, whatever their distribution. Each level of the partition divides the
// buckets of the level before, and two levels serve up to 2^29 doubles. A block then sorts each bucket in shared
// memory.
//
// Every bucket has room to spare (plan.hpp), so a level reads its items once, with no pass to count them. If a bucket
// overflows, the sort starts again with a new sample. No block waits for another, and every store is tested against its
// bounds, so a fault cannot make the sort stall.
#include "arrays/sorting/backend.hpp"

#include <bit>

#include "arrays/sorting/cuda/kernel_list.hpp"
#include "runtime/arena.hpp"

namespace certa::arrays::sorting {
namespace {

using runtime::Queue;

template <class Item>
cuda::Grid blocks_of(std::int64_t count, unsigned shared_bytes = 0) {
  return {.blocks = static_cast<unsigned>(count), .threads = block_threads<Item>, .shared_bytes = shared_bytes};
}

template <class Item>
void sort_short_lines(const Queue& queue, const SortJob& job) {
  const std::uint64_t padded_length = std::bit_ceil(std::max<std::uint64_t>(job.length, items_per_thread<Item>));
  const auto lines_per_block = static_cast<std::int64_t>(block_capacity<Item> / padded_length);
  queue.throw_if_cancelled();
  queue.launch(blocks_of<Item>((job.lines + lines_per_block - 1) / lines_per_block),
               SortShortLines<Item>{.job = job, .log2_padded_length = std::countr_zero(padded_length)});
}

/// One attempt to sort lines that are too long for a block.
template <class Item>
class SampleSort {
 public:
  SampleSort(const Queue& queue, const SortJob& job, std::uint64_t* overflow)
      : queue_(queue),
        job_(job),
        overflow_(overflow),
        levels_(plan_partition(job.lines, job.length, block_capacity<Item>)) {}

  void run() {
    sort_sample();
    sort_segments({.items = job_}, 0);
  }

 private:
  void sort_sample() {
    const std::int64_t count = levels_[0].fanout * levels_[0].samples_per_bucket;
    sample_memory_ = queue_.allocate(job_.lines * count * sizeof(Item));
    queue_.run(DrawSample<Item>{.job = job_,
                                .count = count,
                                .stretch = static_cast<double>(job_.length) / static_cast<double>(count),
                                .seed = seed_,
                                .sample = sample()},
               job_.lines * count, /*cost=*/1);
    const SortJob in_place{
        .numbers = sample(), .sorted = sample(), .lines = job_.lines, .length = count, .number_bytes = sizeof(Item)};
    if (count <= block_capacity<Item>) {
      sort_short_lines<Item>(queue_, in_place);
    } else {
      SampleSort(queue_, in_place, overflow_).run();
    }
  }

  /// Sorts the lines or buckets that level number `level` divides. They are taken in groups, to save memory.
  void sort_segments(const Segments& segments, std::size_t level) const {
    constexpr std::int64_t group_bytes = 512 << 20;
    queue_.throw_if_cancelled();
    const std::int64_t count = segments.items.lines;
    if (level == levels_.size()) {
      return queue_.launch(blocks_of<Item>(count),
                           SortBuckets<Item>{.job = job_,
                                             .buckets = segments,
                                             .sample = sample(),
                                             .samples_per_bucket = levels_.back().samples_per_bucket});
    }
    const std::int64_t bytes = count * levels_[level].fanout * levels_[level].capacity * sizeof(Item);
    const std::int64_t groups = (bytes + group_bytes - 1) / group_bytes;
    const std::int64_t per_group = (count + groups - 1) / groups;
    for (std::int64_t first = 0; first < count; first += per_group) {
      runtime::Arena arena(queue_);
      sort_segments(partition(arena, segments.part(first, std::min(per_group, count - first)), levels_[level]),
                    level + 1);
    }
  }

  /// Returns the parents' buckets, whose memory belongs to `arena`.
  Segments partition(runtime::Arena& arena, const Segments& parents, const PartitionLevel& level) const {
    const std::int64_t count = parents.items.lines;
    const std::int64_t buckets = count * level.fanout;
    const int depth = static_cast<int>(std::bit_width<unsigned>(level.fanout - 1));
    const Partition<Item> arguments{.parents = parents,
                                    .level = level,
                                    .sample = sample(),
                                    .depth = depth,
                                    .trees = arena.make<Item>(count << depth),
                                    .ties = arena.make<TieRange>(count << depth),
                                    .has_ties = arena.make<std::uint32_t>(count),
                                    .buckets = arena.make<Item>(buckets * level.capacity),
                                    .sizes = arena.make<std::uint32_t>(buckets),
                                    .starts = arena.make<std::int64_t>(buckets),
                                    .overflow = overflow_,
                                    .seed = static_cast<std::uint32_t>(math::random_word(seed_, -level.capacity))};
    const cuda::Grid block_for_each_parent{.blocks = static_cast<unsigned>(count), .threads = max_fanout};
    queue_.launch(block_for_each_parent, ChooseSplitters<Item>{arguments});
    queue_.launch(blocks_of<Item>(count * arguments.tiles_per_parent(),
                                  DistributeMemory<Item>::bytes_used(cuda::compute_capability(queue_.device().index))),
                  Distribute<Item>{arguments});
    queue_.launch(block_for_each_parent, PlaceBuckets<Item>{arguments});
    return {.items = {.numbers = arguments.buckets,
                      .sorted = nullptr,
                      .lines = buckets,
                      .length = level.capacity,
                      .number_bytes = sizeof(Item)},
            .sizes = arguments.sizes,
            .starts = arguments.starts,
            .first = parents.first * level.fanout};
  }

  Item* sample() const { return static_cast<Item*>(sample_memory_.get()); }

  const Queue& queue_;
  SortJob job_;
  std::uint64_t* overflow_;
  std::vector<PartitionLevel> levels_;
  std::uint64_t seed_ = runtime::fresh_seed();
  std::shared_ptr<void> sample_memory_;
};

template <class Item>
void sort_long_lines(const Queue& queue, const SortJob& job) {
  // Fewer than one attempt in 500 overflows, so only a fault can use all of these.
  constexpr int max_attempts = 5;
  bool has_overflowed = true;
  for (int attempt = 0; attempt < max_attempts && has_overflowed; ++attempt) {
    const std::shared_ptr<std::uint64_t> overflow = queue.zeroed_words(1);
    SampleSort<Item>(queue, job, overflow.get()).run();
    has_overflowed = queue.read(overflow.get()) != 0;
  }
  queue.require_that(!has_overflowed, "the buckets of the sort overflowed");
}

const char* sort_lines_on_gpu(const Queue& queue, const SortJob& job) {
  bool is_short = false;
  visit_item_type(job, [&]<class Item>(Item) {
    is_short = job.length <= block_capacity<Item>;
    (is_short ? sort_short_lines<Item> : sort_long_lines<Item>)(queue, job);
  });
  return is_short ? "merge sort" : "sample sort";
}

void sort_and_gather(const Queue& queue, Array& keys, Array& values, int /*key_bits*/) {
  const Array positions = queue.array(DType::int64, keys.shape());
  const Array sorted = queue.array(keys.dtype(), keys.shape());
  sort_lines_on_gpu(queue, {.numbers = keys.address(),
                            .sorted = sorted.address(),
                            .positions = runtime::elements<std::int64_t>(positions),
                            .length = keys.size(),
                            .number_bytes = static_cast<int>(item_size(keys.dtype()))});
  keys = sorted;
  const Array moved = queue.array(values.dtype(), values.shape());
  run_gather(queue, gather_of(values, moved, positions, keys.size()));
  values = moved;
}

}  // namespace

const Backend cuda_backend{.sort_lines = sort_lines_on_gpu, .sort_pairs = sort_and_gather};

}  // namespace certa::arrays::sorting

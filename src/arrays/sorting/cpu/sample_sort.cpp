// A sample sort. The numbers are encoded as integer keys (key_code.hpp). The quantiles of a random sample split the
// keys into buckets, which are consecutive ranges with about equally many keys. The threads then sort the buckets with
// Highway's vectorised quicksort.
#include "arrays/sorting/cpu/sample_sort.hpp"

#include <bit>

#include "arrays/sorting/cpu/distribution.hpp"
#include "arrays/sorting/cpu/sliced_quicksort.hpp"
#include "math/hash.hpp"

namespace certa::arrays::sorting {
namespace {

constexpr std::int64_t numbers_per_thread = 1 << 15;

/// Finds a key's bucket by one look-up, which is several times as fast as a binary search among the quantiles. The
/// keys' range is cut into cells of 2^shift keys, and a whole cell belongs to the bucket of its first key.
template <class Key>
class BucketTable {
 public:
  /// The table holds a bucket's number in one byte.
  static constexpr int max_buckets = 256;

  BucketTable(KeyCode<Key> code, const Key* numbers, std::int64_t count, int buckets) {
    std::vector<Key> sample(buckets * samples_per_bucket);
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[i] = code.encode(numbers[math::random_word(0, i) % count]);
    }
    std::ranges::sort(sample);
    // Outliers would stretch the cells, so the range leaves out half a bucket at each end.
    low_ = sample[samples_per_bucket / 2];
    high_ = sample[sample.size() - samples_per_bucket / 2];
    shift_ = std::max(static_cast<int>(std::bit_width<Key>(high_ - low_)) - max_cell_bits, 0);
    cells_.resize(((high_ - low_) >> shift_) + 1);
    int bucket = 0;
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      const Key first_key = low_ + (static_cast<Key>(cell) << shift_);
      while (bucket + 1 < buckets && sample[(bucket + 1) * samples_per_bucket] <= first_key) {
        ++bucket;
      }
      cells_[cell] = static_cast<std::uint8_t>(bucket);
    }
  }

  /// Returns a function from a key to its bucket, which is valid as long as the table is.
  auto lookup() const {
    return [low = low_, high = high_, shift = shift_, cells = cells_.data()](Key key) {
      return cells[(std::clamp(key, low, high) - low) >> shift];
    };
  }

 private:
  static constexpr int samples_per_bucket = 128;
  /// A table of at most 2^16 cells fits in the second-level cache.
  static constexpr int max_cell_bits = 16;

  Key low_;
  Key high_;
  int shift_;
  std::vector<std::uint8_t> cells_;
};

/// Stores the signed keys of `numbers`, bucket after bucket. Returns where each bucket starts, and then `count`.
template <class Key>
std::vector<std::int64_t> fill_buckets(const runtime::Queue& queue, KeyCode<Key> code, const Key* numbers,
                                       std::make_signed_t<Key>* keys, std::int64_t count) {
  const std::int64_t threads = std::min<std::int64_t>(queue.threads(), count / numbers_per_thread);
  if (threads <= 1 && count <= max_keys_per_slice) {
    encode_signed(code, numbers, {keys, keys + count});
    return {0, count};
  }
  // Each thread gets several buckets, to even out their sizes. There are also enough, up to `max_buckets`, for the
  // average one to hold half of the keys that the quicksort takes in one call.
  constexpr std::int64_t min_buckets = 16;
  const std::int64_t wanted = std::max({min_buckets, 2 * threads, 2 * count / max_keys_per_slice});
  const int buckets = static_cast<int>(std::min<std::int64_t>(wanted, BucketTable<Key>::max_buckets));
  const BucketTable<Key> table(code, numbers, count, buckets);
  const auto bucket_of = table.lookup();

  Distribution distribution(queue, count, buckets, numbers_per_thread);
  distribution.for_each_item(
      [=](std::int64_t i, std::int64_t* counts) { ++counts[bucket_of(code.encode(numbers[i]))]; });
  std::vector<std::int64_t> starts = distribution.assign_places();
  distribution.touch_pages(keys, sizeof(Key));
  distribution.for_each_item([=](std::int64_t i, std::int64_t* places) {
    const Key key = code.encode(numbers[i]);
    keys[places[bucket_of(key)]++] = with_sign_inverted(key);
  });
  return starts;
}

template <class Key>
void sort_as_keys(const runtime::Queue& queue, const SortJob& job) {
  const KeyCode<Key> code(job.kind, job.descending);
  auto* const keys = static_cast<std::make_signed_t<Key>*>(job.sorted);
  const std::vector<std::int64_t> starts =
      fill_buckets(queue, code, static_cast<const Key*>(job.numbers), keys, job.length);
  sort_and_decode_buckets(queue, code, keys, starts);
}

}  // namespace

void sample_sort(const runtime::Queue& queue, const SortJob& job) {
  if (job.number_bytes == sizeof(std::uint32_t)) {
    sort_as_keys<std::uint32_t>(queue, job);
  } else {
    sort_as_keys<std::uint64_t>(queue, job);
  }
}

}  // namespace certa::arrays::sorting

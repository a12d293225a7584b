// A sample sort over the threads, with Highway's vectorised quicksort in each bucket.
#include "arrays/primitives/host_sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <utility>

#include "arrays/primitives/numbers.hpp"
#include "cpu/thread_pool.hpp"
#include "math/hash.hpp"

namespace certa::arrays::primitives {
namespace {

/// Maps an element's bits one to one to a rising key. Highway would lose the sign of a zero, and refuses NaN.
template <class Key>
struct Code {
  static constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  /// All ones for floats, whose negative half runs backwards.
  Key flip;
  /// So many negative NaNs wrap round to the top.
  Key rotation;

  /// Without a branch, as signs are unpredictable.
  Key mask(Key bits) const { return (-(bits >> (8 * sizeof(Key) - 1)) & flip) | sign; }
  Key key(Key bits) const { return (bits ^ mask(bits)) - rotation; }
  Key bits(Key key) const { return (key + rotation) ^ mask(~(key + rotation)); }
};

/// Fills `y` with the keys in `buckets`, at most 256, and returns where each starts.
template <class Key>
std::vector<std::int64_t> distribute(int threads, const Code<Key> code, const Key* x, Key* y, std::int64_t count,
                                     int buckets) {
  constexpr int oversampling = 128;
  std::vector<Key> sample(buckets * oversampling);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    sample[i] = code.key(x[math::random_word(0, i) % count]);
  }
  std::sort(sample.begin(), sample.end());
  // A table over the sample's range, less its outliers, is several times as fast as a search among splitters.
  const Key low = sample[oversampling / 2];
  const Key high = sample[sample.size() - oversampling / 2];
  const int shift = std::max(static_cast<int>(std::bit_width<Key>(high - low)) - 16, 0);
  std::vector<std::uint8_t> table(((high - low) >> shift) + 1);
  for (std::size_t cell = 0, bucket = 0; cell < table.size(); table[cell++] = bucket) {
    while (bucket + 1 < sample.size() / oversampling &&
           sample[(bucket + 1) * oversampling] <= low + (static_cast<Key>(cell) << shift)) {
      ++bucket;
    }
  }
  // Threads' counters stay in separate cache lines.
  const int pitch = buckets + 16;
  std::vector<std::int64_t> places(threads * pitch);
  const auto for_each_key = [&](const auto& visit) {
    cpu::parallel_for(threads, threads, [&](std::int64_t piece) {
      std::int64_t* const mine = &places[piece * pitch];
      std::for_each(x + count * piece / threads, x + count * (piece + 1) / threads,
                    [=, buckets_of = table.data()](Key bits) {
                      const Key key = code.key(bits);
                      visit(key, mine[buckets_of[(std::clamp(key, low, high) - low) >> shift]]);
                    });
    });
  };
  for_each_key([](Key, std::int64_t& place) { ++place; });
  std::vector<std::int64_t> starts{0};
  for (int b = 0; b < buckets; ++b) {
    starts.push_back(starts.back());
    for (int piece = 0; piece < threads; ++piece) {
      starts.back() += std::exchange(places[piece * pitch + b], starts.back());
    }
  }
  for_each_key([y](Key key, std::int64_t& place) { y[place++] = key; });
  return starts;
}

template <class Key>
void sort_bits(int threads, const Array& x, const Array& y) {
  const bool is_float = x.dtype() == DType::float32 || x.dtype() == DType::float64;
  const Code<Key> code{is_float ? ~Key{0} : 0, is_float ? (Key{1} << (sizeof(Key) == 4 ? 23 : 52)) - 1 : 0};
  const auto* const from = static_cast<const Key*>(x.data());
  auto* const to = static_cast<Key*>(y.data());
  std::vector<std::int64_t> starts{0, x.size()};
  threads = static_cast<int>(std::min<std::int64_t>(threads, x.size() >> 15));
  if (threads > 1) {
    starts = distribute(threads, code, from, to, x.size(), std::clamp(2 * threads, 16, 256));
  } else {
    std::transform(from, from + x.size(), to, [code](Key bits) { return code.key(bits); });
  }
  cpu::parallel_for(threads, std::ssize(starts) - 1, [&](std::int64_t b) {
    hwy::Sorter()(to + starts[b], starts[b + 1] - starts[b], hwy::SortAscending());
    std::transform(to + starts[b], to + starts[b + 1], to + starts[b], [code](Key key) { return code.bits(key); });
  });
}

}  // namespace

void sort_on_host(int threads, const Array& x, const Array& y) {
  item_size(x.dtype()) == 4 ? sort_bits<std::uint32_t>(threads, x, y) : sort_bits<std::uint64_t>(threads, x, y);
}

}  // namespace certa::arrays::primitives

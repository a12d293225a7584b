// A least-significant-digit radix sort of keys and values: one stable counting sort for each digit, from the lowest up.
#include "arrays/sorting/cpu/radix_passes.hpp"

#include "arrays/sorting/cpu/distribution.hpp"

namespace certa::arrays::sorting {
namespace {

/// Sorts by the `digit_bits` bits from `shift` up, into the other pair of buffers. If all keys have the same digit,
/// they stay where they are.
template <class Key, class Value>
void sort_by_digit(const runtime::Queue& queue, SortBuffers& buffers, int shift, int digit_bits) {
  constexpr std::int64_t keys_per_thread = 1 << 16;
  const auto* const keys = static_cast<const Key*>(buffers.keys[buffers.current]);
  const auto* const values = static_cast<const Value*>(buffers.values[buffers.current]);
  auto* const new_keys = static_cast<Key*>(buffers.keys[1 - buffers.current]);
  auto* const new_values = static_cast<Value*>(buffers.values[1 - buffers.current]);
  const std::int64_t digits = std::int64_t{1} << digit_bits;
  const auto digit_of = [shift, mask = static_cast<Key>(digits - 1)](Key key) { return (key >> shift) & mask; };

  Distribution distribution(queue, buffers.count, digits, keys_per_thread);
  distribution.for_each_item([=](std::int64_t i, std::int64_t* counts) { ++counts[digit_of(keys[i])]; });
  const std::vector<std::int64_t> starts = distribution.assign_places();
  const Key first_digit = digit_of(keys[0]);
  if (starts[first_digit + 1] - starts[first_digit] == buffers.count) {
    return;
  }
  distribution.touch_pages(new_keys, sizeof(Key));
  distribution.touch_pages(new_values, sizeof(Value));
  distribution.for_each_item([=](std::int64_t i, std::int64_t* places) {
    const Key key = keys[i];
    const std::int64_t place = places[digit_of(key)]++;
    new_keys[place] = key;
    new_values[place] = values[i];
  });
  buffers.current = 1 - buffers.current;
}

/// Each value of a digit is one stream of stores, and more than 2^9 streams overflow the first-level cache. For a
/// short array even that many counters cost more than the keys do.
int max_digit_bits(std::int64_t count) { return count < 4096 ? 6 : 9; }

}  // namespace

void run_radix_passes(const runtime::Queue& queue, SortBuffers& buffers) {
  if (buffers.count == 0 || buffers.key_bits == 0) {
    return;
  }
  // The bits are spread evenly over the fewest passes that can cover them.
  const int max_bits = max_digit_bits(buffers.count);
  const int passes = (buffers.key_bits + max_bits - 1) / max_bits;
  const int digit_bits = (buffers.key_bits + passes - 1) / passes;
  for (int shift = 0; shift < buffers.key_bits; shift += digit_bits) {
    visit_sort_types(buffers, [&]<class Key, class Value>(Key, Value) {
      sort_by_digit<Key, Value>(queue, buffers, shift, std::min(digit_bits, buffers.key_bits - shift));
    });
  }
}

}  // namespace certa::arrays::sorting

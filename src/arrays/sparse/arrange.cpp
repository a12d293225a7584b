#include <bit>

#include "arrays/sorting/radix_sort.hpp"
#include "arrays/sparse/arrange_tasks.hpp"
#include "arrays/sparse/kernel_list.hpp"
#include "arrays/sparse/storage.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::elements;
using runtime::Queue;

int bits_for(std::int64_t count) { return static_cast<int>(std::bit_width<std::uint64_t>(larger(count - 1, 1))); }

/// Panels pay when a segment's entries outweigh its partial sum, and a panel's entries its copy of x.
Layout choose_layout(const Entries& entries, DType dtype, std::int64_t kept, Panels panels) {
  const std::int64_t width = panel_bytes / item_size(dtype);
  const std::int64_t count = (entries.columns + width - 1) / width;
  if (panels == Panels::if_faster && kept > 32 * count * entries.rows && kept > 4 * count * width) {
    return {entries.rows, entries.columns, 0, count, bits_for(width), true};
  }
  return {entries.rows, entries.columns, 0, 1, bits_for(entries.columns), false};
}

Keys keys_of(const Array& array) { return {array.data(), array.dtype() == DType::int64}; }

Array padded(const Queue& queue, DType dtype, std::int64_t count) { return queue.array(dtype, {(count + 7) / 8 * 8}); }

/// Returns how many entries are left.
template <class T>
std::int64_t merge(const Queue& queue, Array& keys, Array& values, bool drops_zeros) {
  const Array ranks = queue.array(DType::int64, {keys.size() + 1});
  const MarkKept<T> mark{keys_of(keys), elements<T>(values), keys.size(), drops_zeros, elements<std::int64_t>(ranks)};
  queue.run(mark, ranks.size(), 2);
  const std::int64_t kept = arrays::sorting::exclusive_sum(queue, ranks);
  queue.require_that(kept >= 0 && kept <= keys.size(), "the entries were miscounted");
  const Array new_keys = queue.array(keys.dtype(), {kept});
  const Array new_values = padded(queue, values.dtype(), kept);
  queue.run(SumDuplicates<T>{mark, keys_of(new_keys), elements<T>(new_values)}, keys.size(), 4);
  keys = new_keys;
  values = new_values;
  return kept;
}

/// Leaves the values in `storage`, and returns their keys.
template <class T>
Array sort_entries(const Queue& queue, const Source& source, Panels panels, Storage& storage) {
  const Entries& entries = source.entries;
  const DType dtype = source.arrays.values.dtype();
  const std::int64_t kept = source.drops_zeros
                                ? queue.reduce(CountNonzeros<T>{elements<T>(source.arrays.values)}, entries.count).total
                                : entries.count;
  Layout& layout = storage.shape = choose_layout(entries, dtype, kept, panels);
  const int key_bits = layout.shift + bits_for(layout.segments());
  Array keys = queue.array(key_bits <= 32 ? DType::int32 : DType::int64, {entries.count});
  storage.values = padded(queue, dtype, entries.count);
  queue.run(MakeKeys<T>{entries, layout.shift, keys_of(keys), elements<T>(storage.values)}, entries.count, 4);

  const auto survey = [&] { return queue.reduce(SurveyKeys{keys_of(keys)}, larger(entries.count - 1, 0)); };
  SurveyKeys::Value found = survey();
  if (found.descents > 0) {
    queue.executor().throw_if_cancelled("sparse matrix");
    arrays::sorting::radix_sort(queue, keys, storage.values, key_bits);
    found = survey();
    queue.require_that(found.descents == 0, "the entries were not sorted");
  }
  const bool shrinks = found.repeats > 0 || kept < entries.count;
  layout.entries = shrinks ? merge<T>(queue, keys, storage.values, source.drops_zeros) : entries.count;
  return keys;
}

}  // namespace

Storage arrange(const Queue& queue, const Source& source, Panels panels) {
  Storage storage;
  const Array keys = math::visit_floating(source.arrays.values.dtype(),
                                          [&]<class T>(T) { return sort_entries<T>(queue, source, panels, storage); });
  const Layout& layout = storage.shape;
  storage.indices = queue.array(DType::uint8, {storage.values.size() * (layout.is_panelled ? 2 : 4)});
  queue.run(WriteIndices{layout, keys_of(keys), storage.indices.data()}, layout.entries, 2);
  storage.offsets = queue.array(DType::int64, {layout.segments() + 1});
  const FindOffsets task{layout, keys_of(keys), queue.on_gpu() ? 4 : 1024, elements<std::int64_t>(storage.offsets)};
  queue.run(task, layout.segments() / task.run + 1, 8 * task.run);
  return storage;
}

Triplets unpack(const Queue& queue, const Storage& storage) {
  const Layout layout = storage.layout();
  Triplets entries{expand(queue, {layout.offsets, true}, layout.segments(), layout.entries),
                   queue.array(DType::int32, {layout.entries}), queue.array(storage.dtype(), {layout.entries})};
  queue.run(Unpack{layout, elements<std::int32_t>(entries.rows), elements<std::int32_t>(entries.columns)},
            layout.entries, 4);
  queue.copy(entries.values.data(), layout.values, entries.values.bytes());
  return entries;
}

}  // namespace certa::arrays::sparse

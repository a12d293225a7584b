#include <vector>

#include "arrays/sorting/radix_sort.hpp"
#include "arrays/sparse/kernel_list.hpp"
#include "arrays/sparse/storage.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::elements;

/// Equal chunks, in whole blocks for each panel. They depend on the matrix alone, and so do a product's bits.
std::vector<Chunk> cut_into_chunks(const runtime::Queue& queue, const Layout& layout) {
  constexpr std::int64_t alignment = 256;
  const int warps = warps_per_block(layout.is_panelled);
  const std::int64_t wanted = std::clamp<std::int64_t>(layout.entries >> 15, alignment, 2048);
  std::vector<Chunk> chunks;
  for (std::int64_t panel = 0, begin = 0; panel < layout.panels; ++panel) {
    const std::int64_t end = queue.read(layout.offsets + (panel + 1) * layout.rows);
    queue.require_that(end >= begin && end <= layout.entries, "the entries were miscounted");
    const std::int64_t count = (end - begin + wanted * warps - 1) / (wanted * warps) * warps;
    for (std::int64_t c = 0; c < count; ++c) {
      const std::int64_t even = begin + c * ((end - begin + count - 1) / count);
      chunks.push_back(
          {std::clamp(even / alignment * alignment, begin, end), static_cast<std::int32_t>(panel), 0, 0, 0});
    }
    begin = end;
  }
  chunks.push_back({layout.entries, 0, 0, 0, 0});
  return chunks;
}

}  // namespace

void add_schedule(const runtime::Queue& queue, Storage& storage) {
  const Layout layout = storage.layout();
  const Array ranks = queue.array(DType::int64, {layout.segments() + 1});
  queue.run(MarkFilled{layout, elements<std::int64_t>(ranks)}, ranks.size(), 1);
  if (const std::int64_t filled = arrays::sorting::exclusive_sum(queue, ranks); filled < layout.segments()) {
    storage.filled = queue.array(DType::int32, {larger(filled, 1)});
    queue.run(ListFilled{elements<std::int64_t>(ranks), elements<std::int32_t>(storage.filled)}, layout.segments(), 1);
  }
  const std::vector<Chunk> chunks = cut_into_chunks(queue, layout);
  storage.chunks = queue.array(DType::uint8, {std::ssize(chunks), sizeof(Chunk)});
  queue.upload(storage.chunks.data(), chunks.data(), storage.chunks.bytes());
  queue.run(DescribeChunk{layout, elements<std::int64_t>(ranks), elements<Chunk>(storage.chunks)},
            std::ssize(chunks) - 1, 1);
}

}  // namespace certa::arrays::sparse

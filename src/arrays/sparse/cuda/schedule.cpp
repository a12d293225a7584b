// Cuts a stored matrix's entries into chunks of about equal length, one for each warp of the GPU's product.
// schedule_tasks.hpp explains chunks and ranks, and format/panel_csr.hpp panels and segments.
#include "arrays/sparse/cuda/schedule.hpp"

#include <vector>

#include "arrays/sparse/assembly/compression.hpp"
#include "arrays/sparse/cuda/kernel_list.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::elements;

/// Within a panel, chunks begin at multiples of the largest tile that a warp loads at once.
constexpr std::int64_t chunk_alignment = 256;
/// Chunks grow with the matrix so as to keep to this number, which fills the largest GPU a few times over.
constexpr std::int64_t preferred_chunks = 1 << 15;
constexpr std::int64_t max_chunk_length = 2048;

Chunk chunk_at(std::int64_t begin, std::int64_t panel) {
  return {.begin = begin,
          .panel = static_cast<std::int32_t>(panel),
          .first_rank = 0,
          .first_segment_if_ended = 0,
          .first_segment_origin = 0};
}

/// Each panel gets the chunks of a whole number of blocks, because a block holds the part of x for one panel.
std::vector<Chunk> cut_into_chunks(const runtime::Queue& queue, const PanelCsr& matrix) {
  const int warps = warps_per_block(matrix.is_panelled);
  const std::int64_t entries_per_block =
      warps * std::clamp(matrix.entries / preferred_chunks, chunk_alignment, max_chunk_length);
  std::vector<Chunk> chunks;
  std::int64_t panel_begin = 0;
  for (std::int64_t panel = 0; panel < matrix.panels; ++panel) {
    queue.throw_if_cancelled();
    const std::int64_t panel_end = queue.read(matrix.offsets + (panel + 1) * matrix.rows);
    queue.require_that(panel_end >= panel_begin && panel_end <= matrix.entries, "the entries were miscounted");
    const std::int64_t entries = panel_end - panel_begin;
    const std::int64_t count = (entries + entries_per_block - 1) / entries_per_block * warps;
    for (std::int64_t c = 0; c < count; ++c) {
      const std::int64_t unaligned = panel_begin + c * ((entries + count - 1) / count);
      const std::int64_t aligned = unaligned / chunk_alignment * chunk_alignment;
      chunks.push_back(chunk_at(std::clamp(aligned, panel_begin, panel_end), panel));
    }
    panel_begin = panel_end;
  }
  chunks.push_back(chunk_at(matrix.entries, /*panel=*/0));
  return chunks;
}

}  // namespace

void add_schedule(const runtime::Queue& queue, Storage& storage) {
  const PanelCsr matrix = storage.view();
  const Array ranks = queue.array(DType::int64, {matrix.segments() + 1});
  queue.run(FlagNonemptySegments{.matrix = matrix, .flags = elements<std::int64_t>(ranks)}, ranks.size(), /*cost=*/1);
  const std::int64_t nonempty = number_flagged(queue, ranks);
  if (nonempty < matrix.segments()) {
    // The list has at least one element, because an empty list means that no segment is empty.
    storage.nonempty_segments = queue.array(DType::int32, {std::max<std::int64_t>(nonempty, 1)});
    queue.run(ListNonemptySegments{.ranks = elements<std::int64_t>(ranks),
                                   .nonempty_segments = elements<std::int32_t>(storage.nonempty_segments)},
              matrix.segments(), /*cost=*/1);
  }
  const std::vector<Chunk> chunks = cut_into_chunks(queue, matrix);
  storage.chunks = queue.array(DType::uint8, {std::ssize(chunks), sizeof(Chunk)});
  queue.upload(storage.chunks.address(), chunks.data(), storage.chunks.bytes());
  queue.run(
      LocateFirstSegment{
          .matrix = matrix, .ranks = elements<std::int64_t>(ranks), .chunks = elements<Chunk>(storage.chunks)},
      std::ssize(chunks) - 1, /*cost=*/1);
}

Schedule schedule_of(const Storage& storage) {
  const bool has_empty_segments = storage.nonempty_segments.size() > 0;
  return {.chunks = elements<Chunk>(storage.chunks),
          .count = storage.chunks.shape()[0] - 1,
          .nonempty_segments = has_empty_segments ? elements<std::int32_t>(storage.nonempty_segments) : nullptr};
}

}  // namespace certa::arrays::sparse
